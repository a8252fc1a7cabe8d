"""The simulation study of Wolters and Bingham, with our default added.

python -m benchmarks.study [TRUTHS [TRUTHS_FOR_THE_EXHAUSTIVE_SEARCH]]
"""

import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import stdtr

import vitalfew
from benchmarks.designs import (
    PB12,
    PB20,
    Columns,
    StudyDesign,
    plackett_burman,
    term_column,
    true_effects,
    with_response,
)
from benchmarks.timing import print_table
from vitalfew.threads import single_threaded_blas

SEED = 2011
FIRST, SELECTED, EXACT = "Default: first model", "Default: `selected`", "Exhaustive: first model"
OUTCOMES = ["Truth", "Underfitted", "Overfitted", "Partial", "Wrong"]
SLIDES = {
    12: {"Oracle": 62.8, "Hamada–Wu": 11.1, "SAMS with entropy": 43.3, "AICc": 7.2},
    20: {"Oracle": 61.4, "Hamada–Wu": 2.0, "SAMS with entropy": 35.7, "AICc": 0.5},
}


@dataclass(frozen=True)
class Case:
    truth: set[str]
    picks: dict[str, set[str]]
    probability: float
    """What the default gives its first model."""


def main(truths: int = 5000, exhaustive_truths: int = 500) -> None:
    with single_threaded_blas():
        for design in (PB12, PB20):
            cases = list(simulate(design, truths, exhaustive_truths))
            print_outcomes(design, cases)
            print_errors(design, cases)
            print_calibration(design, cases)


def simulate(design: StudyDesign, count: int, exhaustive: int) -> Iterator[Case]:
    random = np.random.default_rng([SEED, design.runs])
    factors = plackett_burman(design.runs)
    for index in range(count):
        effects = true_effects(design, "paper", random)
        data = with_response(factors, effects, 1, random)
        picks, probability = sams_picks(design, data, seed=index)
        picks |= {"Oracle": oracle(data, list(effects)), **greedy_picks(data)}
        if index < exhaustive:
            picks |= exhaustive_picks(design, data)
        yield Case(set(effects), picks, probability)


def sams_picks(design: StudyDesign, data: Columns, seed: int) -> tuple[dict[str, set[str]], float]:
    """Entropy has the slides' sizes. The default is told nothing."""
    sizes = {"max_size": design.max_size, "model_size": design.model_size}
    default = _analyze(data, seed, name="sams")
    picks = {
        "SAMS with entropy": _first(
            _analyze(data, seed, name="sams", criterion="entropy", **sizes)
        ),
        FIRST: _first(default),
        SELECTED: set(default.selected),
    }
    return picks, default.models[0].probability


def exhaustive_picks(design: StudyDesign, data: Columns) -> dict[str, set[str]]:
    return {
        "AICc": _first(
            _analyze(data, name="exhaustive", max_size=design.max_size, criterion="aicc")
        ),
        EXACT: _first(_analyze(data, name="exhaustive", scan_size=design.max_size)),
    }


def greedy_picks(data: Columns) -> dict[str, set[str]]:
    return {
        "Hamada–Wu": set(_analyze(data, name="stepwise", variant="hamada_wu").selected),
        "LARS": set(_analyze(data, name="lars").selected),
    }


def _analyze(data: Columns, seed: int = 0, **method: object) -> Any:
    return vitalfew.analyze(data, "y", method, seed=seed)


def _first(result: Any) -> set[str]:
    return set(result.models[0].terms)


def oracle(data: Columns, truth: list[str]) -> set[str]:
    """Knows the true model, and keeps each term whose t test passes at 0.05 / size."""
    x = np.column_stack([np.ones(len(data["y"])), *(term_column(data, term) for term in truth)])
    inverse = np.linalg.pinv(x.T @ x)
    coefficients = inverse @ x.T @ data["y"]
    freedom = len(x) - x.shape[1]
    variance = np.sum((data["y"] - x @ coefficients) ** 2) / freedom
    p_values = 2 * stdtr(freedom, -np.abs(coefficients) / np.sqrt(variance * np.diag(inverse)))
    return {term for term, p in zip(truth, p_values[1:], strict=True) if p < 0.05 / len(truth)}


def outcome(truth: set[str], pick: set[str]) -> str:
    if pick <= truth:
        return "Truth" if pick == truth else "Underfitted"
    return "Overfitted" if pick > truth else "Partial" if pick & truth else "Wrong"


def _percent(flags: list[bool]) -> str:
    return f"{100 * np.mean(flags):.1f}"


def print_outcomes(design: StudyDesign, cases: list[Case]) -> None:
    rows = []
    for method in cases[0].picks:
        seen = [outcome(case.truth, case.picks[method]) for case in cases if method in case.picks]
        shares = [_percent([each == kind for each in seen]) for kind in OUTCOMES]
        rows.append([method, len(seen), *shares, SLIDES[design.runs].get(method, "")])
    header = ["Method", "Truths", *OUTCOMES, "Truth in the slides"]
    print_table(f"PB{design.runs}, the paper's law: selected models (%)", header, rows)
    same = [case.picks[FIRST] == case.picks[EXACT] for case in cases if EXACT in case.picks]
    print(f"\nSAMS and the exhaustive search put the same model first in {_percent(same)}%.")


def print_errors(design: StudyDesign, cases: list[Case]) -> None:
    errors = defaultdict(list)
    for case in cases:
        for method, pick in case.picks.items():
            errors[len(case.truth), method].append(len(pick ^ case.truth))
    methods = list(cases[0].picks)
    rows = (
        [size, *(f"{np.mean(errors[size, m]):.2f}" if errors[size, m] else "" for m in methods)]
        for size in range(1, design.max_size + 1)
    )
    print_table(f"PB{design.runs}: terms missed or added, on average", ["Size", *methods], rows)


def print_calibration(design: StudyDesign, cases: list[Case]) -> None:
    rows = []
    for band in range(5):
        own = [case for case in cases if min(int(5 * case.probability), 4) == band]
        if own:
            stated = f"{100 * np.mean([case.probability for case in own]):.1f}"
            rows.append([stated, _percent([c.picks[FIRST] == c.truth for c in own]), len(own)])
    header = ["Stated (%)", "Right (%)", "Truths"]
    print_table(f"PB{design.runs}: the first model's probability", header, rows)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
