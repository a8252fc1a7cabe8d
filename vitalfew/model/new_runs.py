"""Rows that a stored model is asked about, coded as its own data were."""

from collections.abc import Collection, Sequence

import numpy as np

from vitalfew.arrays import Flags, Floats, Ints
from vitalfew.data.sample import BLANK
from vitalfew.errors import InputError, listed, quoted
from vitalfew.model.encoding import Factors
from vitalfew.model.factors import CategoricalFactor, Factor, NumericFactor
from vitalfew.schema.model import FactorCode, LabelCode, NumberCode
from vitalfew.tables.spelling import ascii_signs, number_label, plain_number
from vitalfew.tables.table import Table


class NewRuns(Factors):
    """A factor that is not `needed` may be missing or unreadable, and then counts as empty."""

    def __init__(self, codes: Sequence[FactorCode], table: Table, needed: Collection[int]) -> None:
        self._table, self._cells = table, dict(zip(table.names, table.values, strict=True))
        if missing := [
            codes[at].name for at in sorted(needed) if codes[at].name not in self._cells
        ]:
            raise InputError(f"The model needs {listed(missing)}: add them to the data.")
        self.outside: Flags = np.zeros(table.n_rows, np.bool_)
        """Whether a row has a number beyond the model's ranges, or a label that is new to it."""
        factors = {at: self._replay(code, at in needed) for at, code in enumerate(codes)}
        super().__init__(factors, table.n_rows)

    def _replay(self, code: FactorCode, needed: bool) -> Factor:
        cells = self._cells.get(code.name, np.full(self._table.n_rows, np.nan))
        if isinstance(code, LabelCode) and code.steps and code.name not in self._table.levels:
            return self._between_steps(code, cells)
        if isinstance(code, LabelCode):
            places = self._places(code, cells, needed)
            return CategoricalFactor(code.name, code.labels, places, np.array(code.fill))
        with np.errstate(over="ignore"):
            return NumericFactor.replay(code, self._numbers(code, cells, needed))

    def _between_steps(self, code: LabelCode, cells: Floats) -> Factor:
        """No run shows what happens off the steps, so a row there counts as outside."""
        steps = np.array(code.labels, np.float64)
        position = np.interp(cells, steps, np.arange(len(steps)))
        nearest = steps[np.nan_to_num(position).round().astype(np.int64)]
        self.outside |= np.abs(cells - nearest) > 1e-9 * np.abs(cells)
        places, onward = np.divmod(np.nan_to_num(position, nan=-1), 1)
        fill = np.array(code.fill)
        return CategoricalFactor(code.name, code.labels, places.astype(int), fill, onward=onward)

    def _numbers(self, code: NumberCode, cells: Floats, needed: bool) -> Floats:
        if labels := self._table.levels.get(code.name):
            if needed:
                raise InputError(
                    f"The model needs numbers in {quoted(code.name)}, not {listed(labels, 3)}."
                )
            return np.full(len(cells), np.nan)
        slack = 1e-9 * (np.abs(cells) if code.logarithmic else code.half_range)
        self.outside |= (cells < code.low - slack) | (cells > code.high + slack)
        return np.maximum(cells, code.low / 10) if code.logarithmic else cells

    def _places(self, code: LabelCode, cells: Floats, needed: bool) -> Ints:
        blank = 0 if code.labels[0] == BLANK else -1
        filled, places = ~np.isnan(cells), np.full(len(cells), blank)
        values, inverse = np.unique(cells[filled], return_inverse=True)
        words = self._table.levels.get(code.name)
        labels = [words[int(value)] if words else number_label(value) for value in values]
        loose = {_loosely(label): at for at, label in enumerate(code.labels)}
        exact = {label: at for at, label in enumerate(code.labels)}
        found = [exact.get(label, loose.get(_loosely(label), -1)) for label in labels]
        if needed and -1 in found:
            unknown = [label for label, at in zip(labels, found, strict=True) if at < 0]
            raise InputError(
                f"{quoted(code.name)} holds {listed(unknown)}, which the model has not seen. It "
                f"knows {listed(code.labels)}."
            )
        places[filled] = np.array(found, np.int64)[inverse]
        self.outside |= filled & (places < 0)
        return places


def _loosely(label: str) -> str | float:
    """The reader types each table by itself, so 01 may arrive as 1, and 'Low' as 'low'."""
    folded = ascii_signs(label).casefold()
    return folded if (number := plain_number(folded, ".")) is None else number
