"""Mixed jobs while processes are killed at random. Every result must equal its undisturbed run."""

import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import psutil

import vitalfew
from benchmarks.running import Service
from benchmarks.timing import duration, print_table
from vitalfew.client import Client
from vitalfew.schema.analysis import METHODS

JOBS = 1000
CALLERS = 6
VICTIMS = ["busy worker"] * 4 + [
    "worker 1",
    "short worker 1",
    "checker 1",
    "api",
    "redis",
    "pool",
    "all",
]


def make_request(number: int) -> dict[str, Any]:
    generator = np.random.default_rng(number)
    x = generator.uniform(-1, 1, (7, 30))
    y = 2 * x[0] + x[0] * x[1] + generator.normal(0, 0.3, 30)
    method: dict[str, Any] = {"name": list(METHODS)[number % len(METHODS)]}
    if method["name"] == "sams":
        method |= {"n_models": int(generator.choice([2_000, 30_000])), "chains": 1 + number % 3}
        method |= {"kappa": 200, "p_min": 0} if number % 10 == 0 else {}
    data = {f"x{index}": column for index, column in enumerate(x)} | {"y": y}
    return {"data": data, "response": "y", "method": method, "seed": number}


def check_job(client: Client, number: int) -> Counter[str]:
    request = make_request(number)
    job, places = client.submit(**request), []
    for event in client.events(job.id):
        if event.type == "models":
            places += [(event.chain, event.step + index) for index in range(len(event.models))]
    job = client.job(job.id)
    return Counter(
        succeeded=job.status == "succeeded",
        equal=job.result == vitalfew.analyze(**request),
        whole=len(set(places)) == len(places) == request["method"].get("n_models", 0),
        restarts=job.restarts,
    )


def kill_at_random(service: Service, stop: threading.Event, kills: Counter[str]) -> None:
    chooser = random.Random(0)
    while not stop.wait(chooser.uniform(0.2, 2)):
        victim = chooser.choice(VICTIMS)
        for process in find(service, victim):
            with suppress(psutil.NoSuchProcess):
                process.kill()
                kills[victim] += victim != "all" or process.pid == service.process.pid
        if victim == "all":
            service.process.wait()
            service.start()


def find(service: Service, victim: str) -> list[psutil.Process]:
    with suppress(psutil.NoSuchProcess):
        if victim == "all":
            return service.family()
        if victim == "horse":
            horses = [horse for w in service.child("pool").children() for horse in w.children()]
            return sorted(horses, key=lambda horse: horse.status() != psutil.STATUS_RUNNING)[:1]
        # The log may name a process that has ended, and whose id is another's by now.
        return [child] if (child := service.child(victim)) in service.family() else []
    return []


def main() -> None:
    kills: Counter[str] = Counter()
    stop, start = threading.Event(), time.perf_counter()
    with (
        TemporaryDirectory() as folder,
        Service(Path(folder), workers=2) as service,
        Client(service.url, patience=120) as client,
        ThreadPoolExecutor(CALLERS + 1) as threads,
    ):
        killer = threads.submit(kill_at_random, service, stop, kills)
        try:
            totals = sum(threads.map(partial(check_job, client), range(JOBS)), Counter[str]())
        finally:
            stop.set()
            killer.result()
        stored = sum(1 for _ in client.jobs())
    rows = [
        ("Jobs submitted", JOBS),
        ("Jobs in the store", stored),
        ("Succeeded", totals["succeeded"]),
        ("Result equals the undisturbed run", totals["equal"]),
        ("Stream holds each (chain, step) once", totals["whole"]),
        ("Kills", ", ".join(f"{victim}: {count}" for victim, count in sorted(kills.items()))),
        ("Work handed to another worker", totals["restarts"]),
        ("Time", duration(time.perf_counter() - start)),
    ]
    print_table("Soak with random `kill -9`", ["", "Count"], rows)


if __name__ == "__main__":
    main()
