"""One tenant floods the service with each costly request, while another runs small jobs."""

import socket
import statistics
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx2
import orjson
import psutil

from benchmarks import costly
from benchmarks.running import Service, finish, open_request
from benchmarks.timing import duration, print_table
from vitalfew.schema.analysis import METHODS
from vitalfew.schema.jobs import EXAMPLE_DATA

SECONDS = 6
CALLERS = 40
SMALL = {"data": EXAMPLE_DATA, "response": "y", "method": "sams"}

Flood = Callable[[Service, httpx2.Client, ExitStack], Callable[[], str]]
"""Prepares, and gives one round of the flood, which tells how the service answered."""


def hanging_up(request: costly.Request) -> Flood:
    def one_round(service: Service, body: bytes) -> str:
        callers = [
            open_request(service.port, "POST /v1/jobs", "greedy", body) for _ in range(CALLERS)
        ]
        time.sleep(0.5)
        for caller in callers:
            caller.close()
        return "hung up"

    return lambda service, *_: partial(one_round, service, orjson.dumps(request))


def insisting(request: costly.Request) -> Flood:
    def one_round(service: Service, body: bytes) -> str:
        with ExitStack() as stack:
            send = partial(open_request, service.port, "POST /v1/jobs", "greedy", body)
            return [status(caller) for caller in [stack.enter_context(send()) for _ in range(4)]][
                -1
            ]

    return lambda service, *_: partial(one_round, service, orjson.dumps(request))


def status(caller: socket.socket) -> str:
    return caller.recv(12)[-3:].decode()


def stalling(request: costly.Request, route: str, readers: int) -> Flood:
    def prepare(service: Service, http: httpx2.Client, stack: ExitStack) -> Callable[[], str]:
        line, opened = f"GET /v1/jobs/{finish(http, request)['id']}{route}", []

        def one_round() -> str:
            while len(opened) < readers:
                opened.append(stack.enter_context(open_request(service.port, line, "greedy")))
            time.sleep(0.5)
            return "stalled"

        return one_round

    return prepare


def reading(request: costly.Request, route: str) -> Flood:
    def prepare(service: Service, http: httpx2.Client, _: ExitStack) -> Callable[[], str]:
        path = f"/v1/jobs/{finish(http, request)['id']}{route}"

        def read(_: int) -> int:
            end = time.monotonic() + SECONDS
            with http.stream("GET", path) as answer:
                for _piece in answer.iter_raw():
                    if time.monotonic() > end:
                        break
            return answer.status_code

        def one_round() -> str:
            with ThreadPoolExecutor(4) as readers:
                return str(max(readers.map(read, range(4))))

        return one_round

    return prepare


def floods() -> Iterator[tuple[str, Flood]]:
    yield "None", lambda *_: lambda: time.sleep(0.5) or "none"
    yield "Ten columns of 100 labels, 40 callers who hang up", hanging_up(costly.many_labels())
    yield "The same, waiting for each answer", insisting(costly.many_labels())
    yield "A categorical of 10,000 levels", insisting(costly.many_levels())
    yield "100 responses of 20,000 terms each", insisting(costly.many_responses())
    yield "100 kB of records that make 49 million cells", insisting(costly.sparse_records())
    yield "Tiny requests for 10 million models", insisting(costly.many_models())
    yield "Jobs just short enough for the short lane", insisting(costly.almost_long())
    yield "Results of 10 MB", insisting(costly.large_result(5000))
    yield (
        "Four readers of a stream with 1,000-character names",
        reading(costly.long_names(), "/events"),
    )
    yield "1,900 stalled readers of that stream", stalling(costly.long_names(), "/events", 1900)
    yield "20 stalled readers of a 40 MB result", stalling(costly.large_result(), "", 20)
    yield "Four readers of that result as CSV", reading(costly.large_result(), "/result?format=csv")


def api_processes(service: Service) -> list[psutil.Process]:
    helpers = service.child("helpers")
    return [service.child("api"), helpers, *helpers.children()]


def watch_memory(service: Service, stop: threading.Event) -> tuple[int, int]:
    """The peak of the API's own process, and with its helpers. Pages that they share count once."""
    api, helpers, own, whole = service.child("api"), service.child("helpers"), 0, 0
    while not stop.wait(0.1):
        with suppress(psutil.Error):
            own = max(own, api.memory_info().rss)
            family = [api, helpers, *helpers.children()]
            whole = max(whole, sum(process.memory_full_info().pss for process in family))
    return own, whole


def repeat(work: Callable[[], object], stop: threading.Event, pause: float) -> list[float]:
    times = []
    while not stop.wait(pause):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return times


def measure(service: Service, flood: Flood) -> list[str]:
    stop, answers = threading.Event(), Counter[str]()
    with service.http("greedy") as greedy, service.http("modest") as modest:
        poll = f"/v1/jobs/{finish(modest, SMALL)['id']}"
        with ExitStack() as stack, ThreadPoolExecutor(4) as threads:
            one_round = flood(service, greedy, stack)
            flooding = threads.submit(repeat, lambda: answers.update([one_round()]), stop, 0)
            jobs = threads.submit(repeat, partial(finish, modest, SMALL), stop, 0.1)
            polls = threads.submit(repeat, lambda: modest.get(poll).raise_for_status(), stop, 0.02)
            memory = threads.submit(watch_memory, service, stop)
            time.sleep(SECONDS)
            stop.set()
            flooding.result()
        time.sleep(1)
        while items := greedy.get("/v1/jobs").json()["items"]:
            for item in items:
                greedy.delete(f"/v1/jobs/{item['id']}")
    spans = [
        f"{duration(statistics.median(t))}, {duration(max(t))}"
        for t in (jobs.result(), polls.result())
    ]
    return [", ".join(answers), *spans, ", ".join(f"{size / 1e6:.0f}" for size in memory.result())]


def check_costs(service: Service) -> Iterator[list[str]]:
    def cpu_seconds() -> float:
        time.sleep(0.3)  # Until a helper that used up its time has been reaped.
        return sum(sum(process.cpu_times()[:4]) for process in api_processes(service))

    wide = costly.large_result(9000, name_length=6) | {"method": "fdr"}
    requests = {
        "Ten columns of 100 labels": costly.many_labels(),
        **{f"10,000 levels, `{name}`": costly.many_levels(name) for name in METHODS},
        "100 responses": costly.many_responses(),
        "49 million cells from records": costly.sparse_records(),
        "9,000 columns": wide,
        "50,000 columns of three rows": {
            "data": {f"x{n}": [1, 2, n] for n in range(50_000)},
            "response": "x0",
        },
    }
    with service.http("greedy") as http:
        for label, request in requests.items():
            body, before = orjson.dumps(request), cpu_seconds()
            answer = http.post("/v1/jobs", content=body)
            if answer.is_success:
                http.delete(answer.headers["location"])
            seconds = duration(cpu_seconds() - before)
            yield [label, f"{len(body) / 1e3:,.0f} kB", str(answer.status_code), seconds]


def main() -> None:
    keys = "greedy:greedy,modest:modest"
    with TemporaryDirectory() as name, Service(Path(name), workers=2, api_keys=keys) as service:
        header = ["Flood", "It got", "Small job: median, worst", "Poll: median, worst"]
        rows = ([label, *measure(service, flood)] for label, flood in floods())
        print_table("One tenant floods", [*header, "MB: API, with helpers"], rows)
        header = ["Submission", "Size", "Answer", "Processor time"]
        print_table("The cost of an answer", header, check_costs(service))


if __name__ == "__main__":
    main()
