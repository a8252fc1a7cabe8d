"""Requests that the service's tests share."""

import numpy as np
import orjson

from benchmarks.running import eventually
from vitalfew_workers.jobs import submission
from vitalfew_workers.settings import Settings
from vitalfew_workers.store.listing import new_id

WAIT = {"Prefer": "wait=100"}


def experiment(runs=24, factors=8, seed=0):
    """A random two-level design on which y = 3A + 2B + 2A:C, plus a little noise."""
    random = np.random.default_rng(seed)
    x = random.permuted(np.tile([-1.0, 1.0], (factors, runs // 2)), axis=1)
    y = 3 * x[0] + 2 * x[1] + 2 * x[0] * x[2] + random.normal(0, 0.3, runs)
    return {chr(ord("A") + index): column.tolist() for index, column in enumerate(x)} | {
        "y": y.tolist()
    }


def request(name="sams", data=None, **settings):
    return {"data": data or experiment(), "response": "y", "method": {"name": name, **settings}}


def long_request(seconds=2, **settings):
    """A search that streams few models for its length: each takes a hundred proposals."""
    n_models = int(4000 * seconds)
    return request(
        data=experiment(64, 24),
        n_models=n_models,
        kappa=100,
        p_min=0,
        model_size=24,
        max_size=4,
        **settings,
    )


def submit(http, body, **options):
    answer = http.post("/v1/jobs", json=body, **options)
    assert answer.status_code == 202, answer.text
    return answer.json()["id"]


def submit_directly(service, body, check=True, **settings):
    """Past the API, so that a test can change what the check finds."""
    job_id, settings = new_id("default", None), Settings(redis_url=service.redis_url, **settings)
    content = orjson.dumps(body)
    submission.submit(settings, "default", content, job_id=job_id, retriable=False, check=check)
    return job_id


def run(http, body):
    answer = http.post("/v1/jobs", json=body, headers=WAIT)
    assert answer.status_code == 201, answer.text
    assert answer.json()["status"] == "succeeded", answer.json()["error"]
    return answer.json()


def job(http, job_id, wait=False):
    answer = http.get(f"/v1/jobs/{job_id}", headers=WAIT if wait else None)
    assert answer.status_code == 200, answer.text
    return answer.json()


def await_progress(http, job_id):
    eventually(lambda: job(http, job_id)["progress"] > 0)


def upload(http, columns=None, **options):
    answer = http.post("/v1/datasets", json=columns or experiment(), **options)
    assert answer.status_code == 201, answer.text
    return answer.json()["id"]


def events(http, job_id, **query):
    answer = http.get(f"/v1/jobs/{job_id}/events", params=query)
    assert answer.status_code == 200, answer.text
    return [orjson.loads(line) for line in answer.content.splitlines()]


def steps(stream):
    """Each model in a stream, as (chain, step, terms, rss)."""
    return sorted(
        (event["chain"], step, model["terms"], model["rss"])
        for event in stream
        if event["type"] == "models"
        for step, model in enumerate(event["models"], event["step"])
    )


def refusal(answer, status):
    """The detail of an answer that must be a problem with this status."""
    assert answer.status_code == status, answer.text
    assert answer.headers["content-type"] == "application/problem+json"
    assert answer.json()["status"] == status
    return answer.json()["detail"]
