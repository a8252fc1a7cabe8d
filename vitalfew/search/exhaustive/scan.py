"""The depth-first walk over every model, in ascending order of terms.

Each step down takes one more column out of all the terms that can still enter, so that the RSS of
a model at the deepest level takes only a few operations.
"""

from math import sqrt
from typing import NamedTuple

import numpy as np

from vitalfew.arrays import Flags, Floats, Ids, Ints
from vitalfew.compiled import inlined_kernel, lean_kernel, signed, unsigned
from vitalfew.linear.tolerances import SPANNED
from vitalfew.model.problem import Problem
from vitalfew.model.rules import Rules, fits
from vitalfew.search.cholesky import dot_rows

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
    plain_from: int
    """From this term on, each has one column and no debt."""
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


class Tally(NamedTuple):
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


def new_path(problem: Problem, rules: Rules, max_size: int, share: int, shares: int) -> Path:
    n_terms, n_columns = len(rules.forced), len(problem.columns)
    widest = min(problem.capacity, int(np.sort(np.diff(problem.start))[-max_size:].sum()))
    follows = rules.forced | (rules.partner < np.arange(n_terms))
    debt = np.where(follows, -1, rules.group_size - 1).astype(np.int32)
    path = Path(
        share,
        shares,
        rules.n_forced + min(3, max(1, max_size - rules.n_forced - 2)),
        debt,
        int(np.flatnonzero((debt != 0) | (np.diff(problem.start) != 1)).max(initial=-1)) + 1,
        np.zeros(2, np.int64),
        np.zeros((max_size + 1, 5), np.int64),
        np.zeros(max_size, np.int32),
        np.zeros(n_terms, np.bool_),
        np.zeros((max_size + 1, n_terms), np.int32),
        np.zeros((max_size + 1, n_terms), np.bool_),
        np.zeros((n_columns, widest + 1)),
        np.zeros((widest + 1, n_columns)),
        np.zeros((widest + 1, n_columns)),
        np.full(widest + 1, problem.base_rss),
    )
    path.levels[0, [_LIVE, _OWED]] = n_terms, rules.n_forced
    path.live[0], path.ready[0] = np.arange(n_terms), rules.needed == 0
    path.norms[0] = np.einsum("ij,ij->i", problem.columns, problem.columns)
    path.crosses[0] = problem.cross
    return path


@lean_kernel
def scan(problem: Problem, rules: Rules, path: Path, tally: Tally, effort: int) -> bool:
    """Walks on until the effort is spent or the tally is nearly full. True once it is over."""
    depth, max_size = path.state[_DEPTH], len(path.model)
    last_row = len(tally.costs) - len(path.present) - 1
    while depth >= 0 and effort > 0 and tally.filled[0] < last_row:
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
        width = _enter(problem, path, level[_WIDTH], term)
        if width < 0:
            continue
        path.model[depth] = term
        mains = level[_MAINS] + rules.is_main[term]
        if mine and owed == 0:
            _record(path, tally, depth + 1, mains, width, path.rss[width])
        if depth + 1 < max_size:
            effort -= level[_LIVE] - at
            below = path.levels[depth + 1]
            below[_WIDTH], below[_MAINS], below[_OWED] = width, mains, owed
            path.present[term] = True
            last_step = depth + 2 == max_size and width + 1 < len(path.rss) and owed == 0
            if last_step and term >= path.plain_from and depth + 1 >= path.split_depth:
                _finish(problem, rules, path, tally, depth, at)
            else:
                _descend(problem, rules, path, depth, at)
            depth += 1
    path.state[_DEPTH] = depth
    return bool(depth < 0)


@inlined_kernel
def _remainder(problem: Problem, path: Path, pivot: int, step: int, column: int) -> float:
    """The product of two columns, less what the path's first `step` columns explain."""
    if len(problem.gram):
        entry = problem.gram[pivot, column]
    else:
        entry = dot_rows(problem.columns, signed(pivot), signed(column))
    for k in range(step):
        entry -= path.rows[pivot, k] * path.rows[column, k]
    return float(entry)


@inlined_kernel
def _sweep(problem: Problem, path: Path, pivot: int, step: int, column: int) -> None:
    """Takes the path's column number `step`, which is `pivot`, out of another column."""
    after, column = unsigned(step + 1), unsigned(column)
    pivot, step = unsigned(pivot), unsigned(step)
    scale = path.rows[pivot, step]
    path.rows[column, step] = entry = _remainder(problem, path, pivot, step, column) * scale
    path.norms[after, column] = path.norms[step, column] - entry * entry
    projection = scale * path.crosses[step, pivot]
    path.crosses[after, column] = path.crosses[step, column] - entry * projection


@inlined_kernel
def _enter(problem: Problem, path: Path, width: int, term: int) -> int:
    """Puts a term's columns on the path. Returns the new width, or -1 for no model."""
    end = signed(problem.start[term + 1])
    for pivot in range(signed(problem.start[term]), end):
        if width + 1 >= len(path.rss) or path.norms[width, pivot] < SPANNED:
            return -1
        path.rows[pivot, width] = scale = 1 / sqrt(path.norms[width, pivot])
        path.rss[width + 1] = path.rss[width] - (path.crosses[width, pivot] * scale) ** 2
        for column in range(pivot + 1, end):
            _sweep(problem, path, pivot, width, column)
        width += 1
    return width


@inlined_kernel
def _descend(problem: Problem, rules: Rules, path: Path, depth: int, at: int) -> None:
    """Lists the terms that can follow the one just entered, and takes its columns out of theirs."""
    term, level, below = path.model[depth], path.levels[depth], path.levels[depth + 1]
    first, step = signed(problem.start[term]), level[_WIDTH]
    count = 0
    for place in range(at + 1, level[_LIVE]):
        later = signed(path.live[depth, place])
        ready = fits(rules, path.present, later)
        if ready or (depth + 2 < len(path.model) and rules.shortcuts[later, 1] > term):
            for offset in range(below[_WIDTH] - step):
                for column in range(signed(problem.start[later]), signed(problem.start[later + 1])):
                    _sweep(problem, path, first + offset, step + offset, column)
            path.live[depth + 1, count], path.ready[depth + 1, count] = later, ready
            count += 1
    below[_NEXT], below[_LIVE] = 0, count


@inlined_kernel
def _finish(problem: Problem, rules: Rules, path: Path, tally: Tally, depth: int, at: int) -> None:
    """Fits each model that one more plain term completes. This is where a scan spends its time."""
    term, level, below = path.model[depth], path.levels[depth], path.levels[depth + 1]
    pivot, step, mains = unsigned(problem.start[term]), unsigned(level[_WIDTH]), below[_MAINS]
    shift = problem.start[term] - term
    rss, width, scale = path.rss[below[_WIDTH]], below[_WIDTH] + 1, path.rows[pivot, step]
    projection = scale * path.crosses[step, pivot]
    unsettled = rules.is_parent[term] or rules.rival_start[term + 1] > rules.rival_start[term]
    for place in range(unsigned(at + 1), unsigned(level[_LIVE])):
        later = signed(path.live[depth, place])
        if fits(rules, path.present, later) if unsettled else path.ready[depth, place]:
            column = unsigned(later + shift)
            entry = _remainder(problem, path, pivot, step, column) * scale
            norm = path.norms[step, column] - entry * entry
            if norm >= SPANNED:
                gain = (path.crosses[step, column] - entry * projection) ** 2 / norm
                path.model[depth + 1] = later
                own_mains = mains + rules.is_main[unsigned(later)]
                _record(path, tally, depth + 2, own_mains, width, rss - gain)
    below[_NEXT] = below[_LIVE] = 0


@inlined_kernel
def _record(path: Path, tally: Tally, size: int, mains: int, width: int, rss: float) -> None:
    tally.counts[unsigned(size), unsigned(mains)] += 1
    cost = max(rss, tally.floor) * tally.handicaps[unsigned(width)]
    if cost <= tally.cutoffs[unsigned(size), unsigned(mains)]:
        row = tally.filled[0]
        for at in range(len(path.model)):
            tally.models[row, at] = path.model[at] if at < size else -1
        tally.costs[row] = cost
        tally.filled[0] += 1
