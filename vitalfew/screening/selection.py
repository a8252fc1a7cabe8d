"""The fields that the results of FDR screening and CART have in common."""

from collections.abc import Sequence
from dataclasses import replace
from math import prod
from typing import Any

import numpy as np

from vitalfew.arrays import Flags, Ints
from vitalfew.data.nominal import is_geometric
from vitalfew.data.sample import Sample
from vitalfew.data.structure import on_log_axis
from vitalfew.errors import InputError, listed, quoted
from vitalfew.model.aliases import Aliases, find_aliases
from vitalfew.model.encoding import Encoding
from vitalfew.model.error_model import ErrorModel
from vitalfew.model.fit import FittedModel
from vitalfew.model.rivals import predictive_model
from vitalfew.model.term import Term, term_name
from vitalfew.schema.model import PredictiveModel

_MOST_FIT_COST = 4e9
"""Rows times squared columns: about a second of QR."""
_MOST_FOR_LOG_AXES = 40
"""Terms. Each axis that is tried costs a fit."""


class Account:
    """Gathers what a result says about its columns: a remark on each, and notes on them all."""

    def __init__(self, sample: Sample, remarks: dict[int, str], notes: list[str]) -> None:
        self.sample, self.remarks, self.notes = sample, dict(remarks), list(notes)

    def add_duplicates(self, duplicates: list[list[int]]) -> None:
        sample = self.sample
        copies = {copy: first for first, *others in duplicates for copy in others}
        for copy, first in copies.items():
            self._remark(copy, f"duplicate of {quoted(sample.names[first])}")
        if copies:
            names = listed(sample.names[copy] for copy in copies)
            self.notes.append(f"Duplicates of earlier columns are grouped with them: {names}.")

    def add_aliases(self, aliases: Aliases) -> None:
        sample = self.sample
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


class TermFit:
    """The least-squares fit of as many of the `terms`, the strongest first, as the rows bear."""

    def __init__(
        self, sample: Sample, terms: Sequence[Term], errors: ErrorModel | None = None
    ) -> None:
        kept = sorted(_affordable(sample, terms), key=lambda term: (len(term), term))
        self.fitted = FittedModel(Encoding(sample), kept, errors)
        for variable in sorted({variable for term in kept for variable, _ in term}):
            self._try_log_axis(variable)
        self.fit = self.fitted.report(find_aliases(self.fitted.encoding, kept))
        self.model: PredictiveModel = predictive_model(self.fitted)
        short = f"The fit shows the strongest {len(kept):,} of {len(terms):,} terms."
        self.notes = [short] if len(kept) < len(terms) else []

    def _try_log_axis(self, variable: int) -> None:
        fitted, sample = self.fitted, self.fitted.sample
        if len(fitted.terms) > _MOST_FOR_LOG_AXES or sample.names[variable] in sample.levels:
            return
        if is_geometric(sample.x[variable]):
            encoding = Encoding(on_log_axis(variable, sample))
            logged = FittedModel(encoding, fitted.terms, fitted.errors)
            self.fitted = logged if logged.deviance < fitted.deviance - 1 else fitted


def selection_fields(
    seed: int, selected: Flags, fit: TermFit, groups: list[list[int]], account: Account
) -> dict[str, Any]:
    """Variables are those of the account's sample, which may have more than the fit's."""
    everything, names = account.sample, account.sample.names
    chosen = [names[variable] for variable in np.flatnonzero(selected)]
    remarks = {names[variable]: remark for variable, remark in account.remarks.items()}
    used = replace(fit.fitted.sample, names=names, dropped_columns=everything.dropped_columns)
    return used.account(seed, account.notes + fit.notes, remarks) | {
        "selected": chosen,
        "selected_variables": chosen,
        "groups": [[names[variable] for variable in group] for group in groups],
        "fit": fit.fit,
        "model": fit.model,
    }


def refuse_error_model(sample: Sample, method: str, takes_weights: bool = False) -> None:
    if sample.random_effects:
        raise InputError(
            f"{method} does not take `random_effects`. Use the method 'sams', or name those "
            "columns in `categorical`."
        )
    if sample.weights is not None and not takes_weights:
        raise InputError(
            f"{method} does not take `weights`. Use the default test of the method 'fdr', or name "
            "that column in `ignore`."
        )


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
