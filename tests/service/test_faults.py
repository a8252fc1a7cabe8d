"""Each test kills real processes in the middle of a job."""

import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache

import psutil
import pytest
from rq.suspension import resume, suspend

import vitalfew
from benchmarks.running import Service, eventually, free_port
from tests.calls import (
    await_progress,
    events,
    experiment,
    job,
    long_request,
    refusal,
    request,
    run,
    steps,
    submit,
    submit_directly,
    upload,
)
from vitalfew.client import Client
from vitalfew_service.helpers.protocol import HEAVY_HELPERS
from vitalfew_workers.jobs import planning
from vitalfew_workers.store.connection import connect

BODY = long_request(3, chains=2)


@cache
def undisturbed_result():
    return vitalfew.analyze(**BODY).model_dump(mode="json")


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with Service(tmp_path_factory.mktemp("faults"), frozen_seconds=4) as running:
        yield running


@pytest.fixture
def running_job(http):
    job_id = submit(http, BODY)
    await_progress(http, job_id)
    return job_id


def worker_on(service, job_id):
    return eventually(lambda: service.worker_on(job_id))


def gone(processes):
    def alive(process):
        with suppress(psutil.NoSuchProcess):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE

    return eventually(lambda: not any(map(alive, processes)), 20)


def assert_ends_undisturbed(service, job_id):
    service.await_ready()
    with service.http() as http:
        done = job(http, job_id, wait=True)
        assert done["result"] == undisturbed_result()
        places = [(chain, step) for chain, step, _, _ in steps(events(http, job_id))]
    half = BODY["method"]["n_models"] // 2
    assert places == [(chain, step) for chain in range(2) for step in range(half)]
    return done


def test_a_killed_worker_costs_nothing(service, running_job):
    worker_on(service, running_job).kill()
    assert assert_ends_undisturbed(service, running_job)["restarts"] == 1


def test_frozen_processes_are_not_counted_and_then_replaced(service, http, running_job):
    names = ("worker 1", "short worker 1", "short worker 2", "checker 1")
    frozen = [service.child(name) for name in names]
    for process in frozen:
        process.suspend()
    assert "No worker" in eventually(lambda: http.get("/readyz").json().get("detail"))
    assert run(http, request())
    assert gone(frozen)
    assert assert_ends_undisturbed(service, running_job)["restarts"] == 1


@pytest.mark.slow
@pytest.mark.parametrize("victim", ["api", "redis", "pool", "helpers"])
def test_a_frozen_child_is_replaced(service, running_job, victim):
    frozen = service.child(victim)
    frozen.suspend()
    assert gone([frozen])
    assert_ends_undisturbed(service, running_job)


@pytest.mark.slow
def test_a_frozen_worker_that_wakes_after_its_successor_writes_nothing(tmp_path):
    with Service(tmp_path, workers=2, frozen_seconds=600) as service, service.http() as http:
        job_id = submit(http, BODY)
        await_progress(http, job_id)
        frozen = worker_on(service, job_id)
        frozen.suspend()
        eventually(lambda: job(http, job_id)["restarts"])
        frozen.resume()
        assert gone([frozen])
        assert_ends_undisturbed(service, job_id)


def test_a_suspension_of_rq_shows_in_readiness(service, http):
    store = connect(service.redis_url)
    suspend(store)
    try:
        assert "rq resume" in refusal(http.get("/readyz"), 503)
    finally:
        resume(store)
    service.await_ready()


def test_a_killed_helper_gives_503_and_is_replaced(service, http):
    helpers = [service.child(f"helper {number}") for number in range(1, HEAVY_HELPERS + 1)]
    before = {helper: helper.cpu_times().user for helper in helpers}
    with ThreadPoolExecutor() as threads:
        answer = threads.submit(http.post, "/v1/datasets", content="a,b\n" + "x,y\n" * 5_000_000)
        eventually(
            lambda: next((h for h in helpers if h.cpu_times().user > before[h]), None)
        ).kill()
    assert "lost" in refusal(answer.result(), 503)
    assert all(upload(http) for _ in helpers)


@pytest.mark.parametrize("victim", ["api", "redis", "pool"])
def test_a_killed_child_is_restarted_while_a_client_reads_on(service, http, running_job, victim):
    with Client(service.url) as client:
        stream = client.events(running_job)
        ids = [next(stream).id]
        dataset = upload(http)
        killed = service.child(victim)
        family = [killed, *killed.children(recursive=True)]
        killed.kill()
        assert gone(family)
        ids += [event.id for event in stream]
        assert client.dataset(dataset).rows == 24
    assert ids == list(range(1, len(ids) + 1))
    assert_ends_undisturbed(service, running_job)


def test_callers_get_503_while_redis_is_away(service, http, running_job):
    supervisor = psutil.Process(service.process.pid)
    supervisor.suspend()
    try:
        service.child("redis").kill()
        assert gone([service.child("redis")])
        answers = [http.get(f"/v1/jobs/{running_job}"), http.get("/v1/jobs"), http.get("/readyz")]
        answers += [
            http.post("/v1/jobs", json=request()),
            http.post("/v1/datasets", json=experiment()),
        ]
        assert all(refusal(answer, 503) and answer.headers["retry-after"] for answer in answers)
        assert http.get("/healthz").is_success
    finally:
        supervisor.resume()
    assert_ends_undisturbed(service, running_job)


def test_everything_survives_killing_every_process(service, http, running_job):
    finished, dataset = run(http, request()), upload(http)
    stream = events(http, finished["id"])
    service.kill()
    service.start()
    assert_ends_undisturbed(service, running_job)
    assert events(http, finished["id"]) == stream
    assert http.get(f"/v1/datasets/{dataset}/data").json() == experiment()


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_serve_leaves_no_orphans_and_resumes_its_jobs(service, running_job, stop):
    family = service.family()
    service.process.send_signal(stop)
    assert service.process.wait(30) == (0 if stop == signal.SIGINT else -stop)
    assert gone(family)
    service.start()
    done = assert_ends_undisturbed(service, running_job)
    assert stop == signal.SIGKILL or done["restarts"] == 0


def test_a_job_that_keeps_killing_workers_fails_with_a_reason(service, http):
    job_id = submit(http, long_request(60, chains=1))

    def attempts():
        return [line for line in service.log() if line.get("attempt", "").startswith(job_id)]

    for deaths in range(1, 6):
        eventually(lambda n=deaths: len(attempts()) == n)
        worker_on(service, job_id).kill()
    assert "5 workers died" in job(http, job_id, wait=True)["error"]["detail"]
    assert events(http, job_id)[-1]["job"]["status"] == "failed"
    assert run(http, request())


def test_a_job_taken_from_its_queue_and_lost_is_found_again(service, http):
    blocker = submit(http, long_request(60, chains=1))
    await_progress(http, blocker)
    job_id = submit(http, BODY)
    assert (
        connect(service.redis_url)
        .lpop("rq:queue:vitalfew-long-default")
        .startswith(job_id.encode())
    )
    http.delete(f"/v1/jobs/{blocker}")
    assert_ends_undisturbed(service, job_id)


def test_a_job_wrongly_thought_short_gives_way_to_short_ones(service, http, monkeypatch):
    monkeypatch.setattr(planning, "SHORT_SECONDS", 1000)
    impostors = [submit_directly(service, long_request(100, chains=1)) for _ in range(2)]
    try:
        assert run(http, request())
        assert sorted(job(http, job_id)["status"] for job_id in impostors) == ["queued", "running"]
    finally:
        for job_id in impostors:
            http.delete(f"/v1/jobs/{job_id}")


def test_a_second_service_cannot_share_the_data_folder(service):
    env = service.env | {"VITALFEW_PORT": str(free_port())}
    ended = subprocess.run(service.command, env=env, capture_output=True, text=True, timeout=60)
    assert (ended.returncode, "--data-dir" in ended.stderr) == (1, True)
