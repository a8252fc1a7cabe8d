"""The response and predictors that an analysis works on, with an account of all the rest."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from vitalfew.arrays import Flags, Floats, Ints
from vitalfew.errors import InputError, listed, quoted
from vitalfew.schema.analysis import Roles
from vitalfew.schema.base import DroppedRows
from vitalfew.tables.table import Table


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

    def keep_rows(self, keep: Flags, reason: str) -> "Sample":
        """Without the other rows, and without the predictors that are then constant."""
        if keep.all():
            return self
        gone = DroppedRows(reason=reason, rows=self.row_numbers[~keep].tolist())
        return replace(
            self,
            y=self.y[keep],
            x=np.ascontiguousarray(self.x[:, keep]),
            row_numbers=self.row_numbers[keep],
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

    def complete_rows(self) -> "Sample":
        return self.keep_rows(~np.isnan(self.x).any(axis=0), "a predictor is empty")

    def account(
        self, seed: int, notes: list[str], remarks: dict[str, str] | None = None
    ) -> dict[str, Any]:
        """The fields that every result has. `remarks` say what a method did to a predictor."""
        reasons = (remarks or {}) | self.dropped_columns
        roles = dict.fromkeys(self.names, "predictor") | {self.response: "response"}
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
        if len(self.y) < 3 or self.y.min() == self.y.max():
            raise InputError(f"The response {quoted(self.response)} is constant.")
        varies = np.fmin.reduce(self.x, axis=1) < np.fmax.reduce(self.x, axis=1)
        return self.keep_variables(varies, "constant")


def select_sample(table: Table, roles: Roles) -> Sample:
    if roles.response not in table.names:
        raise InputError(
            f"The response {quoted(roles.response)} is not a column. There are {listed(table.names)}."
        )
    chosen = set(roles.predictors or table.names) - {roles.response, *roles.ignore}
    keep = np.array([name in chosen for name in table.names])
    y = table.values[table.names.index(roles.response)]
    names = [name for name in table.names if name in chosen]
    x, levels = table.values[keep], dict(table.levels)
    for name in roles.categorical:
        values, x[names.index(name)] = np.unique(x[names.index(name)], return_inverse=True)
        levels[name] = [f"{value:g}" for value in values]
    ignored = dict.fromkeys(set(table.names) - chosen - {roles.response}, "ignored")
    sample = Sample(
        roles.response, y, names, x, levels, np.arange(1, len(y) + 1), table.names, ignored, [], []
    )
    return sample.keep_rows(~np.isnan(y), "no response")._checked()
