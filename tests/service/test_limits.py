import io
import zipfile

import pytest

from benchmarks.running import Service, eventually
from tests.calls import (
    experiment,
    job,
    long_request,
    refusal,
    request,
    run,
    submit,
    submit_directly,
    upload,
)
from vitalfew.search.sams.plan import SamsPlan
from vitalfew_workers.store.connection import connect


@pytest.fixture(scope="module")
def capped(tmp_path_factory):
    """The default limits, under a cap on memory and time that each refusal must stay within."""
    folder = tmp_path_factory.mktemp("capped")
    with Service(folder, max_memory_bytes=400 << 20) as service, service.http() as http:
        http.timeout = 20
        yield http


def expanding_workbook():
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as workbook:
        workbook.writestr("xl/workbook.xml", "<workbook/>")
        with workbook.open("xl/worksheets/sheet1.xml", "w") as sheet:
            for _ in range(1100):
                sheet.write(b" " * (1 << 20))
    return content.getvalue()


def wide_table(columns, rows):
    return ",".join(f"x{n}" for n in range(columns)) + "\n" + ("1," * (columns - 1) + "1\n") * rows


@pytest.mark.parametrize(
    ("content", "named"),
    [
        (lambda: wide_table(1000, 51_000), "max_cells"),
        (lambda: wide_table(200_001, 2), "max_columns"),
        (expanding_workbook, "max_expanded_bytes"),
        (lambda: b"[" * 1_000_000, "max_json_depth"),
    ],
    ids=["cells", "columns", "workbook", "depth"],
)
def test_a_file_past_a_limit_is_refused(capped, content, named):
    detail = refusal(capped.post("/v1/datasets", content=content()), 413)
    assert f"VITALFEW_{named.upper()}" in detail


def test_a_job_past_a_limit_is_refused(capped):
    def refused(body):
        return refusal(capped.post("/v1/jobs", json=body), 413).lower()

    wide = {f"x{n}": [n, 1.5, -2, 3, 0.1] for n in range(5000)} | {"y": [1, 2, 4, 3, 7]}
    assert "250,000" in refused(request(data=wide))
    assert "10,000,000" in refused(request(n_models=10_000_001))
    assert "max_run_seconds" in refused(
        request(data=experiment(40, 20), n_models=10**7, kappa=1000, p_min=0, model_size=30)
    )
    assert "metadata" in refused(request() | {"metadata": {"essay": "x" * 20_000}})
    too_deep = capped.post("/v1/jobs", content=b'{"a":' * 100_000)
    assert "VITALFEW_MAX_JSON_DEPTH" in refusal(too_deep, 413)
    assert run(capped, request())


def test_the_operator_s_limits_hold(tmp_path, monkeypatch):
    limits = {"max_body_bytes": 600_000, "max_queued_jobs": 2, "max_store_bytes": 20_000_000}
    with Service(tmp_path, max_run_seconds=2, **limits) as service, service.http() as http:
        for body in (b"1" * 600_001, iter([b"1" * 100_000] * 7)):
            assert "MAX_BODY_BYTES" in refusal(http.post("/v1/datasets", content=body), 413)

        assert "MAX_RUN_SECONDS" in refusal(http.post("/v1/jobs", json=long_request(100)), 413)
        # Past the estimate too: here the worker's clock is what stops the jobs.
        monkeypatch.setattr(SamsPlan, "seconds", 3)
        body = long_request(10, chains=1)  # Two of these still fit the store.
        slow = [submit_directly(service, body, max_run_seconds=2) for _ in range(2)]
        third = http.post("/v1/jobs", json=request())
        assert "MAX_QUEUED_JOBS" in refusal(third, 429)
        assert third.headers["retry-after"]
        http.delete(f"/v1/jobs/{slow[1]}")
        assert "MAX_RUN_SECONDS" in job(http, slow[0], wait=True)["error"]["detail"]

        old = run(http, request())
        stored = []
        for number in range(100):
            answer = http.post("/v1/datasets", content=f"a{number},b\n" + ".5,2\n" * 100_000)
            if not answer.is_success:
                break
            stored.append(answer.json()["id"])
        assert "full" in refusal(answer, 507)
        assert "full" in refusal(http.post("/v1/jobs", json=request(n_models=100_000)), 507)
        assert job(http, old["id"]) == old
        assert all(http.delete(f"/v1/datasets/{dataset}").is_success for dataset in stored)
        eventually(lambda: http.post("/v1/datasets", json=experiment()).is_success)


def test_nothing_expires_by_default(http, service):
    upload(http)
    run(http, request())
    store = connect(service.redis_url)
    lasting = [key for key in store.keys("vitalfew:*") if b":lease:" not in key]
    assert {store.ttl(key) for key in lasting} == {-1}


def test_retention_removes_every_trace_of_old_work(tmp_path):
    with Service(tmp_path, retention_seconds=1) as service, service.http() as http:
        run(http, request() | {"data": None, "dataset": upload(http)})
        run(http, request(chains=2))
        http.post(f"/v1/jobs/{submit(http, long_request(60))}/cancel")
        store = connect(service.redis_url)
        totals = {b"format", b"workers", b"queues", b"job-counts", b"job-seconds", b"deletions"}
        totals |= {b"reserved-bytes", b"tenant-bytes"}
        eventually(lambda: {key.split(b":")[1] for key in store.keys("vitalfew:*")} <= totals)
        eventually(lambda: -1 not in map(store.ttl, store.keys("rq:job:*")))
        assert store.hgetall("vitalfew:tenant-bytes") == {b"default": b"0"}
        assert store.get("vitalfew:reserved-bytes") == b"0"
