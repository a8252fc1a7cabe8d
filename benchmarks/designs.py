"""Plackett-Burman designs, the examples of Wolters and Bingham, and laws for true models."""

from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from string import ascii_uppercase
from typing import Literal

import numpy as np

from vitalfew.arrays import Floats

Law = Literal["paper", "wide", "dominant", "noise"]
Columns = dict[str, Floats]

_GENERATORS = {12: "-+-+++---+-", 20: "--++----+-+-++++--+", 24: "-----+-+--++--++-+-++++"}


@dataclass(frozen=True)
class StudyDesign:
    runs: int
    max_size: int
    model_size: int
    least_effect: float
    largest_effects: tuple[float, ...]
    """By the size of the true model, under the paper's law."""


PB12 = StudyDesign(12, 4, 7, 0.9, (3.6, 1.9, 1.4, 1.1))
PB20 = StudyDesign(20, 6, 8, 0.7, (3.6, 2.2, 1.45, 1.15, 1.0, 0.9))


def plackett_burman(runs: int) -> Columns:
    """Factors A, B, C... at ±1, in the order of the slides: a row of ones, then cyclic shifts."""
    generator = np.array([1.0 if sign == "+" else -1.0 for sign in _GENERATORS[runs]])
    rows = np.array([np.ones(runs - 1), *(np.roll(generator, at) for at in range(runs - 1))])
    return dict(zip(ascii_uppercase, np.ascontiguousarray(rows.T), strict=False))


def term_column(factors: Columns, term: str) -> Floats:
    parts = (part.partition("^") for part in term.split(":"))
    column: Floats = np.prod([factors[name] ** int(power or 1) for name, _, power in parts], axis=0)
    return column


def with_response(
    factors: Columns,
    effects: dict[str, float],
    noise: float,
    random: np.random.Generator,
    intercept: float = 0,
) -> Columns:
    """The factors and a response `y`, whose error has the standard deviation `noise`."""
    errors = noise * random.standard_normal(len(next(iter(factors.values()))))
    signal = sum(effect * term_column(factors, term) for term, effect in effects.items())
    return {**factors, "y": intercept + signal + errors}


def write_csv(columns: Columns, path: Path) -> None:
    rows = np.column_stack(list(columns.values())).round(3)
    np.savetxt(path, rows, fmt="%g", delimiter=",", header=",".join(columns), comments="")


def small_example(seed: int = 0) -> Columns:
    effects = {"C": 2, "C:D": 1.5}
    return with_response(plackett_burman(12), effects, 1, np.random.default_rng(seed), 1)


def demo1(noise: float = 0.25, seed: int = 0) -> Columns:
    """The slides use a `noise` of 0.25 for low model uncertainty and 0.75 for high."""
    effects = {"B": 1.1, "E": 1.5, "B:G": 0.9, "E:I": 1.0}
    return with_response(plackett_burman(12), effects, noise, np.random.default_rng(seed), 0.5)


def true_effects(design: StudyDesign, law: Law, random: np.random.Generator) -> dict[str, float]:
    """A random model under weak heredity, with its coefficients in units of σ."""
    if law == "noise":
        return {}
    size = int(random.integers(1, design.max_size + 1))
    names = list(ascii_uppercase[: design.runs - 1])
    mains = random.choice(names, random.integers(1, size + 1), replace=False).tolist()
    pairs = [f"{a}:{b}" for a, b in combinations(names, 2) if a in mains or b in mains]
    terms = mains + random.choice(pairs, size - len(mains), replace=False).tolist()
    if law == "paper":
        magnitudes = random.uniform(design.least_effect, design.largest_effects[size - 1], size)
    elif law == "wide":
        magnitudes = 6 ** random.uniform(0, 1, size)
    else:
        magnitudes = np.append(20 * 10 ** random.uniform(), random.uniform(2, 4, size - 1))
    return dict(zip(terms, (magnitudes * random.choice([-1, 1], size)).tolist(), strict=True))
