"""The raster plot of Wolters and Bingham: a row for each good model, a column for each term."""

from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PolyCollection
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.ticker import MaxNLocator

from vitalfew.arrays import Flags, Floats, Ints
from vitalfew.plots.lettering import PAD, label, labels
from vitalfew.plots.numbers import on_scale, rounded
from vitalfew.plots.style import BLUE, GREY, INK, MUTED, ORANGE, Picture, emphasis
from vitalfew.schema.search import Raster, SamsResult

MOST_LABELLED = 18
_WIDE = 20
"""Pixels in a labelled column. The others share `_NARROW_TOTAL`."""
_NARROW_TOTAL = 110
# Zero is grey, not white, so that a small coefficient differs from an absent term.
_COLOURS = LinearSegmentedColormap.from_list(
    "signed",
    list(
        zip(
            (0, 0.2, 0.42, 0.5, 0.58, 0.8, 1),
            ("#7a2e00", ORANGE, "#f0a868", "#dcdcdc", "#7db4dc", BLUE, "#06345c"),
            strict=True,
        )
    ),
)


@dataclass(frozen=True)
class _Columns:
    """Frequent terms get a wide column with a label, and rare ones a sliver."""

    edges: Floats
    labelled: Flags
    frequencies: Floats
    selected: Flags

    @classmethod
    def of(cls, result: SamsResult) -> "_Columns":
        names = result.good_models.raster.term_names
        frequencies = np.array([result.good_models.term_frequencies.get(n, 0.0) for n in names])
        selected = np.array([name in result.selected for name in names])
        labelled = np.zeros(len(names), np.bool_)
        labelled[np.argsort(-(frequencies + selected), kind="stable")[:MOST_LABELLED]] = True
        narrow = min(_WIDE / 3, _NARROW_TOTAL / max(1, len(names) - MOST_LABELLED))
        edges = np.concatenate([[0], np.cumsum(np.where(labelled, _WIDE, narrow))])
        return cls(edges, labelled, frequencies, selected)

    @property
    def centres(self) -> Floats:
        return (self.edges[:-1] + self.edges[1:]) / 2


def draw_raster(result: SamsResult) -> Picture:
    raster = result.good_models.raster
    order = np.arange(len(raster.rss))
    figure, axes = _draw(result, order, "Good models", "best at the top")
    ticks = MaxNLocator(4, integer=True).tick_values(0, raster.rank[-1])
    ranks = sorted({1, *(int(tick) for tick in ticks if 1 < tick <= raster.rank[-1])})
    axes.set_yticks(np.interp(ranks, raster.rank, order) + 0.5, [f"{rank:,}" for rank in ranks])
    axes.set_ylabel("Rank by RSS")
    return figure


def draw_clustered_raster(result: SamsResult) -> Picture:
    clusters = np.array(result.good_models.raster.cluster)
    order = np.argsort(clusters, kind="stable")
    figure, axes = _draw(result, order, "Families of good models", "best first in each cluster")
    sizes = np.unique(clusters, return_counts=True)[1]
    ends = np.cumsum(sizes)
    for end in ends[:-1]:
        axes.axhline(end, color=INK, linewidth=0.8)
    names = [str(at) * bool(size > 0.04 * sizes.sum()) for at, size in enumerate(sizes, 1)]
    axes.set_yticks(ends - sizes / 2, names)
    axes.tick_params(axis="y", length=0)
    axes.set_ylabel("Cluster")
    return figure


def _draw(result: SamsResult, order: Ints, title: str, sorting: str) -> tuple[Picture, Axes]:
    good, columns = result.good_models, _Columns.of(result)
    close = good.raster.rank[-1]
    shown = f"{len(order):,} of " * (len(order) < close) + f"the best {close:,}"
    rare = "; rare terms are narrow" * (not columns.labelled.all())
    subtitle = f"{shown} models of {result.settings.model_size} terms, {sorting}{rare}"
    title = f"{title} of {on_scale(label(result.response), good.scale)}"
    figure = Picture(3.7, title, subtitle[0].upper() + subtitle[1:])
    axes = figure.add_axes((0, 0, 1, 1))
    _draw_coefficients(axes, good.raster, order, columns)
    _draw_margins(axes, columns, np.array(good.raster.rss)[order])
    return figure, axes


def _draw_coefficients(axes: Axes, raster: Raster, order: Ints, columns: _Columns) -> None:
    pixels = np.floor(columns.edges).astype(int).tolist()
    image = np.full((len(order), pixels[-1] + 1), np.nan)
    for row, model in enumerate(order):
        for term, value in zip(raster.terms[model], raster.coefficients[model], strict=True):
            start, stop = pixels[term], pixels[term + 1]
            gap = int(columns.labelled[term])
            image[row, start + gap : max(stop - gap, start + 1)] = value
    reach = float(np.quantile(np.abs(np.concatenate(raster.coefficients)), 0.97)) or 1.0
    scale = ScalarMappable(Normalize(-reach, reach), _COLOURS)
    width, height = columns.edges[-1], len(order)
    extent = (0.0, float(image.shape[1]), float(height), 0.0)
    axes.imshow(
        scale.to_rgba(image, bytes=True), aspect="auto", interpolation="none", extent=extent
    )
    key = scale.to_rgba(np.linspace(-reach, reach, 64)[None], bytes=True)
    extent = (0.4 * width, 0.75 * width, -0.17 * height, -0.2 * height)
    axes.imshow(key, aspect="auto", interpolation="none", extent=extent)
    ends = f"Coefficient {rounded(-reach)}{PAD}", f"{PAD}+{rounded(reach)}"
    for x, text, side in zip(extent[:2], ends, ("right", "left"), strict=True):
        axes.text(x, -0.185 * height, text, color=MUTED, ha=side, va="center")
    places = np.flatnonzero(columns.labelled)
    for at, name in zip(places, labels([raster.term_names[at] for at in places], 27), strict=True):
        look = emphasis(columns.selected[at])
        axes.text(
            columns.centres[at], 1.015 * height, name, look, rotation=90, ha="center", va="top"
        )
    axes.set(xlim=(0, 1.16 * width), ylim=(height, -0.21 * height), xticks=[])
    axes.spines["left"].set_bounds(0, height)
    axes.spines["bottom"].set_bounds(0, width)


def _draw_margins(axes: Axes, columns: _Columns, rss: Floats) -> None:
    """Each term's share of the models above, and each model's RSS at the right."""
    width, height = columns.edges[-1], len(rss)
    lefts, rights = columns.edges[:-1] + columns.labelled, columns.edges[1:] - columns.labelled
    base, tops = -0.015 * height, -(0.015 + 0.11 * columns.frequencies) * height
    bars = [
        [(left, base), (left, top), (right, top), (right, base)]
        for left, right, top in zip(lefts, rights, tops, strict=True)
    ]
    colours = [INK if selected else GREY for selected in columns.selected]
    axes.add_collection(PolyCollection(bars, facecolors=colours, linewidths=0), autolim=False)
    axes.text(1.02 * width, -0.07 * height, "Share", color=MUTED, va="center")
    lengths = width * (1.02 + 0.14 * np.append(rss, rss[-1]) / (rss.max() or 1))
    axes.fill_betweenx(np.arange(height + 1), 1.02 * width, lengths, step="post", color=GREY, lw=0)
    worst = f"RSS to\n{rounded(rss.max())}"
    axes.text(1.16 * width, 1.015 * height, worst, color=MUTED, ha="right", va="top")
