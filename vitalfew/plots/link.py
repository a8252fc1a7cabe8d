"""The link plot of Wolters and Bingham: which terms appear together in the good models."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from vitalfew.arrays import Floats
from vitalfew.plots.lettering import label, labels
from vitalfew.plots.style import BLUE, GREY, INK, MUTED, ORANGE, single_axes
from vitalfew.schema.search import SamsResult, TermPair

MOST_TERMS = 28
_SHADES = LinearSegmentedColormap.from_list("links", ["#e1e8ef", "#7db4dc", BLUE, "#06345c"])


def draw_link(result: SamsResult) -> Figure:
    good = result.good_models
    shares = good.term_frequencies
    leading = sorted(shares, key=lambda term: term not in result.selected)[:MOST_TERMS]
    position = {term: at for at, term in enumerate(good.raster.term_names)}
    terms = sorted(leading, key=lambda term: position.get(term, len(position)))
    frequencies = np.array([shares[term] for term in terms])
    room = 0.3 + frequencies  # frequent terms stand further apart
    angles = np.pi / 2 - 2 * np.pi * (np.cumsum(room) - room / 2) / room.sum()
    points = np.column_stack([np.cos(angles), np.sin(angles)])
    figure, axes = single_axes(5, 5)
    axes.set(xlim=(-1.1, 1.1), ylim=(-1.1, 1.1))
    axes.set_axis_off()
    pairs = [pair for pair in good.pair_frequencies if set(pair.terms) <= set(terms)]
    _draw_links(axes, pairs, dict(zip(terms, points, strict=True)))
    selected = [term in result.selected for term in terms]
    colours = [ORANGE if chosen else GREY for chosen in selected]
    axes.scatter(
        points[:, 0], points[:, 1], 12 + 400 * frequencies, colours, edgecolors="white", zorder=3
    )
    for name, angle, share, chosen in zip(
        labels(terms, 30), angles, frequencies, selected, strict=True
    ):
        _add_name(axes, f"{name} ({share:.0%})" if share >= 0.3 or chosen else name, angle, chosen)
    _add_heading(figure, axes, result, len(terms), pairs)
    return figure


def _draw_links(axes: Axes, pairs: list[TermPair], points: dict[str, Floats]) -> None:
    if not pairs:
        return
    weakest_first = pairs[::-1]
    weights = np.array([pair.frequency for pair in weakest_first]) / pairs[0].frequency
    along = np.linspace(0, 1, 17)[:, None]
    curves = []
    for pair in weakest_first:
        start, end = (points[term] for term in pair.terms)
        bend = 0.22 * (start + end)  # towards the centre, so that neighbours' links can be seen
        curves.append((1 - along) ** 2 * start + 2 * along * (1 - along) * bend + along**2 * end)
    widths = 0.5 + 6 * weights**2
    axes.add_collection(LineCollection(curves, linewidths=widths, colors=_SHADES(weights**1.5)))


def _add_name(axes: Axes, text: str, angle: float, selected: bool) -> None:
    right, short = np.cos(angle) >= 0, len(text) <= 3
    reach = 1.15 if short else 1.08
    # Only long names near the poles must turn to keep clear of their neighbours.
    turn = np.degrees(np.arctan(np.tan(angle))) * np.abs(np.sin(angle)) ** 3
    axes.text(
        reach * np.cos(angle),
        reach * np.sin(angle),
        text,
        rotation=0 if short else turn,
        rotation_mode="anchor",
        ha="center" if short else "left" if right else "right",
        va="center",
        color=INK if selected else MUTED,
        fontweight="bold" if selected else "normal",
    )


def _add_heading(
    figure: Figure, axes: Axes, result: SamsResult, n_shown: int, pairs: list[TermPair]
) -> None:
    subtitle = f"The {n_shown} most frequent terms" + "; selected ones in bold" * bool(
        result.selected
    )
    if pairs:
        subtitle += f". The thickest link is in {pairs[0].frequency:.0%} of the models."
    title = f"Terms that go together in good models of {label(result.response, 50)}"
    highest = max(text.get_window_extent().y1 for text in axes.texts) / figure.bbox.height
    figure.text(0.5, max(highest, 1) + 0.085, title, ha="center", fontsize=12.5)
    figure.text(0.5, max(highest, 1) + 0.04, subtitle, ha="center", color=MUTED)
