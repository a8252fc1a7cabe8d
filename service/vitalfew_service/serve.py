"""`vitalfew serve` and `vitalfew worker`: start the processes, and keep them running."""

import socket
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial

import redis
from pydantic import SecretStr

from vitalfew_service.access import Access
from vitalfew_workers.embedded import EmbeddedRedis
from vitalfew_workers.errors import StartupError
from vitalfew_workers.logs import configure_logs, log
from vitalfew_workers.settings import Settings
from vitalfew_workers.store import REDIS_AWAY, Redis, check_store, count_workers
from vitalfew_workers.supervisor import Supervisor

_GRACE_SECONDS = 10
_CONNECT_SECONDS = 10
_URL_SETTING = "--redis-url or VITALFEW_REDIS_URL"


def serve(settings: Settings) -> None:
    Access(settings.api_keys.get_secret_value()).check_bind_address(settings.host)
    _check_port(settings.host, settings.port)
    configure_logs()
    chores: list[Callable[[], None]] = []
    with ExitStack() as stack:
        private = None
        if not settings.redis_url.get_secret_value():
            private = stack.enter_context(EmbeddedRedis(settings.data_dir))
            settings = settings.model_copy(update={"redis_url": SecretStr(private.url)})
        supervisor = stack.enter_context(Supervisor(_GRACE_SECONDS))
        if private:
            supervisor.add("redis", private.become_server)
            chores.append(private.sync_to_disk)
        store = _await_store(settings, supervisor, private)
        if settings.workers:
            supervisor.add("pool", partial(_run_pool, settings))
        supervisor.add("api", partial(_run_api, settings))

        def announce_when_ready() -> None:
            with suppress(OSError, *REDIS_AWAY):
                if count_workers(store) or not settings.workers:
                    socket.create_connection((settings.host, settings.port), 1).close()
                    _announce(settings)
                    chores.remove(announce_when_ready)

        chores.append(announce_when_ready)
        supervisor.run(chores)


def work(settings: Settings) -> None:
    if not settings.redis_url.get_secret_value():
        raise StartupError(f"Workers need the service's Redis: set {_URL_SETTING}.")
    if not settings.workers:
        raise StartupError("--workers must be at least 1.")
    configure_logs()
    with Supervisor(_GRACE_SECONDS) as supervisor:
        _await_store(settings, supervisor, None)
        supervisor.add("pool", partial(_run_pool, settings))
        supervisor.run([])


# Each child imports what it alone needs, at the same time as the others.
def _run_pool(settings: Settings) -> None:
    from vitalfew_workers.pool import run_pool

    run_pool(settings)


def _run_api(settings: Settings) -> None:
    from vitalfew_service.api_server import run_api

    run_api(settings)


def _check_port(host: str, port: int) -> None:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        socket.create_server((host, port), family=family).close()
    except OSError as error:
        raise StartupError(
            f"Cannot listen on {host}:{port}: {error.strerror}. Choose another --port or --host."
        ) from None


def _await_store(
    settings: Settings, supervisor: Supervisor, private: EmbeddedRedis | None
) -> Redis:
    # No message quotes the URL or the library's error, since either can hold the password.
    try:
        store = settings.store
    except ValueError:
        raise StartupError(
            f"{_URL_SETTING} must look like redis://:PASSWORD@HOST:6379/0."
        ) from None
    address = _redis_address(store)
    if not private:
        log("waiting for Redis", address=address, seconds=_CONNECT_SECONDS)
    deadline = time.monotonic() + _CONNECT_SECONDS
    while not supervisor.stopping:
        try:
            check_store(store)
            return store
        except redis.AuthenticationError:
            raise StartupError(f"Redis refused the password in {_URL_SETTING}.") from None
        except redis.BusyLoadingError:
            pass
        except REDIS_AWAY:
            if private and not supervisor.is_alive("redis"):
                raise StartupError(f"Redis did not start. See {private.log_file}.") from None
            if not private and time.monotonic() > deadline:
                raise StartupError(
                    f"Redis does not answer at {address}. Start it, or correct {_URL_SETTING}."
                ) from None
        time.sleep(0.02)
    sys.exit(0)


def _redis_address(store: Redis) -> str:
    parts = {"host": "localhost", "port": 6379} | store.connection_pool.connection_kwargs
    return str(parts.get("path") or f"{parts['host']}:{parts['port']}")


def _announce(settings: Settings) -> None:
    host = f"[{settings.host}]" if ":" in settings.host else settings.host
    url = f"http://{host}:{settings.port}"
    log("ready", url=url)
    print(f"vitalfew is ready at {url} (API reference: {url}/docs). Ctrl-C stops it.", flush=True)
