"""The production settings with a temporary data directory for each test process.

Tests use Postgres and Redis if DATABASE_URL and REDIS_URL are set.
"""

import atexit
import os
import shutil
import tempfile

os.environ["RMSERVER_DATA_DIR"] = tempfile.mkdtemp(prefix="rmserver-tests-")
atexit.register(shutil.rmtree, os.environ["RMSERVER_DATA_DIR"], ignore_errors=True)

from rmserver.settings import *  # noqa: E402, F403
from rmserver.settings import (  # noqa: E402
    CACHES,
    CELERY_BROKER_TRANSPORT_OPTIONS,
    DATA_DIR,
    DATABASE_URL,
    DATABASES,
    REDIS_URL,
)

if not DATABASE_URL:
    # An in-memory database does not reproduce the locking between threads that production has.
    DATABASES["default"]["TEST"] = {"NAME": str(DATA_DIR / "test.sqlite3")}
    # No test in this process outlives a power failure, so commits need not wait for fsync.
    DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"

if REDIS_URL:
    # Parallel test processes share one Redis server.
    CACHES["heartbeats"]["KEY_PREFIX"] = DATA_DIR.name
    CELERY_BROKER_TRANSPORT_OPTIONS["global_keyprefix"] = DATA_DIR.name

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]

# Each test client loads the middleware, and WhiteNoise would index every static file each time.
WHITENOISE_AUTOREFRESH = True
