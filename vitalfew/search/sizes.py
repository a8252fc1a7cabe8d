"""Model sizes that the data and the rules allow, and defaults that suit them."""

import inspect
from random import Random

import numpy as np

from vitalfew.arrays import Floats, Ids
from vitalfew.errors import InputError, listed
from vitalfew.linear.spans import orthonormal_span
from vitalfew.linear.tolerances import SPANNED
from vitalfew.model.rules import fits
from vitalfew.schema.search import LARGEST_MODEL
from vitalfew.search.space import Space

_TRIALS = 4000

# Requests are checked in the API process, which should not wait for a compiler.
_fits = inspect.unwrap(fits)


def refuse_too_large(space: Space, setting: str, size: int | None) -> None:
    if size is not None and size > space.n_runs - 2:
        raise InputError(
            f"'{setting}' is {size}, but {space.n_runs} rows allow at most {space.n_runs - 2} "
            "terms, since the intercept and the error need a row each. Lower it."
        )
    if size is not None and size < len(space.heredity.forced):
        raise InputError(
            f"'{setting}' is {size}, but every model holds the forced terms "
            f"{listed(space.names(space.heredity.forced))}, which count. Raise it."
        )


def usual_size(space: Space, pilot: int = 0) -> int:
    """What this many runs can usually identify, or a `pilot` model's size with room for parents."""
    usual = len(space.heredity.forced) + min(3 + space.n_runs // 5, 10)
    return min(max(usual, pilot + (pilot + 3) // 4), LARGEST_MODEL)


def smallest_model(space: Space, largest: int) -> Ids:
    """Where a search starts: the forced terms with the parents that they need. May be empty."""
    if not space.heredity.forced:
        return np.zeros(0, np.int32)
    examples = example_models(space, largest, enough=1)
    return examples[min(examples)]


def example_models(space: Space, largest: int, enough: int | None = None) -> dict[int, Ids]:
    """A full-rank model of each size that turns up on the way to `largest` terms, or to `enough`.

    The first attempt takes the terms in order, which nearly always does. Exclusions, groups and
    categories can lead it into a dead end, so later attempts take them at random.
    """
    if (largest, enough) not in space.examples:
        space.examples[largest, enough] = _build_examples(space, largest, enough)
    return space.examples[largest, enough]


def _build_examples(space: Space, largest: int, enough: int | None) -> dict[int, Ids]:
    heredity, random = space.heredity, Random(0)
    by_width = np.argsort(space.widths, kind="stable")
    order = by_width[~space.too_wide[by_width]][:_TRIALS].tolist()
    tangled = heredity.rivals or heredity.rules.bound or space.widths.max() > 1
    found: dict[int, Ids] = {}
    for _ in range(min(200, _TRIALS // len(order)) if tangled else 1):
        builder = _Builder(space, largest, random)
        for terms in [heredity.forced, *([term] for term in order)]:
            if builder.add(terms):
                found.setdefault(len(builder.model), np.array(sorted(builder.model), np.int32))
            elif terms is heredity.forced:
                break
            if max(found, default=0) >= (enough or largest):
                return found
        random.shuffle(order)
    if not any(found):
        raise InputError(_why_no_model(space, largest))
    return found


class _Builder:
    def __init__(self, space: Space, largest: int, random: Random) -> None:
        self.space, self.largest, self.random = space, largest, random
        self.model: set[int] = set()
        self.basis: Floats = np.empty((0, space.n_runs))

    def add(self, terms: list[int]) -> bool:
        """Adds the terms with what they need, if that gives a model."""
        grown = self._completed(self.model.union(terms))
        if grown is None:
            return False
        basis = self.basis
        for term in filter(self.space.held_terms, sorted(grown - self.model)):
            if self.space.too_wide[term]:
                return False
            own = self.space.basis(term)
            if not 0 < len(own) <= self.space.widest - len(basis):
                return False
            left = orthonormal_span(own - own @ basis.T @ basis, 2 * SPANNED)
            if len(left) < len(own):
                return False
            basis = np.concatenate([basis, left])
        self.model, self.basis = grown, basis
        return True

    def _completed(self, model: set[int]) -> set[int] | None:
        heredity = self.space.heredity
        while len(model := heredity.implied_by(model)) <= self.largest:
            present = np.zeros(self.space.n_terms, np.bool_)
            present[list(model)] = True
            unfit = [t for t in sorted(model - self.model) if not _fits(heredity.rules, present, t)]
            if not unfit:
                return model
            parents = heredity.parents[unfit[0]]
            if not parents or model.intersection(parents):
                return None
            model.add(self.random.choice(parents))
        return None


def _why_no_model(space: Space, largest: int) -> str:
    if forced := space.heredity.forced:
        return (
            f"No model of at most {largest} terms holds the forced terms "
            f"{listed(space.names(forced))}: they are aliased with each other, need more rows, or "
            "need parents that do not fit. Force fewer terms, or allow larger models."
        )
    return (
        f"No model of at most {largest} terms obeys 'heredity' and can be estimated from "
        f"{space.n_runs} rows. Relax 'heredity', or allow larger models."
    )
