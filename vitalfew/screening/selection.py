"""The fields that the results of FDR screening and CART have in common."""

from collections.abc import Iterable, Sequence
from typing import Any

from vitalfew.errors import InputError, quoted
from vitalfew.plan import Task
from vitalfew.sample import Sample
from vitalfew.terms.coding import Coding
from vitalfew.terms.fit import fit_terms
from vitalfew.terms.term import Term

_MOST_FIT_COST = 4e9
"""Rows times squared columns: about a second of QR."""


def selection_fields(
    task: Task,
    selected: Iterable[int],
    terms: Sequence[Term],
    groups: Iterable[Iterable[int]],
    remarks: dict[int, str],
    notes: list[str],
) -> dict[str, Any]:
    """`terms` are those to fit, the most important first."""
    sample = task.sample
    names = [sample.names[variable] for variable in selected]
    fitted = _affordable(sample, terms)
    if len(fitted) < len(terms):
        notes = [*notes, f"The fit shows the strongest {len(fitted):,} of {len(terms):,} terms."]
    named = {sample.names[variable]: remark for variable, remark in remarks.items()}
    return sample.account(task.seed, notes, named) | {
        "selected": names,
        "selected_variables": names,
        "groups": [[sample.names[variable] for variable in group] for group in groups],
        "fit": fit_terms(sample, sorted(fitted, key=lambda term: (len(term), term))),
    }


def duplicate_remarks(sample: Sample, duplicates: list[list[int]]) -> dict[int, str]:
    return {
        copy: f"duplicate of {quoted(sample.names[first])}"
        for first, *copies in duplicates
        for copy in copies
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
    coding = Coding(sample)
    widths = [
        coding.width(term) if any(sample.names[j] in sample.levels for j, _ in term) else 1
        for term in terms
    ]
    room = min(n - 2 if sum(widths) <= n - 2 else n // 2, int((_MOST_FIT_COST / n) ** 0.5))
    fitted = []
    for term, width in zip(terms, widths, strict=True):
        if width <= room:
            fitted.append(term)
            room -= width
    return fitted
