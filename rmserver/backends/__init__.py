"""Database backends and the embedded Celery broker."""
