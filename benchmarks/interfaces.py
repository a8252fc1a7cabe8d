"""Every method through every interface, at three sizes, with peak memory and beside its peer."""

import math
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import httpx2
import numpy as np
import orjson
import pandas as pd
from sklearn.feature_selection import SelectFdr, f_classif

from benchmarks.running import VITALFEW, Service, finish
from benchmarks.timing import duration, median_seconds, print_table, run_peer
from vitalfew import analyze
from vitalfew.client import Client
from vitalfew.plots.catalog import plot_kinds

SEED = 90210
DESIGNED = [(14, 6), (40, 12), (126, 38)]
MANY_VARIABLES = [(40, 20), (300, 400), (950, 1265)]
"""Runs and variables: small, usual, and ten times the usual cells."""

Peer = Callable[[Path, pd.DataFrame, Any], float]


def designed(runs: int, factors: int) -> pd.DataFrame:
    random = np.random.default_rng(SEED)
    x = random.permuted(np.tile([-1.0, 1.0], (factors, runs // 2)), axis=1)
    y = 2 * x[1] - 1.5 * x[4] + 1.5 * x[1] * x[3] + random.normal(0, 0.7, runs)
    return pd.DataFrame(x.T).add_prefix("x").assign(y=y)


def simulated(runs: int, variables: int) -> pd.DataFrame:
    """Friedman's first test function, among inert variables."""
    random = np.random.default_rng(SEED)
    x = random.uniform(size=(variables, runs)).round(6)
    y = 10 * np.sin(np.pi * x[0] * x[1]) + 20 * (x[2] - 0.5) ** 2 + 10 * x[3] + 5 * x[4]
    return pd.DataFrame(x.T).add_prefix("x").assign(y=y + random.normal(0, 1, runs))


def pyoptex(file: Path, frame: pd.DataFrame, result: Any) -> float:
    return float(run_peer("run_pyoptex.py", file, "y", result.settings.model_size)["seconds"])


def d0crt(file: Path, frame: pd.DataFrame, result: Any) -> float:
    arrays = file.with_suffix(".npz")
    np.savez(arrays, x=[frame.drop(columns="y").to_numpy().T], y=[frame["y"]])
    return float(run_peer("run_hidimstat.py", arrays)["seconds"][0])


def select_fdr(file: Path, frame: pd.DataFrame, result: Any) -> float:
    x, high = frame.drop(columns="y"), frame["y"] > frame["y"].median()
    return median_seconds(lambda: SelectFdr(f_classif).fit(x, high))


def r_step(file: Path, frame: pd.DataFrame, result: Any) -> float:
    return float(run_peer("step.R", file, math.log(len(frame)))["seconds"])


def rpart(file: Path, frame: pd.DataFrame, result: Any) -> float:
    return float(run_peer("rpart.R", file)["seconds"])


@dataclass(frozen=True)
class Case:
    method: dict[str, Any]
    is_designed: bool = False
    peer_name: str = ""
    peer: Peer | None = None
    peer_sizes: int = 3
    """Some peers need minutes for the larger inputs."""


CASES = {
    "sams": Case({"name": "sams"}, True, "pyoptex", pyoptex, 1),
    "exhaustive, 4 terms": Case({"name": "exhaustive", "max_size": 4}, True),
    "lars": Case({"name": "lars"}, True),
    "Hamada–Wu": Case({"name": "stepwise", "variant": "hamada_wu"}, True),
    "stepwise, BIC": Case({"name": "stepwise", "penalty": "bic"}, False, "R step", r_step, 2),
    "fdr": Case({"name": "fdr"}, False, "D0CRT", d0crt, 1),
    "fdr, textbook split": Case(
        {"name": "fdr", "test": "response_split", "p_values": "textbook"},
        peer_name="SelectFdr",
        peer=select_fdr,
    ),
    "fdr, inverse": Case({"name": "fdr", "test": "inverse"}),
    "fdr, tree groups": Case({"name": "fdr", "test": "tree_groups"}),
    "cart": Case({"name": "cart"}, False, "R rpart", rpart),
    "evaluate": Case({"name": "evaluate"}),
}


def command_line(file: Path, method: dict[str, Any]) -> tuple[float, int]:
    """Seconds and peak bytes. A small launcher keeps this process's own size out of the peak."""
    launcher = (
        "import resource, subprocess, sys, time; start = time.perf_counter();"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    command = [VITALFEW, "analyze", str(file), "--response", "y", "--json"]
    command += ["--method", orjson.dumps(method).decode()]
    seconds, peak = subprocess.check_output([sys.executable, "-c", launcher, *command]).split()
    return float(seconds), int(peak) * (1 if sys.platform == "darwin" else 1024)


def method_rows(service: Service, http: httpx2.Client, folder: Path) -> Iterator[list[str]]:
    with Client(service.url) as client:
        for label, case in CASES.items():
            for size, shape in enumerate(DESIGNED if case.is_designed else MANY_VARIABLES):
                frame, file = (
                    (designed if case.is_designed else simulated)(*shape),
                    folder / "t.csv",
                )
                frame.to_csv(file, index=False)
                dataset, fields = client.upload(file), {"response": "y", "method": case.method}
                start = time.perf_counter()
                result = analyze(frame, "y", case.method)
                repeats = 7 if time.perf_counter() - start < 0.5 else 1
                library, over_http, by_client = (
                    median_seconds(work, repeats)
                    for work in (
                        partial(analyze, frame, "y", case.method),
                        partial(finish, http, {"dataset": dataset.id, **fields}),
                        partial(client.analyze, dataset, "y", case.method),
                    )
                )
                seconds, peak = command_line(file, case.method)
                versus = ""
                if case.peer and size < case.peer_sizes:
                    theirs = case.peer(file, frame, result)
                    versus = f"{case.peer_name}: {duration(theirs)} ({theirs / library:,.1f}×)"
                times = map(duration, (library, over_http, by_client, seconds))
                yield [label, f"{shape[0]} × {shape[1]:,}", *times, f"{peak / 1e6:.0f} MB", versus]


def plot_rows(service: Service) -> Iterator[list[str]]:
    with Client(service.url) as client:
        for frame, name in ((designed(*DESIGNED[2]), "sams"), (simulated(100, 4000), "fdr")):
            job = client.submit(frame, "y", {"name": name}, wait=600)
            assert job.result is not None
            for kind in plot_kinds(job.result):
                draws = [partial(client.plot, job.id, kind, format) for format in ("png", "svg")]
                yield [f"{name}: {kind}", *(_time_and_size(draw) for draw in draws)]
            yield [f"{name}: the report", "", _time_and_size(partial(client.report, job.id))]


def _time_and_size(fetch: Callable[[], bytes | str]) -> str:
    return f"{duration(median_seconds(fetch, 3))}, {len(fetch()) / 1000:.0f} kB"


def main() -> None:
    with TemporaryDirectory() as name, Service(Path(name)) as service, service.http() as http:
        time.sleep(3)  # The API's first helper is still importing.
        header = ["Method", "Runs × variables", "Library", "HTTP", "Client", "Command line"]
        header += ["Peak memory", "Peer (times the library)"]
        print_table(
            "Every method through every interface", header, method_rows(service, http, Path(name))
        )
        print_table("Plots over HTTP", ["Plot", "PNG", "SVG"], plot_rows(service))


if __name__ == "__main__":
    main()
