"""Kombu's filesystem transport with atomic writes.

Kombu writes a message in place and reads it without the lock, so a worker can crash on a partial
message, or on the empty file that a full disk leaves. Its routing table has the same race.
"""

import time
import uuid
from contextlib import suppress
from pathlib import Path
from queue import Empty
from typing import Any

from kombu.exceptions import ChannelError
from kombu.transport import filesystem, virtual
from kombu.utils.json import dumps, loads


class Channel(filesystem.Channel):
    # There is only one queue, so the routing table can stay in memory.
    supports_fanout = False
    get_table = virtual.Channel.get_table  # type: ignore[assignment]

    def _put(self, queue: str, payload: Any, **options: Any) -> None:  # type: ignore[override]
        temporary_path = Path(self.data_folder_out, f"{time.time_ns()}_{uuid.uuid4()}.tmp")
        try:
            temporary_path.write_text(dumps(payload))
            temporary_path.rename(temporary_path.with_suffix(f".{queue}.msg"))
        except OSError as error:
            temporary_path.unlink(missing_ok=True)
            raise ChannelError(f"Cannot write a message to queue {queue!r}: {error}") from error

    def _get(self, queue: str, timeout: float | None = None) -> Any:
        for path in sorted(Path(self.data_folder_in).glob(f"*.{queue}.msg")):
            # Another worker may delete the file first, and a power failure may have truncated it.
            with suppress(FileNotFoundError, ValueError):
                message = path.read_bytes()
                path.unlink()
                return loads(message)
        raise Empty


class Transport(filesystem.Transport):
    Channel = Channel
