"""The good set: the best distinct models that the chains visited."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from vitalfew.arrays import Floats, Ids
from vitalfew.model.error_model import ErrorModel
from vitalfew.schema.search import GoodModels, Raster
from vitalfew.search.posterior.probabilities import by_name
from vitalfew.search.regression import Regression, effects_and_rss, terms_in
from vitalfew.search.sams.clusters import cluster_models
from vitalfew.search.sams.frequent import count_pairs
from vitalfew.search.space import Space
from vitalfew.search.sums import model_sums

_MOST_CONSIDERED = 10_000
_VISITS_AT_ONCE = 50_000
_LOW_BITS = (1 << 24) - 1
_FEWEST_GOOD = 10
_RASTER_ROWS = 500
_LISTED_TERMS = 500
_LISTED_PAIRS = 200


@dataclass(frozen=True)
class GoodSet:
    """Best first."""

    models: Ids
    rss: Floats


Visits = tuple[Ids, Floats]
"""Models, and their RSS."""


def good_set(space: Space, chains: Sequence[Any], count: int | None) -> GoodSet:
    """From each chain's `best_distinct`."""
    found = [(np.asarray(models, np.int32), np.asarray(rss, float)) for models, rss in chains]
    models, rss = best_distinct(space, found, count) if found[1:] else found[0]
    count = count or _natural_count(rss)
    return GoodSet(models[:count], np.sort(rss[:count]))


def best_distinct(space: Space, visits: Iterable[Visits], count: int | None) -> Visits:
    """Best first. They are sorted out as they come, so that a long walk needs little memory."""
    most, waiting, n_waiting, cutoff = count or _MOST_CONSIDERED, [], 0, np.inf
    for models, rss in visits:
        # With room for near ties, so that how the visits were cut decides none.
        rows = np.flatnonzero(rss <= cutoff * (1 + 1e-8))
        waiting.append((models.take(rows, axis=0), rss[rows]))
        if (n_waiting := n_waiting + len(rows)) >= _VISITS_AT_ONCE:
            waiting, n_waiting = [_sorted_out(space, waiting, most)], 0
            cutoff = waiting[0][1][-1] if len(waiting[0][1]) == most else np.inf
    return _sorted_out(space, waiting, most)


def _sorted_out(space: Space, visits: list[Visits], most: int) -> Visits:
    models, rss = map(np.concatenate, zip(*visits, strict=True))
    keys = space.keys(models)
    by_key = np.argsort(keys)
    keys = keys[by_key]
    distinct = by_key[np.append(True, keys[1:] != keys[:-1])]
    # The RSS's leading bits, then the place in key order: one quick sort that also settles ties.
    packed = rss[distinct].view(np.int64) & ~_LOW_BITS | np.arange(len(distinct))
    best = distinct[np.sort(packed)[:most] & _LOW_BITS]
    return models.take(best, axis=0), rss[best]


def _natural_count(rss: Floats) -> int:
    """Ends the set at the knee of the sorted RSS, where the walk's escapes from good regions begin.

    The knee is the point furthest below the line from the median model to the worst.
    """
    upper = rss[len(rss) // 2 :]
    return len(rss) // 2 + int((np.linspace(upper[0], upper[-1], len(upper)) - upper).argmax()) + 1


def as_good_as(good: GoodSet, terms: list[int]) -> GoodSet:
    """Up to the last model that holds the terms, which bound its RSS.

    The later ones fit worse than that smaller model. At low noise they are most of the set, and
    would bury it. Rivals that fit as well all stay.
    """
    wanted = np.bincount(np.array(terms, np.int64), minlength=good.models.max() + 1)
    holders = np.flatnonzero(model_sums(wanted, good.models) == len(terms))
    count = max(holders[-1] + 1, _FEWEST_GOOD) if len(holders) else len(good.rss)
    return GoodSet(good.models[:count], good.rss[:count])


def describe(space: Space, good: GoodSet, errors: ErrorModel, n_clusters: int) -> GoodModels:
    """`errors` are those of the walk."""
    count = len(good.models)
    frequencies = np.bincount(good.models.ravel()) / count
    return GoodModels(
        count=count,
        scale=errors.scale,
        term_frequencies=by_name(space, frequencies, 1 / count, _LISTED_TERMS),
        pair_frequencies=_pairs(space, good.models, frequencies),
        raster=_raster(space, good, errors, n_clusters),
    )


def _pairs(space: Space, models: Ids, frequencies: Floats) -> list[Any]:
    listed = min(np.count_nonzero(frequencies), _LISTED_TERMS)
    common = np.sort(np.argsort(-frequencies, kind="stable")[:listed])
    places = np.full(space.n_terms, len(common), np.int32)
    places[common] = np.arange(len(common))
    counts = np.zeros((len(common) + 1, len(common) + 1), np.int32)
    count_pairs(places.take(models), counts)
    counts[-1] = counts[:, -1] = 0
    flat = counts.ravel()
    pairs = np.flatnonzero(flat > 0)
    ranks = pairs - flat[pairs] * np.int64(len(flat))
    if len(ranks) > _LISTED_PAIRS:
        ranks = np.partition(ranks, _LISTED_PAIRS)[:_LISTED_PAIRS]
    pairs = np.sort(ranks) % len(flat)
    firsts, seconds = (space.names(common[each].tolist()) for each in divmod(pairs, len(counts)))
    return [
        {"terms": (first, second), "frequency": share}
        for first, second, share in zip(
            firsts, seconds, (flat[pairs] / len(models)).tolist(), strict=True
        )
    ]


def _raster(space: Space, good: GoodSet, errors: ErrorModel, n_clusters: int) -> Raster:
    count = len(good.models)
    rows = np.linspace(0, count - 1, min(count, _RASTER_ROWS)).round().astype(np.int64)
    models = good.models[rows]
    regression = Regression(space, errors, terms_in(models), form="unforced")
    coefficients = effects_and_rss(regression.problem(), models)[0]
    used = np.bincount(models.ravel()) > 0
    terms = (np.cumsum(used, dtype=np.int32) - 1).take(models)
    # Five digits are more than a colour shows, and halve the size of the result.
    scale = 10.0 ** (4 - np.floor(np.log10(np.abs(coefficients).max() or 1)))
    return Raster.model_construct(
        term_names=space.names(np.flatnonzero(used).tolist()),
        rank=(rows + 1).tolist(),
        terms=terms.tolist(),
        coefficients=((coefficients * scale).round() / scale).tolist(),
        rss=good.rss[rows].tolist(),
        cluster=cluster_models(terms, coefficients * scale, n_clusters).tolist(),
    )
