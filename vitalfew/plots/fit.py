"""Plots of the selected model: its residuals, and the path that led to it."""

from statistics import NormalDist

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from vitalfew.arrays import Flags, Floats
from vitalfew.model.scales import TRANSFORMS
from vitalfew.plots.chances import has_shared_errors, is_exact
from vitalfew.plots.lettering import PAD, label
from vitalfew.plots.numbers import on_scale
from vitalfew.plots.style import BLUE, GREY, MUTED, ORANGE, Picture, single_axes
from vitalfew.schema.greedy import GreedyResult, Step
from vitalfew.schema.result import Selection

MOST_STEPS = 20
_OUTLYING = 3.0
"""In standard deviations of the residuals."""


def draw_residuals(result: Selection) -> Picture:
    """On the fit's scale, where they should look like noise."""
    fit = result.fit
    dropped = [row for gone in result.rows.dropped for row in gone.rows]
    rows = np.setdiff1d(np.arange(1, result.rows.total + 1), dropped).astype(np.float64)
    forward = TRANSFORMS[fit.scale].forward
    with np.errstate(all="ignore"):
        fitted = forward(np.array(fit.fitted))
        residuals = forward(np.add(fit.fitted, fit.residuals)) - fitted
    if fit.scale == "identity":
        residuals = np.array(fit.residuals)
    if exact := is_exact(fit):
        residuals = np.where(_is_stray(result, rows), residuals, 0)
    known = np.isfinite(residuals)
    rows, fitted, residuals = rows[known], fitted[known], residuals[known]
    stray = _is_stray(result, rows)
    quality = "The fit is exact" if exact else f"R² = {fit.r2:.3f}"
    quality += " apart from the random effects" * has_shared_errors(fit)
    subtitle = f"{quality}, on {int((~stray).sum()):,} rows"
    subtitle += ". Stray runs are orange" * bool(stray.any())
    title = f"Residuals of {on_scale(label(result.response), fit.scale)}"
    figure = Picture(3.3, title, subtitle)
    by_row = figure.add_axes((0, 0.58, 1, 0.42))
    by_fit = figure.add_axes((0, 0, 0.455, 0.42))
    normal = figure.add_axes((0.545, 0, 0.455, 0.42), yticks=[])
    for axes, x, name in ((by_row, rows, "Row"), (by_fit, fitted, "Fitted value")):
        _scatter(axes, x[~stray], residuals[~stray], name)
        axes.plot(x[stray], residuals[stray], "D", color=ORANGE, markersize=5, mew=0)
        axes.axhline(0, color=GREY, linewidth=1, zorder=1)
        axes.locator_params("y", nbins=3)
    by_row.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    far = stray | (np.abs(residuals) > _OUTLYING * residuals[~stray].std())
    for at in np.argsort(-np.abs(residuals) * far)[: min(3, far.sum())]:
        by_row.text(rows[at], residuals[at], f"{2 * PAD}{rows[at]:.0f}", va="center")
    _draw_normal_quantiles(normal, residuals[~stray])
    normal.set_ylim(by_fit.get_ylim())
    return figure


def _is_stray(result: Selection, rows: Floats) -> Flags:
    return np.isin(rows, [outlier.row for outlier in result.rows.outliers])


def _draw_normal_quantiles(axes: Axes, residuals: Floats) -> None:
    n = len(residuals)
    quantiles = np.array([NormalDist().inv_cdf((rank + 0.625) / (n + 0.25)) for rank in range(n)])
    ends = quantiles[[0, -1]]
    axes.plot(ends, ends * residuals.std(), color=ORANGE, linewidth=1, zorder=1)
    _scatter(axes, quantiles, np.sort(residuals), "Normal quantile")


def _scatter(axes: Axes, x: Floats, y: Floats, name: str) -> None:
    many = len(x) > 200
    size, alpha = (3, 0.5) if many else (5, 0.85)
    axes.plot(x, y, "o", color=BLUE, markersize=size, alpha=alpha, mew=0, rasterized=len(x) > 500)
    axes.xaxis.set_major_locator(MaxNLocator(3))
    axes.set_xlabel(name)


def draw_path(result: GreedyResult) -> Picture:
    steps = result.steps
    terms: set[str] = set()
    chosen = []
    for at, step in enumerate(steps):
        terms = (terms | set(step.added)) - set(step.dropped)
        if terms == set(result.selected):
            chosen.append(at)
    meaning = "the selected model" if chosen else "the model that was pruned to the selected one"
    chosen = chosen or [int(np.argmin([step.criterion for step in steps]))]
    # A long path is cut to the steps around the selected model, so that each can be named.
    shown = range(len(steps))[: max(MOST_STEPS, chosen[0] + 6)][-MOST_STEPS:]
    part = f". Steps {shown[0]} to {shown[-1]} of {len(steps) - 1}" * (len(shown) < len(steps))
    title = f"Path of models for {label(result.response)}"
    figure, axes = single_axes(0.24 * len(shown) + 0.3, title, f"The diamond is {meaning}{part}")
    criteria = [steps[at].criterion for at in shown]
    axes.plot(criteria, shown, "o-", color=GREY, markerfacecolor=MUTED, mew=0)
    for at in set(chosen).intersection(shown):
        axes.plot(steps[at].criterion, at, "D", color=BLUE, markersize=9)
    axes.set_yticks(shown, [_move(steps[at]) for at in shown])
    axes.set(ylim=(shown[-1] + 0.6, shown[0] - 0.6), xlabel="Criterion (lower is better)")
    axes.locator_params("x", nbins=4)
    axes.grid(axis="x")
    return figure


def _move(step: Step) -> str:
    moves = [f"+ {term}" for term in step.added] + [f"− {term}" for term in step.dropped]
    more = f" and {len(moves) - 1} more" * (len(moves) > 1)
    return label(moves[0], 22) + more if moves else "start"
