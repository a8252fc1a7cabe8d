"""A private, durable Redis for `vitalfew serve`, reachable only through a socket file."""

import asyncio
import fcntl
import hashlib
import multiprocessing
import os
import shutil
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Self
from urllib.parse import quote

from filelock import FileLock

from vitalfew.folders import cache_folder
from vitalfew_workers.errors import StartupError
from vitalfew_workers.logs import log

_VALKEY = "valkey-server >=9,<10"
_LOCK_WAIT_SECONDS = 5
_LONGEST_SOCKET_PATH = 100


class EmbeddedRedis:
    def __init__(self, data_dir: Path) -> None:
        self.folder = data_dir.expanduser().resolve()
        self.log_file = self.folder / "redis.log"

    def __enter__(self) -> Self:
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._lock = (self.folder / "lock").open("w")
        except OSError as error:
            raise StartupError(
                f"Cannot write to {self.folder}: {error.strerror}. Choose another --data-dir."
            ) from None
        self._take_lock()
        self._program = self._choose_program()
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

    def sync_to_disk(self) -> None:
        for file in self.folder.glob("appendonlydir/*.incr.aof"):
            with suppress(FileNotFoundError), file.open("rb") as journal:
                os.fsync(journal)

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
        if not marker.exists():
            only_redis = shutil.which("redis-server") and not shutil.which("valkey-server")
            marker.write_text("redis-server" if only_redis else "valkey-server")
        kind = marker.read_text().strip()
        if program := shutil.which(kind):
            return program
        if kind == "valkey-server":
            return str(fetched_valkey())
        raise StartupError(
            f"{self.folder} was written by {kind}, which is not on PATH. Install it."
        )


def fetched_valkey() -> Path:
    """conda-forge's build of Valkey, downloaded on first use."""
    prefix = cache_folder() / f"valkey-{hashlib.sha256(_VALKEY.encode()).hexdigest()[:8]}"
    complete = prefix / "complete"
    with FileLock(prefix.with_suffix(".lock")):
        if not complete.exists():
            log("no Redis server is installed; fetching valkey-server from conda-forge")
            # In a process of its own, since the downloader's threads would not survive our forks.
            with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as downloader:
                downloader.submit(_install_valkey, prefix).result()
            complete.touch()
    return prefix / "bin" / "valkey-server"


def _install_valkey(prefix: Path) -> None:
    import rattler

    async def install() -> None:
        machine = rattler.VirtualPackage.detect()
        records = await rattler.solve(["conda-forge"], [_VALKEY], virtual_packages=machine)
        await rattler.install(records, prefix, show_progress=False)

    try:
        asyncio.run(install())
    except Exception as error:
        raise StartupError(
            f"Could not fetch valkey-server ({error}). Install it or redis-server, "
            "or pass --redis-url."
        ) from None
