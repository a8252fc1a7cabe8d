from functools import cache

import numpy as np
import pytest

from benchmarks.designs import demo1
from vitalfew import analyze

AWKWARD = {"B": "<b>$x$</b>", "E": "温度 เวลา\x07", "G": "long " * 40, "y": "<script>$y_$"}
METHODS = {
    "sams": {"name": "sams", "max_size": 4, "model_size": 7, "n_models": 3000},
    "exhaustive": {"name": "exhaustive", "max_size": 4},
    "stepwise": {"name": "stepwise", "penalty": "aic", "max_size": 3},
    "lars": {"name": "lars", "penalty": "aic", "max_size": 4},
    "fdr": {"name": "fdr"},
    "cart": {"name": "cart"},
    "evaluate": {"name": "evaluate", "subsets": {"<i>$": {"name": "stepwise"}}, "folds": 2},
}


def columns(method, case):
    rng = np.random.default_rng(4)
    data = dict(demo1())
    if method in ("fdr", "cart", "evaluate"):
        data = {name: rng.random(80) for name in "ABCDEFG"}
        data["y"] = 3 * data["B"] + 2 * data["E"] + rng.normal(0, 0.1, 80)
    if case == "awkward":
        return {AWKWARD.get(name, name): column for name, column in data.items()}
    if case == "noise":
        return data | {"y": rng.normal(size=len(data["y"]))}
    if case == "lone":
        return {"A": np.arange(20.0), "y": 2 * np.arange(20.0)}
    return data


@cache
def _result(method, case="plain"):
    data = columns(method, case)
    settings = {"name": method} if case in ("noise", "lone") else METHODS[method]
    return analyze(data, list(data)[-1], settings, seed=1)


@pytest.fixture(scope="session")
def result_of():
    """For a method and a case: `plain`, `awkward` names, pure `noise`, or a `lone` exact factor."""
    return _result


@pytest.fixture(params=METHODS)
def method(request):
    return request.param
