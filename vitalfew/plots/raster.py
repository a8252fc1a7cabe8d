"""The raster plot of Wolters and Bingham: a row for each good model, a column for each term."""

from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PolyCollection
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from vitalfew.arrays import Flags, Floats, Ints
from vitalfew.plots.lettering import label, labels
from vitalfew.plots.style import BLUE, GREY, INK, MUTED, ORANGE, NotebookFigure, add_title
from vitalfew.schema.search import Raster, SamsResult

MOST_LABELLED = 32
_WIDE = 20
"""Pixels in a labelled column. The others share `_NARROW_TOTAL`."""
_NARROW_TOTAL = 260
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


def draw_raster(result: SamsResult) -> Figure:
    raster = result.good_models.raster
    order = np.arange(len(raster.rss))
    figure, axes = _draw(result, order, "Good models", "best at the top")
    ticks = MaxNLocator(5, integer=True).tick_values(0, raster.rank[-1])
    ranks = sorted({1, *(int(tick) for tick in ticks if 1 < tick <= raster.rank[-1])})
    axes.set_yticks(np.interp(ranks, raster.rank, order) + 0.5, [f"{rank:,}" for rank in ranks])
    axes.set_ylabel("Rank by RSS")
    return figure


def draw_clustered_raster(result: SamsResult) -> Figure:
    clusters = np.array(result.good_models.raster.cluster)
    order = np.argsort(clusters, kind="stable")
    figure, axes = _draw(result, order, "Families of good models", "best first in each cluster")
    sizes = np.unique(clusters, return_counts=True)[1]
    ends = np.cumsum(sizes)
    for end in ends[:-1]:
        axes.axhline(end, color=INK, linewidth=0.8)
    shares = sizes / sizes.sum()
    names = [f"{at} ({share:.0%})" * bool(share > 0.025) for at, share in enumerate(shares, 1)]
    axes.set_yticks(ends - sizes / 2, names)
    axes.tick_params(axis="y", length=0)
    axes.set_ylabel("Cluster")
    return figure


def _draw(result: SamsResult, order: Ints, title: str, sorting: str) -> tuple[Figure, Axes]:
    good, columns = result.good_models, _Columns.of(result)
    figure = NotebookFigure(figsize=(9, 4.9))
    top = figure.add_axes((0, 0.87, 0.84, 0.13))
    axes = figure.add_axes((0, 0, 0.84, 0.85))
    _draw_frequencies(top, columns)
    _draw_coefficients(
        axes, figure.add_axes((0.985, 0.2, 0.015, 0.45)), good.raster, order, columns
    )
    _draw_rss(figure.add_axes((0.855, 0, 0.1, 0.85)), np.array(good.raster.rss)[order])
    shown = f"{len(order):,} of " * (len(order) < good.count) + f"{good.count:,}"
    rare = "; rare terms are narrow" * (not columns.labelled.all())
    subtitle = f"{shown} models of {result.settings.model_size} terms, {sorting}{rare}"
    add_title(top, f"{title} of {label(result.response, 50)}", subtitle)
    return figure, axes


def _draw_coefficients(
    axes: Axes, key: Axes, raster: Raster, order: Ints, columns: _Columns
) -> None:
    pixels = np.floor(columns.edges).astype(int).tolist()
    image = np.full((len(order), pixels[-1] + 1), np.nan)
    for row, model in enumerate(order):
        for term, value in zip(raster.terms[model], raster.coefficients[model], strict=True):
            start, stop = pixels[term], pixels[term + 1]
            gap = int(columns.labelled[term])
            image[row, start + gap : max(stop - gap, start + 1)] = value
    reach = float(np.quantile(np.abs(np.concatenate(raster.coefficients)), 0.97)) or 1.0
    scale = ScalarMappable(Normalize(-reach, reach), _COLOURS)
    axes.imshow(
        scale.to_rgba(image, bytes=True),
        aspect="auto",
        interpolation="nearest",
        extent=(0, image.shape[1], len(order), 0),
    )
    bar = axes.figure.colorbar(scale, key, ticks=MaxNLocator(4, symmetric=True))
    bar.set_label("Coded coefficient")
    key.spines[:].set_visible(False)
    names = labels([raster.term_names[at] for at in np.flatnonzero(columns.labelled)], 30)
    axes.set_xticks(columns.centres[columns.labelled], names, rotation=90)
    for text, selected in zip(
        axes.get_xticklabels(), columns.selected[columns.labelled], strict=True
    ):
        text.set(color=INK if selected else MUTED, fontweight="bold" if selected else "normal")
    axes.set_xlim(0, columns.edges[-1])
    axes.spines[:].set_visible(True)


def _draw_frequencies(axes: Axes, columns: _Columns) -> None:
    lefts, rights = columns.edges[:-1] + columns.labelled, columns.edges[1:] - columns.labelled
    bars = [
        [(left, 0), (left, share), (right, share), (right, 0)]
        for left, right, share in zip(lefts, rights, columns.frequencies, strict=True)
    ]
    colours = [INK if selected else GREY for selected in columns.selected]
    axes.add_collection(PolyCollection(bars, facecolors=colours, linewidths=0))
    axes.set(xlim=(0, columns.edges[-1]), ylim=(0, 1), xticks=[], ylabel="Share")
    axes.set_yticks([0.5, 1], ["50%", "100%"])


def _draw_rss(axes: Axes, rss: Floats) -> None:
    axes.fill_betweenx(np.arange(len(rss) + 1), [*rss, rss[-1]], step="post", color=GREY, lw=0)
    axes.set(xlim=(0, rss.max() or 1), ylim=(len(rss), 0), yticks=[], xlabel="RSS")
    axes.set_xticks(
        [0, rss.max()], ["0", f"{rss.max():,.0f}" if 100 < rss.max() < 1e6 else f"{rss.max():.3g}"]
    )
