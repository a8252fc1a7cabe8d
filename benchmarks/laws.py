"""Laws for untidy experiments. Each gives runs, the true terms, and what a caller declares."""

from collections.abc import Callable
from functools import partial
from itertools import combinations, product
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from benchmarks.designs import (
    PB12,
    PB20,
    Columns,
    Law,
    StudyDesign,
    plackett_burman,
    term_column,
    true_effects,
    with_response,
)


class Experiment(NamedTuple):
    runs: dict[str, Any]
    truth: set[str]
    request: dict[str, Any] = {}  # noqa: RUF012


def factorial(names: str, levels: tuple[float, ...] = (-1.0, 1.0), copies: int = 1) -> Columns:
    rows = np.repeat(list(product(levels, repeat=len(names))), copies, axis=0)
    return dict(zip(names, np.ascontiguousarray(rows.T), strict=True))


def box_behnken(names: str) -> Columns:
    rows = [
        [dict(zip(pair, signs, strict=True)).get(name, 0.0) for name in names]
        for pair in combinations(names, 2)
        for signs in product((-1.0, 1.0), repeat=2)
    ]
    return dict(zip(names, np.array(rows + 3 * [[0.0] * len(names)]).T, strict=True))


def _signed(terms: list[str], sizes: Any, random: Generator) -> dict[str, float]:
    return dict(zip(terms, (sizes * random.choice([-1, 1], len(terms))).tolist(), strict=True))


def _few(factors: Columns, random: Generator, count: int = 3) -> dict[str, float]:
    """Random terms under weak heredity, of 1.5 to 3 σ."""
    mains = random.choice(list(factors), random.integers(1, count + 1), replace=False).tolist()
    pairs = [f"{a}:{b}" for a, b in combinations(factors, 2) if a in mains or b in mains]
    terms = mains + random.choice(pairs, count - len(mains), replace=False).tolist()
    return _signed(terms, random.uniform(1.5, 3, count), random)


def _experiment(
    factors: Columns, effects: dict[str, float], random: Generator, level: float = 0
) -> Experiment:
    return Experiment(with_response(factors, effects, 1, random, level), set(effects))


def clean(factors: Columns, random: Generator) -> Experiment:
    """Positive, so that the other scales compete."""
    return _experiment(factors, _few(factors, random), random, 20)


def stray(factors: Columns, random: Generator) -> Experiment:
    experiment = _experiment(factors, _few(factors, random), random, 40)
    y = experiment.runs["y"]
    y[random.integers(len(y))] += random.choice([-15, 15])
    return experiment


def mistyped(factors: Columns, random: Generator) -> Experiment:
    """In the factors' own units, and with a slipped decimal point in one setting."""
    experiment = clean(factors, random)
    for name, coded in factors.items():
        experiment.runs[name] = random.uniform(2, 10) + coded
    column = experiment.runs[random.choice(list(factors))]
    column[random.integers(len(column))] *= random.choice([0.1, 10])
    return experiment


def curved(factors: Columns, random: Generator) -> Experiment:
    experiment = _experiment(factors, _few(factors, random), random)
    experiment.runs["y"] = np.exp(experiment.runs["y"] / 4)
    return experiment


def percentage(random: Generator) -> Experiment:
    """A yield near 100%."""
    experiment = _experiment(factorial("ABCD"), _few(factorial("ABCD"), random), random)
    experiment.runs["y"] = 100 / (1 + np.exp(-2.5 - experiment.runs["y"] / 4))
    return experiment


def doses(logarithmic: bool, random: Generator) -> Experiment:
    """Four doses, each some times the last, which act through their logarithm or their size."""
    coded = factorial("ABC", (-1.0, -1 / 3, 1 / 3, 1.0))
    amounts = random.choice([2, 4, 10]) ** (1.5 * coded["A"])
    factors = coded if logarithmic else coded | {"A": 2 * amounts / amounts.max()}
    runs, truth, _ = _experiment(factors, _signed(["A", "B"], np.array([4, 2]), random), random)
    return Experiment(runs | {"A": amounts}, truth)


def jagged(random: Generator) -> Experiment:
    """Five temperatures whose effects follow no curve, with replicates."""
    steps, b = np.repeat(list(product(range(5), (-1.0, 1.0))), 3, axis=0).T
    y = random.normal(random.normal(0, 5, 5)[steps.astype(int)] + 1.5 * b)
    return Experiment({"A": 150 + 25 * steps, "B": b, "y": y}, {"A", "B"})


def unlabelled_plots(random: Generator) -> Experiment:
    """Four blocks with a whole plot for each A, which has no effect. Only the blocks are named."""
    block, a, b = np.array(list(product(range(4), range(3), range(4)))).T
    y = random.normal(2 * (b == 0) + random.normal(0, 3, (4, 3))[block, a])
    labels = np.array(list("wxyz"))
    return Experiment({"Block": block + 1, "A": labels[a], "B": labels[b], "y": y}, {"B"})


def crowded(n_runs: int, count: int, random: Generator) -> Experiment:
    factors = plackett_burman(n_runs)
    terms = random.choice(list(factors), count, replace=False).tolist()
    return _experiment(factors, _signed(terms, random.uniform(2, 6, count), random), random)


def three_way(random: Generator) -> Experiment:
    effects = _signed(["A", "B", "A:B", "A:B:C"], np.array([3, 2, 2, 3]), random)
    return _experiment(factorial("ABCDE"), effects, random)


def split_plot(random: Generator) -> Experiment:
    effects = _signed(["D", "E", "D:E"], random.uniform(0.7, 1.5, 3), random)
    runs, truth, _ = _experiment(factorial("ABCDE"), effects, random)
    plots = np.arange(32) // 4
    runs |= {"plot": plots + 1, "y": runs["y"] + random.normal(0, 2, 8)[plots]}
    return Experiment(runs, truth, {"random_effects": ["plot"]})


def repeats(random: Generator) -> Experiment:
    runs, truth, _ = _experiment(factorial("ABCD"), _few(factorial("ABCD"), random, 2), random)
    runs = {name: np.repeat(column, 4) for name, column in runs.items()}
    return Experiment(runs | {"y": random.normal(runs["y"], 0.2)}, truth)


def replicated(random: Generator) -> Experiment:
    """True replicates, with five of the seven contrasts active."""
    terms = ["A", "B", "C", *random.choice(["A:B", "A:C", "B:C"], 2, replace=False).tolist()]
    effects = _signed(terms, 8 ** random.uniform(size=5), random)
    return _experiment(factorial("ABC", copies=2), effects, random)


def surface(random: Generator) -> Experiment:
    """A response surface whose main effects dwarf its curvature."""
    second = ["A:B", "A:C", "B:C", "A^2", "B^2", "C^2"]
    terms = random.choice(second, random.integers(2, 5), replace=False).tolist()
    effects = _signed(list("ABC"), 5 * 8 ** random.uniform(size=3), random)
    effects |= _signed(terms, random.uniform(3, 8, len(terms)), random)
    return _experiment(box_behnken("ABC"), effects, random)


def noise(factors: Columns, random: Generator) -> Experiment:
    return _experiment(factors, {}, random, 10)


def fraction() -> Columns:
    """Seven factors in 16 runs, at resolution IV."""
    base = factorial("ABCD")
    words = {"E": "A:B:C", "F": "B:C:D", "G": "A:C:D"}
    return base | {name: term_column(base, word) for name, word in words.items()}


def slides(design: StudyDesign, law: Law, random: Generator) -> Experiment:
    return _experiment(plackett_burman(design.runs), true_effects(design, law, random), random)


_SMALL = {"2⁴": factorial("ABCD"), "PB20": plackett_burman(20)}
LAWS: dict[str, Callable[[Generator], Experiment]] = {
    **{
        f"{law.__name__}, {name}": partial(law, factors)
        for law in (clean, stray, curved)
        for name, factors in _SMALL.items()
    },
    **{
        f"mistyped, {name}": partial(mistyped, factors)
        for name, factors in (_SMALL | {"Box–Behnken": box_behnken("ABCD")}).items()
    },
    **{f"crowded, PB{n}": partial(crowded, n, k) for n, k in ((12, 7), (20, 9), (24, 11))},
    "percentage": percentage,
    "doses, logarithmic": partial(doses, True),
    "doses, linear": partial(doses, False),
    "jagged": jagged,
    "three-way": three_way,
    "split-plot": split_plot,
    "unlabelled plots": unlabelled_plots,
    "repeats": repeats,
    "replicated": replicated,
    "surface": surface,
    "noise, 2³": partial(noise, factorial("ABC")),
    "noise, 2⁴": partial(noise, factorial("ABCD")),
    "noise, 2⁷⁻³": partial(noise, fraction()),
    "noise, Box–Behnken": partial(noise, box_behnken("ABC")),
    **{
        f"slides' {law}, PB{design.runs}": partial(slides, design, law)
        for law in ("paper", "wide", "dominant", "noise")
        for design in (PB12, PB20)
    },
}
