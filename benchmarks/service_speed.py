"""The service's own costs: a job's round trip, polls, streams, uploads, scaling and start-up."""

import io
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from socket import create_connection
from tempfile import TemporaryDirectory
from typing import Any

import httpx2
import numpy as np
import orjson
import pandas as pd
from fastapi import FastAPI

from benchmarks.running import (
    VITALFEW,
    Running,
    Service,
    environment,
    eventually,
    finish,
    free_port,
)
from benchmarks.table_speed import as_csv
from benchmarks.timing import duration, median_seconds, print_table
from vitalfew.client import Client
from vitalfew.schema.jobs import EXAMPLE_DATA

Row = tuple[str, str]
DEMO = Path(__file__).parents[1] / "examples" / "demo1.csv"
TRIVIAL = {"data": EXAMPLE_DATA, "response": "y", "method": {"name": "fdr"}}

empty_app = FastAPI()


@empty_app.get("/")
async def empty_route() -> None:
    return None


def sams_request(http: httpx2.Client, **settings: object) -> dict[str, Any]:
    dataset = http.post("/v1/datasets", content=DEMO.read_bytes()).json()["id"]
    return {"dataset": dataset, "response": "y", "method": {"name": "sams", **settings}}


def requests_per_second(url: str) -> float:
    output = subprocess.check_output(["wrk", "-t1", "-c32", "-d4s", url], text=True)
    assert "Non-2xx" not in output, output
    return float(re.findall(r"Requests/sec:\s*([\d.]+)", output)[0])


def trivial_jobs(service: Service, http: httpx2.Client) -> Iterator[Row]:
    yield (
        "Trivial job, submit to result",
        duration(median_seconds(partial(finish, http, TRIVIAL), 99)),
    )
    spares = [service.child(f"short worker {number}") for number in (1, 2)]
    for spare in spares:
        spare.suspend()
    time.sleep(1.5)  # Until its blocking pop has ended, each would still take a job.
    start = time.perf_counter()
    for _ in range(199):
        http.post("/v1/jobs", json=TRIVIAL)
    finish(http, TRIVIAL)
    yield "Trivial jobs a second, one worker", f"{200 / (time.perf_counter() - start):.0f}"
    for spare in spares:
        spare.resume()


def predictions(http: httpx2.Client) -> Iterator[Row]:
    path = f"/v1/jobs/{finish(http, sams_request(http))['id']}/predict"
    names = pd.read_csv(DEMO).columns.drop("y")
    settings = np.random.default_rng(0).uniform(-1, 1, (10_000, len(names)))
    runs = pd.DataFrame(settings, columns=names)
    for form in ("list", "records"):
        body = orjson.dumps({"data": runs.to_dict(form)})
        seconds = median_seconds(lambda: http.post(path, content=body).raise_for_status().json())  # noqa: B023
        label = "columns" if form == "list" else form
        yield f"Prediction of 10,000 rows of {len(names)} factors, as {label}", duration(seconds)


def polls_and_streams(service: Service, http: httpx2.Client, folder: Path) -> Iterator[Row]:
    port = free_port()
    command = [
        sys.executable,
        "-m",
        "uvicorn",
        "benchmarks.service_speed:empty_app",
        "--port",
        str(port),
    ]
    command += ["--no-access-log", "--app-dir", str(Path(__file__).parents[1])]
    with Running(command, folder / "empty.log", environment()) as empty:
        eventually(lambda: "Uvicorn running" in empty.log_file.read_text())
        baseline = requests_per_second(f"http://127.0.0.1:{port}/")
    yield "Empty FastAPI route", f"{baseline:,.0f} a second"
    for n_models in (1_000, 1_000_000):
        job_id = finish(http, sams_request(http, n_models=n_models))["id"]
        for label, query in (("status", "?result=false"), ("status and result", "")):
            rate = requests_per_second(f"{service.url}/v1/jobs/{job_id}{query}")
            figure = f"{rate:,.0f} a second ({rate / baseline:.2f} of the empty route)"
            yield f"Poll of {label}, job of {n_models:,} models", figure

    def read_raw() -> None:
        for line in http.get(f"/v1/jobs/{job_id}/events").content.splitlines():
            orjson.loads(line)

    with Client(service.url) as client:
        typed = median_seconds(lambda: sum(1 for _ in client.events(job_id)), 3)
    yield (
        "Stream over HTTP, parsed",
        f"{n_models / median_seconds(read_raw, 3):,.0f} models a second",
    )
    yield "Stream through the client, typed", f"{n_models / typed:,.0f} models a second"


def poll_delays(service: Service, job_id: str, seconds: float) -> str:
    delays = []
    with service.http() as http:
        end = time.perf_counter() + seconds
        while (start := time.perf_counter()) < end:
            http.get(f"/v1/jobs/{job_id}?result=false").raise_for_status()
            delays.append(time.perf_counter() - start)
            time.sleep(0.005)
    return f"median {duration(statistics.median(delays))}, worst {duration(max(delays))}"


def uploads(service: Service, http: httpx2.Client) -> Iterator[Row]:
    frame = pd.DataFrame(np.random.default_rng(7).uniform(size=(3562, 1264))).add_prefix("x")
    forms = {"17 digits": frame, "4 decimals": frame.round(4), "0/1": frame.round()}
    for label, form in forms.items():
        content = as_csv(form.to_numpy().copy())
        # The store keeps a table once, so only an upload that is new to it writes the cells.
        first = statistics.median(upload_and_delete(http, content) for _ in range(3))
        again = median_seconds(partial(upload, http, content), 5)
        peer = median_seconds(lambda: pd.read_csv(io.BytesIO(content)), 5)  # noqa: B023
        work = f"Upload of 3,562 × 1,264, {label} ({len(content) / 1e6:.0f} MB)"
        for case, ours in (("new to the store", first), ("again", again)):
            ratio = f"{ours / peer:.2f} times `pandas.read_csv` ({duration(peer)})"
            yield f"{work}, {case}", f"{duration(ours)}, {ratio}"
    content = as_csv(frame[:2100].to_numpy().copy())
    job_id = finish(http, TRIVIAL)["id"]
    with ThreadPoolExecutor() as threads:
        delays = threads.submit(poll_delays, service, job_id, 3)
        while not delays.done():
            upload(http, content)
    yield f"Poll during {len(content) / 1e6:.0f} MB uploads", delays.result()


def upload(http: httpx2.Client, content: bytes) -> httpx2.Response:
    return http.post("/v1/datasets", content=content).raise_for_status()


def upload_and_delete(http: httpx2.Client, content: bytes) -> float:
    """The seconds of the upload alone."""
    start = time.perf_counter()
    answer = upload(http, content)
    seconds = time.perf_counter() - start
    http.delete(answer.headers["location"]).raise_for_status()
    return seconds


def open_streams(service: Service, http: httpx2.Client) -> Iterator[Row]:
    job_id = http.post("/v1/jobs", json=sams_request(http, n_models=5_000_000)).json()["id"]
    with ExitStack() as stack:
        for _ in range(500):
            reader = stack.enter_context(create_connection(("127.0.0.1", service.port)))
            reader.sendall(
                f"GET /v1/jobs/{job_id}/events HTTP/1.0\r\nHost: localhost\r\n\r\n".encode()
            )
        yield "Poll beside 500 streams of a running job", poll_delays(service, job_id, 4)
    http.delete(f"/v1/jobs/{job_id}")


def scaling(folder: Path) -> Iterator[Row]:
    seconds, results = [], []
    for workers in (1, 2):
        with Service(folder, workers=workers) as service, service.http() as http:
            run = partial(finish, http, sams_request(http, n_models=5_000_000))
            seconds.append(median_seconds(run, 3))
            results.append(run()["result"])
    assert results[0] == results[1]
    figure = (
        f"{duration(seconds[0])} and {duration(seconds[1])}: {seconds[0] / seconds[1]:.2f} times"
    )
    yield "5,000,000 models on one worker and on two, same result", figure


def start_up(folder: Path) -> Iterator[Row]:
    def command(*words: object) -> None:
        subprocess.run([VITALFEW, *map(str, words)], check=True, capture_output=True)

    def until_ready(**settings: Any) -> float:
        start = time.perf_counter()
        with Service(folder, **settings):
            return time.perf_counter() - start

    analyze = partial(command, "analyze", DEMO, "--response", "y", "--method", "sams")
    yield "`vitalfew --help`", duration(median_seconds(partial(command, "--help")))
    yield "`vitalfew analyze`, 12 runs", duration(median_seconds(analyze, 5))
    yield (
        "`vitalfew serve` until ready",
        duration(statistics.median(until_ready() for _ in range(3))),
    )
    yield (
        "The same on first use: fetch Redis and compile",
        duration(until_ready(cache_dir=folder / "cache")),
    )


def measure() -> Iterator[Row]:
    with (
        TemporaryDirectory() as name,
        Service(Path(name), frozen_seconds=600) as service,
        service.http() as http,
    ):
        yield from trivial_jobs(service, http)
        yield from predictions(http)
        yield from polls_and_streams(service, http, Path(name))
        yield from uploads(service, http)
        yield from open_streams(service, http)
    for part in (scaling, start_up):
        with TemporaryDirectory() as name:
            yield from part(Path(name))


def main() -> None:
    print_table("The service", ["Work", "Measured"], measure())


if __name__ == "__main__":
    main()
