"""Compiles every kernel, or loads it from disk, by running each method on a small table."""

from typing import Any

import numpy as np

from vitalfew.analysis import analyze, plan_analysis
from vitalfew.compiled import FIRST_RUN_NOTICE, on_first_compile
from vitalfew.schema.analysis import METHODS, Analysis, parse
from vitalfew.tables.load import columns_json, load_table, read_table


def warm_up() -> None:
    for name, spec in METHODS.items():
        for settings in spec.method.warm_up:
            analyze(_table(), "y", {"name": name, **settings}).model_dump_json()


def warm_up_checks() -> None:
    """Only what it takes to read a table, and to check a request against it."""
    table = read_table(columns_json(load_table(_table())))
    read_table(b"a,b\n1.5,x\n")
    for name, spec in METHODS.items():
        for settings in spec.method.warm_up:
            request = parse(Analysis, {"response": "y", "method": {"name": name, **settings}})
            plan_analysis(table, request)


def _table() -> dict[str, Any]:
    random = np.random.default_rng(0)
    a, b, c = random.uniform(-1, 1, (3, 40))
    return {"a": a, "b": b, "c": c, "y": 3 * a + 2 * a * b + random.normal(0, 0.1, 40)}


if __name__ == "__main__":
    with on_first_compile(lambda: print(FIRST_RUN_NOTICE, flush=True)):
        warm_up()
