"""Factors coded from -1 to 1, and the columns of the terms that are made of them."""

from dataclasses import dataclass
from functools import cached_property
from math import comb, prod

import numpy as np

from vitalfew.arrays import Floats
from vitalfew.data.sample import Sample
from vitalfew.model.term import Term, part_name

Polynomial = dict[str, float]
"""A coded column in the user's own units: coefficients by name, with "" for the constant."""

_SIGNS = {"-", "−", "+"}
_LOW_LEVELS = {"-", "−", "low", "lo", "l", "off", "no", "n", "false", "absent", "min"}


@dataclass(frozen=True)
class NumericFactor:
    name: str
    centre: float
    half_range: float
    coded: Floats
    width = 1

    @cached_property
    def levels(self) -> Floats:
        # With a tolerance, so that 0.3 and 0.1 + 0.2 are one level.
        ordered = np.sort(self.coded)
        levels: Floats = ordered[np.append(True, ordered[1:] - ordered[:-1] > 1e-12)]
        return levels

    @property
    def max_degree(self) -> int:
        return len(self.levels) - 1

    def columns(self, degree: int, in_product: bool) -> Floats:
        if degree == 1:
            return self.coded[None]
        return (self.coded**degree - self._offset(degree, in_product))[None]

    def column_names(self, degree: int) -> list[str]:
        return [part_name(self.name, degree)]

    def polynomials(self, degree: int, in_product: bool) -> list[Polynomial]:
        slope = 1 / np.float64(self.half_range)
        expanded: Polynomial = {
            part_name(self.name, power) if power else "": (
                comb(degree, power) * slope**power * (-self.centre * slope) ** (degree - power)
            )
            for power in range(degree + 1)
        }
        expanded[""] -= self._offset(degree, in_product)
        return [expanded]

    def _offset(self, degree: int, in_product: bool) -> float:
        """Centres a power within a product, which gives three levels the contrast (1, -2, 1)."""
        return float(np.mean(self.levels**degree)) if in_product and degree > 1 else 0.0


@dataclass(frozen=True)
class CategoricalFactor:
    """Sum-to-zero coding: a column for each level but the first, which is -1 in all of them."""

    name: str
    labels: list[str]
    contrasts: Floats
    max_degree = 1

    @property
    def width(self) -> int:
        return len(self.labels) - 1

    def columns(self, degree: int, in_product: bool) -> Floats:
        return self.contrasts

    def column_names(self, degree: int) -> list[str]:
        return [part_name(self.name)] if self.width == 1 else self._indicators()

    def polynomials(self, degree: int, in_product: bool) -> list[Polynomial]:
        if set(self.labels) <= _SIGNS:
            return [{name: 1.0} for name in self.column_names(degree)]
        indicators = self._indicators()
        return [{"": -1.0} | dict.fromkeys(indicators, 1.0) | {own: 2.0} for own in indicators]

    def _indicators(self) -> list[str]:
        return [f"{part_name(self.name)}[{label}]" for label in self.labels[1:]]


Factor = NumericFactor | CategoricalFactor


class Coding:
    """Codes a sample's variables as they are asked for. An empty cell gets its column's mean."""

    def __init__(self, sample: Sample) -> None:
        self.sample = sample
        self._factors: dict[int, Factor] = {}

    def factor(self, variable: int) -> Factor:
        if variable not in self._factors:
            name, values = self.sample.names[variable], self.sample.x[variable]
            labels = self.sample.levels.get(name)
            self._factors[variable] = (
                _numeric(name, values) if labels is None else _categorical(name, values, labels)
            )
        return self._factors[variable]

    def width(self, term: Term) -> int:
        """How many columns the term has: more than one only with a categorical factor."""
        return prod(self.factor(variable).width for variable, _ in term)

    def columns(self, term: Term) -> Floats:
        """The term's columns, one per row. May be the factor's own: never write."""
        product, *others = (
            self.factor(variable).columns(degree, len(term) > 1) for variable, degree in term
        )
        for part in others:
            product = (product[:, None] * part).reshape(-1, part.shape[1])
        return product


def _numeric(name: str, values: Floats) -> NumericFactor:
    low, high = float(np.fmin.reduce(values)), float(np.fmax.reduce(values))
    centre, half_range = low / 2 + high / 2, (high / 2 - low / 2) or 1.0
    return NumericFactor(name, centre, half_range, _filled((values - centre) / half_range))


def _categorical(name: str, values: Floats, labels: list[str]) -> CategoricalFactor:
    empty = np.isnan(values)
    # Ordered by label, so that the order of the rows changes nothing.
    used = sorted(
        np.unique(values[~empty]).astype(int).tolist(),
        key=lambda level: (labels[level].lower() not in _LOW_LEVELS, labels[level]),
    )
    indicators = (values == np.array(used)[:, None]).astype(np.float64)
    contrasts = indicators[1:] - indicators[0]
    contrasts[:, empty] = contrasts[:, ~empty].mean(axis=1, keepdims=True)
    return CategoricalFactor(name, [labels[level] for level in used], contrasts)


def _filled(values: Floats) -> Floats:
    empty = np.isnan(values)
    return np.where(empty, values[~empty].mean(), values) if empty.any() else values
