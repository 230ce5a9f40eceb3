import socket


def start_stalled_upload(service, path):
    """Send the headers and the first line of a CSV file. Return the open socket."""
    lines = [
        f"POST /api/v1{path} HTTP/1.1",
        "Host: localhost",
        f"Authorization: Bearer {service.key}",
        "Content-Type: text/csv",
        "Content-Length: 1000",
        "",
        "level,response",
    ]
    client = socket.create_connection(("127.0.0.1", service.port), timeout=60)
    client.sendall("\r\n".join(lines).encode())
    return client
