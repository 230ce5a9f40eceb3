"""The base view: strict request parsing, idempotency keys and cursor pagination."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, cast

from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from pydantic import BaseModel, Field
from rest_framework.exceptions import NotFound, UnsupportedMediaType
from rest_framework.pagination import CursorPagination
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from api.parsers import MAX_JSON_BYTES, parse_json, read_body
from api.renderers import JsonRenderer
from trials.services.accounts.access import Actor
from trials.services.errors import InvalidInputError
from trials.services.idempotency import IdempotentRequest, StoredResponse, get_request_content
from trials.services.validation import Label, RequestModel, validate_input


class PageQuery(RequestModel):
    limit: int = Field(100, ge=1, le=1000)
    """The maximum number of results per page."""
    cursor: Label = ""
    """An opaque position, taken from the URL in `next`."""


class BaseView(APIView):
    """Every `post` handler honors the `Idempotency-Key` header."""

    secret_fields: tuple[str, ...] = ()
    """The fields of the response that must not be stored. They are null in a replay."""

    @property
    def actor(self) -> Actor:
        return cast(Actor, self.request.auth)

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        if request.META.get("QUERY_STRING"):
            _reject_duplicate_parameters(request)
        if "HTTP_IDEMPOTENCY_KEY" in request.META and (handler := getattr(self, "post", None)):
            vars(self)["post"] = partial(self._post_once, handler)

    def options(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Response:
        return Response(status=204)  # DRF adds the Allow header to every response.

    def parse_body[Model: BaseModel](self, model: type[Model]) -> Model:
        """Validate the JSON body as `model`. An empty body is treated as an empty object."""
        content = read_body(self.request, MAX_JSON_BYTES)
        if content and self.get_media_type() != JsonRenderer.media_type:
            detail = "Send the body as JSON, with the header 'Content-Type: application/json'."
            raise UnsupportedMediaType("", detail)
        return validate_input(model, parse_json(content) if content else {})

    def get_media_type(self) -> str:
        return self.request.content_type.partition(";")[0].strip().lower()

    def parse_query[Model: BaseModel](self, model: type[Model]) -> Model:
        return validate_input(model, self.request.query_params.dict())

    def paginate(
        self,
        rows: QuerySet[Any],
        query: PageQuery,
        *,
        ordering: str,
        serialize: Callable[[list[Any]], Iterable[object]],
    ) -> Response:
        """Return one page of `rows`. `ordering` must be immutable, so that pages are stable."""
        paginator = CursorPagination()
        paginator.ordering, paginator.page_size = ordering, query.limit
        try:
            page = paginator.paginate_queryset(rows, self.request) or []
        except NotFound, ValueError, OverflowError, ValidationError:
            raise InvalidInputError.for_field(
                "cursor", "invalid_cursor", "The cursor is invalid. Use the URL in `next` unchanged"
            ) from None
        return Response({"results": list(serialize(page)), "next": paginator.get_next_link()})

    def _post_once(
        self, handler: Callable[..., Response], request: Request, **kwargs: Any
    ) -> HttpResponse:
        key, content = request.META["HTTP_IDEMPOTENCY_KEY"], get_request_content(request)
        response = IdempotentRequest(self.actor, key, content).execute_once(
            partial(handler, request, **kwargs), self._serialize_response
        )
        if not isinstance(response, StoredResponse):
            return response
        headers = response.headers | {"Idempotent-Replayed": "true"}
        return HttpResponse(response.body, status=response.status, headers=headers)

    def _serialize_response(self, response: Response) -> StoredResponse:
        data = response.data
        if self.secret_fields:
            data = data.model_copy(update=dict.fromkeys(self.secret_fields))
        headers = {**response.headers, "Content-Type": JsonRenderer.media_type}
        return StoredResponse(response.status_code, headers, JsonRenderer().render(data).decode())


def _reject_duplicate_parameters(request: Request) -> None:
    for name, values in request.query_params.lists():
        if len(values) > 1:
            raise InvalidInputError.for_field(
                name, "duplicate_parameter", f"Expected one value; got {len(values)}"
            )
