"""Time and memory of FDR screening and CART through `analyze`, beside scikit-learn and rpart."""

import tempfile
import tracemalloc
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.feature_selection import SelectFdr, f_classif

import vitalfew
from benchmarks import scenarios
from benchmarks.timing import duration, median_seconds, print_table, run_peer


def marginal_rows() -> Iterator[list[str]]:
    designs = {"Latin hypercube": scenarios.concave, "sparse 0/1": scenarios.fleet}
    for design, make in designs.items():
        case = make(0, n=3562)
        matrix, high = np.ascontiguousarray(case.x.T), case.y > np.median(case.y)
        peer = median_seconds(partial(SelectFdr(f_classif).fit, matrix, high), 21)
        inputs = {"data frame": pd.DataFrame(case.columns()), "dict of arrays": case.columns()}
        for test in ("response_split", "inverse"):
            method = {"name": "fdr", "test": test, "p_values": "textbook"}
            for form, data in inputs.items():
                ours = median_seconds(partial(vitalfew.analyze, data, "y", method), 21)
                yield [design, test, form, duration(ours), duration(peer), f"{peer / ours:.1f}"]


def conditional_rows() -> Iterator[list[str]]:
    sizes = [
        ("air", scenarios.air, 150, 211),
        ("concave", scenarios.concave, 141, 1264),
        ("fleet", scenarios.fleet, 3562, 1264),
        ("air", scenarios.air, 1000, 20_000),
        ("hard", scenarios.hard, 1000, 20_000),
        ("air", scenarios.air, 100_000, 50),
    ]
    for name, make, n, p in sizes:
        case = make(0, n=n, p=p)
        work = partial(vitalfew.analyze, case.columns(), "y", {"name": "fdr"})
        seconds = median_seconds(work, 1 if n * p > 4_600_000 else 5)
        tracemalloc.start()
        work()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        tables = f"{peak / case.x.nbytes:.1f}"
        yield [name, f"{n:,} × {p:,}", duration(seconds), f"{peak / 1e6:.0f} MB", tables]


def cart_rows() -> Iterator[list[str]]:
    for name, case in {"air": scenarios.air(0), "fleet": scenarios.fleet(0)}.items():
        with tempfile.TemporaryDirectory() as folder:
            pd.DataFrame(case.columns()).to_csv(file := Path(folder) / "data.csv", index=False)
            peer = run_peer("rpart.R", file)
        work = partial(vitalfew.analyze, case.columns(), "y", {"name": "cart"})
        gap = max(
            abs(record["importance"] - peer["importance"].get(record["name"], 0))
            for record in work().records()
        )
        yield [name, duration(median_seconds(work)), duration(peer["seconds"]), f"{gap:.1g}"]


def main() -> None:
    print_table(
        "Textbook marginal tests at 3,562 × 1,264",
        ["Design", "Test", "Input", "vitalfew", "SelectFdr(f_classif)", "Ratio"],
        marginal_rows(),
    )
    print_table(
        "The default test",
        ["Scenario", "Size", "Time", "Peak extra memory", "In tables"],
        conditional_rows(),
    )
    print_table(
        "CART importance",
        ["Scenario", "vitalfew", "rpart", "Largest difference in importance"],
        cart_rows(),
    )


if __name__ == "__main__":
    main()
