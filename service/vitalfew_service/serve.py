"""`vitalfew serve` and `vitalfew worker`: start the processes, and keep them running."""

import re
import socket
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial

import redis
from pydantic import SecretStr

from vitalfew_service.access import Access
from vitalfew_service.helpers.launch import become_helpers
from vitalfew_service.helpers.protocol import Lines
from vitalfew_workers.errors import StartupError
from vitalfew_workers.jobs.migration import open_store
from vitalfew_workers.jobs.queues import open_queues
from vitalfew_workers.jobs.statistics import count_workers
from vitalfew_workers.logs import configure_logs, log
from vitalfew_workers.processes.janitor import run_janitor, sweep
from vitalfew_workers.processes.private_redis import PrivateRedis
from vitalfew_workers.processes.supervisor import Supervisor
from vitalfew_workers.settings import Settings
from vitalfew_workers.store.connection import REDIS_AWAY, Redis, as_refusal
from vitalfew_workers.store.requirements import check_server

_CONNECT_SECONDS = 10
_URL_SETTING = "--redis-url or VITALFEW_REDIS_URL"


def serve(settings: Settings) -> None:
    Access(settings).check_bind_address(settings.host)
    _check_port(settings.host, settings.port)
    configure_logs()
    chores: list[Callable[[], None]] = []
    with ExitStack() as stack:
        private = None
        if not settings.redis_url.get_secret_value():
            private = stack.enter_context(PrivateRedis(settings.data_dir))
            settings = settings.model_copy(update={"redis_url": SecretStr(private.url)})
        supervisor = stack.enter_context(Supervisor(settings.frozen_seconds))
        if private:
            supervisor.add("redis", private.become_server)
        store = _await_store(settings, supervisor, private)
        if private:
            private.tend_disk()
            chores.append(private.tend_disk)
        with suppress(redis.RedisError):  # A tenant's first job opens its queue too.
            open_queues(store, settings.tenants)
        if settings.workers:
            supervisor.add("pool", partial(_run_pool, settings))
        lines = Lines()
        supervisor.add("helpers", partial(become_helpers, settings, lines))
        supervisor.add("api", partial(_run_api, settings, lines))
        supervisor.add("janitor", partial(run_janitor, settings))

        def announce_when_ready() -> None:
            with suppress(OSError, redis.RedisError):
                if count_workers(store) or not settings.workers:
                    socket.create_connection((settings.host, settings.port), 1).close()
                    _announce(settings)
                    chores.remove(announce_when_ready)

        chores.append(announce_when_ready)
        supervisor.run(chores)
        supervisor.stop(["janitor", "api", "pool"])
        supervisor.stop(["helpers"])
        if not private or supervisor.is_alive("redis"):
            sweep(settings)


def work(settings: Settings) -> None:
    if not settings.redis_url.get_secret_value():
        raise StartupError(f"Workers need the service's Redis: set {_URL_SETTING}.")
    if not settings.workers:
        raise StartupError("--workers must be at least 1.")
    configure_logs()
    with Supervisor(settings.frozen_seconds) as supervisor:
        _await_store(settings, supervisor, None)
        supervisor.add("pool", partial(_run_pool, settings))
        supervisor.run([])


# Each child imports what it alone needs, at the same time as the others.
def _run_pool(settings: Settings) -> None:
    from vitalfew_workers.processes.pool import run_pool

    run_pool(settings)


def _run_api(settings: Settings, lines: Lines) -> None:
    from vitalfew_service.api_server import run_api

    run_api(settings, lines)


def _check_port(host: str, port: int) -> None:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        socket.create_server((host, port), family=family).close()
    except OSError as error:
        raise StartupError(
            f"Cannot listen on {host}:{port}: {error.strerror}. Choose another --port or --host."
        ) from None


def _await_store(settings: Settings, supervisor: Supervisor, private: PrivateRedis | None) -> Redis:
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
            check_server(store)
            open_store(settings)
            return store
        except redis.AuthenticationError:
            raise StartupError(f"Redis refused the password in {_URL_SETTING}.") from None
        except redis.BusyLoadingError:
            pass
        except redis.ResponseError as error:
            raise StartupError(f"The store cannot be opened. {as_refusal(error)}") from None
        except REDIS_AWAY as error:
            if untrusted := re.search(r"certificate verify failed: ([^(]*)", str(error)):
                raise StartupError(
                    f"The certificate of the Redis at {address} is not trusted: "
                    f"{untrusted[1].strip(' .')}. Use the name that it holds, and for a private "
                    f"authority add ?ssl_ca_certs=FILE to {_URL_SETTING}."
                ) from None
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
