from collections import Counter
from contextlib import ExitStack
from socket import create_connection

import numpy as np
import orjson
import pytest

import vitalfew
from tests.calls import events, experiment, job, long_request, refusal, request, run, steps, submit


@pytest.mark.parametrize("heredity", ["weak", "strong"])
def test_the_stream_holds_exactly_the_accepted_models(http, heredity):
    done = run(http, request(n_models=3001, chains=3, model_size=6, heredity=heredity))
    stream = events(http, done["id"])
    assert [event["id"] for event in stream] == list(range(1, len(stream) + 1))
    assert {event["type"] for event in stream} == {
        "status",
        "progress",
        "models",
        "summary",
        "done",
    }
    assert stream[-1] == {"id": len(stream), "type": "done", "job": done}
    models = steps(stream)
    assert len({(chain, step) for chain, step, _, _ in models}) == len(models) == 3001

    data = {name: np.array(column) for name, column in experiment().items()}
    enough = all if heredity == "strong" else any
    for _, _, terms, rss in models:
        factors = [term.split(":") for term in terms]
        assert len(set(terms)) == 6
        assert all(enough(factor in terms for factor in term) for term in factors)
        columns = [np.prod([data[factor] for factor in term], axis=0) for term in factors]
        expected = np.linalg.lstsq(np.column_stack([np.ones(24), *columns]), data["y"])[1]
        assert rss == pytest.approx(expected[0], rel=1e-8)


def test_each_summary_describes_the_models_before_it(http):
    stream = events(http, run(http, long_request(1, chains=2))["id"])
    summaries = [event for event in stream if event["type"] == "summary"]
    assert len(summaries) > 2
    for summary in summaries:
        models = steps(stream[: summary["id"]])
        counts = Counter(term for _, _, terms, _ in models for term in terms)
        assert summary["n_models"] == len(models)
        assert summary["best_rss"] == min(rss for *_, rss in models)
        shares = summary["term_frequencies"]
        assert shares == {term: counts[term] / len(models) for term in shares}
        assert list(shares.values()) == [n / len(models) for _, n in counts.most_common(200)]
    assert summaries[-1]["n_models"] == 4000


def test_a_reader_that_keeps_dropping_gets_live_models_and_misses_none(http):
    body = long_request(3, chains=2)
    job_id = submit(http, body)
    seen, status_at_first_models = [], None
    while not seen or seen[-1]["type"] != "done":
        with http.stream("GET", f"/v1/jobs/{job_id}/events?after={len(seen)}") as stream:
            seen.append(orjson.loads(next(stream.iter_lines())))
        if seen[-1]["type"] == "models" and not status_at_first_models:
            status_at_first_models = job(http, job_id)["status"]
    assert status_at_first_models == "running"
    assert seen == events(http, job_id)
    assert seen[-1]["job"]["result"] == vitalfew.analyze(**body).model_dump(mode="json")


def test_server_sent_events_match_json_lines_and_resume(http):
    job_id = run(http, request(n_models=500))["id"]
    lines, path = events(http, job_id), f"/v1/jobs/{job_id}/events"
    answer = http.get(path, headers={"Accept": "text/event-stream", "Last-Event-ID": "2"})
    assert answer.headers["content-type"].startswith("text/event-stream")
    frames = [
        dict(line.split(": ", 1) for line in frame.split("\n"))
        for frame in answer.text.strip().split("\n\n")
    ]
    assert [orjson.loads(frame["data"]) for frame in frames] == lines[2:]
    assert [(int(f["id"]), f["event"]) for f in frames] == [(e["id"], e["type"]) for e in lines[2:]]
    ended = {"Accept": "text/event-stream", "Last-Event-ID": str(len(lines))}
    assert http.get(path, headers=ended).status_code == 204
    assert events(http, job_id, after=len(lines)) == []
    assert "999" in refusal(http.get(path, params={"after": 999}), 422)


def test_polls_are_answered_beside_500_streams_which_end_with_their_job(http, service):
    job_id = submit(http, long_request(60, chains=1))
    with ExitStack() as stack:
        readers = []
        for _ in range(500):
            reader = stack.enter_context(create_connection(("127.0.0.1", service.port), 60))
            reader.sendall(
                f"GET /v1/jobs/{job_id}/events HTTP/1.0\r\nHost: localhost\r\n\r\n".encode()
            )
            readers.append(stack.enter_context(reader.makefile("rb")))
        assert all(b" 200 " in reader.readline() for reader in readers)
        assert job(http, job_id)["status"] == "running"
        http.post(f"/v1/jobs/{job_id}/cancel")
        assert all(b'"type":"done"' in reader.read() for reader in readers)
