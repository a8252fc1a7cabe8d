import os
import shutil

import pytest

from benchmarks.running import Running, eventually, free_port
from vitalfew_workers.processes.valkey import fetched_valkey
from vitalfew_workers.store.connection import connect


@pytest.fixture(scope="session")
def own_redis(tmp_path_factory):
    """The URL of a Redis such as an operator brings."""
    folder, port = tmp_path_factory.mktemp("redis"), free_port()
    program = shutil.which("valkey-server") or shutil.which("redis-server") or fetched_valkey()
    command = [program, "--port", str(port), "--bind", "127.0.0.1", "--save", ""]
    with Running(command, folder / "redis.log", dict(os.environ)) as server:
        eventually(lambda: "Ready to accept" in server.log_file.read_text())
        yield f"redis://127.0.0.1:{port}/0"


@pytest.fixture
def store(own_redis):
    yield (store := connect(own_redis))
    store.replicaof("no", "one")
    store.config_set("maxmemory", 0, "maxmemory-policy", "noeviction")
    store.flushall()
