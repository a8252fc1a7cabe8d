"""The link plot of Wolters and Bingham: which terms appear together in the good models."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap

from vitalfew.arrays import Floats
from vitalfew.plots.chances import forced_terms
from vitalfew.plots.lettering import label, labels
from vitalfew.plots.style import (
    BLUE,
    GREY,
    ORANGE,
    WIDTH,
    Picture,
    emphasis,
    single_axes,
)
from vitalfew.schema.search import SamsResult, TermPair

MOST_TERMS = 20
_LONGEST_ON_CIRCLE = 11
"""With longer names, the points get numbers and a key."""
_SHADES = LinearSegmentedColormap.from_list("links", ["#e1e8ef", "#7db4dc", BLUE, "#06345c"])


def draw_link(result: SamsResult) -> Picture:
    good = result.good_models
    shares = good.term_frequencies
    forced = forced_terms(result)
    free = [term for term in shares if term not in forced] or forced
    leading = sorted(free, key=lambda term: term not in result.selected)[:MOST_TERMS]
    position = {term: at for at, term in enumerate(good.raster.term_names)}
    terms = sorted(leading, key=lambda term: position.get(term, len(position)))
    frequencies = np.array([shares[term] for term in terms])
    room = 0.3 + frequencies  # frequent terms stand further apart
    angles = np.pi / 2 - 2 * np.pi * (np.cumsum(room) - room / 2) / room.sum()
    points = np.column_stack([np.cos(angles), np.sin(angles)])
    names = labels(terms, 50)
    numbered = max(map(len, names)) > _LONGEST_ON_CIRCLE
    marks = [str(at + 1) for at in range(len(terms))] if numbered else names
    # The names at the sides take their room from the circle.
    reach = 1.1 / (0.88 - 0.04 * max(map(len, marks)))
    title = f"Terms that go together in good models of {label(result.response)}"
    key = "; selected ones in bold" * bool(set(terms) & set(result.selected))
    noun = "terms" if set(terms) & set(forced) or not forced else "terms that were not forced"
    subtitle = f"The {len(terms)} most frequent {noun}{key}"
    figure, axes = single_axes(WIDTH * 1.1 / reach, title, subtitle)
    axes.set(xlim=(-reach, reach), ylim=(-1.1, 1.1))
    axes.set_axis_off()
    pairs = [pair for pair in good.pair_frequencies if set(pair.terms) <= set(terms)]
    _draw_links(axes, pairs, dict(zip(terms, points, strict=True)))
    selected = [term in result.selected for term in terms]
    colours = [ORANGE if chosen else GREY for chosen in selected]
    axes.scatter(
        points[:, 0], points[:, 1], 10 + 220 * frequencies, colours, edgecolors="white", zorder=3
    )
    for at, (angle, chosen) in enumerate(zip(angles, selected, strict=True)):
        look = emphasis(chosen)
        _add_name(axes, marks[at], angle, look)
        if numbered:
            depth = -(0.4 + 0.18 * at) / figure.get_figheight()
            axes.text(0, depth, f"{marks[at]}: {names[at]}", look, transform=axes.transAxes)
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


def _add_name(axes: Axes, text: str, angle: float, look: dict[str, str]) -> None:
    right, short = np.cos(angle) >= 0, len(text) <= 3
    reach = 1.19 if short else 1.13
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
        fontdict=look,
    )
