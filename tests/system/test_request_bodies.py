import socket
from contextlib import closing
from http.client import HTTPConnection

import pytest
import requests

from tests.support.client import CONTINUOUS

ROWS = b"level,response\n1,2\n3,4"
FORM = b'--edge\r\nContent-Disposition: form-data; name="file"; filename="a.csv"\r\n\r\n' + ROWS
CHUNK = b"%x\r\n%s\r\n" % (len(ROWS), ROWS)


def post_chunks(service, path, chunks, content_type):
    headers = {"Authorization": f"Bearer {service.key}", "Content-Type": content_type}
    return requests.post(f"{service.url}/api/v1{path}", chunks, headers=headers, timeout=30)


def test_api_accepts_chunked_file(running_service):
    trial = running_service.create_client().create_trial(CONTINUOUS)

    response = post_chunks(running_service, f"{trial}/import", iter([ROWS]), "text/csv")

    assert response.request.headers["Transfer-Encoding"] == "chunked"
    assert (response.status_code, response.json()["imported"]) == (201, 2)


def test_api_accepts_chunked_json(running_service):
    chunks = iter([b'{"name": "Chunked", ', b'"role": "viewer"}'])

    response = post_chunks(running_service, "/keys", chunks, "application/json")

    assert response.request.headers["Transfer-Encoding"] == "chunked"
    assert (response.status_code, response.json()["name"]) == (201, "Chunked")


@pytest.mark.parametrize(
    ("media_type", "framing", "body"),
    [
        ("text/csv", "Content-Length: 999", ROWS),
        ("multipart/form-data; boundary=edge", "Content-Length: 999", FORM),
        ("text/csv", "Transfer-Encoding: chunked", CHUNK),
        ("application/json", "Transfer-Encoding: chunked", CHUNK),
    ],
    ids=["file", "form", "chunks", "mislabelled chunks"],
)
def test_truncated_upload_imports_nothing(running_service, media_type, framing, body):
    api = running_service.create_client()
    trial = api.create_trial(CONTINUOUS)
    header_lines = [
        f"POST /api/v1{trial}/import HTTP/1.1",
        "Host: localhost",
        f"Authorization: Bearer {running_service.key}",
        f"Content-Type: {media_type}",
        "Expect: 100-continue",
        framing,
    ]

    with socket.create_connection(("127.0.0.1", running_service.port), timeout=30) as client:
        client.sendall("\r\n".join([*header_lines, "", ""]).encode())
        assert b"100 Continue" in client.recv(1000)  # The application is reading the body.
        client.sendall(body)
        client.shutdown(socket.SHUT_WR)
        response = client.recv(1000)

    assert response.split()[1] == b"400"
    assert api.get_json(trial)["observations"] == 0


@pytest.mark.parametrize("path", ["/login/", "/api/v1/trials"])
def test_oversized_upload_is_rejected_from_content_length(running_service, path):
    connection = HTTPConnection("127.0.0.1", running_service.port, timeout=10)
    headers = {"Content-Type": "multipart/form-data; boundary=edge", "Content-Length": "5000000000"}

    with closing(connection):
        connection.request("POST", path, headers=headers)
        assert connection.getresponse().status == 413
