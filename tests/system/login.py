import requests


def log_in(service, username, password, **headers):
    """Submit the login form with extra request `headers`, and return the response."""
    url = f"{service.url}/login/"
    csrf_token = requests.get(url, headers=headers).cookies["csrftoken"]
    return requests.post(
        url,
        data={"username": username, "password": password, "csrfmiddlewaretoken": csrf_token},
        headers={**headers, "Cookie": f"csrftoken={csrf_token}"},
        allow_redirects=False,
    )
