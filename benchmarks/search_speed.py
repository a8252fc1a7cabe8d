"""SAMS beside pyoptex, the exhaustive scan, and SAMS on large inputs."""

import resource
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np

import vitalfew
from benchmarks.designs import Columns, demo1, plackett_burman, with_response, write_csv
from benchmarks.running import Service, finish
from benchmarks.timing import duration, median_seconds, print_table, published, run_peer
from vitalfew.schema.search import ExhaustiveResult
from vitalfew.threads import thread_count


def main() -> None:
    header = ["Data", "Model size", "pyoptex", "Criterion", "In process", "Over HTTP"]
    print_table("SAMS: 10,000 models, search and extraction", header, against_peer())
    header = ["Criterion", "Models", "Threads", "Time", "Million a second per thread"]
    print_table("Exhaustive search: PB20, up to six terms", header, map(scan, ["rss", "posterior"]))
    header = ["Factors", "Runs", "Terms", "Models", "Time", "Peak memory", "Truth found"]
    print_table("SAMS on large inputs, default settings", header, large_inputs())
    header = ["Rows", "Numbers", "Categorical", "Models", "Time", "Truth found"]
    rows = (categorical(*case) for case in [(200, 6, 4, 5), (500, 0, 20, 10)])
    print_table("SAMS with categorical factors, default settings", header, rows)


def pb20() -> Columns:
    effects = {"B": 1.2, "H": -1.0, "M": 0.9, "B:Q": 1.1}
    return with_response(plackett_burman(20), effects, 1, np.random.default_rng(20))


def against_peer() -> Iterator[list[object]]:
    with (
        tempfile.TemporaryDirectory() as folder,
        Service(Path(folder)) as service,
        service.http() as http,
    ):
        write_csv(demo1(0.75), Path(folder, "PB12.csv"))
        write_csv(pb20(), Path(folder, "PB20.csv"))
        for path, response, max_size, model_size in [
            (Path(folder, "PB12.csv"), "y", 4, 7),
            (Path(folder, "PB20.csv"), "y", 6, 8),
            (published("ozone"), "ozone", 11, 13),
        ]:
            peer = run_peer("run_pyoptex.py", path, response, model_size)["seconds"]
            dataset = http.post("/v1/datasets", content=path.read_bytes()).json()["id"]
            for criterion, sizes in [("posterior", {}), ("entropy", {"max_size": max_size})]:
                method = {"name": "sams", "criterion": criterion, "model_size": model_size, **sizes}
                request = {"dataset": dataset, "response": response, "method": method}
                times = [
                    median_seconds(partial(vitalfew.analyze, path, response, method), 61),
                    median_seconds(partial(finish, http, request), 61),
                ]
                ratios = [f"{duration(seconds)} ({peer / seconds:,.0f}×)" for seconds in times]
                yield [path.stem, model_size, duration(peer), criterion, *ratios]


def scan(criterion: str) -> list[object]:
    method = {"name": "exhaustive", "max_size": 6, "criterion": criterion}
    run = partial(vitalfew.analyze, pb20(), "y", method)
    result, seconds = run(), median_seconds(run, 3)
    assert isinstance(result, ExhaustiveResult)
    count, threads = result.models_evaluated, thread_count()
    return [
        criterion,
        f"{count:,}",
        threads,
        duration(seconds),
        f"{count / seconds / threads / 1e6:.0f}",
    ]


def large_inputs() -> Iterator[list[object]]:
    for case in [
        (20, 100, 10_000),
        (200, 100, 10_000),
        (200, 1000, 10_000),
        (700, 100, 10_000),
        (20, 100, 1_000_000),
    ]:
        # A process each, so that the peak memory is the case's own.
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            yield pool.submit(large_input, *case).result()


def large_input(n_factors: int, runs: int, n_models: int) -> list[object]:
    random = np.random.default_rng(0)
    factors = {f"x{index}": random.choice([-1.0, 1.0], runs) for index in range(n_factors)}
    effects = {"x2": 2.0, "x7": -1.5, "x11": 1.5, "x2:x16": 1.5, "x7:x11": 1.0}
    data = with_response(factors, effects, 1, random)
    vitalfew.analyze(demo1(), "y", {"name": "sams"})
    start = time.perf_counter()
    result: Any = vitalfew.analyze(data, "y", {"name": "sams", "n_models": n_models})
    seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    megabytes = peak / (2**20 if sys.platform == "darwin" else 2**10)
    sizes = [n_factors, runs, f"{result.n_terms:,}", f"{n_models:,}"]
    return [*sizes, duration(seconds), f"{megabytes:.0f} MB", set(result.selected) == set(effects)]


def categorical(runs: int, n_numbers: int, n_categorical: int, n_levels: int) -> list[object]:
    random = np.random.default_rng(0)
    data: dict[str, Any] = {f"x{at}": random.uniform(-1, 1, runs) for at in range(n_numbers)}
    data |= {f"c{at}": random.integers(n_levels, size=runs) for at in range(n_categorical)}
    first, second, third = (data[f"c{at}"] < n_levels // 2 for at in range(3))
    data["y"] = 20 + 2 * second + 5 * (first & third) + random.normal(size=runs)
    labels = [name for name in data if name.startswith("c")]
    run = partial(vitalfew.analyze, data, "y", "sams", categorical=labels)
    result: Any = run()
    found = result.selected == ["c0", "c1", "c2", "c0:c2"]
    factors = f"{n_categorical} of {n_levels} levels"
    return [
        runs,
        n_numbers,
        factors,
        f"{result.models_evaluated:,}",
        duration(median_seconds(run, 3)),
        found,
    ]


if __name__ == "__main__":
    main()
