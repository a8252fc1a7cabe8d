"""The ways in which a sample's runs depend on each other, and what a test must do about them."""

import math

import numpy as np
from scipy.special import betaln

from vitalfew.arrays import Floats, Ints
from vitalfew.data.row_keys import cell_keys, row_keys
from vitalfew.data.sample import Sample
from vitalfew.linear.tolerances import RSS_FLOOR

_ROWS_SEEN = 4096
_COLUMNS_SEEN = 24
_BEYOND_CHANCE = 0.01
_FEWEST_STILL = 3
_TIE_OFF_A_GRID = 1e-3
_FINEST_GRID = 20
"""How many units of a grid the least gap between responses may span."""
_PERIODS = 8


def exact_p_values(sample: Sample, variables: Ints) -> Floats | None:
    """For a noise-free response whose inputs were each moved alone, as by Morris or Saltelli.

    An input then matters if and only if a step of it moved the response. Its p-value is the chance
    that noise would leave the other inputs' steps so still. None for any other sample.
    """
    y = sample.y / np.abs(sample.y).max()
    tolerance = math.sqrt(RSS_FLOOR) * y.std()
    if len(variables) >= len(y) or not (np.diff(np.sort(y)) <= tolerance).any():
        return None
    keys, still = row_keys(sample.x, variables), []
    for variable in variables.tolist():
        first, second = _single_steps(keys, sample.x[variable], variable)
        if not len(first):
            return None
        still.append(np.abs(y[first] - y[second]) <= tolerance)
    quiet = np.array([steps.all() for steps in still])
    if quiet.all():
        return None
    moving = np.concatenate([steps for steps in still if not steps.all()])
    if (n_still := sum(map(len, still)) - len(moving)) < _FEWEST_STILL:
        return None
    runs = np.unique(row_keys(sample.x, variables[~quiet]), return_index=True)[1]
    tie = max(moving.mean(), _chance_of_a_tie(y, runs, tolerance))
    ways = -betaln(quiet.sum() + 1, (~quiet).sum() + 1) - math.log(len(quiet) + 1)
    chance = math.exp(min(ways + n_still * math.log(tie), 0))
    return np.where(quiet, 1.0, max(chance, 1e-300)) if chance < _BEYOND_CHANCE else None


def _chance_of_a_tie(y: Floats, runs: Ints, tolerance: float) -> float:
    """Noise repeats a value only on a grid, as of counts or rounded numbers.

    It would then also do so among the `runs`, which differ in inputs that moved the response.
    """
    gaps = np.diff(np.sort(y))
    gaps = gaps[gaps > tolerance]
    units = np.arange(1, _FINEST_GRID + 1)[:, None] * gaps / gaps.min()
    if not (np.abs(units - units.round()) < 1e-4).all(axis=1).any():
        return _TIE_OFF_A_GRID
    repeats = np.count_nonzero(np.diff(np.sort(y[runs])) <= tolerance)
    shares = np.unique_counts(y)[1] / len(y)
    return min((int(repeats) + 0.5) / (len(runs) + 1), float(shares @ shares))


def hides_interactions(x: Floats) -> bool:
    """Whether each of several inputs was moved alone at just one setting of the others."""
    keys = row_keys(x, np.arange(len(x)))
    for variable, values in enumerate(x):
        starts = _single_steps(keys, values, variable)[0]
        if len(np.unique(keys[starts] - cell_keys(values[starts], variable))) != 1:
            return False
    # Rounding alone can give each input one such step, but not most of the runs.
    return len(x) > 1 and _share_with_a_step(_distinct_runs(x)) > 0.9


def is_evener_than_chance(x: Floats) -> bool:
    """Whether pairs of inputs fill the plane more evenly than at random, as Sobol points do."""
    varied = _varied(x[:_COLUMNS_SEEN, :_ROWS_SEEN])
    count, n = varied.shape
    if count < 3 or n < 32:
        return False
    quarters = np.argsort(np.argsort(varied)) * 4 // n
    members = (quarters[:, None] == np.arange(4)[:, None]).reshape(-1, n) - 0.25
    excess = (members @ members.T).reshape(count, 4, count, 4)
    chi_squares = (excess**2).sum(axis=(1, 3))[np.triu_indices(count, 1)] * 16 / n
    return bool(np.median(chi_squares) < 3)  # Chance gives 9.


def plain_dependence(sample: Sample) -> str | None:
    """How the rows depend on each other, in words, if they plainly do."""
    x = sample.x[:_COLUMNS_SEEN, : _ROWS_SEEN // 4]
    if len(_varied(x[:3], 0.9)) < len(x[:3]):
        x = _distinct_runs(x)
        if _share_with_a_step(x) > 0.5 + _share_with_a_step(
            np.random.default_rng(0).permuted(x, axis=1)
        ):
            return "most differ from another in one input only, as in Morris and Saltelli samples"
    if is_evener_than_chance(sample.x):
        return "they are more even than chance, as Sobol points are"
    if is_history(sample):
        return "the inputs and the response drift together, as in an optimizer's history"
    return None


def is_history(sample: Sample) -> bool:
    """Whether most inputs, and the response, drift from the first rows to the last."""
    if len(sample.x) >= len(sample.y):  # Too few runs for an optimizer to have learned anything.
        return False
    rows = np.unique(sample.settings, return_index=True)[1]
    rows = rows[:: len(rows) // _ROWS_SEEN + 1]
    steps = np.diff(y := sample.y[rows])
    if len(steps) < 4 * _PERIODS or not steps.min() < 0 < steps.max():  # Sorted by the response.
        return False
    varied = _varied(sample.x[:_COLUMNS_SEEN, rows])
    drifting = len(varied) > 2 and np.median(_drifts(varied)) > 1 + 2.5 / len(varied) ** 0.5
    return bool(drifting and _drifts(y[None])[0] > 1)


def _drifts(columns: Floats) -> Floats:
    """How much more each column's ranks differ between periods than by chance."""
    n = columns.shape[1]
    ranks = (np.argsort(np.argsort(columns)) + 0.5) / n - 0.5
    starts = np.arange(_PERIODS) * n // _PERIODS
    between = (np.add.reduceat(ranks, starts, axis=1) ** 2 / np.diff(starts, append=n)).sum(axis=1)
    return np.asarray(between * 12 / (_PERIODS - 1))


def _varied(x: Floats, share: float = 0.25) -> Floats:
    """The columns in which at least that share of the values are distinct."""
    return np.asarray(x[(np.diff(np.sort(x)) > 0).mean(axis=1) >= share])


def _distinct_runs(x: Floats) -> Floats:
    return x[:, np.unique(row_keys(x, np.arange(len(x))), return_index=True)[1]]


def _share_with_a_step(x: Floats) -> float:
    keys = row_keys(x, np.arange(len(x)))
    steps = [_single_steps(keys, values, variable) for variable, values in enumerate(x)]
    return len(np.unique(np.hstack(steps))) / len(keys)


def _single_steps(keys: Ints, values: Floats, variable: int) -> Ints:
    """The pairs of runs that differ in the variable alone, as two rows of indices."""
    own = cell_keys(values, variable)
    order = np.argsort(others := keys - own, kind="stable")
    alike = (np.diff(others[order]) == 0) & (np.diff(own[order]) != 0)
    return np.array([order[:-1][alike], order[1:][alike]])
