"""Plots with a row for each variable, term, model or subset."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from vitalfew.errors import percent
from vitalfew.plots.lettering import label, labels
from vitalfew.plots.p_values import SMALLEST_P, ranked_tests
from vitalfew.plots.style import BLUE, FAINT, GREY, INK, MUTED, ORANGE, add_title, single_axes
from vitalfew.schema.evaluation import EvaluateResult
from vitalfew.schema.greedy import GreedyResult
from vitalfew.schema.screening import CartResult, FdrResult
from vitalfew.schema.search import ExhaustiveResult, SamsResult, SearchResult

MOST_BARS = 25
MOST_MODELS = 12
_ROW_INCHES = 0.24


@dataclass(frozen=True)
class _Bar:
    name: str
    length: float
    text: str
    selected: bool


def draw_inclusion(result: SearchResult) -> Figure:
    bars = [
        _Bar(term, 100 * chance, percent(chance), term in result.selected)
        for term, chance in result.posterior.inclusion.items()
    ]
    figure, axes = _draw_bars(bars[:15], result.n_terms, "terms", result.response)
    axes.set(xlim=(0, 100), xlabel="Probability that the term is active (%)")
    return figure


def draw_tree_importance(result: CartResult) -> Figure:
    ranked = sorted(result.variables, key=lambda score: -score.importance)
    bars = [
        _Bar(s.name, s.importance, f"{s.importance:.3g}", s.selected) for s in ranked[:MOST_BARS]
    ]
    figure, axes = _draw_bars(bars, len(ranked), "variables", result.response)
    axes.set(xlim=(0, 100), xlabel="Importance in the regression tree")
    return figure


def draw_evidence(result: FdrResult) -> Figure:
    bars = [
        _Bar(
            name,
            -math.log10(max(test.q_value, SMALLEST_P)),
            f"q = {test.q_value:.2g}",
            test.selected,
        )
        for name, test in ranked_tests(result)[: min(MOST_BARS, result.n_discoveries + 6)]
    ]
    figure, axes = _draw_bars(bars, result.n_tests, "tests", result.response)
    axes.axvline(-math.log10(result.settings.alpha), color=ORANGE, linewidth=1, zorder=0.9)
    axes.set_xlim(left=0)
    axes.set_xlabel(f"Evidence, −log₁₀ q (the line is at q = {result.settings.alpha:g})")
    return figure


def draw_coefficients(result: GreedyResult) -> Figure:
    ranked = sorted(result.fit.coded_coefficients.items(), key=lambda item: -abs(item[1]))
    bars = [
        _Bar(term, abs(value), f"{value:+.3g}".replace("-", "−"), True) for term, value in ranked
    ]
    figure, axes = _draw_bars(bars[:MOST_BARS], len(bars), "coefficients", result.response)
    axes.set_xlabel("Size of the coded coefficient")
    return figure


def _draw_bars(bars: Sequence[_Bar], total: int, noun: str, response: str) -> tuple[Figure, Axes]:
    figure, axes = _rows([bar.name for bar in bars], 6.2)
    colours = [BLUE if bar.selected else GREY for bar in bars]
    drawn = axes.barh(range(len(bars)), [bar.length for bar in bars], 0.72, color=colours)
    clear = {"facecolor": "white", "edgecolor": "none", "pad": 0.8}
    axes.bar_label(
        drawn, [bar.text for bar in bars], padding=4, color=MUTED, fontsize=8.5, bbox=clear
    )
    shown = f"The first {len(bars)} of {total:,}" if len(bars) < total else f"All {len(bars)}"
    key = (
        "; the selected ones are dark"
        if any(bar.selected for bar in bars)
        else "; none is selected"
    )
    add_title(axes, f"What matters for {label(response, 50)}", f"{shown} {noun}{key}")
    return figure, axes


def _rows(
    names: Sequence[str], width: float, row_inches: float = _ROW_INCHES
) -> tuple[Figure, Axes]:
    figure, axes = single_axes(width, row_inches * (len(names) + 0.5))
    axes.set_yticks(range(len(names)), labels(names, 44))
    axes.set_ylim(len(names) - 0.25, -0.75)
    axes.tick_params(axis="y", length=0, pad=6)
    axes.grid(axis="x")
    return figure, axes


def draw_models(result: SamsResult | ExhaustiveResult) -> Figure:
    """Which terms the leading models share, under the probability of each."""
    models = result.models[:MOST_MODELS]
    terms = list(dict.fromkeys(term for model in models for term in model.terms))[:40]
    figure, axes = _rows(terms, max(4.5, 0.52 * len(models)))
    axes.grid(False)
    axes.grid(axis="y")
    top = axes.inset_axes((0, 1, 1, 1.1 / figure.get_figheight()), xlim=(-0.6, len(models) - 0.4))
    colours = [BLUE if set(model.terms) == set(result.selected) else MUTED for model in models]
    for at, (model, colour) in enumerate(zip(models, colours, strict=True)):
        rows = sorted(terms.index(term) for term in model.terms if term in terms)
        axes.plot([at] * len(rows), rows, "o-", color=colour, markersize=8, linewidth=1)
    chances = [model.probability for model in models]
    texts = [percent(chance).replace("under ", "<").replace("over ", ">") for chance in chances]
    top.bar_label(top.bar(range(len(models)), chances, 0.6, color=colours), texts, padding=2)
    top.set_ylim(0, 1.25 * max(chances) or 1)
    top.set_axis_off()
    axes.set_xticks(range(len(models)), [str(rank + 1) for rank in range(len(models))])
    axes.set(xlim=top.get_xlim(), xlabel="Model")
    nothing = percent(result.posterior.nothing_active)
    subtitle = f"Each model's probability and terms. Nothing active: {nothing}"
    add_title(top, f"Rival models of {label(result.response, 50)}", subtitle)
    return figure


def draw_relative_error(result: EvaluateResult) -> Figure:
    names = [f"{label(subset.name)} ({subset.n_variables:,})" for subset in result.subsets]
    figure, axes = _rows(names, 6.2, row_inches=0.5)
    errors = 100 * np.array([list(s.relative_error.model_dump().values()) for s in result.subsets])
    # Errors span decades, and the smallest may be 0.
    floor = max(float(errors[:, 1].min()) / 2, float(errors[:, 3].max()) * 1e-4, 1e-14)
    for row, subset in enumerate(result.subsets):
        _, q05, q25, median, q75, q95, worst = np.maximum(errors[row], floor)
        colour = BLUE if subset.kind in ("selected", "fixed") else MUTED
        axes.plot([q05, q95], [row, row], "|-", color=colour, zorder=1)
        axes.barh(
            row,
            q75 - q25,
            0.5,
            q25,
            color="#cfe3f3" if colour == BLUE else FAINT,
            edgecolor=colour,
            zorder=2,
        )
        axes.plot([median] * 2, [row - 0.23, row + 0.23], color=INK, linewidth=2, zorder=3)
        axes.plot(worst, row, "o", color=colour, markerfacecolor="white", markersize=4)
        score = "" if subset.r2 is None else f"R² = {subset.r2:.3f}".replace("-", "−")
        axes.text(1.02, row, score, transform=axes.get_yaxis_transform(), va="center")
    axes.set(xscale="log", xlim=(floor / 1.5, max(errors.max(), 10 * floor) * 2))
    axes.set_xlabel("Relative error on unseen rows")
    axes.xaxis.set_major_formatter("{x:g}%")
    axes.xaxis.set_minor_formatter("")
    subtitle = "Box: quartiles. Whiskers: 5% to 95%. Dot: worst row. In brackets: variables"
    add_title(axes, f"How well each subset predicts {label(result.response, 50)}", subtitle)
    return figure
