"""One variable in coded form. Its code is learned from a sample, and replayed on new rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import comb

import numpy as np

from vitalfew.arrays import Flags, Floats, Ints
from vitalfew.model.term import part_name
from vitalfew.schema.model import LabelCode, NumberCode

Polynomial = dict[str, float]
"""A coded column in the user's own units: coefficients by name, with "" for the constant."""

_SIGNS = {"-", "−", "+"}


@dataclass(frozen=True)
class NumericFactor:
    name: str
    values: Floats
    """In the user's own units. NaN where empty."""
    coded: Floats
    centre: float
    half_range: float
    stored: NumberCode | None = None
    """On new rows, what the sample gave."""
    logarithmic: bool = False
    """If so, `coded`, `centre` and `half_range` are of the logarithm."""
    width = 1

    @classmethod
    def learn(cls, names: Sequence[str], x: Floats) -> "list[NumericFactor]":
        """One for each row of `x`, coded from -1 to 1."""
        lows, highs = np.fmin.reduce(x, axis=1) / 2, np.fmax.reduce(x, axis=1) / 2
        centres, halves = lows + highs, np.where(highs > lows, highs - lows, 1)
        coded = _filled((x - centres[:, None]) / halves[:, None])
        return list(map(cls, names, x, coded, centres.tolist(), halves.tolist()))

    @classmethod
    def about(cls, name: str, values: Floats, centre: float, half_range: float) -> "NumericFactor":
        coded = _filled((values[None] - centre) / half_range)[0]
        return cls(name, values, coded, centre, half_range)

    @classmethod
    def on_log_axis(cls, name: str, values: Floats) -> "NumericFactor":
        return replace(cls.learn([name], np.log(values[None]))[0], values=values, logarithmic=True)

    @classmethod
    def replay(cls, code: NumberCode, values: Floats) -> "NumericFactor":
        axis = np.log(values) if code.logarithmic else values
        coded = np.where(np.isnan(values), code.fill, (axis - code.centre) / code.half_range)
        return cls(code.name, values, coded, code.centre, code.half_range, code, code.logarithmic)

    @property
    def empty(self) -> Flags:
        return np.isnan(self.values)

    @cached_property
    def levels(self) -> Floats:
        # With a tolerance, so that 0.3 and 0.1 + 0.2 are one level.
        ordered = np.sort(self.coded[~self.empty])
        levels: Floats = ordered[np.append(True, ordered[1:] - ordered[:-1] > 1e-12)]
        return levels

    @property
    def max_degree(self) -> int:
        return len(self.levels) - 1

    def code(self, degree: int) -> NumberCode:
        """Enough for powers up to `degree`."""
        return NumberCode(
            name=self.name,
            low=np.fmin.reduce(self.values),
            high=np.fmax.reduce(self.values),
            centre=self.centre,
            half_range=self.half_range,
            logarithmic=self.logarithmic,
            fill=self.coded.sum() / len(self.coded),
            power_means=[self._offset(power, True) for power in range(2, degree + 1)],
        )

    def columns(self, degree: int, in_product: bool) -> Floats:
        if degree == 1:
            return self.coded[None]
        return (self.coded**degree - self._offset(degree, in_product))[None]

    def column_names(self, degree: int) -> list[str]:
        return [part_name(self.name, degree)]

    def polynomials(self, degree: int, in_product: bool) -> list[Polynomial]:
        slope = 1 / np.float64(self.half_range)
        name = f"ln({self.name})" if self.logarithmic else self.name
        expanded: Polynomial = {
            part_name(name, power) if power else "": (
                comb(degree, power) * slope**power * (-self.centre * slope) ** (degree - power)
            )
            for power in range(degree + 1)
        }
        expanded[""] -= self._offset(degree, in_product)
        return [expanded]

    def _offset(self, degree: int, in_product: bool) -> float:
        """Centres a power within a product, which gives three levels the contrast (1, -2, 1)."""
        if not in_product or degree == 1:
            return 0.0
        if self.stored:
            return self.stored.power_means[degree - 2]
        return float(np.mean(self.levels**degree))


def _filled(coded: Floats) -> Floats:
    """Gives each empty cell its row's mean, in place."""
    for at in np.flatnonzero(np.isnan(coded.sum(axis=1))).tolist():
        empty = np.isnan(coded[at])
        coded[at, empty] = coded[at, ~empty].mean()
    return coded


@dataclass(frozen=True)
class CategoricalFactor:
    """Sum-to-zero coding: a column for each level but the first, which is -1 in all of them."""

    name: str
    labels: list[str]
    places: Ints
    """Each row's index into `labels`, or -1 where it is empty."""
    fill: Floats
    steps: bool = False
    """Whether the labels are ascending numbers."""
    onward: Floats | None = None
    """How far each row lies from its label towards the next, from 0 to 1."""
    max_degree = 1

    @classmethod
    def learn(
        cls, name: str, values: Floats, labels: list[str], steps: bool
    ) -> "CategoricalFactor":
        """The levels that occur, in the table's order."""
        filled, places = ~np.isnan(values), np.full(len(values), -1)
        used, places[filled] = np.unique(values[filled], return_inverse=True)
        shares = np.bincount(places[filled]) / filled.sum()
        occurring = [labels[int(level)] for level in used]
        return cls(name, occurring, places, shares[1:] - shares[0], steps)

    @property
    def width(self) -> int:
        return len(self.labels) - 1

    @property
    def empty(self) -> Flags:
        return self.places < 0

    @cached_property
    def contrasts(self) -> Floats:
        contrasts = self._at(self.places)
        if self.onward is not None:
            contrasts += self.onward * (self._at(self.places + 1) - contrasts)
        contrasts[:, self.empty] = self.fill[:, None]
        return contrasts

    def _at(self, places: Ints) -> Floats:
        own = places == np.arange(1, len(self.labels))[:, None]
        return np.asarray(np.subtract(own, places == 0, dtype=np.float64))

    def code(self, degree: int) -> LabelCode:
        return LabelCode(
            name=self.name, labels=self.labels, fill=self.fill.tolist(), steps=self.steps
        )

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
