"""The priors on effects β/σ, on a grid of σ.

An effect is the root mean square of what a term adds to the response: for a ±1 column, its
coefficient. Each kind of experiment has two laws for them:

- sparse: a few `modest` effects share the signal, or effects have `any` size but seldom one near 0;
- dense: on a shared and unknown scale, effects are `spread` widely, or are `alike` in size.

Each density is that of an estimate: the law, convolved with the estimate's variance.
"""

from math import log, pi, sin, sqrt
from typing import NamedTuple

import numpy as np

from vitalfew.arrays import Floats
from vitalfew.compiled import inlined_kernel

MODEST_SHARE = 0.75
MODEST_SIGNAL = 4.5
"""The squares of modest effects add up to about this."""
MODEST_SPREAD = 0.25
"""Their standard deviation, relative to their size."""
MOMENT_SCALE = 4.0
"""τ of the density b² N(b; 0, τ) / τ, for effects of any size."""
TAIL_SHARE = 0.1
TAIL_SCALE = 25.0
"""c of the density that is proportional to (1 + b² / c)^(-3/4), for dominant and tiny effects."""

ALIKE_SHARE = 0.35
ALIKE_SPREAD = 0.35
NEAR_ZERO = 0.05
"""Spread effects have a density proportional to (b² + this × t²) / (b² + t²)², typical at √3 t."""
HIERARCHY = 3.0
"""A spread main effect is typically this many times as large as another term's."""
LEAST_TYPICAL, DECAY = 1.5, 0.45
"""With x a typical effect over this least one, log x has a density ∝ x^(4 − decay) / (1 + x⁴)."""

STRAY_SCALE = 6.0
"""A stray run's shift, in σ, has the law of spread effects with this t."""

NODES, _SCALES = 12, 6
LANES = NODES * _SCALES
SQUARES, _WEIGHTS, _SCALE_STEPS, _SPREAD_WEIGHTS, _ALIKE_WEIGHTS = range(5)
LOGS, MODEST, ANY, ALIKE, SPREAD = range(5, 10)
_TAIL_NORM = 0.19068994


class EffectPrior(NamedTuple):
    n_runs: int
    unit: float
    """Multiplies the squares above, which are for 12 runs: larger studies seek smaller effects."""
    rounding: float
    """The variance that rounding the response adds. No model gets credit for fitting that."""
    grid: Floats
    """Rows of RSS / σ², of weights, and of each law's product so far. Each thread needs its own.

    A lane is a node of σ within a node of the shared scale, which only `SPREAD` tells apart.
    """


def effect_prior(n_runs: int, freedom: int, rounding: float) -> EffectPrior:
    # Most nodes have a larger σ than least squares finds, since selection shrinks the RSS.
    logs = sqrt(2 / freedom) * (2.8 - 1.3 * np.arange(NODES))
    weights = np.exp(freedom / 2 * (logs - np.expm1(logs)))
    grid = np.zeros((SPREAD + 1, _SCALES, NODES))
    grid[SQUARES], grid[_WEIGHTS] = freedom * np.exp(logs), weights / weights.sum()
    grid[_SCALE_STEPS] = grid[SQUARES] * 4.0 ** np.arange(-3, _SCALES - 3)[:, None]
    decayed = 4 / pi * sin(pi * DECAY / 4) * grid[_WEIGHTS] * grid[_SCALE_STEPS] ** (-DECAY / 2)
    grid[_SPREAD_WEIGHTS] = (1 - ALIKE_SHARE) * log(2) * decayed
    grid[_ALIKE_WEIGHTS] = ALIKE_SHARE * sqrt(2 * pi) * decayed[3]
    return EffectPrior(n_runs, sqrt(12 / n_runs), rounding, grid.reshape(-1, LANES))


class Effects(NamedTuple):
    """A model's estimates in all, over √RSS. The dense laws centre their nodes on these."""

    count_free: int
    centre: float
    """The geometric mean of the squares, with each term's as if it were a main effect."""
    mean: float
    """Of the sizes."""
    variance: float
    """The mean of the estimates' variances."""


@inlined_kernel
def start_laws(prior: EffectPrior, effects: Effects) -> None:
    """Sets each law to the weights of its nodes."""
    grid, least = prior.grid, prior.unit * LEAST_TYPICAL**2
    ratio = effects.mean**2 / least
    decay = ratio ** (-DECAY / 2)
    for node in range(NODES):
        grid[MODEST, node] = MODEST_SHARE * grid[_WEIGHTS, node]
        grid[ANY, node] = (1 - MODEST_SHARE) * grid[_WEIGHTS, node]
        # Like effects pin their size down, so Laplace's method integrates over it.
        width = ALIKE_SPREAD**2 + effects.variance / (effects.mean**2 * grid[SQUARES, node])
        width = sqrt(min(width / effects.count_free, 0.25))
        steep = (ratio * grid[SQUARES, node]) ** 2
        grid[ALIKE, node] = grid[_ALIKE_WEIGHTS, node] * decay * width * steep / (1 + steep)
    ratio = 3 * effects.centre / least
    decay = ratio ** (-DECAY / 2)
    for lane in range(LANES):
        steep = (ratio * grid[_SCALE_STEPS, lane]) ** 2
        grid[SPREAD, lane] = grid[_SPREAD_WEIGHTS, lane] * decay * steep / (1 + steep)


@inlined_kernel
def _bell(square: float) -> float:
    """exp(-square / 2), to 0.1% out to 3 standard deviations, in a form that vectorises."""
    step = square * (1 / 32)
    value = 1 / (1 + step * (1 + step * (0.5 + step * (1 / 6))))
    return (((value**2) ** 2) ** 2) ** 2


@inlined_kernel
def _two_bells(size: float, typical: float, variance: float) -> float:
    """The density of a normal law around ±`typical`."""
    near = 1 / variance
    bells = _bell((size - typical) ** 2 * near) + _bell((size + typical) ** 2 * near)
    return sqrt(near / (8 * pi)) * bells


@inlined_kernel
def spread_density(square: float, variance: float, scale: float) -> float:
    """`scale` is t²."""
    wide = scale + variance
    height = (1 - NEAR_ZERO) * (square * scale + variance * wide) + NEAR_ZERO * wide * wide
    return 2 / pi * height / (sqrt(wide) * (wide + square) ** 2)


@inlined_kernel
def weigh_sparse(prior: EffectPrior, effects: Effects, term: tuple[float, float, float]) -> None:
    """Multiplies in a term: its squared estimate over RSS, the least in σ², and its variance."""
    square, least, variance = term
    grid, typical = prior.grid, sqrt(prior.unit * MODEST_SIGNAL / effects.count_free)
    wide = 1 / (variance + prior.unit * MOMENT_SCALE)
    far = 1 / (variance + prior.unit * TAIL_SCALE)
    shrinkage = 1 - variance * wide
    moment_peak = (1 - TAIL_SHARE) * wide * sqrt(wide / (2 * pi))
    tail_peak = TAIL_SHARE * _TAIL_NORM * sqrt(far)
    for node in range(NODES):
        estimate = max(square * grid[SQUARES, node], least)
        moment = (shrinkage * estimate + variance) * _bell(estimate * wide)
        root = sqrt(1 + estimate * far)
        grid[ANY, node] *= moment_peak * moment + tail_peak / (root * sqrt(root))
        grid[MODEST, node] *= _two_bells(
            sqrt(estimate), typical, variance + (MODEST_SPREAD * typical) ** 2
        )


@inlined_kernel
def weigh_dense(
    prior: EffectPrior, effects: Effects, term: tuple[float, float, float], is_main: bool
) -> None:
    square, least, variance = term
    grid, centre = prior.grid, effects.centre if is_main else effects.centre / HIERARCHY**2
    for node in range(NODES):
        size = sqrt(max(square * grid[SQUARES, node], least))
        typical = effects.mean * sqrt(grid[SQUARES, node])
        grid[ALIKE, node] *= _two_bells(size, typical, variance + (ALIKE_SPREAD * typical) ** 2)
    for lane in range(LANES):
        estimate = max(square * grid[SQUARES, lane], least)
        grid[SPREAD, lane] *= spread_density(estimate, variance, centre * grid[_SCALE_STEPS, lane])
