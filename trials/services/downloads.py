from django.http import HttpResponse
from django.utils.http import content_disposition_header

MEDIA_TYPES = {"csv": "text/csv; charset=utf-8", "json": "application/json"}


def build_download_response(stem: str, extension: str, content: str | bytes) -> HttpResponse:
    """Return an attachment. It is not streamed, so that an error cannot truncate the file."""
    headers = {"Content-Disposition": content_disposition_header(True, f"{stem}.{extension}")}
    return HttpResponse(content, content_type=MEDIA_TYPES[extension], headers=headers)
