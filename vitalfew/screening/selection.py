"""The fields that the results of FDR screening and CART have in common."""

from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np

from vitalfew.arrays import Flags, Ints
from vitalfew.data.sample import Sample
from vitalfew.errors import InputError, listed, quoted
from vitalfew.model.aliases import find_aliases
from vitalfew.model.encoding import Encoding
from vitalfew.model.fit import FittedModel
from vitalfew.model.rivals import predictive_model
from vitalfew.model.term import Term, term_name
from vitalfew.plan import Task

_MOST_FIT_COST = 4e9
"""Rows times squared columns: about a second of QR."""


class Account:
    """Gathers what a result says about its columns: a remark on each, and notes on them all."""

    def __init__(self, remarks: dict[int, str], notes: list[str]) -> None:
        self.remarks, self.notes = dict(remarks), list(notes)

    def add_duplicates(self, sample: Sample, duplicates: list[list[int]]) -> None:
        copies = {copy: first for first, *others in duplicates for copy in others}
        for copy, first in copies.items():
            self._remark(copy, f"duplicate of {quoted(sample.names[first])}")
        if copies:
            names = listed(sample.names[copy] for copy in copies)
            self.notes.append(f"Duplicates of earlier columns are grouped with them: {names}.")

    def add_aliases(self, sample: Sample, aliases: dict[Term, list[Term]]) -> None:
        self.notes += [
            f"The data cannot tell {quoted(term_name(term, sample.names))} from "
            f"{listed(term_name(alias, sample.names) for alias in same)}, so all their variables "
            "are selected."
            for term, same in aliases.items()
        ]

    def add_empty_cells(self, counts: Ints, rule: str) -> None:
        for variable in np.flatnonzero(counts).tolist():
            self._remark(variable, f"empty cells: {counts[variable]:,}")
        if counts.any():
            self.notes.append(f"The predictors have empty cells ({counts.sum():,}). {rule}")

    def _remark(self, variable: int, remark: str) -> None:
        earlier = self.remarks.get(variable)
        self.remarks[variable] = f"{earlier}; {remark}" if earlier else remark


def selection_fields(
    task: Task, selected: Flags, terms: Sequence[Term], groups: list[list[int]], account: Account
) -> dict[str, Any]:
    """`terms` are those to fit, the most important first."""
    sample, notes = task.sample, account.notes
    names = [sample.names[variable] for variable in np.flatnonzero(selected)]
    fitted = _affordable(sample, terms)
    if len(fitted) < len(terms):
        notes = [*notes, f"The fit shows the strongest {len(fitted):,} of {len(terms):,} terms."]
    remarks = {sample.names[variable]: remark for variable, remark in account.remarks.items()}
    model = FittedModel(Encoding(sample), sorted(fitted, key=lambda term: (len(term), term)))
    return sample.account(task.seed, notes, remarks) | {
        "selected": names,
        "selected_variables": names,
        "groups": [[sample.names[variable] for variable in group] for group in groups],
        "fit": model.report(find_aliases(model.encoding, model.terms)),
        "model": predictive_model(model),
    }


def require_leaf_room(n_rows: int, min_leaf: int, n_leaves: int) -> None:
    if min_leaf * n_leaves > n_rows:
        raise InputError(
            f"{n_leaves:,} leaves with a 'min_leaf' of {min_leaf:,} need more than the "
            f"{n_rows:,} rows that there are: lower 'min_leaf'."
        )


def _affordable(sample: Sample, terms: Sequence[Term]) -> Sequence[Term]:
    """All terms if the rows can bear them; else enough to leave half the degrees of freedom."""
    n = len(sample.y)
    widths = [
        prod(len(sample.levels.get(sample.names[j], (0, 1))) - 1 for j, _ in term) for term in terms
    ]
    room = min(n - 2 if sum(widths) <= n - 2 else n // 2, int((_MOST_FIT_COST / n) ** 0.5))
    fitted = []
    for term, width in zip(terms, widths, strict=True):
        if width <= room:
            fitted.append(term)
            room -= width
    return fitted
