"""The response and predictors that an analysis works on, with an account of all the rest."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from vitalfew.arrays import Flags, Floats, Ints
from vitalfew.data.outcomes import unfinished_runs
from vitalfew.data.roles import Assignment, assign_roles, no_predictor_error
from vitalfew.data.row_keys import row_labels
from vitalfew.errors import InputError, listed, quoted
from vitalfew.schema.analysis import Roles
from vitalfew.schema.base import Scale
from vitalfew.schema.result import DroppedRows
from vitalfew.tables.spelling import number_label
from vitalfew.tables.table import Table

FEWEST_ROWS = 3
BLANK = "(blank)"
_SMALL_GRID = 8


@dataclass(frozen=True)
class Sample:
    """The response is complete and varies, and so does each predictor, bar its empty cells."""

    response: str
    y: Floats
    names: list[str]
    x: Floats
    """Predictors by rows, C-contiguous, NaN where empty. May be the table's own: never write."""
    levels: dict[str, list[str]]
    """The labels of each categorical predictor, whose values in `x` index them."""
    row_numbers: Ints
    """Where each row stood in the table, from 1."""
    table_names: list[str]
    dropped_columns: dict[str, str]
    """Name to reason."""
    dropped_rows: list[DroppedRows]
    notes: list[str]
    scale: Literal["auto", Scale] = "auto"
    """As the caller asked. `y` is always in the response's own units."""
    weights: Floats | None = None
    """Each row's relative precision, above 0."""
    random_effects: dict[str, Floats] = field(default_factory=dict)
    """By column, a number for each row's label."""
    other_roles: dict[str, str] = field(default_factory=dict)
    """Of the columns that hold weights, random effects and other responses."""
    predictors_listed: bool = False
    """Whether the caller chose the predictors, so that none may be given another role."""
    text_columns: Collection[str] = ()
    """Those of the table whose cells are words. Other labels were numbers."""
    mixture: tuple[str, ...] = ()
    """The predictors that a method treats as the components of a mixture."""
    steps: frozenset[str] = frozenset()
    """The numbers that a method takes as labels."""
    log_axes: frozenset[str] = frozenset()
    """The predictors that a method codes by their logarithm."""
    remarks: dict[str, str] = field(default_factory=dict)
    """By column, what was done to it."""
    counters: dict[str, Floats] = field(default_factory=dict)
    """The columns that number the runs, with a value for each row of the table."""
    all_runs: "Sample | None" = None
    """If some responses are empty: the sample with those rows still in it, and NaN in its `y`."""
    response_labels: tuple[str, ...] = ()
    """Of a response with two labels: those of 0 and 1."""

    @cached_property
    def settings(self) -> Ints:
        """A label for each row, from 0 in order of appearance, which equal predictors share."""
        return row_labels(self.x)

    @property
    def bounds(self) -> tuple[float, float] | None:
        """Of a pass or fail."""
        return (0.0, 1.0) if ((self.y == 0) | (self.y == 1)).all() else None

    @property
    def mixture_shares(self) -> Floats:
        return self.x[list(map(self.names.index, self.mixture))]

    @property
    def mixture_sum(self) -> float:
        return float(np.median(self.mixture_shares.sum(axis=0))) if self.mixture else 0.0

    @property
    def has_repeats(self) -> bool:
        """Rows with equal inputs, but not in a grid so small that only its repeats can test it."""
        n_runs = int(self.settings.max()) + 1
        return n_runs < len(self.y) and n_runs >= min(
            _SMALL_GRID, max(len(self.x), FEWEST_ROWS + 1)
        )

    def keep_rows(self, keep: Flags, reason: str) -> "Sample":
        """Without the other rows, and without the predictors that are then constant."""
        if keep.all():
            return self
        gone = DroppedRows(reason=reason, rows=self.row_numbers[~keep].tolist())
        return replace(
            self,
            y=self.y[keep],
            x=self.x.compress(keep, axis=1),
            row_numbers=self.row_numbers[keep],
            weights=None if self.weights is None else self.weights[keep],
            random_effects={name: labels[keep] for name, labels in self.random_effects.items()},
            dropped_rows=[*self.dropped_rows, gone],
        )._checked()

    def keep_variables(self, keep: Flags, reason: str) -> "Sample":
        if keep.all():
            return self
        names = [name for name, kept in zip(self.names, keep, strict=True) if kept]
        gone = {name: reason for name, kept in zip(self.names, keep, strict=True) if not kept}
        return replace(
            self,
            names=names,
            x=self.x[keep],
            levels={name: labels for name, labels in self.levels.items() if name not in gone},
            dropped_columns=self.dropped_columns | gone,
        )

    def account(
        self, seed: int, notes: list[str], remarks: dict[str, str] | None = None
    ) -> dict[str, Any]:
        """The fields that every result has. `remarks` say what a method did to a predictor."""
        reasons = self.remarks | (remarks or {}) | self.dropped_columns
        roles = dict.fromkeys(self.names, "predictor") | self.other_roles
        roles[self.response] = "response"
        dropped = sum(len(gone.rows) for gone in self.dropped_rows)
        used = len(self.y)
        return {
            "response": self.response,
            "seed": seed,
            "rows": {"total": used + dropped, "used": used, "dropped": self.dropped_rows},
            "columns": [
                {"name": name, "role": roles.get(name, "dropped"), "reason": reasons.get(name)}
                for name in self.table_names
            ],
            "notes": self.notes + notes,
        }

    def _checked(self) -> "Sample":
        self._check_response()
        varies = _varies(self.x)
        empty = np.isnan(self.x[:, 0]) & ~varies
        empty[empty] = np.isnan(self.x[empty]).all(axis=1)
        sample = self.keep_variables(~empty, "empty").keep_variables(varies[~empty], "constant")
        if not sample.names:
            raise no_predictor_error(sample.dropped_columns)
        return sample

    def _check_response(self) -> None:
        if len(self.y) < FEWEST_ROWS:
            lost = "".join(
                f", after {len(gone.rows):,} were dropped ({gone.reason})"
                for gone in self.dropped_rows
            )
            raise InputError(
                f"Too few rows: {len(self.y)} can be used to explain {quoted(self.response)}"
                f"{lost}. At least {FEWEST_ROWS} are needed: add runs, or fill in empty cells."
            )
        if self.y.min() == self.y.max():
            raise InputError(
                f"The response {quoted(self.response)} is constant ({number_label(self.y[0])} in "
                "every row used), so there is nothing to explain. Choose another column."
            )


def select_samples(table: Table, roles: Roles) -> list[Sample]:
    """One for each response. Raises InputError if the roles do not fit the table."""
    assigned = assign_roles(table, roles)
    names = [table.names[at] for at in assigned.predictors]
    first, last = assigned.predictors[0], assigned.predictors[-1]
    marks = [name for name in table.levels if _is_mark(table, name) and name in names]
    shared = last - first + 1 == len(names) and not assigned.categorical and not marks
    x = table.values[first : last + 1] if shared else table.values[assigned.predictors]
    labels = table.levels | {name: _label(x[names.index(name)]) for name in assigned.categorical}
    for name in marks:
        x[names.index(name)] = ~np.isnan(x[names.index(name)])
        labels[name] = [BLANK, *labels[name]]
    counters = {
        name: table.values[table.names.index(name)]
        for name, reason in assigned.dropped.items()
        if reason == "run counter"
    }
    samples = [
        Sample(
            response=table.names[response],
            y=table.values[response].copy(),
            names=names,
            x=x,
            levels={name: labels[name] for name in names if name in labels},
            row_numbers=np.arange(1, table.n_rows + 1),
            table_names=table.names,
            dropped_columns=assigned.dropped,
            dropped_rows=[],
            notes=table.notes + assigned.notes,
            scale=roles.scale,
            response_labels=tuple(table.levels.get(table.names[response], ())),
            weights=None if assigned.weights is None else table.values[assigned.weights],
            random_effects={table.names[at]: table.values[at] for at in assigned.random_effects},
            other_roles=_other_roles(table, assigned),
            text_columns=frozenset(table.levels),
            counters=counters,
            predictors_listed=roles.predictors is not None,
        )
        for response in assigned.responses
    ]
    return [_usable(_finished(each, table, assigned.statuses)) for each in samples]


def _is_mark(table: Table, name: str) -> bool:
    """One word in many rows and nothing in many others, as for an additive or none."""
    if len(table.levels[name]) > 1:
        return False
    n_blank = int(np.isnan(table.values[table.names.index(name)]).sum())
    return min(n_blank, table.n_rows - n_blank) >= max(FEWEST_ROWS, table.n_rows / 8)


def _other_roles(table: Table, assigned: Assignment) -> dict[str, str]:
    roles = dict.fromkeys(assigned.responses, "response")
    roles |= dict.fromkeys(assigned.random_effects, "random_effect")
    if assigned.weights is not None:
        roles[assigned.weights] = "weights"
    return {table.names[at]: role for at, role in roles.items()}


def _finished(sample: Sample, table: Table, statuses: list[str]) -> Sample:
    for reason, rows in unfinished_runs(table, statuses, sample.y).items():
        sample = sample.keep_rows(~rows[sample.row_numbers - 1], reason)
    return sample


def _usable(sample: Sample) -> Sample:
    answered = ~np.isnan(sample.y)
    if not answered.all():
        sample = replace(sample.keep_rows(answered, "no response"), all_runs=sample._checked())
    sample = sample._checked()
    if sample.weights is not None:
        if (negative := sample.weights < 0).any():
            raise InputError(
                f"`weights` is negative in row {listed(sample.row_numbers[negative].tolist())}. "
                "A weight is a precision: above 0, or 0 to leave the row out."
            )
        sample = sample.keep_rows(sample.weights > 0, "no weight")
    for name in sample.random_effects:
        labelled = ~np.isnan(sample.random_effects[name])
        sample = sample.keep_rows(labelled, f"empty in {quoted(name)}")
        if not 1 < len(np.unique(sample.random_effects[name])) < len(sample.y):
            raise InputError(
                f"The random effect {quoted(name)} needs two labels or more, and rows that share "
                "a label. Take it out of `random_effects`."
            )
    _check_levels(sample)
    return sample


def _label(column: Floats) -> list[str]:
    """Turns numbers into the codes of labels, in place."""
    filled = ~np.isnan(column)
    numbers, column[filled] = np.unique(column[filled], return_inverse=True)
    return [number_label(number) for number in numbers]


def _check_levels(sample: Sample) -> None:
    for name in [name for name, labels in sample.levels.items() if len(labels) >= len(sample.y)]:
        if len(np.unique(sample.x[sample.names.index(name)])) == len(sample.y):
            raise InputError(
                f"{quoted(name)} has a different label in every row, so as a factor it would fit "
                "any response. Take it out of `predictors` and `categorical`, or `ignore` it."
            )


def _varies(x: Floats) -> Flags:
    """Most columns show it in their first rows, which spares a pass over the table."""
    varies = np.zeros(len(x), np.bool_)
    for n_rows in (8, 256, x.shape[1]):
        unsettled = np.flatnonzero(~varies)
        part = x[unsettled, :n_rows]
        varies[unsettled] = np.fmin.reduce(part, axis=1) < np.fmax.reduce(part, axis=1)
    return varies
