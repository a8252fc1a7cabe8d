"""Plots of what the factors do to the response: alone, in pairs, and as a map."""

from statistics import NormalDist
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from vitalfew.arrays import Floats
from vitalfew.plots.chances import forced_terms
from vitalfew.plots.lettering import label, labels
from vitalfew.plots.numbers import on_scale, rounded
from vitalfew.plots.style import (
    BLUE,
    FAINT,
    GREY,
    INK,
    MUTED,
    ORANGE,
    Picture,
    name_points,
    single_axes,
)
from vitalfew.plots.surface import MOST_FACTORS, MOST_PAIRS, Surface, Sweep, is_logarithmic
from vitalfew.schema.result import Selection, TermResult

_MOST_NAMED = 10
_OFF_THE_LINE = 1.4
"""From the first contrast that is this many times what noise gives, all are named."""
_MOST_TICKS = 8
_LINES = (BLUE, "-"), (ORANGE, "--"), (INK, ":"), (GREY, "-.")
_HEIGHTS = LinearSegmentedColormap.from_list("heights", ["#f6f9fc", "#5b9fd0"])
_PANEL_INCHES, _GAP_INCHES = 1.3, 0.62


class _Panels:
    """Small plots on one scale of the response. A row of them shares an axes, which is quick."""

    def __init__(
        self, sweeps: list[Sweep], across: int, headroom: float, title: str, subtitle: str
    ) -> None:
        n_rows = -(-len(sweeps) // across)
        self.across, self.sweeps = -(-len(sweeps) // n_rows), sweeps
        panel = _PANEL_INCHES * (1 + headroom) * (1.4 if n_rows == 1 else 1)
        height = n_rows * (panel + _GAP_INCHES) - _GAP_INCHES
        self.figure = Picture(height, title, subtitle)
        self.rows: list[Axes] = []
        values = np.concatenate([sweep.values.ravel() for sweep in sweeps])
        low, high = np.nan_to_num([np.fmin.reduce(values), np.fmax.reduce(values)])
        span = high - low if high - low > 1e-12 * abs(high) else abs(high) or 1
        ticks = MaxNLocator(4).tick_values(low - 0.08 * span, high + 0.08 * span)
        ticks = ticks[ticks <= high + 0.08 * span]  # the headroom is the key's
        for row in range(n_rows):
            bottom = 1 - (row * (panel + _GAP_INCHES) + panel) / height
            axes = self.figure.add_axes((0, bottom, 1, panel / height))
            axes.set_yticks(ticks, [rounded(tick, span) for tick in ticks])
            axes.set_ylim(low - 0.08 * span, high + (0.08 + headroom) * span)
            axes.set(xlim=(0, self.across), xticks=[])
            axes.grid(axis="y")
            self.rows.append(axes)

    def add(self, at: int) -> tuple[Axes, Floats]:
        """Names a panel's first factor and its settings, and gives their places."""
        sweep, axes, left = self.sweeps[at], self.rows[at // self.across], at % self.across
        code, count = sweep.factors[0], len(sweep.settings[0])
        room = 48 // self.across
        if left:
            axes.axvline(left, color=FAINT, linewidth=1)
        every = code.kind == "label" and count <= min(_MOST_TICKS, room // 2)
        margin = 0.5 / count if every else 0.2
        places = left + np.linspace(margin, 1 - margin, count)
        marked = range(count) if every else [0, count - 1]
        names = [sweep.setting(0, each) for each in marked]
        if code.kind == "label":
            names = [label(name, max(3, room // max(len(names), 2))) for name in names]
        for each, name in zip(marked, names, strict=True):
            _write_below(axes, places[each], 4, name, MUTED)
        factors = labels([each.factors[0].name for each in self.sweeps], room)
        name = factors[at] + " (log)" * is_logarithmic(code)
        _write_below(axes, left + 0.5, 18, name, INK)
        return axes, places


def _write_below(axes: Axes, x: float, points: float, text: str, colour: str) -> None:
    depth = points / 72 / (axes.get_position().height * axes.figure.bbox.height / axes.figure.dpi)
    axes.text(
        x, -depth, text, color=colour, ha="center", va="top", transform=axes.get_xaxis_transform()
    )


def _marker(sweep: Sweep) -> str:
    return "o" if sweep.factors[0].kind == "label" else ""


def _held(surface: Surface, moved: int) -> str:
    if surface.components:
        return "; the other components keep their proportions"
    return "; the other factors are at their means" * (len(surface.used) > moved)


def _first(shown: int, total: int) -> str:
    return f". The {shown} largest" * (shown < total)


def draw_main_effects(result: Selection) -> Picture:
    surface = Surface(result)
    sweeps = surface.main_effects[:MOST_FACTORS]
    subtitle = f"As predicted{_held(surface, 1)}{_first(len(sweeps), len(surface.used))}"
    panels = _Panels(sweeps, 3, 0, f"What each factor does to {label(result.response)}", subtitle)
    for at, sweep in enumerate(sweeps):
        axes, places = panels.add(at)
        axes.plot(places, sweep.values, color=BLUE, marker=_marker(sweep), linewidth=2)
    return panels.figure


def draw_interactions(result: Selection) -> Picture:
    surface = Surface(result)
    pairs = surface.interactions[:MOST_PAIRS]
    subtitle = f"As predicted{_held(surface, 2)}{_first(len(pairs), len(surface.pairs))}"
    title = f"What pairs of factors do to {label(result.response)}"
    lines = [
        range(len(pair.sweep.settings[1]))
        if pair.sweep.factors[1].kind == "label" and len(pair.sweep.settings[1]) <= len(_LINES)
        else pair.across
        for pair in pairs
    ]
    headroom = 0.17 * max(map(len, lines))
    panels = _Panels([pair.sweep for pair in pairs], 2, headroom, title, subtitle)
    for at, (pair, shown) in enumerate(zip(pairs, lines, strict=True)):
        (axes, places), sweep = panels.add(at), pair.sweep
        for turn, (line, (colour, dashes)) in enumerate(zip(shown, _LINES, strict=False)):
            look: dict[str, Any] = {"color": colour, "linestyle": dashes, "linewidth": 2}
            axes.plot(places, sweep.values[:, line], marker=_marker(sweep), **look)
            left, top = at % panels.across, 0.96 - 0.1 * turn
            place: dict[str, Any] = {"transform": axes.get_xaxis_transform()}
            axes.plot([left + 0.04, left + 0.17], [top, top], **look, **place)
            factor = label(sweep.factors[1].name, 26 // panels.across)
            name = f"{factor} = {label(sweep.setting(1, line), 10)}"
            axes.text(left + 0.2, top, name, va="center", **place)
    return panels.figure


def draw_contour(result: Selection) -> Picture:
    surface = Surface(result)
    sweep = surface.contour()
    subtitle = f"As predicted{_held(surface, 2)}. Darker is higher"
    figure, axes = single_axes(3.2, f"Map of {label(result.response)}", subtitle)
    sides = (axes.xaxis, axes.set_xscale), (axes.yaxis, axes.set_yscale)
    for (axis, set_scale), code in zip(sides, sweep.factors, strict=True):
        if code.kind == "number" and code.logarithmic:
            set_scale("log")
            marks = (1,) if code.high >= 100 * code.low else (1, 2, 5)
            axis.set_major_locator(LogLocator(subs=marks, numticks=6))
            axis.set_major_formatter(FuncFormatter(lambda value, _: rounded(value)))
            axis.set_minor_formatter(NullFormatter())
        else:
            axis.set_major_locator(MaxNLocator(4))
        axis.set_label_text(label(code.name))
    values = np.ma.masked_invalid(sweep.values.T)
    if sweep.span:
        levels = MaxNLocator(8).tick_values(values.min(), values.max())
        axes.contourf(*sweep.settings, values, levels, cmap=_HEIGHTS)
        lines = axes.contour(*sweep.settings, values, levels, colors=INK, linewidths=0.6)
        lines.set_linestyle("-")
        for text in axes.clabel(lines, fmt=lambda level: rounded(level, sweep.span)):
            text.set_clip_on(False)  # half a number reads as another
    return figure


def draw_half_normal(result: TermResult) -> Picture:
    names = sorted(result.contrasts, key=lambda name: abs(result.contrasts[name]))
    sizes, count = np.abs([result.contrasts[name] for name in names]), len(names)
    quantiles = np.array([NormalDist().inv_cdf(0.5 + (i + 0.5) / count / 2) for i in range(count)])
    selected = np.isin(names, result.selected)
    forced = np.isin(names, forced_terms(result))
    response = on_scale(label(result.response), result.fit.scale)
    key = "; selected ones are dark" * bool((selected & ~forced).any())
    subtitle = f"{count} contrasts{key}{'; forced ones are squares' * bool(forced.any())}"
    figure, axes = single_axes(2.9, f"Half-normal plot for {response}", subtitle)
    named = selected.copy()
    named[-1] = True
    if (rest := sizes[~selected]).size:
        # The others fill the lowest ranks if they are noise, so the line goes through their middle.
        slope = np.median(rest) / np.median(quantiles[: len(rest)])
        axes.axline((0, 0), slope=slope, color=ORANGE, linewidth=1, zorder=1)
        named |= np.maximum.accumulate(sizes > _OFF_THE_LINE * slope * np.maximum(quantiles, 1))
    looks = (~selected, "o", GREY), (selected & ~forced, "o", BLUE), (forced, "s", MUTED)
    for chosen, marker, colour in looks:
        if chosen.any():
            axes.plot(quantiles[chosen], sizes[chosen], marker, color=colour, mew=0, clip_on=False)
    axes.set(xlim=(0, quantiles[-1] * 1.05), ylim=(0, sizes[-1] * 1.05 or 1))
    axes.set(xlabel="Half-normal quantile", ylabel="Size of the coded coefficient")
    axes.locator_params(nbins=4)
    shown = np.flatnonzero(named)[-_MOST_NAMED:]
    name_points(axes, labels([names[at] for at in shown], 27), quantiles[shown], sizes[shown])
    return figure
