"""Finds other outputs among the predictors. One would explain the response, and hide the inputs.

The test is whether the inputs explain a column. Inputs are the columns that were plainly set, and
those that depend on no other. In observed data most columns depend on each other, so that there
are no inputs to test against, and the table is left alone. An optimizer's inputs depend on each
other too, but each trial adds something new to them: there, only an output is determined.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.special import betainc

from vitalfew.arrays import Flags, Floats, Ints
from vitalfew.data.bookkeeping import is_dakota
from vitalfew.data.nominal import at_nominal_levels
from vitalfew.data.row_keys import row_labels
from vitalfew.data.spread import is_balanced, is_evenly_spread, unskewed
from vitalfew.linear.spans import unit_lines
from vitalfew.tables.table import Table

_FEWEST_RUNS = 6
_MOST_ROWS = 20_000
"""For a column's levels and spread. Its fit takes `_ROWS_SEEN` of these."""
_ROWS_SEEN = 200
_COLUMNS_SEEN = 80
_MOST_LEVELS = 7
_MOST_STEPS = 10
_FALSE_ALARM = 0.01
"""For each step of a column's fit."""
_BEYOND_CHANCE = 1e-5
"""An input that dominates the response mirrors it too, so only a sure sign casts doubt on one."""
_ENOUGH_RUNS = 32
_ALIKE = 0.5
_DETERMINED = 0.9


@dataclass(frozen=True)
class _Explanation:
    parents: list[int]
    r2: float
    """In left-out runs, since a few far ones can fit each other by chance."""
    is_total: bool
    """A sum or difference of the parents, as the last component of a mixture is."""

    @property
    def is_restatement(self) -> bool:
        return self.is_total or (len(self.parents) == 1 and self.r2 > _ALIKE)

    @property
    def is_determined(self) -> bool:
        return self.r2 > _DETERMINED and not self.is_restatement


def other_outputs(
    table: Table, candidates: Sequence[int], responses: Sequence[int], labelled: set[str]
) -> tuple[list[int], list[int]]:
    """The candidates that are outputs, and those of which the table cannot tell.

    The columns named in `labelled` are inputs.
    """
    if is_dakota(table) and candidates[0] < responses[0] < candidates[-1]:
        return [at for at in candidates if at > responses[0]], []  # Dakota writes outputs last
    rows = _rows_seen(table.values[responses[0], :_MOST_ROWS])
    if len(rows) < _FEWEST_RUNS or len(candidates) < 2:
        return [], []
    y = unit_lines(table.values[list(responses)][:, rows])
    seen = _columns_seen(table, np.array(candidates), rows, y, responses[0])
    is_label = np.array([table.names[at] in labelled for at in seen])
    whole = at_nominal_levels(table.values[seen, :_MOST_ROWS])
    outputs, doubtful = _Columns(whole, rows, is_label, len(candidates)).judge(y)
    return seen[outputs].tolist(), seen[doubtful].tolist()


def _rows_seen(y: Floats) -> Ints:
    rows = np.flatnonzero(~np.isnan(y))
    if len(rows) <= _ROWS_SEEN:
        return rows
    return np.sort(np.random.default_rng(0).permutation(rows)[:_ROWS_SEEN])


def _columns_seen(table: Table, columns: Ints, rows: Ints, y: Floats, response: int) -> Ints:
    """Of a wide table: the likeliest answers, their relatives, and the response's sides."""
    if len(columns) <= _COLUMNS_SEEN:
        return columns
    rows, y = rows[: _ROWS_SEEN // 2], unit_lines(y[:, : _ROWS_SEEN // 2])
    lines, share = unit_lines(table.values.take(rows, axis=1)[columns]), _COLUMNS_SEEN // 8
    leading = np.argsort(-np.abs(lines @ y.T).max(axis=1))[: 3 * share]
    beside = np.argsort(np.abs(columns - response))[:share]
    overlaps = np.abs(lines[np.append(leading[:share], beside)] @ lines.T)
    relatives = np.argsort(-(overlaps * (overlaps <= 0.999)).max(axis=0))[: 4 * share]
    return np.asarray(columns[np.unique(np.concatenate([leading, beside, relatives]))])


class _Columns:
    def __init__(self, whole: Floats, rows: Ints, is_label: Flags, n_rivals: int) -> None:
        """The columns were picked from `n_rivals`, each of which had a chance to look related."""
        self.level = _FALSE_ALARM * len(whole) / n_rivals
        # Repeats of a run would make chance look like dependence.
        seen = whole.take(rows, axis=1)
        self.distinct = np.unique(row_labels(seen), return_index=True)[1]
        self.whole, self.is_label = whole, is_label
        self._is_set = cache(self._has_levels)
        self._is_even = cache(lambda at: is_evenly_spread(whole[at]))
        self._is_balanced = cache(lambda at: is_balanced(whole[at]))
        self.x = seen.take(self.distinct, axis=1)
        self.n = self.x.shape[1]
        self.lines = unit_lines(unskewed(self.x))
        squares = self.lines**2
        powers = unit_lines(np.concatenate([squares, squares * self.lines]))
        self.shapes = np.stack([self.lines, *powers.reshape(2, -1, self.n)], axis=1)
        ordered = np.sort(self.x)
        self.n_levels = 1 + (ordered[:, 1:] > ordered[:, :-1]).sum(axis=1)

    def judge(self, y: Floats) -> tuple[list[int], list[int]]:
        inputs, explained = self._sorted_out()
        likeness = ((self.lines @ unit_lines(y[:, self.distinct]).T) ** 2).max(axis=1)
        plain = all(len(each.parents) < 2 and each.r2 < _ALIKE for each in explained.values())
        if plain and len(inputs) > 1 and self.n >= _ENOUGH_RUNS and likeness.max() < _DETERMINED:
            return [], []
        measured = list(filter(self._may_be_measured, range(len(self.x))))
        factors = [at for at in inputs if at not in measured and self.n_levels[at] > 1]
        designed = self._is_design(factors, len(inputs) - len(factors))
        planned = designed or all(map(self._is_planned, inputs))
        if not planned and (trend := _trend_p_value(y[0])) < _FALSE_ALARM:
            return self._judge_history(likeness * (trend < _BEYOND_CHANCE))
        middle = [at for at in inputs if self.n_levels[at] > 1] or inputs
        middle = list(filter(self._is_planned, factors)) if designed else middle
        # Outputs are written after the inputs, or before them.
        ends = {at for at in measured if not min(middle) <= at <= max(middle)}
        few = planned or len(explained) <= len(inputs)
        outputs = [
            at
            for at, explanation in explained.items()
            if few and self._is_output(explanation, at in ends, len(inputs) == 1)
            if self._effect(at, explanation, [at, *inputs]) == at
        ]
        # Where the runs cannot show that a measured column is free of the inputs, it may not be.
        small_grid = self.n < _ENOUGH_RUNS and all(map(self._is_set, factors))
        untestable = designed and (bool(outputs) or small_grid)
        mirrors = _mirrors(likeness, middle)

        def is_doubtful(at: int) -> bool:
            if at in explained and explained[at].is_restatement:
                return False
            if at in explained and not planned and self._may_be_chance(explained[at]):
                return False
            untested = untestable and (at > min(factors) or likeness[at] > _ALIKE)
            return bool(untested or mirrors[at])

        return sorted(outputs), list(filter(is_doubtful, sorted(ends - set(outputs))))

    def _judge_history(self, likeness: Floats) -> tuple[list[int], list[int]]:
        """Tries the columns at each end, in turn, against all the others."""
        rest = np.flatnonzero(self.n_levels > 1).tolist()
        outputs: list[int] = []
        doubtful: list[int] = []
        for end in (-1, 0):
            while len(rest) > 2 and self._may_be_measured(at := rest[end]):
                if (explanation := self._explain(at, rest)).is_determined:
                    at = self._effect(at, explanation, rest)
                explanation, others = self._explain(at, rest), [j for j in rest if j != at]
                tie = max((self._explain(j, others).r2 for j in explanation.parents), default=0)
                # If its parents are determined too, all follow one course, as in a time series.
                alone = explanation.is_determined and tie < _DETERMINED
                if not (alone or _mirrors(likeness, others)[at]):
                    break
                free = tie < _ALIKE and self._has_free_parents(explanation)
                sure = alone and free and at == rest[-1]
                (outputs if sure else doubtful).append(at)
                rest = others
        return sorted(outputs), sorted(doubtful)

    def _may_be_chance(self, explanation: _Explanation) -> bool:
        return bool(_tail(explanation.r2, self.n - 2) > _BEYOND_CHANCE)

    def _effect(self, column: int, explanation: _Explanation, among: list[int]) -> int:
        """An output and its inputs all explain each other, but it is explained best."""
        rivals = filter(self._may_be_measured, explanation.parents)
        r2 = {column: explanation.r2} | {at: self._explain(at, among).r2 for at in rivals}
        return max(r2, key=r2.__getitem__)

    def _sorted_out(self) -> tuple[list[int], dict[int, _Explanation]]:
        """The inputs, and the columns that they explain. The most tied are tried last."""
        ties = (self.shapes[:, :2] @ self.lines.T) ** 2
        ties[np.arange(len(ties)), :, np.arange(len(ties))] = 0
        chance = 2 * math.log(len(ties) / self.level) / self.n
        ties = np.where(ties > min(chance, 0.3), ties, 0).max(axis=1).sum(axis=0)
        # Two columns can be tied only to each other. The later one is the likelier output.
        order = np.argsort(ties + np.linspace(0, 0.1, len(ties)))
        suspects = [at for at in order.tolist() if ties[at]]
        suspects = list(filter(self._may_be_measured, suspects))
        inputs, explained = [at for at in range(len(ties)) if at not in suspects], {}
        for column in suspects:
            if inputs and (explanation := self._explain(column, inputs)).parents:
                explained[column] = explanation
            else:
                inputs.append(column)
        return inputs, explained

    def _explain(self, column: int, inputs: list[int]) -> _Explanation:
        """By forward selection among the inputs' powers, and the products of those that enter."""
        inputs = [at for at in inputs if at != column]
        offers = self.shapes[inputs].reshape(-1, self.n)
        owners = np.repeat(inputs, self.shapes.shape[1]).tolist()
        basis, residual = np.empty((0, self.n)), self.lines[column]
        parents: list[int] = []
        for step in range(min(_MOST_STEPS, self.n // 2)):
            lengths = 1 - ((offers @ basis.T) ** 2).sum(axis=1)
            gains = np.where(lengths > 1e-6, (offers @ residual) ** 2 / lengths.clip(1e-6), 0)
            best, left = int(gains.argmax()), float(residual @ residual)
            level = self.level / max(int(np.count_nonzero(gains)), 1)
            if left < 1e-10 or _tail(gains[best] / left, self.n - 2 - step) > level:
                break
            basis = np.vstack(
                [basis, unit_lines(offers[best : best + 1] - basis @ offers[best] @ basis)]
            )
            residual = residual - (basis[-1] @ residual) * basis[-1]
            if owners[best] not in parents:
                parents.append(owners[best])
                offers = np.vstack(
                    [offers, unit_lines(self.lines[inputs] * self.lines[parents[-1]])]
                )
                owners += inputs
        missed = residual / (1 - 1 / self.n - (basis**2).sum(axis=0)).clip(1e-3)
        return _Explanation(parents, 1 - float(missed @ missed), self._is_total(column, parents))

    def _is_output(self, explanation: _Explanation, at_an_end: bool, swept: bool) -> bool:
        """`swept` is whether the table has only one input."""
        parents, determined = explanation.parents, explanation.r2 > _DETERMINED
        were_set, planned = all(map(self._is_set, parents)), all(map(self._is_planned, parents))
        if len(parents) == 1:
            stepped = self.n_levels[parents[0]] > 2 and not self.is_label[parents[0]]
            return were_set and planned and stepped and (determined or swept)
        if explanation.is_total or not self._has_free_parents(explanation):
            return False
        return (determined or planned) if at_an_end else (determined and planned and were_set)

    def _has_free_parents(self, explanation: _Explanation) -> bool:
        """Parents that go together may share a cause with the column, or be its effects."""
        parents = explanation.parents
        overlaps = np.triu(self.lines[parents] @ self.lines[parents].T, 1) ** 2
        return all(map(self._is_set, parents)) or bool(overlaps.max() < min(9 / self.n, 0.3))

    def _is_total(self, column: int, parents: list[int]) -> bool:
        filled = ~np.isnan(self.x[[column, *parents]]).any(axis=0)
        x = self.x[[column, *parents]][:, filled]
        x -= x.sum(axis=1, keepdims=True) / max(filled.sum(), 1)
        signs = np.sign(np.linalg.lstsq(x[1:].T, x[0])[0])
        return bool(np.linalg.norm(x[0] - signs @ x[1:]) <= 0.02 * np.linalg.norm(x[0]))

    def _may_be_measured(self, column: int) -> bool:
        """A parameter that is mostly empty is a conditional one."""
        conditional = np.isnan(self.x[column]).mean() > 0.25
        if conditional or self._is_set(column):
            return False
        # An output that follows an even sweep is even too.
        stepped = self.lines[self.n_levels <= self.n / 2] @ self.lines[column]
        return bool((stepped**2 > _DETERMINED).any()) or not self._is_even(column)

    def _has_levels(self, column: int) -> bool:
        """At a few levels, or at levels that each come back about as in the other columns."""
        if self.is_label[column] or self.n_levels[column] <= min(_MOST_LEVELS, max(4, self.n // 2)):
            return True
        if self.n_levels[column] == self.n:
            return False
        counts = np.unique_counts(self.whole[column])[1]
        usual = self.n_levels[column] <= 1.5 * np.median(self.n_levels)
        return bool(np.mean(counts > 1) > 0.9 and (usual or self._is_balanced(column)))

    def _is_planned(self, column: int) -> bool:
        return self._is_balanced(column) if self._is_set(column) else self._is_even(column)

    def _is_design(self, factors: list[int], n_others: int) -> bool:
        """Whether most factors are balanced beyond chance, and the other inputs are few."""
        planned = list(filter(self._is_planned, factors))
        if len(planned) < max(2, 0.65 * len(factors), n_others - 1):
            return False
        if not any(map(self._is_set, planned)):
            return True
        lines = unit_lines(self.whole[planned, : 10 * _ROWS_SEEN])
        overlaps = (lines @ lines.T)[np.triu_indices(len(planned), 1)]
        return bool(np.median(overlaps**2) * lines.shape[1] < 0.2)  # Chance gives 0.45.


def _mirrors(likeness: Floats, inputs: list[int]) -> Flags:
    """The columns that are far more like the response than any of the `inputs` is."""
    return np.asarray(1 - likeness < (1 - _DETERMINED) * (1 - likeness[inputs].max()))


def _trend_p_value(y: Floats) -> float:
    """From the first run to the last, as an optimizer's objective has, unless it was sorted."""
    if not np.diff(y).min(initial=0) < 0 < np.diff(y).max(initial=0):
        return 1.0
    ranks, order = unit_lines(np.array([y.argsort().argsort(), range(len(y))], np.float64))
    return float(_tail((ranks @ order) ** 2, len(y) - 2))


def _tail(explained: Floats | float, df: int) -> Floats:
    """Of the t test."""
    return np.asarray(betainc(max(df, 1) / 2, 0.5, np.clip(1 - explained, 0, 1)))
