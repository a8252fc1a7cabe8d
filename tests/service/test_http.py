"""HTTP as callers expect it."""

import gzip

import orjson
import pytest

from benchmarks import costly
from benchmarks.running import free_port
from tests.calls import WAIT, experiment, long_request, refusal, request, run, submit, upload
from vitalfew.client import Client
from vitalfew_service.pieces import LARGE_PIECE_BYTES

GZIP = {"Content-Encoding": "gzip"}


def test_jobs_are_filtered_by_status_and_data_set(http):
    dataset = upload(http, long_request()["data"])
    body = long_request(60) | {"data": None, "dataset": dataset}
    done = [run(http, body | {"method": "lars"})["id"] for _ in range(2)]
    canceled = http.post(f"/v1/jobs/{submit(http, body)}/cancel").json()["id"]
    run(http, request("lars"))

    def listed(**query):
        page = http.get("/v1/jobs", params=query).json()
        return [item["id"] for item in page["items"]], page["next"]

    assert listed(dataset=dataset) == ([canceled, *done[::-1]], None)
    assert listed(status="canceled", limit=1)[0] == [canceled]
    first, cursor = listed(dataset=dataset, status="succeeded", limit=1)
    assert (first, listed(dataset=dataset, status="succeeded", after=cursor)[0]) == (
        [done[1]],
        done[:1],
    )
    assert "status" in refusal(http.get("/v1/jobs?status=lost"), 422)


@pytest.mark.parametrize(
    ("accept", "route", "media_type"),
    [
        ("text/csv;q=0, */*", "result", "application/json"),
        ("application/json, text/csv;q=0.5", "result", "application/json"),
        ("application/json;q=0, */*", "result", "text/csv"),
        ("TEXT/CSV, */*", "result", "text/csv"),
        ("text/event-stream; q=0.0", "events", "application/jsonl"),
        ("text/event-stream;q=what", "events", "text/event-stream"),
    ],
)
def test_accept_is_ranked_and_named_in_vary(http, accept, route, media_type):
    job_id = run(http, request("lars"))["id"]
    answer = http.get(f"/v1/jobs/{job_id}/{route}", headers={"Accept": accept})
    assert answer.headers["content-type"].split(";")[0] == media_type
    assert answer.headers["vary"] == "Accept"


def test_the_result_flag_takes_any_spelling_of_false(http):
    path = f"/v1/jobs/{run(http, request('lars'))['id']}?result="
    assert [http.get(path + no).json()["result"] for no in ("False", "0", "no")] == [None] * 3
    assert http.get(path + "True").json()["result"]
    assert "'result'" in refusal(http.get(path + "perhaps"), 422)


def test_gzipped_bodies_are_read(http):
    packed = gzip.compress(orjson.dumps(request("lars")))
    answer = http.post("/v1/jobs", content=packed, headers=GZIP | WAIT)
    assert answer.json()["result"] == run(http, request("lars"))["result"]
    table = gzip.compress(orjson.dumps(experiment()))
    assert http.post("/v1/datasets", content=table, headers=GZIP).json()["rows"] == 24
    for broken in (packed[:-9], b"{}", packed[:20] + bytes(50)):
        assert "gzip" in refusal(http.post("/v1/jobs", content=broken, headers=GZIP), 422)
    other = http.post("/v1/jobs", content=packed, headers={"Content-Encoding": "br"})
    assert "gzip" in refusal(other, 415)


def test_a_proxy_s_prefix_reaches_the_location(http):
    def location(prefix):
        answer = http.post(
            "/v1/datasets", json=experiment(), headers={"X-Forwarded-Prefix": prefix}
        )
        return answer.headers["location"].removesuffix(answer.json()["id"])

    assert location("/tools/vitalfew/") == "/tools/vitalfew/v1/datasets/"
    assert location("//other.example") == "/v1/datasets/"


def test_the_client_sends_no_loopback_call_through_a_proxy(service, monkeypatch):
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{free_port()}")
    with Client(service.url, patience=0) as client:
        assert client.upload(experiment()).rows == 24


def test_a_large_result_comes_whole_by_every_route(http):
    done = run(http, costly.large_result(300))
    path = f"/v1/jobs/{done['id']}"
    answer = http.get(f"{path}/result")
    assert len(answer.content) > LARGE_PIECE_BYTES
    assert answer.json() == done["result"]
    assert orjson.loads(http.get(f"{path}/events").content.splitlines()[-1])["job"] == done


@pytest.mark.parametrize(
    "path",
    [
        "/v1/jobs?status=succeeded&status=failed",
        "/v1/datasets?limit=1&%6Cimit=2",
        "/v1/jobs/any?result=true&result=false",
        "/v1/jobs/any/result?format=csv&format=json",
    ],
)
def test_a_parameter_with_two_values_is_refused(http, path):
    assert "more than one value" in refusal(http.get(path), 422)


def test_a_list_parameter_takes_two_values(http):
    answer = http.post("/v1/datasets?missing=x&missing=z", content="A,y\n1,x\n2,z\n3,4\n4,5\n")
    assert http.get(f"/v1/datasets/{answer.json()['id']}/data").json()["y"] == [None, None, 4, 5]
