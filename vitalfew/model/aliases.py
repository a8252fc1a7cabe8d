"""Terms that the data cannot tell apart: their columns span the same space."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np

from vitalfew.arrays import Floats, Ints
from vitalfew.linear.spans import centred, centred_span
from vitalfew.linear.tolerances import SPANNED
from vitalfew.model.encoding import Encoding
from vitalfew.model.term import Term, degree_of, main_effect, simplest_first

_GLANCE_ROWS = 48
_MOST_LEVELS = 5
_MOST_CROSSED = 256
_MOST_SUSPECTS = 500
_MOST_CELLS = 20_000_000

Aliases = dict[Term, list[Term]]


def find_aliases(
    encoding: Encoding, terms: Sequence[Term], candidates: Sequence[Term] = ()
) -> Aliases:
    """The terms that have aliases, with those aliases, the simplest first.

    They are sought among all main effects, the squares and products of factors with few levels,
    and the `candidates`.
    """
    if not terms:
        return {}
    sample = encoding.sample
    labelled = [main_effect(at) for at, name in enumerate(sample.names) if name in sample.levels]
    others = [*labelled, *candidates]
    widths = encoding.widths(others)
    unusual = np.flatnonzero((widths > 1) | (np.fromiter(map(degree_of, others), np.int64) > 2))
    suspects = _suspects(encoding, [term for term in terms if encoding.width(term) == 1])
    aliases: Aliases = {}
    for term in terms:
        alike = unusual[widths[unusual] == encoding.width(term)]
        room = _MOST_CELLS // (encoding.n_rows * max(encoding.width(term), 1))
        rivals = {*suspects.get(term, ()), *(others[at] for at in alike[:room].tolist())} - {term}
        if rivals and (same := _same_span(encoding, term, sorted(rivals, key=simplest_first))):
            aliases[term] = same
    return aliases


def _same_span(encoding: Encoding, term: Term, others: list[Term]) -> list[Term]:
    """The others have as many columns as the term."""
    basis = centred_span(encoding.columns(term))
    blocks = centred(encoding.matrix(others)).reshape(len(others), -1, encoding.n_rows)
    parts = blocks @ basis.T
    totals = np.einsum("ijk,ijk->i", blocks, blocks)
    inside = (np.einsum("ijk,ijk->i", parts, parts) > (1 - SPANNED) * totals) & (totals > SPANNED)
    return [
        others[at]
        for at in np.flatnonzero(inside).tolist()
        if len(basis) == 1 or np.linalg.matrix_rank(parts[at], rtol=SPANNED**0.5) == len(basis)
    ]


def _suspects(encoding: Encoding, terms: list[Term]) -> dict[Term, list[Term]]:
    """Lines, squares and products that, in a few rows, lie at a term's angle to a random line."""
    sample, (rows, probe) = encoding.sample, _probe(encoding.n_rows)
    glance = sample.x[:, rows]
    for variable in np.flatnonzero(np.isnan(glance.sum(axis=1))).tolist():
        glance[variable] = encoding.columns(main_effect(variable))[0, rows]
    with np.errstate(all="ignore"):
        lines = _angles(glance, probe)
    firsts, seconds, products = _products(encoding, glance, rows, probe)
    angles = np.concatenate([lines, products])

    def named(places: Ints) -> Iterator[Term]:
        for at in places[:_MOST_SUSPECTS].tolist():
            if at < len(lines):
                yield main_effect(at)
            else:
                first, second = int(firsts[at - len(lines)]), int(seconds[at - len(lines)])
                yield ((first, 2),) if first == second else ((first, 1), (second, 1))

    own = _angles(encoding.matrix(terms)[:, rows], probe)
    order = np.argsort(angles)
    lows, highs = np.searchsorted(angles[order], [own - 1e-7, own + 1e-7])
    return {
        term: [other for other in named(order[low:high]) if encoding.width(other) == 1]
        for term, low, high in zip(terms, lows, highs, strict=True)
    }


@lru_cache(maxsize=8)
def _probe(n_rows: int) -> tuple[Ints, Floats]:
    random = np.random.default_rng(0)
    rows = np.sort(random.permutation(n_rows)[:_GLANCE_ROWS])
    return rows, centred(random.normal(size=len(rows)))


def _products(
    encoding: Encoding, glance: Floats, rows: Ints, probe: Floats
) -> tuple[Ints, Ints, Floats]:
    """Both factors of each square and product, and its angle to the probe."""
    # A continuous factor shows it in its first few rows, which spares sorting the rest.
    few = np.flatnonzero(_count_levels(glance[:, :8]) <= _MOST_LEVELS)
    if not len(few):
        return few, few, np.zeros(0)
    few = few[_count_levels(glance[few]) <= _MOST_LEVELS]
    few = few if len(few) <= _MOST_CROSSED else few[:0]
    few = few[encoding.widths([main_effect(variable) for variable in few.tolist()]) == 1]
    coded = encoding.matrix([main_effect(variable) for variable in few.tolist()])[:, rows]
    firsts, seconds = np.triu_indices(len(few))
    return few[firsts], few[seconds], _angles(coded[firsts] * coded[seconds], probe)


def _count_levels(values: Floats) -> Ints:
    counts: Ints = 1 + (np.diff(np.sort(values)) > 0).sum(axis=1)
    return counts


def _angles(columns: Floats, probe: Floats) -> Floats:
    """The size of each column's product with the probe, at length 1. 0 for a constant one."""
    columns = centred(columns)
    lengths = np.sqrt(np.vecdot(columns, columns))
    angles: Floats = np.abs(columns @ probe) / np.where(lengths > 0, lengths, np.inf)
    return angles
