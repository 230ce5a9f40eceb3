"""Business operations and their permission checks, shared by the API and the dashboard."""
