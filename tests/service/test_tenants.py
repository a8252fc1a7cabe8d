"""No tenant can stall or fill the service."""

import gzip
import sys
from contextlib import ExitStack
from pathlib import Path

import orjson
import pytest

from benchmarks import costly
from benchmarks.running import Service, eventually, open_request
from tests.calls import (
    await_progress,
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
from vitalfew_workers.errors import StoreFull
from vitalfew_workers.store.connection import connect
from vitalfew_workers.store.quota import Share

SHARE = 20_000_000


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tenants")
    (folder / "temporary").mkdir()
    service = Service(
        folder,
        api_keys="greedy,modest:modest",
        root_path="/lab",
        keep_alive_seconds=0.01,
        max_store_bytes=2 * SHARE,
        max_body_bytes=10_000_000,
        max_transit_bytes=3_000_000,
        max_body_pause_seconds=1,
        max_open_requests=25,
        max_memory_bytes=200_000_000,
    )
    service.env |= {"TMPDIR": str(folder / "temporary"), "VITALFEW_THREADS": "1"}
    with service:
        yield service
    assert [line for line in service.log() if line["level"] == "error"] == []


@pytest.fixture
def modest(service):
    with service.http("modest") as http:
        yield http


@pytest.fixture
def greedy(service):
    """The tenant `default`. What it stores is deleted after each test, and all its bytes return."""
    with service.http("greedy") as http:
        yield http
        eventually(lambda: http.get("/v1/jobs").is_success)
        for path in ("/v1/jobs", "/v1/datasets"):
            for item in http.get(path).json()["items"]:
                assert http.delete(f"{path}/{item['id']}").status_code == 204
    assert taken(service) == 0


def taken(service):
    return int(connect(service.redis_url).hget("vitalfew:tenant-bytes", "default") or 0)


def test_reservations_fill_only_a_tenant_s_own_share(greedy, modest):
    answers = [greedy.post("/v1/jobs", json=long_request(20, chains=1)) for _ in range(4)]
    assert answers[0].status_code == 202
    assert "Your share" in refusal(answers[-1], 507)
    assert upload(modest)
    assert run(modest, request())


def test_labels_and_results_count(service, greedy, modest):
    def labels(number):
        return {"label": [f"{number}{row}{'x' * 1000}" for row in range(3000)]}

    answers = [greedy.post("/v1/datasets", json=labels(number)) for number in range(7)]
    assert [answer.status_code for answer in answers] == [201] * 5 + [507] * 2
    before = taken(service)
    result = greedy.get(f"/v1/jobs/{run(greedy, costly.large_result(300))['id']}/result").content
    assert len(result) < taken(service) - before < 1.5 * len(result)
    assert connect(service.redis_url).info("memory")["used_memory"] < 1.3 * SHARE
    assert run(modest, request())


def test_a_job_that_outgrows_the_share_fails_and_says_so(service, greedy):
    body = costly.long_names(20_000) | {"data": costly.large_result(150)["data"]}
    job_id = submit_directly(service, body, max_tenant_bytes=4_000_000)
    error = job(greedy, job_id, wait=True)["error"]
    assert (error["status"], "Your share" in error["detail"]) == (507, True)
    assert taken(service) < 4_000_000


def test_tenants_take_turns_and_short_jobs_do_not_starve_long_ones(greedy, modest):
    blocker = submit(greedy, long_request(10, chains=1))
    await_progress(greedy, blocker)
    earlier = submit(greedy, long_request(10, chains=1))
    short = [submit(greedy, long_request(0.4, chains=1)) for _ in range(12)]
    later = submit(modest, long_request(10, chains=1))
    assert run(modest, request())
    greedy.delete(f"/v1/jobs/{blocker}")
    await_progress(modest, later)
    assert [job(greedy, job_id)["status"] for job_id in (earlier, short[-1])] == ["queued"] * 2
    modest.delete(f"/v1/jobs/{later}")


def test_a_check_that_is_too_costly_is_left_to_a_worker(service, greedy):
    cheap, wrong = request(chains=3), request() | {"response": "yield"}
    done = job(greedy, submit_directly(service, cheap, check=False), wait=True)
    assert done["result"] == run(greedy, cheap)["result"]
    error = job(greedy, submit_directly(service, wrong, check=False), wait=True)["error"]
    assert (error["status"], "'yield'" in error["detail"]) == (422, True)


@pytest.mark.parametrize(
    "make", [costly.many_labels, costly.many_levels, costly.many_responses, costly.sparse_records]
)
def test_a_costly_submission_gets_its_answer_and_holds_up_nobody(service, greedy, modest, make):
    body = orjson.dumps(make())
    for _ in range(10):
        open_request(service.port, "POST /v1/jobs", "greedy", body).close()
    assert run(modest, request())
    assert greedy.post("/v1/jobs", content=body).status_code in (202, 413, 422, 507)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can cap memory")
def test_a_job_past_the_memory_limit_fails_and_says_so(service, greedy):
    # Once unpacked, each data set of a byte a cell takes 32 MB.
    line = ",".join(["1", "0"] * 500) + "\n"
    content = gzip.compress((line * 4000).encode(), 1)
    headers, options = {"Content-Encoding": "gzip"}, {"header": False}
    answers = [
        greedy.post("/v1/datasets", content=content, headers=headers, params=options)
        for _ in range(5)
    ]
    job_id = submit(
        greedy, {"dataset": [answer.json()["id"] for answer in answers], "response": "x1"}
    )
    error = job(greedy, job_id, wait=True)["error"]
    assert (error["status"], "VITALFEW_MAX_MEMORY_BYTES" in error["detail"]) == (413, True)
    assert run(greedy, request())


def test_a_gzipped_body_is_held_to_the_size_limit(greedy):
    bomb = gzip.compress(b" " * 11_000_000)
    for path in ("/v1/datasets", "/v1/jobs"):
        answer = greedy.post(path, content=bomb, headers={"Content-Encoding": "gzip"})
        assert "MAX_BODY_BYTES" in refusal(answer, 413)


def test_stalled_readers_hold_little_and_count_as_open_requests(service, greedy, modest):
    streamed, large = run(greedy, costly.long_names(5000)), run(greedy, costly.large_result(2000))
    paths = [
        f"{streamed['id']}/events",
        large["id"],
        f"{large['id']}/result",
        f"{large['id']}/events",
    ]
    api = service.child("api")
    before = api.memory_info().rss
    with ExitStack() as readers:
        for path in paths * 7:
            reader = open_request(service.port, f"GET /v1/jobs/{path}", "greedy")
            assert readers.enter_context(reader).recv(1)
        assert "MAX_OPEN_REQUESTS" in refusal(greedy.get("/v1/jobs"), 429)
        assert run(modest, request())
        assert api.memory_info().rss - before < 50_000_000


def test_callers_who_hang_up_stop_waiting(service, greedy):
    path = f"GET /v1/jobs/{submit(greedy, long_request(50, chains=1))}"
    with ExitStack() as waiters:
        while greedy.get("/v1/jobs").status_code != 429:
            waiters.enter_context(open_request(service.port, path, "greedy", Prefer="wait=600"))
    assert eventually(lambda: greedy.get("/v1/jobs").json().get("items"))[0]["status"] == "running"


def test_half_sent_bodies_are_bounded_time_out_and_leave_no_file(service, greedy, modest):
    with open_request(
        service.port, "POST /v1/datasets", "greedy", bytes(4_000_000), Content_Length=5_000_000
    ) as slow:
        refused = eventually(
            lambda: (a := greedy.post("/v1/datasets", json=experiment())).is_error and a
        )
        assert "MAX_TRANSIT_BYTES" in refusal(refused, 429)
        assert upload(modest)
        assert list(Path(service.env["TMPDIR"]).iterdir()) == []
        assert b" 408 " in slow.recv(100)
    assert upload(greedy)


def test_an_idle_stream_is_kept_alive_and_every_line_still_parses(greedy):
    blocker = submit(greedy, long_request(10, chains=1))
    await_progress(greedy, blocker)
    waiting, content = submit(greedy, long_request(10, chains=1)), b""
    with greedy.stream("GET", f"/v1/jobs/{waiting}/events") as stream:
        for chunk in stream.iter_bytes():
            content += chunk
            if content.endswith(b"\n "):
                greedy.post(f"/v1/jobs/{waiting}/cancel")
    assert [orjson.loads(line)["id"] for line in content.splitlines()] == [1, 2, 3]


def test_a_path_prefix_may_come_or_be_stripped(service, greedy):
    for path in ("/lab/v1/datasets", "/v1/datasets"):
        location = greedy.post(path, json=experiment()).headers["location"]
        assert location.startswith("/lab/v1/datasets/")
        assert greedy.get(location).json()["rows"] == 24
        with service.http() as stranger:
            assert refusal(stranger.get(path), 401)
    pages = ("", "docs", "openapi.json", "static/api.js", "swagger/swagger-ui.css", "healthz")
    assert all(
        greedy.get(f"{prefix}/{page}").is_success for prefix in ("", "/lab") for page in pages
    )
    assert '"/' not in greedy.get("/docs").text.replace("'", '"')


@pytest.mark.parametrize(
    ("needed", "held", "advice"),
    [(500, 0, "Delete old"), (950, 0, "even when empty"), (500, 450, "even when empty")],
)
def test_deleting_is_advised_only_where_it_can_help(needed, held, advice):
    with pytest.raises(StoreFull, match=advice):
        Share("default", 1000).check(b"600", needed, held=held)
