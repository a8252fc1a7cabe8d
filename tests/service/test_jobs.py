import csv
import io
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import pytest
from prometheus_client.parser import text_string_to_metric_families

from benchmarks.running import eventually
from tests.calls import (
    await_progress,
    events,
    experiment,
    job,
    long_request,
    refusal,
    request,
    run,
    submit,
)


def test_a_job_goes_from_submission_to_result(http, service):
    answer = http.post("/v1/jobs", json=request() | {"metadata": {"trial": [7]}})
    assert answer.status_code == 202
    job_id = answer.json()["id"]
    assert answer.headers["location"] == f"/v1/jobs/{job_id}"
    done = job(http, job_id, wait=True)
    assert (done["status"], done["progress"], done["metadata"]) == ("succeeded", 1, {"trial": [7]})
    assert done["created_at"] < done["started_at"] < done["finished_at"]
    assert done["result"]["selected"] == ["A", "B", "A:C"]
    assert http.get(f"/v1/jobs/{job_id}/result").json() == done["result"]
    assert http.get(f"/v1/jobs/{job_id}?result=false").json() == done | {"result": None}
    assert http.get("/v1/jobs").json()["items"][0] | {"result": done["result"]} == done
    assert "job running" in [line["message"] for line in service.log() if line.get("job") == job_id]


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"response": "yield"}, "yield"),
        ({"colour": 1}, "colour"),
        ({"method": {"name": "sams", "depth": 1}}, "depth"),
        ({"method": {"name": "annealing"}}, "annealing"),
        ({"method": {"name": "sams", "model_size": 60}}, "model_size"),
        ({"method": {"name": "sams", "n_models": True}}, "n_models"),
        ({"method": {"name": "sams", "heredity": {"parents": {"A": ["B"], "B": ["A"]}}}}, "cycle"),
        ({"data": experiment() | {"B": [1, -1] * 11 + ["1..", 1]}}, "'B'"),
        ({"data": "/etc/hostname"}, "'data'"),
        ({"data": None}, "'dataset'"),
        ({"validation_data": experiment()}, "evaluate"),
    ],
)
def test_a_request_that_cannot_work_is_refused_at_once(http, change, named):
    before = http.get("/v1/jobs?limit=1").json()["next"]
    assert named in refusal(http.post("/v1/jobs", json=request() | change), 422)
    assert http.get("/v1/jobs?limit=1").json()["next"] == before


@pytest.mark.parametrize("body", [b"", b"{", b"[]", b"7", b'{"seed": NaN}', b"\xff\xfe"])
def test_a_body_that_is_no_request_is_refused(http, body):
    assert refusal(http.post("/v1/jobs", content=body), 422)


def test_unknown_things_are_problems_too(http):
    assert "nope" in refusal(http.get("/v1/jobs/nope"), 404)
    assert "nope" in refusal(http.get("/v1/jobs/nope/events"), 404)
    assert "/v2" in refusal(http.get("/v2"), 404)
    assert "PUT" in refusal(http.put("/v1/jobs"), 405)
    assert "limit" in refusal(http.get("/v1/jobs?limit=0"), 422)
    body = request() | {"data": None, "dataset": "gone"}
    assert "gone" in refusal(http.post("/v1/jobs", json=body), 404)


def test_cancel_stops_the_work_and_keeps_the_events(http, service):
    job_id = submit(http, long_request(60, chains=1), headers={"Prefer": "wait=0.1"})
    await_progress(http, job_id)
    assert "running" in refusal(http.get(f"/v1/jobs/{job_id}/result"), 409)
    worker = service.worker_on(job_id)
    assert http.post(f"/v1/jobs/{job_id}/cancel").json()["status"] == "canceled"
    with suppress(psutil.NoSuchProcess):
        eventually(lambda: worker.cpu_percent(0.3) < 10, 5)
    stream = events(http, job_id)
    assert "models" in {event["type"] for event in stream}
    assert stream[-1]["job"] == job(http, job_id)
    assert "canceled" in refusal(http.get(f"/v1/jobs/{job_id}/report"), 409)


def test_short_jobs_pass_long_ones_and_queued_jobs_can_be_removed(http):
    long_jobs = [submit(http, long_request(60, chains=1)) for _ in range(4)]
    try:
        run(http, request())
        assert [job(http, job_id)["status"] for job_id in long_jobs[2:]] == ["queued", "queued"]
        assert http.post(f"/v1/jobs/{long_jobs[2]}/cancel").json()["started_at"] is None
    finally:
        for job_id in reversed(long_jobs):
            assert http.delete(f"/v1/jobs/{job_id}").status_code == 204
    assert refusal(http.get(f"/v1/jobs/{long_jobs[0]}"), 404)


def test_cancel_leaves_a_finished_job_alone(http):
    done = run(http, request())
    assert http.post(f"/v1/jobs/{done['id']}/cancel").json() == done


def test_concurrent_retries_make_one_job(http):
    key = {"Idempotency-Key": "only-once"}
    with ThreadPoolExecutor(12) as callers:
        ids = set(callers.map(lambda _: submit(http, request(), headers=key), range(24)))
    assert len(ids) == 1
    statuses = [event["status"] for event in events(http, ids.pop()) if event["type"] == "status"]
    assert statuses == ["queued", "running", "succeeded"]
    other = http.post("/v1/jobs", json=request(n_models=50), headers=key)
    assert "Idempotency-Key" in refusal(other, 422)


def test_exported_csv_runs_no_formula(http):
    names = ["=1+1", "@SUM(A1)", "-2+3", "+cmd", "a;=b", "F", "G", "H", "y"]
    data = dict(zip(names, experiment().values(), strict=True))
    done = run(http, request("fdr", data))
    answer = http.get(f"/v1/jobs/{done['id']}/result", headers={"Accept": "text/csv"})
    rows = {row["name"]: row for row in csv.DictReader(io.StringIO(answer.text))}
    assert set(rows) == {"'=1+1", "'@SUM(A1)", "'-2+3", "'+cmd", "a;=b", "F", "G", "H"}
    assert '"a;=b"' in answer.text
    p_values = {variable["name"]: variable["p_value"] for variable in done["result"]["variables"]}
    assert float(rows["F"]["p_value"]) == p_values["F"]


def test_plots_and_report_are_served(http):
    path = f"/v1/jobs/{run(http, request())['id']}"
    assert http.get(f"{path}/plots/raster.png").content.startswith(b"\x89PNG")
    assert b"<svg" in http.get(f"{path}/plots/link.svg").content
    assert "raster" in refusal(http.get(f"{path}/plots/pie.png"), 422)
    assert "A:C" in http.get(f"{path}/report").text


def test_metrics_count_finished_jobs(http):
    def succeeded():
        families = text_string_to_metric_families(http.get("/metrics").text)
        samples = [sample for family in families for sample in family.samples]
        wanted = {"method": "stepwise", "status": "succeeded"}
        return sum(sample.value for sample in samples if sample.labels == wanted)

    before = succeeded()
    run(http, request("stepwise"))
    assert succeeded() == before + 1


@pytest.mark.parametrize("path", ["/v1/jobs", "/v1/datasets"])
def test_a_list_refuses_what_it_would_ignore(http, path):
    assert "'colour'" in refusal(http.get(f"{path}?colour=red"), 422)
    assert "`after`" in refusal(http.get(f"{path}?after=zz"), 422)
    assert http.get(f"{path}?after=").json()["next"] == http.get(path).json()["next"]


def test_numbers_in_metadata_come_back_exactly_or_are_refused(http):
    kept = {"n": [2**64 - 1, -(2**63), 6.02e23]}
    assert run(http, request("fdr") | {"metadata": kept})["metadata"] == kept
    for number in (2**64, -(2**63) - 1, 10**30):
        body = request("fdr") | {"metadata": {"n": [{"deep": number}]}}
        assert "64" in refusal(http.post("/v1/jobs", json=body), 422)
