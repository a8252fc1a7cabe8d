"""The look that all plots share. Blue, orange and grey stay apart for colour-blind readers."""

import io
import textwrap
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Literal

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import RendererSVG
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox, BboxTransformFrom, BboxTransformTo

from vitalfew.arrays import Floats
from vitalfew.plots.lettering import any_font_weight, font_families

Format = Literal["svg", "png"]

BLUE, ORANGE = "#0b62a4", "#c85200"
INK, MUTED, GREY, FAINT = "#1c2733", "#566270", "#a9b2bc", "#e6e9ed"
DPI = 170
WIDTH = 4.8
"""Inches. At this width a phone shows the labels at their own size."""
_MARGIN = 0.08
_NARROWEST = 1.9
_HEADINGS = ({"fontsize": 12, "color": INK}, 48), ({"fontsize": 9.5, "color": MUTED}, 64)
"""The title's and the subtitle's look, and the letters in a line."""

_SETTINGS: dict[str, Any] = {
    "font.size": 9.5,
    "text.color": INK,
    "text.parse_math": False,  # a name such as $x$ stays as typed
    "svg.fonttype": "none",
    "svg.hashsalt": "vitalfew",
    "axes.edgecolor": GREY,
    "axes.labelcolor": MUTED,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titley": 1.0,  # left to itself, matplotlib measures every label to place a title
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": FAINT,
    "legend.frameon": False,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
}
_FORMATS: dict[Format, dict[str, Any]] = {
    "svg": {"metadata": {"Date": None, "Creator": None, "Type": None, "Format": None}},
    "png": {"pil_kwargs": {"compress_level": 3}},
}
_LOCK = threading.Lock()
"""matplotlib's settings belong to the whole process."""


@contextmanager
def _styled(names: str) -> Iterator[None]:
    """`names` has every character of the user's that the plot may show."""
    with _LOCK, any_font_weight():
        settings = _SETTINGS | {"font.family": font_families(names)}
        with matplotlib.style.context(settings, after_reset=True):
            yield


class Picture(Figure):
    """A figure of the common width, which shows itself in a notebook without pyplot."""

    def __init__(self, height: float, title: str, subtitle: str) -> None:
        """`height`, in inches, is that of the area which the axes share."""
        super().__init__(figsize=(WIDTH, height), dpi=72)
        self.headings = title, subtitle

    def _repr_png_(self) -> bytes:
        self.savefig(output := io.BytesIO(), format="png")
        return output.getvalue()


def single_axes(height: float, title: str, subtitle: str) -> tuple[Picture, Axes]:
    figure = Picture(height, title, subtitle)
    return figure, figure.add_axes((0, 0, 1, 1))


def emphasis(selected: bool) -> dict[str, str]:
    """The look of a term's name."""
    return {"color": INK, "fontweight": "bold"} if selected else {"color": MUTED}


def name_points(axes: Axes, names: list[str], x: Floats, y: Floats) -> None:
    """In a column at the right, each as near to its point as its neighbours allow. Lowest first."""
    low, high = axes.get_ylim()
    step, place = 0.058, -1.0
    for at, name in enumerate(names):
        place = max((y[at] - low) / (high - low), place + step)
        height = min(place, 0.98 - step * (len(names) - 1 - at))
        axes.text(1.02, height, name, va="center", transform=axes.transAxes)
        ends = [x[at], axes.get_xlim()[1]], [y[at], low + height * (high - low)]
        axes.plot(*ends, color=GREY, linewidth=0.5, zorder=1, scalex=False, scaley=False)


def _lay_out(figure: Picture) -> Picture:
    """The axes give way to their labels, down to a least width, and the headings go on top."""
    renderer = RendererSVG(1, 1, io.StringIO())  # type: ignore[no-untyped-call]
    ink = Bbox.union([box for axes in figure.axes if (box := axes.get_tightbbox(renderer))])
    (left, bottom), (right, top) = ink.get_points() / figure.dpi
    left, labels = min(left, 0), max(right, WIDTH) - WIDTH - min(left, 0)
    inner = max(WIDTH - 2 * _MARGIN - labels, _NARROWEST)
    width, height = inner + labels + 2 * _MARGIN, top - bottom + 2 * _MARGIN
    area = Bbox.from_bounds(_MARGIN - left, _MARGIN - bottom, inner, figure.get_figheight())
    for words, (look, letters) in reversed([*zip(figure.headings, _HEADINGS, strict=True)]):
        lines = textwrap.fill(words, letters, break_long_words=False, break_on_hyphens=False)
        text = figure.text(_MARGIN, height, lines, look, va="bottom")
        text.set_transform(figure.dpi_scale_trans)
        size = text.get_window_extent(renderer)
        width = max(width, size.width / figure.dpi + 2 * _MARGIN)
        height += size.height / figure.dpi + _MARGIN
    move = BboxTransformTo(area) + BboxTransformFrom(Bbox.from_bounds(0, 0, width, height))
    for axes in figure.axes:
        axes.set_position(axes.get_position(original=True).transformed(move))
    figure.set_size_inches(width, height)
    figure.set_dpi(DPI)
    return figure


def render(drawing: Callable[[], Picture], format: Format, names: str) -> bytes:
    output = io.BytesIO()
    with _styled(names):
        _lay_out(drawing()).savefig(output, format=format, dpi=DPI, **_FORMATS[format])
    return output.getvalue()


def draw(drawing: Callable[[], Picture], names: str) -> Figure:
    """A figure that holds all its labels, for the caller to show, change or save."""
    with _styled(names):
        return _lay_out(drawing())
