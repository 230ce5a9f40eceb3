"""Django and Celery settings. `rmserver.environment` defines the variables that they read."""

import json
import os
import secrets
import ssl
from datetime import timedelta
from typing import Any

from django.utils.csp import CSP

from api.settings import REST_FRAMEWORK, SPECTACULAR_SETTINGS  # noqa: F401
from rmserver.data_directory import (
    DATABASE_FILE_NAME,
    build_read_only_database,
    create_private_directory,
    create_private_file,
    get_or_create_secret_key,
)
from rmserver.environment import parse_database_url, read_environment

# Work is parallelized across processes, so BLAS thread pools would oversubscribe the CPU.
# NumPy reads these variables when it is imported, which every entry point does after this module.
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
    os.environ.setdefault(variable, "1")

environment = read_environment()

DATA_DIR = create_private_directory(environment.rmserver_data_dir.expanduser().resolve())
DATABASE_URL = environment.database_url
REDIS_URL = environment.redis_url
# Commands such as `backup` and `verify` also run on a snapshot or a read-only mount.
IS_READ_ONLY = not DATABASE_URL and not os.access(DATA_DIR, os.W_OK)

# The upper bounds keep two complete services within Postgres's default of 100 connections.
cpu_count = os.process_cpu_count() or 1
WEB_PROCESS_COUNT = environment.rmserver_web_processes or (min(cpu_count, 4) if DATABASE_URL else 1)
WORKER_PROCESS_COUNT = environment.rmserver_worker_processes or min(cpu_count, 8)

BODY_TIMEOUT_SECONDS = environment.rmserver_body_timeout_seconds
JOB_LEASE_SECONDS = environment.rmserver_lease_seconds
TICK_INTERVAL_SECONDS = environment.rmserver_tick_seconds
HEARTBEAT_INTERVAL_SECONDS = TICK_INTERVAL_SECONDS  # Beat records its heartbeat on each tick.
HEARTBEAT_TTL_SECONDS = HEARTBEAT_INTERVAL_SECONDS + 10

# Application

DEBUG = False
ROOT_URLCONF = "rmserver.urls"
WSGI_APPLICATION = "rmserver.wsgi.application"
TIME_ZONE = "UTC"
USE_I18N = False
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
DATA_UPLOAD_MAX_MEMORY_SIZE = 31 * 2**20  # The largest import plus its multipart encoding.

INSTALLED_APPS = [
    "rmserver",
    "api",
    "trials",
    "trials.dashboard",
    "django.contrib.admin.apps.SimpleAdminConfig",  # rmserver.urls runs autodiscovery.
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "axes",
    "django_htmx",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "rest_framework",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "api.middleware.ignore_trailing_slash",
    "django.middleware.common.CommonMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django.middleware.csp.ContentSecurityPolicyMiddleware",
    "trials.dashboard.middleware.render_problems_as_pages",
    "django_htmx.middleware.HtmxMiddleware",
    "axes.middleware.AxesMiddleware",
]

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": ["trials.dashboard.templatetags.builtins"],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]

STATIC_URL = "/static/"
STATICFILES_FINDERS = [
    "django.contrib.staticfiles.finders.AppDirectoriesFinder",
    "trials.dashboard.finders.PlotlyFinder",
]
WHITENOISE_USE_FINDERS = True

# Database

database: dict[str, Any]
if DATABASE_URL:
    database = parse_database_url(DATABASE_URL)
    database["ENGINE"] = "rmserver.backends.postgresql"
    database["CONN_HEALTH_CHECKS"] = True
    database["OPTIONS"] = {
        "server_side_binding": True,
        "prepare_threshold": 2,
        "connect_timeout": 2,
        "keepalives_idle": 10,
        "tcp_user_timeout": 20_000,
        **database["OPTIONS"],
        # Override the server's defaults and the URL's options, so that commits are durable and the
        # locks of a hung or disconnected client are released.
        "options": f"{database['OPTIONS'].get('options', '')} "
        "-c synchronous_commit=on -c lock_timeout=10s "
        "-c idle_in_transaction_session_timeout=2min -c tcp_keepalives_idle=10",
    }
elif IS_READ_ONLY:
    database = build_read_only_database(DATA_DIR / DATABASE_FILE_NAME)
else:
    database = {
        "ENGINE": "rmserver.backends.sqlite",
        "NAME": create_private_file(DATA_DIR / DATABASE_FILE_NAME),
        "OPTIONS": {
            # A deferred transaction cannot upgrade to a write lock after a concurrent write.
            "transaction_mode": "IMMEDIATE",
            "timeout": 20,
            # On macOS, only fullfsync flushes the drive's cache.
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA fullfsync=ON",
        },
    }
DATABASES = {"default": {**database, "CONN_MAX_AGE": None}}

# Broker. Job state is stored in the database. Messages only wake workers, and may be lost.

heartbeat_cache: dict[str, Any]
if REDIS_URL:
    redis_timeouts = {"socket_timeout": 1, "socket_connect_timeout": 1}
    CELERY_BROKER_URL = REDIS_URL
    CELERY_BROKER_TRANSPORT_OPTIONS: dict[str, Any] = {
        **redis_timeouts,
        "max_retries": 0,
        # With emulation, an acknowledgement that fails to reach Redis leaks a prefetch slot.
        "ack_emulation": False,
    }
    if REDIS_URL.startswith("rediss://"):  # By default Kombu does not verify the certificate.
        CELERY_BROKER_USE_SSL = {"ssl_cert_reqs": ssl.CERT_REQUIRED}
    CELERY_WORKER_PREFETCH_MULTIPLIER = 1
    heartbeat_cache = {
        "BACKEND": "django.core.cache.backends.redis.RedisCache",
        "LOCATION": REDIS_URL,
        "OPTIONS": {**redis_timeouts, "serializer": json},  # Never unpickle data from Redis.
    }
else:
    queue_directory = DATA_DIR / "queue"
    if not IS_READ_ONLY:
        create_private_directory(queue_directory)
    CELERY_BROKER_URL = "filesystem://localhost"
    CELERY_BROKER_TRANSPORT = "rmserver.backends.filesystem_broker:Transport"
    CELERY_BROKER_TRANSPORT_OPTIONS = {
        "data_folder_in": str(queue_directory),
        "data_folder_out": str(queue_directory),
        "polling_interval": 0.05,
        "max_retries": 0,
    }
    # Unlimited: at the prefetch limit, Celery's polling loop delays each acknowledgement by 2 s.
    CELERY_WORKER_PREFETCH_MULTIPLIER = 0
    heartbeat_cache = {
        "BACKEND": "django.core.cache.backends.filebased.FileBasedCache",
        "LOCATION": DATA_DIR / "heartbeats",
    }
CACHES = {
    "default": {"BACKEND": "django.core.cache.backends.locmem.LocMemCache"},
    "heartbeats": heartbeat_cache,
}
CELERY_BROKER_CONNECTION_TIMEOUT = 1
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_TASK_PUBLISH_RETRY = False
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_RESULT_EXPIRES = None
CELERY_BEAT_SCHEDULER = "celery.beat:Scheduler"  # It has no state file for a crash to corrupt.
CELERY_BEAT_SCHEDULE: dict[str, dict[str, Any]] = {
    "tick": {
        "task": "trials.tasks.tick",
        "schedule": TICK_INTERVAL_SECONDS,
        "options": {"expires": 30},
    }
}

# Authentication

AUTH_USER_MODEL = "trials.User"
LOGIN_URL = "/login/"
LOGIN_REDIRECT_URL = "/"
LOGOUT_REDIRECT_URL = LOGIN_URL
AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
# Lock out the pair, so that one user's failed logins do not block others behind the same NAT.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_RESET_ON_SUCCESS = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_ENABLE_RETRY_AFTER_HEADER = True
AXES_LOCKOUT_TEMPLATE = "dashboard/locked_out.html"
AXES_ENABLE_ADMIN = False

# HTTP security

SECRET_KEY = environment.rmserver_secret_key or (
    secrets.token_urlsafe() if IS_READ_ONLY else get_or_create_secret_key(DATA_DIR)
)
ALLOWED_HOSTS = environment.rmserver_allowed_hosts.replace(",", " ").split()
ALLOWED_HOSTS += ["localhost", "127.0.0.1", "[::1]"]
WEBHOOK_HOSTS = environment.rmserver_webhook_hosts.lower().replace(",", " ").split()

SECURE_CSP = {
    "default-src": [CSP.SELF],
    "style-src": [CSP.SELF, CSP.UNSAFE_INLINE],  # Plotly and Swagger UI inject styles.
    "img-src": [CSP.SELF, "data:"],
    "object-src": [CSP.NONE],
    "base-uri": [CSP.NONE],
    "form-action": [CSP.SELF],
    "frame-ancestors": [CSP.NONE],
}

HTTPS = environment.rmserver_https
TRUSTED_PROXIES = environment.rmserver_trusted_proxies or ("127.0.0.1,::1" if HTTPS else "")
if HTTPS:
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_REDIRECT_EXEMPT = [r"^healthz/?$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

# Logging

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"line": {"class": "rmserver.logging.RedactingFormatter"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "line"}},
    "root": {"handlers": ["stderr"], "level": environment.rmserver_log_level},
    "loggers": {"django": {"handlers": [], "level": "NOTSET"}},
}
