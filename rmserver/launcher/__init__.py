"""Starts and supervises the web server, the worker and beat."""
