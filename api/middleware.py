from collections.abc import Callable

from django.http import HttpRequest, HttpResponse

View = Callable[[HttpRequest], HttpResponse]


def ignore_trailing_slash(get_response: View) -> View:
    """Accept API paths with a trailing slash. A redirect would turn a POST into a GET."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if request.path_info.startswith(("/api/", "/healthz")):
            request.path_info = request.path_info.removesuffix("/")
        return get_response(request)

    return middleware
