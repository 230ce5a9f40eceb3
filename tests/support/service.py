"""An rmserver installation that runs as real processes."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

from rmserver.launcher.address import ServerAddress
from tests.support.client import HttpApiClient
from tests.support.processes import Process, find_free_port, wait_until

SETTING_PREFIXES = ("DATABASE_URL", "REDIS_URL", "DJANGO_", "RMSERVER_")
# The lease must still exceed a worker's 0.75 s time slice on a loaded machine.
SHORT_TIMEOUTS = {"RMSERVER_LEASE_SECONDS": "4", "RMSERVER_TICK_SECONDS": "1"}


class Service:
    """A context manager that owns a data directory, an environment and the processes it starts.

    `variables` are environment variables, such as `DATABASE_URL=postgres.url`. Without any, the
    service uses SQLite and the filesystem broker.
    """

    def __init__(self, program=(sys.executable, "-m", "rmserver"), **variables):
        self.program = list(program)
        self.directory = Path(tempfile.mkdtemp(prefix="rmserver-service-"))
        self.environment = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(SETTING_PREFIXES)
        }
        self.environment |= {"RMSERVER_DATA_DIR": str(self.directory / "data"), **variables}
        self.data_directory = Path(self.environment["RMSERVER_DATA_DIR"])
        self.port = find_free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.key = self.password = None  # The credentials of the user "admin".
        self.processes = []
        self._exit_stack = ExitStack()

    def __enter__(self):
        self._exit_stack.callback(shutil.rmtree, self.directory)
        return self

    def __exit__(self, *exc_info):
        self._exit_stack.close()

    @property
    def output(self):
        """The combined stdout and stderr of all started processes."""
        return "".join(process.output for process in self.processes)

    def run_command(self, *arguments, check=True, **options):
        """Run `rmserver ARGUMENTS` and return the `CompletedProcess`."""
        defaults = {"env": self.environment, "cwd": self.directory, "text": True, "timeout": 120}
        command = [*self.program, *map(str, arguments)]
        result = subprocess.run(command, capture_output=True, **defaults | options)
        assert not (check and result.returncode), result.stderr
        return result

    def prepare(self):
        """Migrate and create the administrator, which only `start_all` does by itself."""
        self.read_credentials(self.run_command("prepare").stdout)
        return self

    def start_all(self, *arguments):
        """Start `rmserver up` and wait for its startup message."""
        command = [*self.program, "up", f"--port={self.port}", *arguments]
        process = self.start_process(command, self.port)
        self.read_credentials(wait_until(lambda: re.search("(?s)Ctrl-C.*", process.output))[0])
        return process

    def start_web(self, port=None):
        port = port or self.port
        return self.start_process([*self.program, "run", "web", f"--port={port}"], port)

    def start_worker(self, process_count=1):
        """Start a worker, whose pool processes are `get_process_tree()[1:]`."""
        command = [*self.program, "run", "worker"]
        return self.start_process(command, RMSERVER_WORKER_PROCESSES=str(process_count))

    def start_beat(self):
        return self.start_process([*self.program, "run", "beat"])

    def start_process(self, command, port=None, **variables):
        """Start `command` in the service's environment, and wait for /healthz on `port` if set."""
        process = Process(
            command,
            self.directory / f"{len(self.processes)}.log",
            is_ready=ServerAddress("127.0.0.1", port).is_healthy if port else lambda: True,
            env=self.environment | variables,
            cwd=self.directory,
        )
        self.processes.append(process)
        self._exit_stack.callback(process.kill)
        return process.start()

    def create_client(self, key=None, port=None, **options):
        """Return a client, by default with the administrator's key. Use one per thread."""
        client = HttpApiClient(key or self.key, f"http://127.0.0.1:{port or self.port}", **options)
        return self._exit_stack.enter_context(closing(client))

    def wait_until_ready(self):
        """Wait until the database, the broker, a worker and beat all pass the readiness check."""
        api = self.create_client()
        wait_until(lambda: is_ready(api), describe=lambda: self.output)

    def read_credentials(self, output):
        if match := re.search(r"Password: +(\S+)\s+API key: +(\S+)", output):
            self.password, self.key = match.groups()


def is_ready(api):
    try:
        return api.get("/readiness").ok
    except ConnectionError:
        return False
