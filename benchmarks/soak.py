"""Mixed jobs among kills, freezes and a full disk. Each result must equal its undisturbed run."""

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
from benchmarks.running import Service, SmallDisk
from benchmarks.timing import duration, print_table
from vitalfew import ServiceError
from vitalfew.client import Client
from vitalfew.schema.analysis import METHODS
from vitalfew.schema.jobs import Job

JOBS = 1000
CALLERS = 6
JOBS_BETWEEN_FAULTS = 12
VICTIMS = ["busy worker"] * 4 + ["worker 1", "short worker 1", "checker 1", "helpers"]
VICTIMS += ["api", "redis", "pool", "all"]
FAULTS = ["kill"] * 7 + ["freeze"] * 2 + ["fill"]


def make_request(number: int) -> dict[str, Any]:
    generator = np.random.default_rng(number)
    x = generator.uniform(-1, 1, (5, 30))
    y = 2 * x[0] + x[0] * x[1] + generator.normal(0, 0.3, 30)
    method: dict[str, Any] = {"name": list(METHODS)[number % len(METHODS)]}
    if method["name"] == "sams":
        method |= {"n_models": int(generator.choice([2_000, 20_000])), "chains": 1 + number % 3}
        method |= {"kappa": 200, "p_min": 0} if number % 20 == 0 else {}
    data = {f"x{index}": column for index, column in enumerate(x)} | {"y": y}
    return {"data": data, "response": "y", "method": method, "seed": number}


def submit(client: Client, number: int) -> Job:
    """Until it is acknowledged."""
    while True:
        try:
            return client.submit(**make_request(number), idempotency_key=str(number))
        except ServiceError as error:
            if error.status != 507:
                raise
            time.sleep(0.2)


def check_job(client: Client, ended: list[int], number: int) -> Counter[str]:
    request = make_request(number)
    job, places = submit(client, number), []
    for event in client.events(job.id):
        if event.type == "models":
            places += [(event.chain, event.step + index) for index in range(len(event.models))]
    job = client.job(job.id)
    ended.append(number)
    return Counter(
        succeeded=job.status == "succeeded",
        equal=job.result == vitalfew.analyze(**request),
        whole=len(set(places)) == len(places) == request["method"].get("n_models", 0),
        restarts=job.restarts,
    )


def disturb(
    service: Service, disk: SmallDisk, ended: list[int], stop: threading.Event
) -> Counter[tuple[str, str]]:
    chooser, done = random.Random(0), Counter[tuple[str, str]]()
    due = 0  # Counted in jobs, or a slow machine would do nothing but restart.
    while not stop.wait(chooser.uniform(0, 0.2)):
        if len(ended) < due:
            continue
        due = len(ended) + chooser.randrange(JOBS_BETWEEN_FAULTS * 2)
        fault, victim = chooser.choice(FAULTS), chooser.choice(VICTIMS)
        if fault == "fill":
            disk.fill()
            time.sleep(chooser.uniform(0, 1.5))
            victim = chooser.choice(["redis", "all", "nothing"])
        if victim == "all" and fault != "freeze":
            service.kill()
            service.start()
            done[fault, victim] += 1
        elif victim == "nothing":
            done[fault, victim] += 1
        elif victim != "all" and (process := find(service, victim)):
            with suppress(psutil.NoSuchProcess):
                process.suspend() if fault == "freeze" else process.kill()
                done[fault, victim] += 1
        if fault == "fill":
            time.sleep(1)
            disk.free()
    return done


def find(service: Service, victim: str) -> psutil.Process | None:
    with suppress(psutil.NoSuchProcess, IndexError):  # It has ended, or has not yet started.
        if victim == "busy worker":
            workers = service.child("pool").children()
            return min(workers, key=lambda each: each.status() != "running", default=None)
        # The log may name a process that has ended, and whose id is another's by now.
        return child if (child := service.child(victim)) in service.family() else None
    return None


def main() -> None:
    stop, start, ended = threading.Event(), time.perf_counter(), list[int]()
    with TemporaryDirectory() as name, SmallDisk(Path(name) / "disk", megabytes=600) as disk:
        service = Service(Path(name), workers=2, data_dir=Path(name) / "disk", frozen_seconds=5)
        service.command, service.ready_path = disk.enter(service.command), "/healthz"
        with (
            service,
            Client(service.url, patience=120) as client,
            ThreadPoolExecutor(CALLERS + 1) as threads,
        ):
            faults = threads.submit(disturb, service, disk, ended, stop)
            try:
                totals = sum(
                    threads.map(partial(check_job, client, ended), range(JOBS)), Counter[str]()
                )
            finally:
                stop.set()
                done = faults.result()
            stored = sum(1 for _ in client.jobs())

    def victims(fault: str) -> str:
        return ", ".join(f"{who}: {n}" for (what, who), n in sorted(done.items()) if what == fault)

    rows = [
        ("Jobs acknowledged", JOBS),
        ("Jobs in the store", stored),
        ("Succeeded", totals["succeeded"]),
        ("Result equals the undisturbed run", totals["equal"]),
        ("Stream holds each (chain, step) once", totals["whole"]),
        ("`kill -9`", victims("kill")),
        ("Frozen, and left so", victims("freeze")),
        ("Full disks, by what was killed on them", victims("fill")),
        ("Work handed to another worker", totals["restarts"]),
        ("Time", duration(time.perf_counter() - start)),
    ]
    print_table("Soak", ["", "Count"], rows)


if __name__ == "__main__":
    main()
