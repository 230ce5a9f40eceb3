"""The layer between Granian and Django that keeps slow requests from delaying live steps."""

import rmserver.wsgi  # noqa: F401 (sets up Django, whose models these modules import)
