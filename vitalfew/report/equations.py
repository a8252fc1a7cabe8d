"""The fitted equation, with enough digits to be typed into a spreadsheet."""

import math
from dataclasses import dataclass

from vitalfew.plots.numbers import number, on_scale
from vitalfew.schema.result import Selection

_DIGITS, _MOST_DIGITS = 6, 17


@dataclass(frozen=True)
class Equation:
    caption: str
    response: str
    pieces: list[tuple[str, str]]
    """Each signed coefficient, and its term. The intercept's is empty."""


def equations(result: Selection) -> list[Equation]:
    fit, listed = result.fit, []
    response = on_scale(result.response, fit.scale)
    if fit.intercept is not None and fit.coefficients is not None:
        caption = "In your own units"
        if any("[" in term and term not in result.selected for term in fit.coefficients):
            caption += ". Here A[x] is 1 where A is x and else 0, unlike in the table of terms"
        if result.model and result.model.kind == "process":
            caption += ". The effects and predictions come from a closer Gaussian process"
        pieces = _pieces(fit.intercept, fit.coefficients, _digits(result) + _cancelled(result))
        listed.append(Equation(caption, response, pieces))
    if fit.coded_coefficients != fit.coefficients:
        caption = "With the factors coded as in the table of terms"
        if any("[" in term and term not in result.selected for term in fit.coded_coefficients):
            caption += ". Here A[x] is 1 where A is x, −1 at A's first label, and else 0"
        pieces = _pieces(fit.coded_intercept, fit.coded_coefficients, _digits(result))
        listed.append(Equation(caption, response, pieces))
    return listed


def _pieces(intercept: float, coefficients: dict[str, float], digits: int) -> list[tuple[str, str]]:
    form = f".{min(digits, _MOST_DIGITS)}g"
    values = ({"": intercept} if intercept or not coefficients else {}) | coefficients
    signed = [f"{'−' if each < 0 else '+'} {number(abs(each), form)}" for each in values.values()]
    signed[0] = signed[0].removeprefix("+").replace(" ", "")
    return list(zip(signed, values, strict=True))


def _digits(result: Selection) -> int:
    """More for a response that is far from 0 for what the terms do to it."""
    moved = sum(map(abs, result.fit.coded_coefficients.values()))
    return _DIGITS + (int(_decades(result.fit.coded_intercept / moved / 10)) if moved else 0)


def _cancelled(result: Selection) -> int:
    """Factors far from 0 for their range make the terms cancel, each by so many digits."""
    if not (model := result.model):
        return 0
    lost = [
        _decades(code.centre / code.half_range)
        for code in model.factors
        if code.kind == "number" and code.name in result.selected_variables
    ]
    order = max(map(len, model.terms), default=0) if model.kind == "regression" else 2
    return int(order * max(lost, default=0))


def _decades(ratio: float) -> float:
    return min(math.log10(max(abs(ratio), 1)), _MOST_DIGITS)
