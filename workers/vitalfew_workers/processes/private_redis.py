"""A private, durable Redis for `vitalfew serve`, reachable only through a socket file."""

import fcntl
import os
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Self
from urllib.parse import quote

from vitalfew_workers.errors import StartupError
from vitalfew_workers.logs import Outage
from vitalfew_workers.processes.disk import fit_to_disk, keep_reserve
from vitalfew_workers.processes.journal import cut_zero_tail, fill_gaps
from vitalfew_workers.processes.valkey import fetched_valkey
from vitalfew_workers.store.connection import connect
from vitalfew_workers.store.requirements import OLDEST_VERSION

_LOCK_WAIT_SECONDS = 5
_LONGEST_SOCKET_PATH = 100


class PrivateRedis:
    def __init__(self, data_dir: Path) -> None:
        self.folder = data_dir.expanduser().resolve()
        self.log_file = self.folder / "redis.log"
        self._outage = Outage("the private Redis takes no commands")

    def __enter__(self) -> Self:
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._lock = (self.folder / "lock").open("w")
            self._take_lock()
            keep_reserve(self.folder)
            self._program = self._choose_program()
            for journal in self._journals():
                cut_zero_tail(journal)
        except OSError as error:
            raise StartupError(
                f"Cannot write to {self.folder}: {error.strerror}. Mend that, or choose another "
                "--data-dir."
            ) from None
        self._socket = self.folder / "redis.sock"
        if len(bytes(self._socket)) > _LONGEST_SOCKET_PATH:
            self._socket = Path(tempfile.mkdtemp(prefix="vitalfew-", dir="/tmp")) / "redis.sock"
        self.url = f"unix://{quote(str(self._socket))}"
        return self

    def __exit__(self, *_: object) -> None:
        if self._socket.parent != self.folder:
            shutil.rmtree(self._socket.parent, ignore_errors=True)
        self._lock.close()

    def become_server(self) -> None:
        """Replaces this process by the server, which holds the folder's lock while it lives."""
        os.set_inheritable(self._lock.fileno(), True)
        os.umask(0o077)
        for journal in self._journals():
            fill_gaps(journal)
        options = {
            "port": 0,
            "unixsocket": self._socket,
            "unixsocketperm": 600,
            "dir": self.folder,
            "logfile": self.log_file,
            "loglevel": "warning",
            "save": "",
            "appendonly": "yes",
            # At `everysec` Redis answers before writing while a sync is under way, and a kill
            # then loses acknowledged data. At `no` it always writes first, and we sync.
            "appendfsync": "no",
            # Rewriting a small journal, or compressing floats, only takes a core from the workers.
            "auto-aof-rewrite-min-size": "512mb",
            "rdbcompression": "no",
            "maxmemory-policy": "noeviction",
        }
        words = [word for name, value in options.items() for word in (f"--{name}", str(value))]
        os.execv(self._program, [self._program, *words])

    def tend_disk(self) -> None:
        for file in self._journals():
            with suppress(OSError), file.open("rb") as journal:  # Rewritten, or the disk is full.
                os.fsync(journal)
        room = keep_reserve(self.folder)
        with self._outage:
            fit_to_disk(connect(self.url), room)

    def _journals(self) -> Iterator[Path]:
        return self.folder.glob("appendonlydir/*.incr.aof")

    def _take_lock(self) -> None:
        deadline = time.monotonic() + _LOCK_WAIT_SECONDS  # The last server may still be stopping.
        while time.monotonic() < deadline:
            with suppress(BlockingIOError):
                return fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            time.sleep(0.1)
        raise StartupError(
            f"Another vitalfew is using {self.folder}. Stop it, or choose another --data-dir."
        )

    def _choose_program(self) -> str:
        """A folder keeps to the kind of server that made it: neither loads the other's files."""
        marker = self.folder / "server"
        written_by = marker.read_text().strip() if marker.exists() else ""
        redis = shutil.which("redis-server")
        kind = written_by or ("redis-server" if redis and not shutil.which("valkey-server") else "")
        if not kind or (
            kind == "redis-server" and redis and _major_version(redis) < OLDEST_VERSION
        ):
            kind = "valkey-server"  # It does load the files of a Redis that old.
        if kind != written_by:
            marker.write_text(kind)
        if program := shutil.which(kind):
            return program
        if kind == "valkey-server":
            return str(fetched_valkey())
        raise StartupError(
            f"{self.folder} was written by {kind}, which is not on PATH. Install it."
        )


def _major_version(program: str) -> int:
    told = subprocess.run([program, "--version"], capture_output=True, text=True).stdout
    return int(found[1]) if (found := re.search(r"v=(\d+)", told)) else 0
