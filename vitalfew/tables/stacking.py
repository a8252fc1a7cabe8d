"""Several tables as one: the rows of each under those before it, matched by column name."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np

from vitalfew.arrays import Floats
from vitalfew.errors import InputError, listed, quoted
from vitalfew.limits import DEFAULT_LIMITS, Limits
from vitalfew.schema.jobs import DatasetSummary
from vitalfew.tables.bounds import check_shape
from vitalfew.tables.levels import natural_order
from vitalfew.tables.spelling import number_label, plain_number
from vitalfew.tables.table import Table


def as_sources(data: Any) -> list[Any]:
    """The tables in a list of tables, or `[data]` for one table, which may be a list of records."""
    many = isinstance(data, list | tuple) and len(data) > 0 and all(map(_is_table, data))
    return list(data) if many else [data]


def _is_table(item: Any) -> bool:
    if isinstance(item, Mapping):  # Columns, and not one record.
        return bool(item) and all(map(_is_column, item.values()))
    if isinstance(item, list):
        return bool(item) and isinstance(item[0], Mapping)
    is_frame = len(getattr(item, "shape", ())) == 2
    return is_frame or isinstance(item, Table | str | PathLike | DatasetSummary)


def _is_column(value: object) -> bool:
    return isinstance(value, list | tuple | range) or len(getattr(value, "shape", ())) == 1


def stack_tables(tables: Sequence[Table], limits: Limits = DEFAULT_LIMITS) -> Table:
    """Columns keep the first table's order. Raises InputError, by name, if they do not match."""
    first, *later = tables
    if not later:
        return first
    for number, table in enumerate(later, 2):
        _check_names(first, table, number)
    n_rows = sum(table.n_rows for table in tables)
    check_shape(n_rows, len(first.names), limits, "Stack fewer tables.")
    text = {name for table in tables for name in table.levels}
    levels = {name: _all_labels(tables, name) for name in first.names if name in text}
    values, start = np.empty((len(first.names), n_rows)), 0
    for number, table in enumerate(tables, 1):
        own = dict(zip(table.names, table.values, strict=True))
        for name, column in zip(first.names, values[:, start : start + table.n_rows], strict=True):
            column[:] = _codes(table, number, name, levels[name]) if name in text else own[name]
        start += table.n_rows
    sizes = " + ".join(f"{table.n_rows:,}" for table in tables)
    notes = [*dict.fromkeys(note for table in tables for note in table.notes)]
    notes.append(f"Stacked {len(tables)} tables, of {sizes} rows. Rows are counted through all.")
    return replace(first, values=values, levels=levels, units=_units(tables), notes=notes)


def _check_names(first: Table, table: Table, number: int) -> None:
    expected, found = set(first.names), set(table.names)
    faults = []
    if lacking := [name for name in first.names if name not in found]:
        faults.append(f"lacks {listed(lacking)}, which table 1 has")
    if extra := [name for name in table.names if name not in expected]:
        faults.append(f"has {listed(extra)}, which table 1 lacks")
    if faults:
        raise InputError(
            f"Table {number} {', and '.join(faults)}. Stacked tables need the same columns: "
            "rename them, or add them with empty cells."
        )


def _units(tables: Sequence[Table]) -> dict[str, str]:
    units: dict[str, str] = {}
    for number, table in enumerate(tables, 1):
        for name, unit in table.units.items():
            if units.setdefault(name, unit) != unit:
                raise InputError(
                    f"Column {quoted(name)} is in {quoted(unit)} in table {number}, and in "
                    f"{quoted(units[name])} before it. Convert it to one unit."
                )
    return units


def _all_labels(tables: Sequence[Table], name: str) -> list[str]:
    """In the order of a table that has them all, which a data frame may have chosen."""
    each = [table.levels[name] for table in tables if name in table.levels]
    labels = set().union(*each)
    return next((own for own in each if len(own) == len(labels)), None) or natural_order(labels)


def _codes(table: Table, number: int, name: str, labels: list[str]) -> Floats:
    column = table.values[table.names.index(name)]
    found, places = np.unique(column[~np.isnan(column)], return_inverse=True)
    if name in table.levels:
        by_label = {label: code for code, label in enumerate(labels)}
        known = [by_label[table.levels[name][int(code)]] for code in found]
    else:  # A few more runs may hold only those labels that look like numbers.
        by_number = {plain_number(label, "."): code for code, label in enumerate(labels)}
        if strange := [number_label(value) for value in found if value not in by_number]:
            raise InputError(
                f"Column {quoted(name)} holds numbers in table {number} ({listed(strange)}), and "
                f"labels in another ({listed(labels)}). Write it the same way in all."
            )
        known = [by_number[value] for value in found]
    codes = np.full(len(column), np.nan)
    codes[~np.isnan(column)] = np.array(known)[places]
    return codes
