"""Process heartbeats.

They are stored with the broker, in Redis or the data directory, so they cause no database writes,
and a process that cannot reach the broker has no heartbeat. Storage errors are logged and never
propagate to the calling process.
"""

import logging
import time
from typing import Literal, get_args

from django.conf import settings
from django.core.cache import caches

HeartbeatSource = Literal["web", "workers", "beat"]


logger = logging.getLogger(__name__)


def record_heartbeat(source: HeartbeatSource) -> bool:
    try:
        caches["heartbeats"].set(source, int(time.time()), settings.HEARTBEAT_TTL_SECONDS)
    except Exception as error:
        logger.warning("Cannot record a heartbeat: %r", error)
        return False
    return True


def get_recent_heartbeats() -> set[str]:
    try:
        return set(caches["heartbeats"].get_many(get_args(HeartbeatSource)))
    except Exception as error:
        logger.warning("Cannot read the heartbeats: %r", error)
        return set()
