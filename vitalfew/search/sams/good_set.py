"""The good set: the best distinct models that the chains visited."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from vitalfew.arrays import Floats, Ids
from vitalfew.plan import ModelBatch
from vitalfew.schema.search import GoodModels, Raster, TermPair
from vitalfew.search.posterior.probabilities import by_name
from vitalfew.search.sams.clusters import cluster_models
from vitalfew.search.sams.frequent import count_pairs
from vitalfew.search.space import Space

_MOST_CONSIDERED = 10_000
_VISITS_AT_ONCE = 50_000
_LOW_BITS = (1 << 24) - 1
_RASTER_ROWS = 500
_LISTED_TERMS = 500
_LISTED_PAIRS = 200


@dataclass(frozen=True)
class GoodSet:
    """Best first."""

    models: Ids
    rss: Floats


def good_set(
    space: Space, batches: Sequence[ModelBatch], count: int | None, pause: Callable[[], None]
) -> GoodSet:
    most = count or _MOST_CONSIDERED
    models, rss = batches[0].terms[:0], np.empty(0)
    for group in _grouped(batches):
        visits = np.concatenate([batch.rss for batch in group])
        terms = np.concatenate([batch.terms for batch in group])
        if len(rss) == most:
            # With room for near ties, so that how the batches were cut decides none.
            rows = np.flatnonzero(visits <= rss[-1] * (1 + 1e-8))
            terms, visits = terms.take(rows, axis=0), visits[rows]
        models, rss = np.concatenate([models, terms]), np.concatenate([rss, visits])
        models, rss = _best_distinct(space, models, rss, most)
        pause()
    count = count or _natural_count(rss)
    return GoodSet(models[:count], np.sort(rss[:count]))


def _grouped(batches: Sequence[ModelBatch]) -> Iterator[Sequence[ModelBatch]]:
    """Groups that grow, since ever fewer visits beat the cutoff."""
    start, visits, wanted = 0, 0, _VISITS_AT_ONCE
    for end, batch in enumerate(batches, 1):
        visits += len(batch.rss)
        if visits >= wanted or end == len(batches):
            yield batches[start:end]
            start, visits, wanted = end, 0, min(2 * wanted, 10 * _VISITS_AT_ONCE)


def _best_distinct(space: Space, models: Ids, rss: Floats, most: int) -> tuple[Ids, Floats]:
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


def describe(space: Space, good: GoodSet, n_clusters: int, seed: int) -> GoodModels:
    count = len(good.models)
    frequencies = np.bincount(good.models.ravel()) / count
    return GoodModels(
        count=count,
        term_frequencies=by_name(space, frequencies, 1 / count, _LISTED_TERMS),
        pair_frequencies=_pairs(space, good.models, frequencies),
        raster=_raster(space, good, n_clusters, seed),
    )


def _pairs(space: Space, models: Ids, frequencies: Floats) -> list[TermPair]:
    common = np.sort(np.argsort(-frequencies, kind="stable")[:_LISTED_TERMS])
    places = np.full(space.n_terms, len(common), np.int32)
    places[common] = np.arange(len(common))
    counts = np.zeros((len(common) + 1, len(common) + 1), np.int64)
    count_pairs(places.take(models), counts)
    flat = counts[:-1, :-1].ravel()
    pairs = np.flatnonzero(flat > 0)
    pairs = np.sort(pairs - flat[pairs] * len(flat))[:_LISTED_PAIRS] % len(flat)
    firsts, seconds = (space.names(common[each].tolist()) for each in divmod(pairs, len(common)))
    return [
        TermPair(terms=(first, second), frequency=share)
        for first, second, share in zip(
            firsts, seconds, (flat[pairs] / len(models)).tolist(), strict=True
        )
    ]


def _raster(space: Space, good: GoodSet, n_clusters: int, seed: int) -> Raster:
    count = len(good.models)
    rows = np.linspace(0, count - 1, min(count, _RASTER_ROWS)).round().astype(np.int64)
    models = good.models[rows]
    coefficients = space.coefficients(models)
    used = np.bincount(models.ravel()) > 0
    terms = (np.cumsum(used, dtype=np.int32) - 1).take(models)
    # Five digits are more than a colour shows, and halve the size of the result.
    scale = 10.0 ** (4 - np.floor(np.log10(np.abs(coefficients).max() or 1)))
    return Raster(
        term_names=space.names(np.flatnonzero(used).tolist()),
        rank=(rows + 1).tolist(),
        terms=terms.tolist(),
        coefficients=((coefficients * scale).round() / scale).tolist(),
        rss=good.rss[rows].tolist(),
        cluster=cluster_models(terms, coefficients * scale, n_clusters, seed).tolist(),
    )
