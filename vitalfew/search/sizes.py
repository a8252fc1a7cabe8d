"""Model sizes that the data and the rules allow, and defaults that suit them."""

import inspect
from random import Random

import numpy as np

from vitalfew.arrays import Flags, Floats, Ids
from vitalfew.errors import InputError, listed
from vitalfew.linear.tolerances import SPANNED
from vitalfew.model.rules import fits
from vitalfew.schema.search import LARGEST_MODEL
from vitalfew.search.space import Space

_TRIALS = 4000
_LONGEST_PILOT = 60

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


def default_max_size(space: Space, pilot: int) -> int:
    """What this many runs can usually identify, or the pilot's size with room for parents."""
    usual = len(space.heredity.forced) + min(3 + space.n_runs // 5, 10)
    return min(max(usual, pilot + (pilot + 3) // 4), LARGEST_MODEL)


def pilot_size(space: Space) -> int:
    """The size of a model that forward selection finds clearly worth its terms.

    A product that is partly aliased with several main effects can lead it astray, so it also runs
    with main effects preferred, and with them alone.
    """
    is_main = np.repeat(space.heredity.rules.is_main, np.diff(space.problem.start))
    preferences = (1,) if is_main.all() or not is_main.any() else (1, 0.3, 0)
    sizes = (_forward_size(space, is_main, np.where(is_main, 1, weight)) for weight in preferences)
    return len(space.heredity.forced) + max(sizes)


def _forward_size(space: Space, is_main: Flags, weights: Floats) -> int:
    problem, runs = space.problem, space.degrees_of_freedom
    norms = np.einsum("ij,ij->i", problem.columns, problem.columns)
    cross, rss, rows = problem.cross.copy(), problem.base_rss, np.empty((0, len(norms)))
    # With more candidates than runs, the last runs can be fitted by chance.
    longest = runs - 2 if np.count_nonzero(weights) <= runs else 2 * runs // 3
    best, best_score, price = 0, runs * np.log(rss), 0.0
    for size in range(1, min(longest, problem.capacity, _LONGEST_PILOT) + 1):
        gains = cross**2 / np.where(norms > SPANNED, norms, np.inf)
        column = int((gains * weights).astype(np.float32).argmax())
        if gains[column] * weights[column] <= problem.floor or size > 2 * best + 24:
            break
        row = problem.columns @ problem.columns[column] - rows[:, column] @ rows
        row /= np.sqrt(norms[column])
        rss = max(rss - gains[column], problem.floor)
        cross -= row * cross[column] / row[column]
        norms -= row**2
        rows = np.vstack([rows, row])
        # The best of many terms gains about 2 ln(terms) by chance, and more as the runs are used.
        price += 2 * np.log(3 * (is_main.sum() if is_main[column] else len(norms)))
        score = runs * np.log(rss) + price * (runs / (runs - size)) ** 0.5
        if score < best_score:
            best, best_score = size, score
    return best


def example_models(space: Space, largest: int) -> dict[int, Ids]:
    """A full-rank model of each size that turns up on the way to `largest` terms.

    The first attempt takes the terms in order, which nearly always does. Exclusions, groups and
    categories can lead it into a dead end, so later attempts take them at random.
    """
    heredity, random = space.heredity, Random(0)
    order = np.argsort(space.widths, kind="stable")[:_TRIALS].tolist()
    tangled = heredity.rivals or heredity.rules.bound or space.widths.max() > 1
    found: dict[int, Ids] = {}
    for _ in range(min(200, _TRIALS // len(order)) if tangled else 1):
        builder = _Builder(space, largest, random)
        for terms in [heredity.forced, *([term] for term in order)]:
            if builder.add(terms):
                found.setdefault(len(builder.model), np.array(sorted(builder.model), np.int32))
            elif terms is heredity.forced:
                break
            if largest in found:
                return found
        random.shuffle(order)
    if not any(found):
        raise InputError(_why_no_model(space, largest))
    return found


class _Builder:
    def __init__(self, space: Space, largest: int, random: Random) -> None:
        self.space, self.largest, self.random = space, largest, random
        self.model: set[int] = set()
        self.columns: Floats = np.empty((0, space.n_runs))

    def add(self, terms: list[int]) -> bool:
        """Adds the terms with what they need, if that gives a model."""
        grown = self._completed(self.model.union(terms))
        if grown is None:
            return False
        columns = np.concatenate([self.columns, *map(self.space.unit_columns, grown - self.model)])
        if len(columns) > self.space.widest:
            return False
        if (np.linalg.eigvalsh(columns @ columns.T) < 2 * SPANNED).any():
            return False
        self.model, self.columns = grown, columns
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
