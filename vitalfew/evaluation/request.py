"""The defaults of an `evaluate` request, and the reasons to refuse one."""

import numpy as np

from vitalfew.data.sample import Sample
from vitalfew.errors import InputError, LimitError, listed, quoted
from vitalfew.evaluation.validation import run_labels
from vitalfew.metamodels.fitting import DEGREE, MAX_TERMS
from vitalfew.plan import Task
from vitalfew.schema.evaluation import EvaluateSpec, Subset

_DEFAULT_FOLDS = 5
_MARS_DEFAULTS = {"degree": DEGREE, "max_terms": MAX_TERMS}
_SAFE_EXPONENT = 140
"""A product within 10 to the plus or minus this can be squared and summed."""


def resolved(task: Task, spec: EvaluateSpec) -> EvaluateSpec:
    is_mars, cross_validates = spec.metamodel == "mars", task.validation is None
    if not is_mars and (spec.degree or spec.max_terms):
        raise InputError("'degree' and 'max_terms' are for the 'mars' metamodel: remove them.")
    if spec.folds and not cross_validates:
        raise InputError("Give 'folds' or validation data, not both.")
    if (spec.random_size or 0) > len(task.sample.names):
        raise InputError(f"'random_size' must be at most {len(task.sample.names)}, the predictors.")
    defaults = dict(_MARS_DEFAULTS) if is_mars else {}
    if cross_validates:
        defaults["folds"] = min(_DEFAULT_FOLDS, int(run_labels(task.sample).max()) + 1)
    names = distinct([s.name or (s.method.name if s.method else "fixed") for s in spec.subsets])
    named = [s.model_copy(update={"name": n}) for s, n in zip(spec.subsets, names, strict=True)]
    given = {setting: getattr(spec, setting) or default for setting, default in defaults.items()}
    return spec.model_copy(update=given | {"subsets": named})


def distinct(names: list[str]) -> list[str]:
    """Numbers the repeats: `fdr`, `fdr 2`."""
    taken: list[str] = []
    for name in names:
        spellings = [name, *(f"{name} {count + 2}" for count in range(len(names)))]
        taken.append(next(spelling for spelling in spellings if spelling not in taken))
    return taken


def check_fixed(task: Task, subset: Subset) -> None:
    if subset.variables is None:
        return
    sample = task.sample
    constant = {name for name, reason in sample.dropped_columns.items() if reason == "constant"}
    if unknown := set(subset.variables) - set(sample.names) - constant:
        raise InputError(
            f"Subset {quoted(subset.name)} lists {listed(sorted(unknown))}, but the predictors are "
            f"{listed(sample.names)}. A method is written as {{'name': 'fdr'}}."
        )
    if task.validation is None:
        raise InputError(
            f"Subset {quoted(subset.name)} is a fixed list, which needs validation data: if it was "
            "chosen on these rows, cross-validation would flatter it. Give validation data, or "
            "name the method that selects it."
        )


def count_cells(task: Task) -> int:
    """The size of the table once each level has a column of its own."""
    sample = task.sample
    widths = {name: len(labels) for name, labels in sample.levels.items() if name in sample.names}
    cells = (len(sample.names) + sum(widths.values()) - len(widths)) * len(sample.y)
    if cells > task.limits.max_cells and widths:
        raise LimitError(
            f"With a column per level the table has {cells:,} cells, and the limit is "
            f"{task.limits.max_cells:,}. Ignore {quoted(max(widths, key=widths.__getitem__))}, "
            "which has the most levels."
        )
    return cells


def check_scales(sample: Sample, degree: int) -> None:
    ranges = np.fmax.reduce(sample.x, axis=1) - np.fmin.reduce(sample.x, axis=1)
    exponents = np.abs(np.log10(np.append(np.ptp(sample.y), ranges)))
    names = [sample.response, *sample.names]
    if extreme := [names[at] for at in np.flatnonzero(exponents > _SAFE_EXPONENT / degree)]:
        raise InputError(
            f"The values of {listed(extreme)} are too large or too small to multiply: rescale them."
        )
