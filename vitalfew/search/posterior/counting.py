"""How many models heredity allows, by size and by number of main effects.

Terms fall into layers, each with all its parents in earlier ones. A draw picks c of a layer's A
admissible terms and stands for all C(A, c) such picks, which gives an unbiased count under any
rules. Where all factors are alike, every draw with the same c gives the same weight, so the count
is exact: it is then the closed formula of Wolters and Bingham.
"""

from typing import NamedTuple

import numpy as np

from vitalfew.arrays import Bits, Flags, Floats, Ids
from vitalfew.compiled import inner_kernel, lean_kernel, signed
from vitalfew.model.heredity import Heredity
from vitalfew.model.rules import Rules, add_group, allows, fits, mark, size_of
from vitalfew.search.draws import below, new_stream

_WORK = 400_000
"""Terms to look at for one estimate."""


class _Draw(NamedTuple):
    model: Ids
    present: Flags
    admissible: Ids
    stream: Bits


class ModelCounter:
    """Counts regardless of rank."""

    def __init__(self, heredity: Heredity, n_terms: int | None = None, effort: float = 1) -> None:
        """Among the first `n_terms` terms: by default, all. `effort` scales an estimate's work."""
        self.effort = effort
        self.rules = rules = heredity.rules
        self.forced = heredity.forced
        self.layers = np.unique(np.minimum(_layers(rules), n_terms or len(rules.forced)))
        children = np.bincount(rules.parents, minlength=len(rules.forced))
        self.exact = (
            heredity.whole_family
            and len(self.layers) <= 3
            and len(set(children[rules.is_main & ~rules.forced].tolist())) <= 1
            and rules.is_main[rules.forced].all()
            and not (heredity.spec.parents or heredity.together or heredity.rivals)
        )

    def by_class(self, largest: int) -> Floats:
        """Counts by size and by number of main effects."""
        counts: Floats = self._count(np.array([self.forced], np.int32), largest, 4 * _WORK)[0]
        return counts

    def containing(self, models: Ids, size: int) -> Floats:
        """For each hereditary model, the number of models of this size that contain it."""
        counts: Floats = self._count(models, size, _WORK // 4)[:, size].sum(axis=1)
        return counts

    def _count(self, models: Ids, largest: int, work: int) -> Floats:
        n_terms = len(self.rules.forced)
        rounds = (
            1
            if self.exact
            else max(int(self.effort * min(work // (n_terms * (largest + 1)), 2000)), 4)
        )
        draw = _Draw(
            np.zeros(largest + 1, np.int32),
            np.zeros(n_terms, np.bool_),
            np.zeros(n_terms, np.int32),
            new_stream(0),
        )
        counts = np.zeros((len(models), largest + 1, largest + 1))
        _count(self.rules, self.layers, draw, np.ascontiguousarray(models), rounds, counts)
        return np.minimum(counts / rounds, 1e300)


def _layers(rules: Rules) -> Ids:
    """Where each layer starts, and where the last one ends. Main effects have their own."""
    last_parents = np.where(rules.needed > 0, rules.shortcuts[:, 1].astype(np.int64), -1)
    starts = [0]
    while (start := starts[-1]) < len(last_parents):
        ends = (last_parents[start:] >= start) | (rules.is_main[start:] != rules.is_main[start])
        starts.append(start + int(np.append(ends, True).argmax()))
    return np.array(starts, np.int32)


@lean_kernel
def _count(
    rules: Rules, layers: Ids, draw: _Draw, models: Ids, rounds: int, counts: Floats
) -> None:
    largest = counts.shape[1] - 1
    for row in range(len(models)):
        given = size_of(models[row])
        for _ in range(rounds):
            for first_picks in range(largest - given + 1 if len(layers) > 2 else 1):
                for at in range(given):
                    draw.model[at] = models[row, at]
                mark(draw.present, draw.model, given, True)
                size = _extend(rules, layers, draw, given, first_picks, counts[row])
                mark(draw.present, draw.model, size, False)


@inner_kernel
def _extend(
    rules: Rules, layers: Ids, draw: _Draw, size: int, first_picks: int, counts: Floats
) -> int:
    """One draw. The first layer's picks are given, and every number is tallied for the last."""
    largest, weight = len(counts) - 1, 1.0
    for layer in range(len(layers) - 1):
        found = _list_admissible(rules, draw, signed(layers[layer]), signed(layers[layer + 1]))
        picks, last = min(found, largest - size), layer == len(layers) - 2
        if last:
            _tally(rules, draw, size, weight, counts)
        elif layer > 0:
            weight *= picks + 1
            picks = below(draw.stream, picks + 1)
        elif first_picks <= picks:
            picks = first_picks
        else:
            return size
        for pick in range(picks):
            at = pick + below(draw.stream, found - pick)
            term, draw.admissible[at] = draw.admissible[at], draw.admissible[pick]
            if size + rules.group_size[term] > largest:
                return size
            size = add_group(rules, draw.present, draw.model, size, signed(term))
            weight *= (found - pick) / (pick + 1)
            if last:
                _tally(rules, draw, size, weight, counts)
    return size


@inner_kernel
def _list_admissible(rules: Rules, draw: _Draw, start: int, end: int) -> int:
    found = 0
    for term in range(start, end):
        leads_group = rules.partner[term] >= term
        draw.admissible[found] = term
        found += leads_group and not draw.present[term] and fits(rules, draw.present, term)
    return found


@inner_kernel
def _tally(rules: Rules, draw: _Draw, size: int, weight: float, counts: Floats) -> None:
    if allows(rules, draw.present, draw.model, size):
        mains = 0
        for at in range(size):
            mains += rules.is_main[draw.model[at]]
        counts[size, mains] += weight
