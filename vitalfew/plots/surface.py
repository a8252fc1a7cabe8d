"""What a result's model predicts as one or two factors move, and the others stay at their mean."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, islice

import numpy as np

from vitalfew.arrays import Floats
from vitalfew.model.prediction import selected_terms
from vitalfew.model.scales import TRANSFORMS
from vitalfew.plots.chances import mixture_components
from vitalfew.plots.numbers import rounded
from vitalfew.schema.model import FactorCode, ProcessModel, RegressionModel
from vitalfew.schema.result import Selection
from vitalfew.tables.table import Table

MOST_FACTORS, MOST_PAIRS = 6, 4
"""As many as are put in words and drawn."""
_STEPS = 21
_FACTORS_TRIED = 24
_PAIRS_TRIED = 12
_PROCESS_PAIRED = 4
"""A Gaussian process has no terms, so each pair of this many leading inputs is tried."""
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Sweep:
    """Predictions in the response's own units, with an axis for each factor. NaN where none."""

    factors: list[FactorCode]
    settings: list[Floats]
    """A label is given by its place."""
    values: Floats

    def setting(self, axis: int, at: int) -> str:
        code, value = self.factors[axis], self.settings[axis][at]
        if code.kind == "label":
            return code.labels[int(value)]
        return self.written(axis, value)

    def written(self, axis: int, value: float) -> str:
        """A setting of a number."""
        span = float(np.ptp(self.settings[axis]))
        return rounded(value, None if is_logarithmic(self.factors[axis]) else span)

    def turn(self, at: int) -> tuple[float, float]:
        """The setting and value of the peak or trough near a step, by a parabola through three."""
        before, middle, after = self.values[at - 1 : at + 2]
        bend = before - 2 * middle + after
        shift = float(np.nan_to_num((before - after) / (2 * bend))) if bend else 0.0
        steps = self.settings[0]
        value = middle - np.nan_to_num(before - after) * shift / 4
        return float(np.interp(at + shift, np.arange(len(steps)), steps)), value

    @property
    def span(self) -> float:
        known = self.values[~np.isnan(self.values)]
        return float(np.ptp(known)) if len(known) else 0.0


@dataclass(frozen=True)
class Interaction:
    """The two settings of each factor between which their effects are furthest from adding up."""

    sweep: Sweep
    along: tuple[int, int]
    across: tuple[int, int]
    size: float


class Surface:
    """In a mixture, the other components keep their proportions and make up the sum."""

    def __init__(self, result: Selection) -> None:
        self.result, model = result, result.model
        self.products: list[tuple[int, ...]] = []
        """The sets of two or more factors that share a term."""
        self.curved: set[int] = set()
        self.used: list[int] = []
        self.codes: list[FactorCode] = model.factors if model else []
        self.components = mixture_components(result)
        if isinstance(model, RegressionModel):
            terms = selected_terms(model)
            sets = dict.fromkeys(tuple(at for at, _ in term) for term in terms)
            self.products = [each for each in sets if each[1:]]
            self.curved = {at for term in terms for at, degree in term if degree > 1}
            self.used = sorted({at for each in sets for at in each})
        elif isinstance(model, ProcessModel):
            self.used, self.curved = list(model.inputs), set(model.inputs)
        self.curved.update(self.components)
        self.used = self._most_important(self.used)
        if isinstance(model, ProcessModel):
            self.products = list(combinations(self.used[:_PROCESS_PAIRED], 2))

    def _most_important(self, factors: list[int]) -> list[int]:
        shares = {each.name: each.importance or 0 for each in getattr(self.result, "variables", ())}
        sizes = self.result.fit.coded_coefficients

        def rank(at: int) -> tuple[float, float]:
            return -shares.get(self.codes[at].name, 0), -abs(sizes.get(self.codes[at].name, np.inf))

        return sorted(factors, key=rank)

    @property
    def pairs(self) -> list[tuple[int, ...]]:
        """Two components of a mixture are no pair, as neither can move without the other."""
        pairs = (each for each in self.products if not (each[2:] or self.is_blend(each)))
        return list(islice(pairs, _PAIRS_TRIED))

    def is_blend(self, product: tuple[int, ...]) -> bool:
        return set(product) <= set(self.components)

    @property
    def has_contour(self) -> bool:
        numbers = [at for at in self.used if self.codes[at].kind == "number"]
        return len(numbers) > 1 and bool(self.curved.intersection(numbers))

    @cached_property
    def main_effects(self) -> list[Sweep]:
        """The largest first."""
        sweeps = self._sweeps([(at,) for at in self.used[:_FACTORS_TRIED]])
        largest = max((sweep.span for sweep in sweeps), default=0) or 1
        return sorted(sweeps, key=lambda sweep: -round(sweep.span / largest, 9))

    @cached_property
    def interactions(self) -> list[Interaction]:
        """The largest first, on the model's scale."""
        pairs = [sorted(pair, key=self._suits_lines) for pair in self.pairs]
        found = [self._interaction(sweep) for sweep in self._sweeps(pairs, 9)]
        return sorted(found, key=lambda each: -each.size)

    def contour(self) -> Sweep:
        """Over the two numbers that matter most, the curved ones first."""
        order = [self.codes.index(sweep.factors[0]) for sweep in self.main_effects]
        order += self.used[_FACTORS_TRIED:]
        numbers = [at for at in order if self.codes[at].kind == "number"]
        numbers.sort(key=lambda at: at not in self.curved)
        return self._sweeps([sorted(numbers[:2])], 41 if self.components else _STEPS)[0]

    def _suits_lines(self, at: int) -> tuple[bool, int]:
        """The factor with fewer settings gives the lines, and the other the axis."""
        code = self.codes[at]
        return at not in self.curved, -len(code.labels) if code.kind == "label" else -2

    def _interaction(self, sweep: Sweep) -> Interaction:
        with np.errstate(all="ignore"):
            values = TRANSFORMS[self.result.fit.scale].forward(sweep.values)
        gaps = values[:, :, None] - values[:, None, :]
        sizes = np.nan_to_num(np.fmax.reduce(gaps) - np.fmin.reduce(gaps), posinf=0)
        first, second = sorted(divmod(int(sizes.argmax()), len(sizes)))
        gap = np.nan_to_num(gaps[:, first, second], nan=np.fmin.reduce(gaps[:, first, second]))
        low, high = sorted([int(gap.argmin()), int(gap.argmax())])
        return Interaction(sweep, (low, high), (first, second), float(sizes.max()))

    def _sweeps(self, moved: Sequence[Sequence[int]], steps: int = _STEPS) -> list[Sweep]:
        """In one call of the model, which for a process is the costly part."""
        if not moved or not (model := self.result.model):
            return []
        settings = [[_settings(self.codes[at], steps) for at in each] for each in moved]
        runs = [self._runs(*each) for each in zip(moved, settings, strict=True)]
        levels = {code.name: code.labels for code in self.codes if code.kind == "label"}
        table = Table([code.name for code in self.codes], np.hstack(runs), levels)
        prediction = model.predict(table)
        values = np.where(prediction.outside, np.nan, np.array(prediction.values, np.float64))
        parts = np.split(values, np.cumsum([each.shape[1] for each in runs])[:-1])
        return [
            Sweep([self.codes[at] for at in each], own, part.reshape([len(axis) for axis in own]))
            for each, own, part in zip(moved, settings, parts, strict=True)
        ]

    def _runs(self, moved: Sequence[int], settings: list[Floats]) -> Floats:
        grid = np.array([axis.ravel() for axis in np.meshgrid(*settings, indexing="ij")])
        means = np.array([_mean(code) for code in self.codes])
        runs = np.repeat(means[:, None], grid.shape[1], axis=1)
        runs[list(moved)] = grid
        if others := [at for at in self.components if at not in moved]:
            least = np.array([_settings(self.codes[at], 2)[:1] for at in others])
            spare = means[others, None] - least
            excess = runs[self.components].sum(axis=0) - means[self.components].sum()
            runs[others] = least + spare * (1 - excess / spare.sum())
        return runs


def is_flat(sweep: Sweep) -> bool:
    return not sweep.span > _ROUNDING * np.fmax.reduce(np.abs(sweep.values), axis=None)


def is_logarithmic(code: FactorCode) -> bool:
    return code.kind == "number" and code.logarithmic


def _settings(code: FactorCode, steps: int) -> Floats:
    if code.kind == "label":
        return np.arange(len(code.labels), dtype=np.float64)
    return (np.geomspace if code.logarithmic else np.linspace)(code.low, code.high, steps)


def _mean(code: FactorCode) -> float:
    """A model takes an empty cell for the mean of a factor's labels."""
    if code.kind == "label":
        return np.nan
    mean = code.centre + code.fill * code.half_range
    return float(np.exp(mean)) if code.logarithmic else mean
