"""Plots of the selected model: its residuals, and the path that led to it."""

from statistics import NormalDist

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from vitalfew.arrays import Floats
from vitalfew.plots.lettering import label
from vitalfew.plots.style import BLUE, GREY, MUTED, ORANGE, NotebookFigure, add_title, single_axes
from vitalfew.schema.greedy import GreedyResult, Step
from vitalfew.schema.result import Selection

MOST_STEPS = 40
_OUTLYING = 3.0
"""In standard deviations of the residuals."""


def draw_residuals(result: Selection) -> Figure:
    residuals, fitted = np.array(result.fit.residuals), np.array(result.fit.fitted)
    dropped = [row for gone in result.rows.dropped for row in gone.rows]
    rows = np.setdiff1d(np.arange(1, result.rows.total + 1), dropped)
    if exact := result.fit.r2 > 1 - 1e-14:  # what is left is rounding, whose patterns mean nothing
        residuals = np.zeros_like(residuals)
    figure = NotebookFigure(figsize=(9, 2.7))
    margins = {"left": 0, "right": 1, "bottom": 0, "top": 1, "wspace": 0.08}
    by_fit, by_row, normal = figure.subplots(1, 3, sharey=True, gridspec_kw=margins)
    _scatter(by_fit, fitted, residuals, "Fitted value")
    _scatter(by_row, rows.astype(np.float64), residuals, "Row")
    by_row.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    for axes in (by_fit, by_row):
        axes.axhline(0, color=GREY, linewidth=1, zorder=1)
    for at in np.argsort(-np.abs(residuals))[:3]:
        if abs(residuals[at]) > _OUTLYING * residuals.std():
            place = (rows[at], residuals[at])
            by_row.annotate(str(rows[at]), place, (5, 0), textcoords="offset points", va="center")
    _draw_normal_quantiles(normal, residuals)
    by_fit.set_ylabel("Residual")
    quality = "The fit is exact" if exact else f"R² = {result.fit.r2:.3f}"
    title = f"Residuals of the selected model of {label(result.response, 50)}"
    add_title(by_fit, title, f"{quality}, on {len(rows):,} rows")
    return figure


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
    axes.xaxis.set_major_locator(MaxNLocator(5))
    axes.set_xlabel(name)


def draw_path(result: GreedyResult) -> Figure:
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
    figure, axes = single_axes(max(6.8, 0.22 * len(shown)), 3.2)
    criteria = [steps[at].criterion for at in shown]
    axes.plot(shown, criteria, "o-", color=GREY, markerfacecolor=MUTED, mew=0)
    for at in set(chosen).intersection(shown):
        axes.plot(at, steps[at].criterion, "D", color=BLUE, markersize=9)
    moves = [_move(steps[at]) for at in shown]
    axes.set_xticks(shown, moves, rotation=45, ha="right", rotation_mode="anchor")
    axes.set(xlabel="Step", ylabel="Criterion (lower is better)")
    axes.grid(axis="y")
    title = f"Path of models for {label(result.response, 50)}"
    part = f". Steps {shown[0]} to {shown[-1]} of {len(steps) - 1}" * (len(shown) < len(steps))
    add_title(axes, title, f"The diamond is {meaning}{part}")
    return figure


def _move(step: Step) -> str:
    moves = [f"+ {term}" for term in step.added] + [f"− {term}" for term in step.dropped]
    more = [f"and {len(moves) - 2} more"] * (len(moves) > 2)
    return " ".join([*(label(move, 28) for move in moves[:2]), *more]) or "start"
