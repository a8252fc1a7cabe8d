"""Plots with a row for each variable, term, model or subset."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes

from vitalfew.errors import percent
from vitalfew.plots.chances import Search, effects, forced_terms, leading
from vitalfew.plots.lettering import label, labels
from vitalfew.plots.numbers import number, on_scale
from vitalfew.plots.p_values import SMALLEST_P, ranked_tests
from vitalfew.plots.style import BLUE, FAINT, GREY, INK, MUTED, ORANGE, Picture, single_axes
from vitalfew.schema.evaluation import EvaluateResult
from vitalfew.schema.greedy import GreedyResult
from vitalfew.schema.screening import CartResult, FdrResult

MOST_BARS = 25
MOST_EFFECTS = 12
MOST_MODELS = 6
_ROW_INCHES = 0.24


@dataclass(frozen=True)
class _Bar:
    name: str
    length: float
    text: str
    selected: bool


def draw_inclusion(result: Search) -> Picture:
    listed = effects(result)
    bars = [
        _Bar(effect.name, 100 * effect.probability, percent(effect.probability), effect.selected)
        for at, effect in enumerate(listed[:MOST_BARS])
        if at < MOST_EFFECTS or effect.selected
    ]
    forced = len(forced_terms(result))
    noun = "terms that were not forced" if forced else "terms"
    figure, axes = _draw_bars(bars, result.n_terms - forced, noun, result.response)
    axes.set(xlim=(0, 100), xticks=[0, 50, 100], xlabel="Probability of being active (%)")
    return figure


def draw_tree_importance(result: CartResult) -> Picture:
    ranked = sorted(result.variables, key=lambda score: -score.importance)
    bars = [
        _Bar(s.name, s.importance, f"{s.importance:.3g}", s.selected) for s in ranked[:MOST_BARS]
    ]
    figure, axes = _draw_bars(bars, len(ranked), "variables", result.response)
    axes.set(xlim=(0, 100), xticks=[0, 50, 100], xlabel="Importance in the tree")
    return figure


def draw_evidence(result: FdrResult) -> Picture:
    bars = [
        _Bar(
            name,
            -math.log10(max(test.q_value, SMALLEST_P)),
            f"q = {number(test.q_value, '.2g')}",
            test.selected,
        )
        for name, test in ranked_tests(result)[: min(MOST_BARS, result.n_discoveries + 6)]
    ]
    figure, axes = _draw_bars(bars, result.n_tests, "tests", result.response)
    axes.axvline(-math.log10(result.settings.alpha), color=ORANGE, linewidth=1, zorder=0.9)
    axes.set_xlim(0, 1.03 * max(*(bar.length for bar in bars), -math.log10(result.settings.alpha)))
    axes.set_xlabel(f"−log₁₀ q, with a line at q = {result.settings.alpha:g}")
    return figure


def draw_coefficients(result: GreedyResult) -> Picture:
    ranked = sorted(result.fit.coded_coefficients.items(), key=lambda item: -abs(item[1]))
    forced = forced_terms(result)
    bars = [
        _Bar(
            term + " (forced)" * (term in forced), abs(value), number(value, "+.3g"), selected=True
        )
        for term, value in ranked
    ]
    response = on_scale(result.response, result.fit.scale)
    figure, axes = _draw_bars(bars[:MOST_BARS], len(bars), "coefficients", response)
    axes.set(xlim=(0, bars[0].length or 1), xlabel="Size of the coded coefficient")
    return figure


def _draw_bars(bars: Sequence[_Bar], total: int, noun: str, response: str) -> tuple[Picture, Axes]:
    shown = f"The first {len(bars)} of {total:,}" if len(bars) < total else "All"
    selected = any(bar.selected for bar in bars)
    key = "the selected ones are dark" if selected else "none is selected"
    names = [bar.name for bar in bars]
    figure, axes = _rows(names, f"What matters for {label(response)}", f"{shown} {noun}; {key}")
    colours = [BLUE if bar.selected else GREY for bar in bars]
    axes.hlines(range(len(bars)), 0, [bar.length for bar in bars], colours, linewidth=12)
    place = axes.get_yaxis_transform()
    for row, bar in enumerate(bars):
        axes.text(1.02, row, bar.text, color=MUTED, va="center_baseline", transform=place)
    axes.locator_params("x", nbins=4)
    axes.grid(axis="x")
    return figure, axes


def _rows(
    names: Sequence[str], title: str, subtitle: str, row_inches: float = _ROW_INCHES
) -> tuple[Picture, Axes]:
    """The names are plain texts, which cost a fraction of what ticks do."""
    figure, axes = single_axes(row_inches * (len(names) + 0.5), title, subtitle)
    place = axes.get_yaxis_transform()
    for row, name in enumerate(labels(names, 27)):
        axes.text(-0.015, row, name, ha="right", va="center_baseline", transform=place)
    axes.set(ylim=(len(names) - 0.25, -0.75), yticks=[])
    return figure, axes


def draw_models(result: Search) -> Picture:
    """Which terms the leading models share, over the probability of each."""
    rivals = leading(result, MOST_MODELS)
    terms = list(dict.fromkeys(term for rival in rivals for term in rival.terms))[:40]
    subtitle = "A column for each; the selected one is blue"
    subtitle += ". Forced terms are left out" * bool(forced_terms(result))
    figure, axes = _rows(terms, f"Rival models of {label(result.response)}", subtitle)
    axes.hlines(range(len(terms)), -0.6, len(rivals) - 0.4, FAINT, linewidth=0.8)
    for at, rival in enumerate(rivals):
        colour = BLUE if rival.selected else GREY
        rows = sorted(terms.index(term) for term in rival.terms if term in terms)
        axes.plot([at] * len(rows), rows, "o-", color=colour, markersize=8, linewidth=1)
        if hollow := [terms.index(term) for term in rival.replaceable if term in terms]:
            axes.plot([at] * len(hollow), hollow, "o", color="white", markersize=4.5)
        if not rival.terms:
            middle, ink = (len(terms) - 1) / 2, BLUE if rival.selected else MUTED
            axes.text(at, middle, "none", color=ink, rotation=90, ha="center", va="center")
    chances = [percent(rival.probability) for rival in rivals]
    short = [text.replace("under ", "<").replace("over ", ">") for text in chances]
    axes.set_xticks(range(len(rivals)), short)
    axes.set(xlim=(-0.6, len(rivals) - 0.4), xlabel="Probability")
    return figure


def draw_relative_error(result: EvaluateResult) -> Picture:
    names = [f"{label(subset.name)} ({subset.n_variables:,})" for subset in result.subsets]
    title = f"How well each subset predicts {label(result.response)}"
    subtitle = "Box: quartiles. Whiskers: 5% to 95%. Dot: worst row. In brackets: variables"
    figure, axes = _rows(names, title, subtitle, row_inches=0.5)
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
    axes.locator_params("x", numticks=4)
    return figure
