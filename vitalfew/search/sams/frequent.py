"""How often sets of terms occur in the good set, and the most frequent, by branch and bound."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from vitalfew.arrays import Bits, Flags, Ids, Ints
from vitalfew.compiled import inlined_kernel, inner_kernel, lean_kernel, signed, unsigned
from vitalfew.model.rules import Rules, allows, mark, size_of

_MOST_TERMS = 2000
_STEP_WORDS = 50_000_000
_MOST_STEPS = 200


class Occurrences(NamedTuple):
    """Which good models hold each term, with the most frequent terms first."""

    terms: Ids
    places: Ids
    """Where each candidate term is in `terms`, or -1."""
    bits: Bits
    n_models: int


class _Branches(NamedTuple):
    """By depth: the terms that can extend the current set, and how often each would occur."""

    places: Ints
    counts: Ints
    sizes: Ints
    cursors: Ints
    holders: Bits
    model: Ids
    present: Flags
    best: Ids
    """By size, the most frequent models so far."""
    best_counts: Ints


def occurrences(models: Ids, n_terms: int) -> Occurrences:
    counts = np.bincount(models.ravel(), minlength=n_terms)
    terms = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)].astype(np.int32)
    places = np.full(n_terms, -1, np.int32)
    places[terms] = np.arange(len(terms))
    bits = np.zeros((len(terms), (len(models) + 63) // 64), np.uint64)
    _set_bits(models, places, bits)
    return Occurrences(terms, places, bits, len(models))


def count_holders(found: Occurrences, models: Ids) -> Ints:
    """For each model, the number of good models that contain it."""
    counts = np.zeros(len(models), np.int64)
    _count_holders(found, np.ascontiguousarray(models), counts)
    return counts


def most_frequent(
    found: Occurrences, rules: Rules, max_size: int, per_size: int, check: Callable[[], None]
) -> tuple[Ids, bool]:
    """The most frequent hereditary models of each size, and whether the search was completed."""
    width = min(len(found.terms), _MOST_TERMS)
    branches = _Branches(
        np.zeros((max_size + 1, width), np.int64),
        np.zeros((max_size + 1, width), np.int64),
        np.zeros(max_size + 1, np.int64),
        np.zeros(max_size + 1, np.int64),
        np.full((max_size + 1, found.bits.shape[1]), ~np.uint64(0)),
        np.zeros(max_size, np.int32),
        np.zeros(len(found.places), np.bool_),
        np.full((max_size + 1, per_size, max_size), -1, np.int32),
        np.zeros((max_size + 1, per_size), np.int64),
    )
    branches.places[0], branches.sizes[0] = np.arange(width), width
    branches.counts[0] = np.bitwise_count(found.bits[:width]).sum(axis=1)
    depth = 0
    for _ in range(_MOST_STEPS):
        if (depth := _branch(found, rules, branches, depth, _STEP_WORDS)) < 0:
            break
        check()
    # Sorting as unsigned numbers leaves the padding at the end.
    models = np.sort(branches.best[branches.best_counts > 0].view(np.uint32), axis=1)
    return models.view(np.int32), depth < 0


@lean_kernel
def count_pairs(models: Ids, counts: Ids) -> None:
    for row in range(len(models)):
        for second in range(models.shape[1]):
            for first in range(second):
                counts[unsigned(models[row, first]), unsigned(models[row, second])] += 1


@lean_kernel
def _set_bits(models: Ids, places: Ids, bits: Bits) -> None:
    for row in range(len(models)):
        for at in range(models.shape[1]):
            bits[places[models[row, at]], row >> 6] |= np.uint64(1) << np.uint64(row & 63)


@inlined_kernel
def _ones(word: np.uint64) -> int:
    """The number of bits set. The compiler knows this idiom, and uses the processor's own count."""
    word = word - ((word >> np.uint64(1)) & np.uint64(0x5555555555555555))
    pairs = np.uint64(0x3333333333333333)
    word = (word & pairs) + ((word >> np.uint64(2)) & pairs)
    word = (word + (word >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return signed((word * np.uint64(0x0101010101010101)) >> np.uint64(56))


@lean_kernel
def _count_holders(found: Occurrences, models: Ids, counts: Ints) -> None:
    for row in range(len(models)):
        size = size_of(models[row])
        for word in range(found.bits.shape[1]):
            holders = ~np.uint64(0)
            for at in range(size):
                place = found.places[models[row, at]]
                holders &= found.bits[place, word] if place >= 0 else np.uint64(0)
            counts[row] += _ones(holders)


@lean_kernel
def _branch(found: Occurrences, rules: Rules, tree: _Branches, depth: int, effort: int) -> int:
    """Searches on from `depth` until the effort is spent. Returns the depth, -1 at the end."""
    max_size, words = len(tree.model), found.bits.shape[1]
    while depth >= 0 and effort > 0:
        at = tree.cursors[depth]
        if at == tree.sizes[depth]:
            depth -= 1
            continue
        tree.cursors[depth] += 1
        place, count = tree.places[depth, at], tree.counts[depth, at]
        tree.model[depth] = found.terms[place]
        _rank(rules, tree, depth + 1, count)
        # No larger set is more frequent, so it must already beat the last place of some size.
        bound = count
        for size in range(depth + 2, min(max_size, depth + tree.sizes[depth] - at) + 1):
            bound = min(bound, tree.best_counts[size, -1])
        if count > bound:
            effort -= (tree.sizes[depth] - at) * (words + 8)
            depth += 1
            _list_extensions(found, tree, depth, place, bound)
    return depth


@inner_kernel
def _list_extensions(
    found: Occurrences, tree: _Branches, depth: int, last: int, bound: int
) -> None:
    """Keeps the later siblings of the last term that occur with the set over `bound` times."""
    holders, kept = tree.holders[depth], 0
    for word in range(len(holders)):
        holders[word] = tree.holders[depth - 1, word] & found.bits[last, word]
    for sibling in range(tree.cursors[depth - 1], tree.sizes[depth - 1]):
        if tree.counts[depth - 1, sibling] <= bound:
            break
        place, count = tree.places[depth - 1, sibling], 0
        bits = found.bits[place]
        for word in range(len(holders)):
            count += _ones(holders[word] & bits[word])
        if count > bound:
            # Most frequent first, so that the bounds rise early.
            at = kept
            while at > 0 and tree.counts[depth, at - 1] < count:
                tree.places[depth, at] = tree.places[depth, at - 1]
                tree.counts[depth, at] = tree.counts[depth, at - 1]
                at -= 1
            tree.places[depth, at], tree.counts[depth, at] = place, count
            kept += 1
    tree.cursors[depth], tree.sizes[depth] = 0, kept


@inner_kernel
def _rank(rules: Rules, tree: _Branches, size: int, count: int) -> None:
    """Enters the current set among the best of its size, if it is a model and frequent enough."""
    counts, best = tree.best_counts[size], tree.best[size]
    if count <= counts[-1]:
        return
    mark(tree.present, tree.model, size, True)
    if allows(rules, tree.present, tree.model, size):
        rank = len(counts) - 1
        while rank > 0 and counts[rank - 1] < count:
            counts[rank] = counts[rank - 1]
            for at in range(size):
                best[rank, at] = best[rank - 1, at]
            rank -= 1
        counts[rank] = count
        for at in range(size):
            best[rank, at] = tree.model[at]
    mark(tree.present, tree.model, size, False)
