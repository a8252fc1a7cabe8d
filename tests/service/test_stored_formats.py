"""Every store that a release has written must open, whole, in this one.

To add the current format: python -m tests.service.test_stored_formats
"""

import gzip
import json
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from benchmarks.running import Service, workers_on
from tests.calls import events, experiment, job, request, steps, submit, upload
from vitalfew.client import Client
from vitalfew.schema.analysis import METHODS
from vitalfew_workers.errors import StartupError
from vitalfew_workers.jobs.migration import FORMAT_VERSION, open_store
from vitalfew_workers.settings import Settings
from vitalfew_workers.store import keys
from vitalfew_workers.store.connection import connect

FOLDER = Path(__file__).with_name("stored")
# As commands, since one server cannot load another's files.
READERS = {
    b"string": lambda store, key: [[b"SET", key, store.get(key)]],
    b"hash": lambda store, key: [[b"HSET", key, *pair] for pair in store.hgetall(key).items()],
    b"list": lambda store, key: [[b"RPUSH", key, *store.lrange(key, 0, -1)]],
    b"set": lambda store, key: [[b"SADD", key, *store.smembers(key)]],
    b"zset": lambda store, key: [
        [b"ZADD", key, b"%r" % score, member]
        for member, score in store.zrange(key, 0, -1, withscores=True)
    ],
    b"stream": lambda store, key: [
        [b"XADD", key, entry, *(word for pair in fields.items() for word in pair)]
        for entry, fields in store.xrange(key)
    ],
}


def answers(http, paths):
    return {
        path: events(http, path.split("/")[3]) if "events" in path else http.get(path).json()
        for path in paths
    }


def restore(store, name):
    stored = json.loads(gzip.decompress((FOLDER / f"{name}.json.gz").read_bytes()))
    for command in stored["commands"]:
        if command[1] == keys.RESERVED_BYTES:  # So that two fixtures add up.
            command[0] = "INCRBY"
        store.execute_command(*(word.encode("latin-1") for word in command))
    return stored


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_stored_format_opens_whole(tmp_path, own_redis, store, version):
    stored = restore(store, f"format-{version}")
    # Release 0.1.0 was killed in the second of a search's two chains of 3,000 models.
    half_done = restore(store, "format-1-running")["running"] if version == 1 else None
    with (
        Service(tmp_path, redis_url=own_redis) as service,
        service.http() as http,
        Client(service.url) as client,
    ):
        assert answers(http, stored["answers"]) == stored["answers"]
        assert job(http, stored["queued"], wait=True)["result"]["selected"] == ["A", "B", "A:C"]
        if half_done:
            assert job(http, half_done, wait=True)["result"]["selected"] == ["A", "B", "A:C"]
            places = [(chain, step) for chain, step, _, _ in steps(events(http, half_done))]
            assert places == list(product(range(2), range(3000)))
        assert {client.result(summary.id).method for summary in client.jobs()} >= {"sams", "fdr"}
        for summary in list(client.jobs()):
            if version < FORMAT_VERSION and f"/v1/jobs/{summary.id}" in stored["answers"]:
                assert "<img" in client.report(summary.id)
            client.delete_job(summary.id)
        for dataset in list(client.datasets()):
            client.delete_dataset(dataset.id)
    assert store.hgetall(keys.TENANT_BYTES) == {b"default": b"0"}
    assert store.get(keys.RESERVED_BYTES) == b"0"
    assert [key for key in store.keys("vitalfew:*") if key.count(b":") > 1] == []
    assert not store.exists("vitalfew:tickets", "rq:queue:vitalfew-short")


def test_a_store_from_a_later_release_is_refused(own_redis, store):
    store.set(keys.FORMAT, FORMAT_VERSION + 1)
    with pytest.raises(StartupError, match="Upgrade vitalfew"):
        open_store(Settings(redis_url=own_redis))


def record_current_format(folder):
    with Service(folder, workers=0) as service, service.http() as http:
        dataset = upload(http, experiment(24, 4) | {"lot": ["a", "b", None] * 8})
        paths = [f"/v1/datasets/{dataset}", f"/v1/datasets/{dataset}/data"]
        with workers_on(service.redis_url, folder / "worker.log"):
            for name in METHODS:
                settings = {"n_models": 50, "chains": 2} if name == "sams" else {}
                job_id = submit(http, request(name, experiment(24, 4), **settings))
                job(http, job_id, wait=True)
                paths += [f"/v1/jobs/{job_id}", f"/v1/jobs/{job_id}/events"]
        queued = submit(http, request())
        store = connect(service.redis_url)
        names = store.keys("vitalfew:*") + store.keys("rq:job:*") + store.keys("rq:queue*")
        commands = [command for key in names for command in READERS[store.type(key)](store, key)]
        stored = {
            "commands": [[word.decode("latin-1") for word in command] for command in commands],
            "answers": answers(http, paths),
            "queued": queued,
        }
    packed = gzip.compress(json.dumps(stored).encode())
    (FOLDER / f"format-{FORMAT_VERSION}.json.gz").write_bytes(packed)


if __name__ == "__main__":
    with TemporaryDirectory() as name:
        record_current_format(Path(name))
