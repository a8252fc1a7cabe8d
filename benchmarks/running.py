"""Real `vitalfew serve` and `vitalfew worker` processes, for benchmarks and tests."""

import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self, TypeVar

import httpx2
import orjson
import psutil

VITALFEW = str(Path(sys.executable).with_name("vitalfew"))
FIRST_START_SECONDS = 360

Found = TypeVar("Found")


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def eventually(look: Callable[[], Found | None], seconds: float = 60) -> Found:
    """The first true answer of `look`."""
    deadline = time.monotonic() + seconds
    while not (found := look()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Still false after {seconds} s: {look}")
        time.sleep(0.02)
    return found


def environment(**settings: object) -> dict[str, str]:
    """This process's environment, with none of the user's own service settings."""
    kept = ("VITALFEW_CACHE_DIR", "VITALFEW_THREADS")
    names = [name for name in os.environ if not name.startswith("VITALFEW_") or name in kept]
    own = {f"VITALFEW_{name.upper()}": str(value) for name, value in settings.items()}
    return {name: os.environ[name] for name in names} | own


class Running:
    """One command, with its log in a file."""

    def __init__(self, command: Sequence[str], log_file: Path, env: dict[str, str]) -> None:
        self.command, self.log_file, self.env = command, log_file, env

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def start(self) -> None:
        with self.log_file.open("ab") as log:
            self.process = subprocess.Popen(
                self.command, stdout=log, stderr=log, env=self.env, cwd=self.log_file.parent
            )

    def stop(self) -> None:
        self.process.send_signal(signal.SIGTERM)
        self.process.wait(60)

    def kill(self) -> None:
        """As a crash of the machine would."""
        for process in self.family():
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self.process.wait()

    def log(self) -> list[dict[str, Any]]:
        lines = self.log_file.read_bytes().split(b"\n")[:-1]
        return [orjson.loads(line) for line in lines if line.startswith(b"{")]

    def child(self, name: str) -> psutil.Process:
        """The latest `redis`, `api`, `pool`, `worker 1`, `short worker 1`, `helper 1` and so on."""
        pids = [line["child"] for line in self.log() if line["message"] == f"{name} started"]
        return psutil.Process(pids[-1])

    def worker_on(self, job_id: str) -> psutil.Process | None:
        """The worker that last took a part of this job, if it lives."""
        pids = [line["pid"] for line in self.log() if line.get("attempt", "").startswith(job_id)]
        with suppress(psutil.NoSuchProcess):
            return psutil.Process(pids[-1]) if pids else None
        return None

    def family(self) -> list[psutil.Process]:
        root = psutil.Process(self.process.pid)
        return [root, *root.children(recursive=True)]


class Service(Running):
    def __init__(self, folder: Path, program: str = VITALFEW, **settings: object) -> None:
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.data_dir = folder / "data"
        settings = {"port": self.port, "data_dir": self.data_dir, "workers": 1} | settings
        self.ready_path = "/readyz" if settings["workers"] else "/healthz"
        super().__init__([program, "serve"], folder / "serve.log", environment(**settings))

    @property
    def redis_url(self) -> str:
        store_options = self.child("redis").net_connections("unix")
        return f"unix://{next(socket.laddr for socket in store_options if socket.laddr)}"

    def start(self) -> None:
        super().start()
        try:
            self.await_ready()
        except BaseException:
            self.stop()
            raise

    def await_ready(self) -> None:
        def ready() -> bool:
            if self.process.poll() is not None:
                raise RuntimeError(self.log_file.read_text())
            with suppress(httpx2.TransportError):
                return http.get(self.ready_path).is_success
            return False

        with self.http() as http:
            eventually(ready, FIRST_START_SECONDS)

    def http(self, key: str | None = None) -> httpx2.Client:
        headers = {"Authorization": f"Bearer {key}"} if key else None
        return httpx2.Client(base_url=self.url, headers=headers, timeout=120, trust_env=False)


def workers_on(redis_url: str, log_file: Path, count: int = 1) -> Running:
    return Running([VITALFEW, "worker"], log_file, environment(redis_url=redis_url, workers=count))


def finish(http: httpx2.Client, request: dict[str, Any]) -> dict[str, Any]:
    """Submit to result, in one call."""
    answer = http.post("/v1/jobs", content=orjson.dumps(request), headers={"Prefer": "wait=600"})
    job: dict[str, Any] = orjson.loads(answer.content)
    assert job["status"] == "succeeded", job
    return job


def open_request(
    port: int, line: str, key: str = "", body: bytes = b"", **headers: object
) -> socket.socket:
    """Sends a request and reads nothing, as a caller does who stalls or is about to hang up."""
    fields = {"Host": "localhost", "Authorization": f"Bearer {key}", "Content-Length": len(body)}
    fields |= {name.replace("_", "-"): value for name, value in headers.items()}
    head = "".join(f"{name}: {value}\r\n" for name, value in fields.items())
    caller = socket.socket()
    caller.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    caller.settimeout(60)
    caller.connect(("127.0.0.1", port))
    caller.sendall(f"{line} HTTP/1.1\r\n{head}\r\n".encode() + body)
    return caller


class SmallDisk:
    """A file system of its own on a folder, which only commands that `enter` it see. Linux only."""

    def __init__(self, folder: Path, megabytes: int) -> None:
        folder.mkdir()
        mount = f'mount -t tmpfs -o size={megabytes}m small "$0" && echo mounted && read line'
        self._command, self._folder = ["unshare", "-rm", "sh", "-c", mount, str(folder)], folder

    @staticmethod
    def is_possible() -> bool:
        probe = "unshare -rm mount -t tmpfs small /tmp"
        return subprocess.run(probe, shell=True, capture_output=True).returncode == 0

    def __enter__(self) -> Self:
        self._holder = subprocess.Popen(
            self._command, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        assert self._holder.stdout is not None
        assert self._holder.stdout.readline() == b"mounted\n"
        self.path = Path(f"/proc/{self._holder.pid}/root{self._folder}")
        return self

    def __exit__(self, *_: object) -> None:
        self._holder.communicate()

    def enter(self, command: Sequence[str]) -> list[str]:
        return [
            "nsenter",
            f"--target={self._holder.pid}",
            "-U",
            "-m",
            "--preserve-credentials",
            *command,
        ]

    def fill(self) -> None:
        with suppress(OSError), (self.path / "filler").open("ab", buffering=0) as filler:
            while True:
                filler.write(bytes(1 << 20))

    def free(self) -> None:
        (self.path / "filler").unlink()
