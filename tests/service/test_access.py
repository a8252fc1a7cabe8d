import subprocess

import pytest

from benchmarks.running import VITALFEW, Service, environment, free_port
from tests.calls import refusal, request, run, submit, upload


@pytest.fixture(scope="module")
def keyed(tmp_path_factory):
    keys = "acme:secret-1, acme:secret-2,rival:secret-3,secret-4"
    with Service(tmp_path_factory.mktemp("keyed"), api_keys=keys) as service:
        yield service


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.example"},
        {"Host": "localhost.example:8000"},
        {"Origin": "https://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"X-Forwarded-For": "203.0.113.9"},
    ],
    ids=str,
)
def test_with_no_keys_strangers_and_their_pages_are_refused(http, headers):
    assert "VITALFEW_API_KEYS" in refusal(
        http.post("/v1/jobs", json=request(), headers=headers), 403
    )


@pytest.mark.parametrize("host", ["localhost:8000", "127.0.0.1", "[::1]:8000"])
def test_with_no_keys_the_service_s_own_page_is_served(http, host):
    headers = {"Host": host, "Origin": f"http://{host}", "Sec-Fetch-Site": "same-origin"}
    assert http.get("/v1/jobs", headers=headers).status_code == 200


@pytest.mark.parametrize("key", [None, "wrong", "acme:secret-1", "secret-"])
def test_data_needs_a_key_and_health_does_not(keyed, key):
    with keyed.http(key) as http:
        for path in ("/v1/jobs", "/v1/datasets?key=secret-1", "/metrics"):
            answer = http.get(path)
            assert "Bearer" in refusal(answer, 401)
            assert answer.headers["www-authenticate"] == "Bearer"
        assert all(http.get(path).is_success for path in ("/healthz", "/readyz", "/", "/docs"))


def test_a_tenant_sees_only_its_own_data_under_any_of_its_keys(keyed):
    once = {"Idempotency-Key": "same"}
    with keyed.http("secret-1") as http:
        dataset, job_id = upload(http), submit(http, request(), headers=once)
        run(http, request())
    job = f"/v1/jobs/{job_id}"
    reads = [job, *(f"{job}/{rest}" for rest in ("events", "result", "report", "plots/link.svg"))]
    reads += [f"{job}/result?format=csv", f"/v1/datasets/{dataset}", f"/v1/datasets/{dataset}/data"]
    for key in ("secret-3", "secret-4"):
        with keyed.http(key) as http:
            assert http.get("/v1/jobs").json()["items"] == []
            assert http.get("/v1/datasets").json()["items"] == []
            answers = [http.get(path) for path in reads]
            answers += [http.delete(job), http.post(f"{job}/cancel"), http.delete(reads[-2])]
            answers += [http.post("/v1/jobs", json=request() | {"data": None, "dataset": dataset})]
            assert all(refusal(answer, 404) for answer in answers)
            assert submit(http, request(), headers=once) != job_id
    with keyed.http("secret-2") as http:
        assert all(http.get(path).is_success for path in reads)
    assert "secret-" not in keyed.log_file.read_text()


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"host": "0.0.0.0"}, "VITALFEW_API_KEYS"),
        ({"api_keys": "acme:"}, "tenant:key"),
        ({"api_keys": "a:hunter2,b:hunter2"}, "same key"),
        ({"redis_url": "http://:hunter2@localhost"}, "--redis-url"),
        ({"port": "eighty"}, "VITALFEW_PORT"),
    ],
)
def test_a_bad_set_up_is_refused_without_showing_secrets(tmp_path, settings, named):
    env = environment(**{"data_dir": tmp_path, "port": free_port()} | settings)
    ended = subprocess.run([VITALFEW, "serve"], env=env, capture_output=True, text=True, timeout=60)
    assert ended.returncode != 0
    assert named in ended.stderr
    assert "hunter2" not in ended.stderr
    assert "Traceback" not in ended.stderr
