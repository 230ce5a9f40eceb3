"""Settings of Django REST framework and of the OpenAPI schema."""

from importlib.metadata import version

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["api.authentication.KeyAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": ["api.authentication.RolePermission"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "api.renderers.FixedContentNegotiation",
    "DEFAULT_RENDERER_CLASSES": ["api.renderers.JsonRenderer"],
    # For uploads only: BaseView.parse_body parses JSON.
    "DEFAULT_PARSER_CLASSES": ["rest_framework.parsers.MultiPartParser"],
    "DEFAULT_METADATA_CLASS": None,
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "api.problems.handle_exception",
}

SPECTACULAR_SETTINGS = {
    "TITLE": "rmserver",
    "DESCRIPTION": "Report an observation, get the next level.",
    "VERSION": version("rmserver"),
    "OAS_VERSION": "3.1.0",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "SERVE_INCLUDE_SCHEMA": False,
    "POSTPROCESSING_HOOKS": [],
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    "SWAGGER_UI_SETTINGS": {"deepLinking": True, "validatorUrl": None},
}
