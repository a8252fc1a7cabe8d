"""The depth-first walk over every model, in ascending order of terms.

Each step down takes one more column out of all the terms that can still enter, so that the RSS of
a model at the deepest level takes only a few operations.
"""

from math import sqrt
from typing import NamedTuple

import numpy as np

from vitalfew.arrays import Flags, Floats, Ids, Ints
from vitalfew.search.cholesky import RANK_TOLERANCE, Design, dot_rows
from vitalfew.terms.rules import Rules, fits, inlined_kernel, lean_kernel, signed, unsigned

# What `Path.levels` holds for each depth.
_NEXT, _LIVE, _WIDTH, _MAINS, _OWED = range(5)
# What `Path.state` holds.
_DEPTH, _TICKET = range(2)


class Path(NamedTuple):
    """The walk's stack. Threads walk the top levels alike, and share out the subtrees below."""

    share: int
    shares: int
    split_depth: int
    debt: Ids
    """How a term changes the number of terms that a model still owes to `forced` or `together`."""
    state: Ints
    levels: Ints
    model: Ids
    present: Flags
    live: Ids
    """By depth, the later terms that can enter, now or after a later parent."""
    ready: Flags
    rows: Floats
    """Each column's row of the Cholesky factor."""
    norms: Floats
    """By width, what the path leaves of each column's sum of squares."""
    crosses: Floats
    rss: Floats


class Harvest(NamedTuple):
    """Tables are by size and by number of main effects."""

    counts: Ints
    handicaps: Floats
    """By width. A model's cost is its RSS, no lower than `floor`, times this."""
    floor: float
    cutoffs: Floats
    """Models that cost more are counted and not kept."""
    models: Ids
    costs: Floats
    filled: Ints


def new_path(design: Design, rules: Rules, max_size: int, share: int, shares: int) -> Path:
    n_terms, n_columns = len(rules.forced), len(design.columns)
    widest = min(design.capacity, int(np.sort(np.diff(design.start))[-max_size:].sum()))
    follows = rules.forced | (rules.partner < np.arange(n_terms))
    path = Path(
        share,
        shares,
        rules.n_forced + min(3, max(1, max_size - rules.n_forced - 2)),
        np.where(follows, -1, rules.group_size - 1).astype(np.int32),
        np.zeros(2, np.int64),
        np.zeros((max_size + 1, 5), np.int64),
        np.zeros(max_size, np.int32),
        np.zeros(n_terms, np.bool_),
        np.zeros((max_size + 1, n_terms), np.int32),
        np.zeros((max_size + 1, n_terms), np.bool_),
        np.zeros((n_columns, widest + 1)),
        np.zeros((widest + 1, n_columns)),
        np.zeros((widest + 1, n_columns)),
        np.full(widest + 1, design.base_rss),
    )
    path.levels[0, [_LIVE, _OWED]] = n_terms, rules.n_forced
    path.live[0], path.ready[0] = np.arange(n_terms), rules.needed == 0
    path.norms[0] = np.einsum("ij,ij->i", design.columns, design.columns)
    path.crosses[0] = design.cross
    return path


@lean_kernel
def scan(design: Design, rules: Rules, path: Path, harvest: Harvest, effort: int) -> bool:
    """Walks on until the effort is spent or the harvest is nearly full. True once it is over."""
    depth, max_size = path.state[_DEPTH], len(path.model)
    last_row = len(harvest.costs) - len(path.present) - 1
    while depth >= 0 and effort > 0 and harvest.filled[0] < last_row:
        level = path.levels[depth]
        at = level[_NEXT]
        if at >= level[_LIVE]:
            depth -= 1
            if depth >= 0:
                path.present[path.model[depth]] = False
            continue
        term = signed(path.live[depth, at])
        effort -= 1
        follows = rules.partner[term] < term
        in_turn = not follows or path.present[rules.partner[term]]
        # A term that the model owes cannot be passed over.
        level[_NEXT] = level[_LIVE] if path.debt[term] < 0 and in_turn else at + 1
        owed = level[_OWED] + path.debt[term]
        if not (path.ready[depth, at] and in_turn) or depth + 1 + owed > max_size:
            continue
        mine = depth >= path.split_depth or path.state[_TICKET] % path.shares == path.share
        path.state[_TICKET] += depth < path.split_depth
        if not mine and depth + 1 == path.split_depth:
            continue
        width = _enter(design, path, level[_WIDTH], term)
        if width < 0:
            continue
        path.model[depth] = term
        mains = level[_MAINS] + rules.is_main[term]
        if mine and owed == 0:
            _record(path, harvest, depth + 1, mains, width, path.rss[width])
        if depth + 1 < max_size:
            effort -= level[_LIVE] - at
            below = path.levels[depth + 1]
            below[_WIDTH], below[_MAINS], below[_OWED] = width, mains, owed
            path.present[term] = True
            _descend(design, rules, path, harvest, depth, at)
            depth += 1
    path.state[_DEPTH] = depth
    return bool(depth < 0)


@inlined_kernel
def _sweep(design: Design, path: Path, pivot: int, step: int, column: int) -> None:
    """Takes the path's column number `step`, which is `pivot`, out of another column."""
    pivot_, step_, column_ = unsigned(pivot), unsigned(step), unsigned(column)
    if len(design.gram):
        entry = design.gram[pivot_, column_]
    else:
        entry = dot_rows(design.columns, pivot, column)
    for k in range(step_):
        entry -= path.rows[pivot_, k] * path.rows[column_, k]
    scale = path.rows[pivot_, step_]
    path.rows[column_, step_] = entry = entry * scale
    after = step_ + unsigned(1)
    path.norms[after, column_] = path.norms[step_, column_] - entry * entry
    path.crosses[after, column_] = (
        path.crosses[step_, column_] - entry * scale * path.crosses[step_, pivot_]
    )


@inlined_kernel
def _enter(design: Design, path: Path, width: int, term: int) -> int:
    """Puts a term's columns on the path. Returns the new width, or -1 for no model."""
    end = signed(design.start[term + 1])
    for pivot in range(signed(design.start[term]), end):
        if width + 1 >= len(path.rss) or path.norms[width, pivot] < RANK_TOLERANCE:
            return -1
        path.rows[pivot, width] = scale = 1 / sqrt(path.norms[width, pivot])
        path.rss[width + 1] = path.rss[width] - (path.crosses[width, pivot] * scale) ** 2
        for column in range(pivot + 1, end):
            _sweep(design, path, pivot, width, column)
        width += 1
    return width


@inlined_kernel
def _descend(
    design: Design, rules: Rules, path: Path, harvest: Harvest, depth: int, at: int
) -> None:
    """Lists the terms that can follow the one just entered. Most last terms are fitted at once."""
    term, level, below = path.model[depth], path.levels[depth], path.levels[depth + 1]
    first, step, width = signed(design.start[term]), level[_WIDTH], below[_WIDTH]
    mains, rss, size = below[_MAINS], path.rss[width], depth + 2
    deepest = size == len(path.model)
    at_once = deepest and depth + 1 >= path.split_depth and below[_OWED] == 0
    at_once = at_once and width + 1 < len(path.rss)
    has_rivals = rules.rival_start[term + 1] > rules.rival_start[term]
    count = 0
    for place in range(unsigned(at + 1), unsigned(level[_LIVE])):
        later = unsigned(path.live[depth, place])
        ready = path.ready[depth, place]
        if has_rivals or not ready:
            ready = fits(rules, path.present, signed(later))
            if not ready and (deepest or rules.shortcuts[later, 1] <= term):
                continue
        start, end = signed(design.start[later]), signed(design.start[later + 1])
        if at_once and end - start == 1 and width - step == 1 and path.debt[later] == 0:
            _sweep(design, path, first, step, start)
            norm = path.norms[unsigned(width), unsigned(start)]
            if norm >= RANK_TOLERANCE:
                gain = path.crosses[unsigned(width), unsigned(start)] ** 2 / norm
                path.model[depth + 1] = later
                _record(path, harvest, size, mains + rules.is_main[later], width + 1, rss - gain)
            continue
        for offset in range(width - step):
            for column in range(start, end):
                _sweep(design, path, first + offset, step + offset, column)
        path.live[depth + 1, count], path.ready[depth + 1, count] = later, ready
        count += 1
    below[_NEXT], below[_LIVE] = 0, count


@inlined_kernel
def _record(path: Path, harvest: Harvest, size: int, mains: int, width: int, rss: float) -> None:
    harvest.counts[unsigned(size), unsigned(mains)] += 1
    cost = max(rss, harvest.floor) * harvest.handicaps[unsigned(width)]
    if cost <= harvest.cutoffs[unsigned(size), unsigned(mains)]:
        row = harvest.filled[0]
        for at in range(len(path.model)):
            harvest.models[row, at] = path.model[at] if at < size else -1
        harvest.costs[row] = cost
        harvest.filled[0] += 1
