"""Every method and feature through every interface, with peak memory and beside its peer."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from sklearn.feature_selection import SelectFdr, f_classif

from benchmarks.callers import COLUMNS, Callers, Timing
from benchmarks.running import Service
from benchmarks.timing import duration, median_seconds, print_table, run_peer
from vitalfew import analyze
from vitalfew.client import Client
from vitalfew.plots.catalog import plot_kinds

SEED = 90210
DESIGNED = [(14, 6), (40, 12), (126, 38)]
MANY_VARIABLES = [(40, 20), (300, 400), (950, 1265)]
"""Runs and variables: small, usual, and ten times the usual cells."""
FEATURE_SIZES = [(24, 6, 100), (128, 38, 10_000)]
"""Runs, factors and rows to predict: small and large."""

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


def with_responses(frame: pd.DataFrame) -> pd.DataFrame:
    """Three more, each with effects of its own."""
    random = np.random.default_rng(SEED + 1)
    effects = {f"y{at}": frame[f"x{at}"] * (2 + 1.5 * frame["x0"]) for at in (2, 3, 4)}
    return frame.assign(**{name: random.normal(each, 0.7) for name, each in effects.items()})


def with_whole_plots(frame: pd.DataFrame) -> pd.DataFrame:
    """Each has four runs, which share an error and the setting of one more factor."""
    plots = np.arange(len(frame)) // 4
    oven = 2.0 * (plots % 2) - 1
    errors = np.random.default_rng(SEED + 1).normal(size=plots.max() + 1)
    y = frame["y"] + 2 * oven + errors[plots]
    return frame.drop(columns="y").assign(oven=oven, plot=plots, y=y)


def with_weights(frame: pd.DataFrame) -> pd.DataFrame:
    """A row of less weight has more noise."""
    random = np.random.default_rng(SEED + 1)
    weights = random.integers(1, 5, len(frame))
    return frame.assign(weight=weights, y=random.normal(frame["y"], 0.7 * np.sqrt(4 / weights - 1)))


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


def method_rows(callers: Callers) -> Iterator[list[str]]:
    for label, case in CASES.items():
        for size, shape in enumerate(DESIGNED if case.is_designed else MANY_VARIABLES):
            frame = (designed if case.is_designed else simulated)(*shape)
            timing = callers.analysis([frame], {"response": "y", "method": case.method})
            versus = ""
            if case.peer and size < case.peer_sizes:
                (file,) = callers.files([frame])
                theirs = case.peer(file, frame, analyze(frame, "y", case.method))
                ratio = theirs / timing.library_seconds
                versus = f"{case.peer_name}: {duration(theirs)} ({ratio:,.1f}×)"
            yield [label, f"{shape[0]} × {shape[1]:,}", *timing.cells, versus]


def feature_rows(callers: Callers) -> Iterator[list[str]]:
    for runs, factors, n_new in FEATURE_SIZES:
        for label, timing in _features(callers, designed(runs, factors), n_new):
            yield [label, f"{runs} × {factors}", *timing.cells]


def _features(callers: Callers, frame: pd.DataFrame, n_new: int) -> Iterator[tuple[str, Timing]]:
    sams: dict[str, Any] = {"response": "y", "method": {"name": "sams"}}
    analyses: dict[str, tuple[list[pd.DataFrame], dict[str, Any]]] = {
        "None, for comparison": ([frame], {}),
        "4 responses": ([with_responses(frame)], {"response": ["y", "y2", "y3", "y4"]}),
        "Random effects: split-plot": ([with_whole_plots(frame)], {"random_effects": ["plot"]}),
        "Weights": ([with_weights(frame)], {"weights": "weight"}),
        "4 stacked data sets": ([frame[start::4] for start in range(4)], {}),
        "4 follow-up runs": ([frame], {"method": {"name": "sams", "follow_up": 4}}),
    }
    for label, (frames, fields) in analyses.items():
        yield label, callers.analysis(frames, sams | fields)
    factors = frame.columns.drop("y")
    settings = np.random.default_rng(SEED + 1).uniform(-1, 1, (n_new, len(factors))).round(3)
    new = pd.DataFrame(settings, columns=factors)
    yield f"Prediction of {n_new:,} rows", callers.prediction(frame, sams, new)
    yield "The report (command line: with its analysis)", callers.report(frame, sams)


def plot_rows(client: Client) -> Iterator[list[str]]:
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
    with (
        TemporaryDirectory() as name,
        Service(Path(name)) as service,
        service.http() as http,
        Client(service.url) as client,
    ):
        time.sleep(3)  # The API's first helper is still importing.
        callers = Callers(http, client, Path(name))
        header = ["Method", "Runs × variables", *COLUMNS, "Peer (times the library)"]
        print_table("Every method through every interface", header, method_rows(callers))
        header = ["Feature", "Runs × factors", *COLUMNS]
        print_table("Features of sams through every interface", header, feature_rows(callers))
        print_table("Plots over HTTP", ["Plot", "PNG", "SVG"], plot_rows(client))


if __name__ == "__main__":
    main()
