"""What becomes of data when the disk or Redis is full, the power fails, or it is deleted."""

import shutil
import socket
import ssl
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from types import SimpleNamespace

import numpy as np
import pytest

from benchmarks.running import Service, SmallDisk, eventually
from tests.calls import experiment, job, refusal, request, run, upload
from vitalfew.tables.load import load_table
from vitalfew_service import serve
from vitalfew_workers.errors import StartupError
from vitalfew_workers.processes.private_redis import PrivateRedis
from vitalfew_workers.processes.valkey import fetched_valkey
from vitalfew_workers.settings import Settings
from vitalfew_workers.store import keys, requirements
from vitalfew_workers.store.connection import connect
from vitalfew_workers.store.datasets import create_dataset, dataset_digest
from vitalfew_workers.store.staging import Staging, drop_abandoned
from vitalfew_workers.store.tables import fetch_table
from vitalfew_workers.store.transaction import Transaction


def noise(seed, rows=200_000):
    return {"x": np.random.default_rng(seed).normal(size=rows).tolist()}


@pytest.mark.skipif(not SmallDisk.is_possible(), reason="needs Linux's user namespaces")
def test_a_full_disk_loses_nothing_and_allows_deleting(tmp_path):
    service = Service(tmp_path, data_dir=tmp_path / "disk")
    with SmallDisk(tmp_path / "disk", megabytes=24) as disk:
        service.command = disk.enter(service.command)
        with service, service.http() as http:
            datasets = []
            while (answer := http.post("/v1/datasets", json=noise(len(datasets)))).is_success:
                datasets.append(answer.json()["id"])
            assert "full" in refusal(answer, 507)
            assert shutil.disk_usage(disk.path).free > 8 << 20
            assert all(http.delete(f"/v1/datasets/{each}").is_success for each in datasets[2:])
            eventually(lambda: http.post("/v1/jobs", json=request()).is_success)

            disk.fill()
            answers = [http.post("/v1/jobs", json=request("lars")) for _ in range(10)]
            assert {answer.status_code for answer in answers} <= {202, 507}
            assert "disk" in eventually(lambda: http.get("/readyz").json().get("detail"))
            assert "disk" in refusal(http.post("/v1/datasets", json=experiment()), 507)
            disk.fill()
            assert http.delete(f"/v1/datasets/{datasets[1]}").status_code == 204
            assert not [line for line in service.log() if line["message"].endswith("crashed")]

            service.kill()
            disk.fill()
            service.ready_path = "/healthz"
            service.start()
            assert refusal(http.get(f"/v1/datasets/{datasets[1]}"), 404)
            assert http.get(f"/v1/datasets/{datasets[0]}/data").json() == noise(0)
            disk.free()
            for answer in answers:
                if answer.is_success:
                    assert job(http, answer.json()["id"], wait=True)["status"] == "succeeded"
            eventually(lambda: http.get("/readyz").is_success)
            assert run(http, request())


def test_deleted_data_leaves_the_disk_and_a_power_cut_does_not_stop_the_start(tmp_path):
    service = Service(tmp_path, erase_seconds=1)

    def on_disk(word):
        with suppress(FileNotFoundError):  # In the middle of a rewrite.
            return any(
                word in file.read_bytes() for file in service.data_dir.glob("appendonlydir/*")
            )
        return True

    def labelled(word):
        return experiment() | {"lot": [word, "other"] * 12}

    with service, service.http() as http:
        kept, deleted = upload(http, labelled("kept-7")), upload(http, labelled("deleted-7"))
        run(http, request("lars", labelled("inline-7")) | {"ignore": ["lot"]})
        http.delete(f"/v1/datasets/{deleted}")
        eventually(lambda: not on_disk(b"deleted-7") and not on_disk(b"inline-7"))
        eventually(lambda: not connect(service.redis_url).exists(keys.DELETIONS))
        service.kill()
        [journal] = service.data_dir.glob("appendonlydir/*.incr.aof")
        # Gaps as a full disk leaves them, each before a value that looks like one, and a zero tail.
        lookalike = b"\r\n\0*1\r\n$"
        write = b"*3\r\n$6\r\nAPPEND\r\n$1\r\nk\r\n$8\r\n%b\r\n" % lookalike
        gaps = b"".join(bytes(size) + write for size in (1, 2, 514, 515, 5000))
        damaged = journal.read_bytes() + gaps + b"*3\r\n$3\r\nSE" + bytes(200_000)
        journal.write_bytes(damaged)
        service.env |= {"VITALFEW_ERASE_SECONDS": "600", "VITALFEW_WORKERS": "0"}
        service.ready_path = "/healthz"
        service.start()
        assert [copy.read_bytes() for copy in service.data_dir.glob("damaged-*")] == [damaged]
        assert connect(service.redis_url).get("k") == lookalike * 5
        assert http.delete(f"/v1/datasets/{kept}").status_code == 204
        assert on_disk(b"kept-7")
    assert not on_disk(b"kept-7")


def test_a_redis_that_is_over_its_limit_or_read_only_loses_nothing(tmp_path, own_redis, store):
    settings = Settings(redis_url=own_redis)
    create_dataset(settings, "default", load_table(noise(0)), dataset_id="a" * 24, name=None)
    store.zadd(keys.ALL_DATASETS, {"a" * 24: 1})  # Long ago.
    create_dataset(settings, "default", load_table(noise(1)), dataset_id="b" * 24, name=None)
    store.config_set("maxmemory", 1)
    service = Service(tmp_path, redis_url=own_redis, retention_seconds=3600)
    service.ready_path = "/healthz"
    with service, service.http() as http:
        assert "maxmemory" in refusal(http.get("/readyz"), 503)
        assert "maxmemory" in refusal(http.post("/v1/jobs", json=request()), 507)
        eventually(lambda: len(http.get("/v1/datasets").json()["items"]) == 1)
        assert http.delete(f"/v1/datasets/{'b' * 24}").status_code == 204
        store.config_set("maxmemory", 0)
        done = run(http, request())

        with socket.create_server(("127.0.0.1", 0)) as silent_primary:
            store.replicaof(*silent_primary.getsockname())
            answers = [http.post("/v1/jobs", json=request()), http.get("/readyz")]
            answers += [
                http.delete(f"/v1/jobs/{done['id']}"),
                http.post("/v1/datasets", json=noise(0, 9)),
            ]
            assert all("read-only" in refusal(answer, 503) for answer in answers)
            assert job(http, done["id"]) == done
            store.replicaof("no", "one")
        assert run(http, request())


def test_an_upload_mends_a_broken_copy_and_abandoned_pieces_go(own_redis, store):
    settings, table = Settings(redis_url=own_redis), load_table(noise(0))
    create_dataset(settings, "t", table, dataset_id="a", name=None)
    digest, taken = (
        dataset_digest(store, "t", "a"),
        store.hget(keys.table(dataset_digest(store, "t", "a")), "bytes"),
    )
    store.hdel(keys.table(digest), "0")
    create_dataset(settings, "t", table, dataset_id="b", name=None)
    assert (fetch_table(store, digest).values == table.values).all()
    assert int(store.hget(keys.TENANT_BYTES, "t")) < 1.1 * int(taken)

    Staging(store).put_string(Transaction(store), "never adopted", bytes(3 << 20))
    drop_abandoned(store)
    assert len(store.keys(keys.staged("*"))) == 1
    drop_abandoned(store, seconds=0)
    assert store.keys("vitalfew:staged*") == []


def refused_at_start(url):
    with pytest.raises(StartupError) as refused:
        serve._await_store(Settings(redis_url=url), SimpleNamespace(stopping=False), None)
    return str(refused.value)


def test_a_redis_that_evicts_or_denies_channels_is_refused_at_start(own_redis, store):
    rights = ["on", ">secret", "~vitalfew:*", "~rq:*", "+@all"]
    url = own_redis.replace("//", "//app:secret@")
    store.execute_command("ACL", "SETUSER", "app", *rights, "resetchannels")
    assert "&vitalfew:*" in refused_at_start(url)
    store.execute_command("ACL", "SETUSER", "app", "&vitalfew:*")
    requirements.check_server(connect(url))
    store.config_set("maxmemory", 1 << 30, "maxmemory-policy", "volatile-lru")
    assert "noeviction" in refused_at_start(own_redis)


@pytest.mark.parametrize(
    ("facts", "named"),
    [
        ({"redis_version": "6.2.14"}, "7 or newer"),
        ({"redis_version": "7.2.4", "maxmemory_policy": "volatile-lru"}, "noeviction"),
        ({"redis_version": "7.2.4", "cluster_enabled": 1}, "cluster"),
    ],
)
def test_what_a_hosted_redis_tells_of_itself_is_judged(facts, named):
    with pytest.raises(StartupError, match=named):
        requirements._check_facts(facts)


def test_a_redis_that_hides_its_maxmemory_takes_data(own_redis, store, monkeypatch):
    parse = store.response_callbacks["INFO"]

    def without_maxmemory(*reply, **options):
        return {
            name: fact for name, fact in parse(*reply, **options).items() if name != "maxmemory"
        }

    monkeypatch.setitem(store.response_callbacks, "INFO", without_maxmemory)
    requirements.check_server(store)
    table = load_table(experiment())
    assert create_dataset(Settings(redis_url=own_redis), "t", table, dataset_id="a", name=None)


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl on PATH")
def test_an_untrusted_certificate_is_named_at_start(tmp_path):
    make = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=localhost -keyout key -out cert"
    subprocess.run(make.split(), cwd=tmp_path, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "cert", tmp_path / "key")
    with socket.create_server(("127.0.0.1", 0)) as server, ThreadPoolExecutor() as threads:
        threads.submit(lambda: context.wrap_socket(server.accept()[0], server_side=True))
        message = refused_at_start(f"rediss://:hunter2@127.0.0.1:{server.getsockname()[1]}")
    assert "certificate" in message
    assert "hunter2" not in message


def test_a_cache_folder_that_cannot_be_written_is_named(tmp_path, monkeypatch):
    (tmp_path / "file").touch()  # Not even root can make a folder in it.
    monkeypatch.setenv("VITALFEW_CACHE_DIR", str(tmp_path / "file" / "cache"))
    with pytest.raises(StartupError, match="VITALFEW_CACHE_DIR"):
        fetched_valkey()


def test_a_redis_on_the_path_that_is_too_old_is_passed_over(tmp_path, monkeypatch):
    old = tmp_path / "redis-server"
    old.write_text("#!/bin/sh\necho Redis server v=6.0.16\n")
    old.chmod(0o700)
    monkeypatch.setenv("PATH", str(tmp_path))
    with PrivateRedis(tmp_path / "data") as private:
        assert (private.folder / "server").read_text() == "valkey-server"
