"""At-most-once form submission, by the idempotency key that each rendered form has."""

from collections.abc import Callable
from http import HTTPStatus

from django.contrib import messages
from django.http import HttpRequest, HttpResponse

from trials.services.accounts.access import Actor
from trials.services.errors import IdempotencyKeyReusedError
from trials.services.idempotency import IdempotentRequest, StoredResponse, get_request_content

KEY_FIELD = "idempotency_key"
REPEATED_MESSAGE = "The form was sent twice, and stored once."
CHANGED_MESSAGE = "This form had already been stored. The later changes to it were not."
SECRET_MESSAGE = "A key or secret is shown only once. If you did not copy it, replace it."


def submit_once(
    request: HttpRequest,
    actor: Actor,
    view: Callable[[], HttpResponse],
    redirect: Callable[[str], HttpResponse],
) -> HttpResponse:
    """Call `view`, unless its form was stored before. Then redirect to the first result.

    A form counts as stored if the response is a redirect, or a 201 with a `Location`. A page
    with a secret uses the latter. No response body is stored.
    """
    key = request.POST.get(KEY_FIELD)
    if not key:
        return view()
    try:
        submission = IdempotentRequest(actor, key, get_request_content(request))
        response = submission.execute_once(view, _serialize_redirect)
    except IdempotencyKeyReusedError as error:
        messages.warning(request, CHANGED_MESSAGE)
        return redirect(error.first_headers["Location"])
    if not isinstance(response, StoredResponse):
        return response
    messages.info(request, REPEATED_MESSAGE)
    if response.status == HTTPStatus.CREATED:
        messages.warning(request, SECRET_MESSAGE)
    return redirect(response.headers["Location"])


def _serialize_redirect(response: HttpResponse) -> StoredResponse | None:
    url = response.get("HX-Redirect") or response.get("Location")
    return StoredResponse(response.status_code, {"Location": url}) if url else None
