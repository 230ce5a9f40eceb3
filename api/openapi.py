"""The OpenAPI schema, and interactive documentation whose assets are served locally."""

from collections.abc import Callable
from functools import cache
from typing import Any, cast

from django.contrib.auth.decorators import login_required
from drf_spectacular.renderers import OpenApiJsonRenderer
from drf_spectacular.utils import OpenApiParameter, OpenApiResponse, extend_schema
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerSplitView
from pydantic import BaseModel, create_model
from rest_framework.authentication import BaseAuthentication
from rest_framework.request import Request

from api import problems
from api.authentication import KeyAuthentication, RolePermission
from api.renderers import JsonRenderer
from trials.models import User
from trials.services.accounts.access import Actor
from trials.services.idempotency import MAX_KEY_LENGTH

IDEMPOTENCY_KEY_PARAMETER = OpenApiParameter(
    "Idempotency-Key",
    {"type": "string", "minLength": 1, "maxLength": MAX_KEY_LENGTH},
    OpenApiParameter.HEADER,
    description="A retry with the same key and body returns the first response.",
)


class DashboardAuthentication(BaseAuthentication):
    """Session authentication, used only for the read-only schema and documentation views."""

    def authenticate(self, request: Request) -> tuple[User, Actor] | None:
        user = request._request.user
        return (user, Actor.from_user(user)) if isinstance(user, User) else None


class SchemaView(SpectacularAPIView):
    authentication_classes = [KeyAuthentication, DashboardAuthentication]
    permission_classes = [RolePermission]
    renderer_classes = [OpenApiJsonRenderer]


class DocsView(SpectacularSwaggerSplitView):
    """The split view has no inline script, which the content security policy would block."""

    authentication_classes = [DashboardAuthentication]
    permission_classes = [RolePermission]
    url_name = "api-schema"


docs_view = login_required(DocsView.as_view())


@cache
def get_page_model(model: type[BaseModel]) -> type[BaseModel]:
    results: Any = list[model]  # type: ignore[valid-type]
    return create_model(f"{model.__name__}Page", results=results, next=str | None)


def document_operation[Handler: Callable[..., Any]](
    operation_id: str,
    responses: dict[Any, Any],
    *,
    body: Any = None,
    query: type[BaseModel] | None = None,
) -> Callable[[Handler], Handler]:
    """Add a handler to the schema, with its docstring as the operation's description."""
    fields = query.model_json_schema() if query else {"properties": {}}
    parameters = [
        OpenApiParameter(
            field,
            _remove_null_type(schema),
            required=field in fields.get("required", ()),
            description=schema.get("description", ""),
        )
        for field, schema in fields["properties"].items()
    ]
    problem = OpenApiResponse(problems.Problem, description="`code` identifies the error.")

    def decorate(handler: Handler) -> Handler:
        headers = [IDEMPOTENCY_KEY_PARAMETER] if handler.__name__ == "post" else []
        problem_responses = {(code, problems.MEDIA_TYPE): problem for code in ("4XX", 503)}
        return extend_schema(
            operation_id=operation_id,
            summary=operation_id.replace("_", " ").capitalize(),
            request={JsonRenderer.media_type: body} if isinstance(body, type) else body,
            parameters=[*parameters, *headers],
            responses={**responses, **problem_responses},
        )(handler)

    return decorate


def _remove_null_type(schema: dict[str, Any]) -> dict[str, Any]:
    """A query parameter can be omitted, but cannot be null."""
    return cast(dict[str, Any], schema["anyOf"][0]) if "anyOf" in schema else schema
