"""The runs that may be proposed."""

from dataclasses import dataclass, replace

import numpy as np

from vitalfew.arrays import Floats, Ints
from vitalfew.data.sample import BLANK
from vitalfew.data.structure import constant_sum
from vitalfew.model.encoding import Encoding, Factors
from vitalfew.model.factors import CategoricalFactor, Factor, NumericFactor
from vitalfew.model.term import main_effect
from vitalfew.schema.model import NumberCode
from vitalfew.schema.search import Run

_MOST_LEVELS = 9
_MOST_BLENDS = 30


@dataclass(frozen=True)
class _Dial:
    """One factor, or a mixture's components, and the settings that it may have."""

    variables: list[int]
    settings: Floats
    """A row for each variable. A label is its place among the factor's labels."""


class Region:
    """A run is a row with a choice among each dial's settings."""

    def __init__(self, encoding: Encoding, degree: int) -> None:
        """`degree` is the highest that a stored code must replay."""
        self.encoding, self.sample, self._degree = encoding, encoding.sample, degree
        parts = constant_sum(self.sample)
        alone = [at for at in range(len(self.sample.names)) if at not in parts]
        self.dials = [_Dial([at], _levels(encoding.factor(at))[None]) for at in alone]
        self.dials += [_Dial(parts, _blends(self.sample.x[parts]))] if parts else []
        self.counts = np.array([dial.settings.shape[1] for dial in self.dials])
        self._rows = {
            variable: (place, settings)
            for place, dial in enumerate(self.dials)
            for variable, settings in zip(dial.variables, dial.settings, strict=True)
        }
        self._graded = [
            at
            for at, count in zip(alone, self.counts, strict=False)
            if count > 3 and self.sample.names[at] not in self.sample.levels
        ]
        self._reach = (encoding.matrix(list(map(main_effect, self._graded))) ** 2).sum(axis=0).max()
        self._codes: dict[int, NumberCode] = {}

    def overreach(self, runs: Ints) -> Floats:
        """How much further from the centre each run lies than any that was done, as where two
        star points meet. Only factors of four levels or more count."""
        radii = np.zeros(len(runs))
        for at in self._graded:
            radii += self._on(at, runs).columns(1, False)[0] ** 2
        return np.asarray(np.maximum(radii - 1.05 * self._reach, 0))

    def dials_of(self, variables: set[int]) -> Ints:
        return np.unique([self._rows[variable][0] for variable in variables]).astype(np.int64)

    def coded(self, runs: Ints, variables: set[int]) -> Factors:
        """Only the `variables` are coded."""
        return Factors({at: self._on(at, runs) for at in variables}, len(runs))

    def named(self, run: Ints) -> Run:
        """In the data's own units and labels."""
        settings: Run = {}
        for at, name in enumerate(self.sample.names):
            value, factor = float(self._values(at, run[None])[0]), self.encoding.factor(at)
            if isinstance(factor, CategoricalFactor):
                label = factor.labels[int(value)]
                is_text = name in self.sample.text_columns
                settings[name] = ("" if label == BLANK else label) if is_text else float(label)
            else:
                settings[name] = value
        return settings

    def _values(self, variable: int, runs: Ints) -> Floats:
        dial, settings = self._rows[variable]
        values: Floats = settings[runs[:, dial]]
        return values

    def _on(self, variable: int, runs: Ints) -> Factor:
        factor, values = self.encoding.factor(variable), self._values(variable, runs)
        if isinstance(factor, CategoricalFactor):
            return replace(factor, places=values.astype(np.int64))
        if variable not in self._codes:
            self._codes[variable] = factor.code(self._degree)
        return NumericFactor.replay(self._codes[variable], values)


def _levels(factor: Factor) -> Floats:
    """Those that were run. Of a continuous factor, five spread over its range."""
    if isinstance(factor, CategoricalFactor):
        return np.arange(len(factor.labels), dtype=np.float64)
    levels: Floats = np.unique(factor.values[~factor.empty])
    if len(levels) <= _MOST_LEVELS:
        return levels
    targets = np.linspace(levels[0], levels[-1], 5)
    return np.unique(levels[np.abs(levels - targets[:, None]).argmin(axis=1)])


def _blends(shares: Floats) -> Floats:
    """Blends that were run, and halfway between any two, which keeps every bound and the sum."""
    sums = shares.sum(axis=0)
    exact = np.isclose(sums, np.sort(sums)[len(sums) // 2], rtol=1e-9, atol=0)
    blends: Floats = np.unique(shares[:, exact], axis=1)
    if ((blends > 0).sum(axis=0) <= 1).all() and ((shares > 0).sum(axis=0) <= 1).all():
        return blends  # A one-hot set has nothing between its settings.
    blends = blends[:, np.linspace(0, blends.shape[1] - 1, _MOST_BLENDS).round().astype(np.int64)]
    halves = ((blends[:, :, None] + blends[:, None]) / 2).reshape(len(shares), -1)
    return np.unique(halves.round(13 - int(np.log10(sums.max()))), axis=1)
