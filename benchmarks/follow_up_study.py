"""Four proposed runs against four random and four D-optimal ones, on the slides' PB12 law.

python -m benchmarks.follow_up_study [TRUTHS [SEED]]
"""

import sys
from functools import partial
from itertools import product
from typing import Any

import numpy as np

import vitalfew
from benchmarks.designs import (
    PB12,
    Columns,
    plackett_burman,
    term_column,
    true_effects,
    with_response,
)
from benchmarks.timing import duration, median_seconds, print_table
from vitalfew.arrays import Floats

COUNT = 4
_NAMES = list(plackett_burman(12))
_CORNERS = np.array(list(product([-1.0, 1], repeat=len(_NAMES))))


def analyze(runs: Any, follow_up: int = 0) -> Any:
    return vitalfew.analyze(runs, "y", {"name": "sams", "follow_up": follow_up})


def d_optimal(runs: Columns, result: Any) -> Floats:
    """For the main effects and the terms of the five first models, with a weak prior on each."""
    terms = list(dict.fromkeys([*_NAMES, *(t for m in result.models[:5] for t in m.terms)]))
    corners = dict(zip(_NAMES, _CORNERS.T, strict=True))
    old, new = (
        np.array([np.ones(len(each["A"])), *(term_column(each, term) for term in terms)])
        for each in (runs, corners)
    )
    chosen: list[int] = []
    for _ in range(4 * COUNT):
        chosen = chosen[-(COUNT - 1) :]
        information = old @ old.T + new[:, chosen] @ new[:, chosen].T + 0.1 * np.eye(len(old))
        chosen.append(int((new * np.linalg.solve(information, new)).sum(axis=0).argmax()))
    return _CORNERS[chosen]


def trial(random: np.random.Generator) -> list[bool]:
    effects = true_effects(PB12, "paper", random)
    runs = with_response(plackett_burman(12), effects, 1, random)
    first, noise = analyze(runs, COUNT), random.normal(size=COUNT)
    proposed = np.array([list(run.values()) for run in first.follow_up])
    results = [first]
    for rows in (random.choice(_CORNERS, COUNT), d_optimal(runs, first), proposed):
        more = with_response(dict(zip(_NAMES, rows.T, strict=True)), effects, 0, random)
        results.append(analyze([runs, more | {"y": more["y"] + noise}]))
    return [set(result.models[0].terms) == set(effects) for result in results]


def proposing_time(n_factors: int, n_runs: int, count: int) -> list[object]:
    random = np.random.default_rng(0)
    factors = {f"x{at}": random.choice([-1.0, 1], n_runs) for at in range(n_factors)}
    runs = with_response(factors, {"x0": 1.5, "x1": 1, "x0:x2": 1}, 1, random)
    with_runs, without = (median_seconds(partial(analyze, runs, n), 3) for n in (count, 0))
    return [n_factors, n_runs, count, duration(with_runs - without)]


def main(truths: int = 2000, seed: int = 2027) -> None:
    random = np.random.default_rng(seed)
    rates = 100 * np.mean([trial(random) for _ in range(truths)], axis=0)
    header = ["12 runs", "+ 4 random", "+ 4 D-optimal", "+ 4 proposed"]
    print_table(f"The first model is the truth, of {truths} (%)", header, [rates.round(1)])
    cases = [(11, 12, 4), (40, 24, 4), (40, 24, 16)]
    rows = (proposing_time(*case) for case in cases)
    print_table("Time to propose", ["Factors", "Runs", "Proposed", "Time"], rows)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
