"""Temporary Postgres and Redis servers on loopback.

`python -m tests.support.servers COMMAND...` runs a command with DATABASE_URL and REDIS_URL set.
"""

import os
import pwd
import shutil
import signal
import subprocess
import sys
import tempfile
import uuid
from pathlib import Path
from unittest import SkipTest

import psycopg
import redis

from tests.support.processes import Process, find_free_port


def require_program(name):
    """Return the path of the executable `name`, or skip the test if it is not installed."""
    # Debian does not put the Postgres server programs on PATH.
    postgres_directories = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")), reverse=True)
    path = shutil.which(name, path=os.pathsep.join([os.environ["PATH"], *postgres_directories]))
    if not path:
        raise SkipTest(f"{name} is not installed")
    return path


def execute_sql(database_url, sql):
    with psycopg.connect(database_url, autocommit=True, connect_timeout=2) as connection:
        cursor = connection.execute(sql)
        return cursor.fetchall() if cursor.description else None


class Server(Process):
    """A context manager that starts the server, then kills it and deletes `directory`."""

    def __init__(self, command, directory, **options):
        super().__init__(
            command, directory / "log", is_ready=self.is_responding, cwd=directory, **options
        )
        self.directory = directory

    def __enter__(self):
        return self.start()

    def __exit__(self, *exc_info):
        self.kill()
        shutil.rmtree(self.directory)


class PostgresServer(Server):
    """Uses the default configuration (fsync on, 100 connections) unless `parameters` change it."""

    def __init__(self, **parameters):
        initdb, postgres = require_program("initdb"), require_program("postgres")
        directory = Path(tempfile.mkdtemp(prefix="rmserver-postgres-"))
        owner = {}
        if os.geteuid() == 0:  # Postgres does not run as root.
            nobody = pwd.getpwnam("nobody")
            owner = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            os.chown(directory, nobody.pw_uid, nobody.pw_gid)
        command = [initdb, "-Ddata", "-Upostgres", "--auth=trust", "--locale=C.UTF-8", "--no-sync"]
        subprocess.run(command, check=True, capture_output=True, cwd=directory, **owner)
        port = find_free_port()
        self.url = f"postgres://postgres@127.0.0.1:{port}/postgres"
        command = [postgres, "-Ddata", "-h127.0.0.1", f"-p{port}", "--unix_socket_directories="]
        command += [f"--{name}={value}" for name, value in parameters.items()]
        super().__init__(command, directory, **owner)

    def __exit__(self, *exc_info):
        if self.get_process_tree():
            self.resume()
            self.stop(signal.SIGQUIT)  # Unlike SIGKILL, this releases the shared memory.
        super().__exit__(*exc_info)

    def execute(self, sql):
        return execute_sql(self.url, sql)

    def create_database(self):
        """Create an empty database and return its URL."""
        name = f"test_{uuid.uuid4().hex}"
        self.execute(f"CREATE DATABASE {name}")
        return self.url.removesuffix("postgres") + name

    def is_responding(self):
        try:
            return bool(self.execute("SELECT 1"))
        except psycopg.OperationalError:
            return False


class RedisServer(Server):
    """Persistence is off, so a restart deletes all keys."""

    def __init__(self):
        port = find_free_port()
        self.url = f"redis://127.0.0.1:{port}/0"
        options = ["--bind", "127.0.0.1", "--port", str(port), "--save", ""]
        command = [require_program("redis-server"), *options]
        super().__init__(command, Path(tempfile.mkdtemp(prefix="rmserver-redis-")))

    def delete_all_keys(self):
        with redis.Redis.from_url(self.url) as client:
            client.flushall()

    def is_responding(self):
        try:
            with redis.Redis.from_url(self.url, socket_timeout=1) as client:
                return client.ping()
        except redis.RedisError:
            return False


if __name__ == "__main__":
    with PostgresServer(fsync="off") as postgres_server, RedisServer() as redis_server:
        urls = {"DATABASE_URL": postgres_server.url, "REDIS_URL": redis_server.url}
        sys.exit(subprocess.call(sys.argv[1:], env=os.environ | urls))
