"""The look that all plots share. Blue, orange and grey stay apart for colour-blind readers."""

import io
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Literal

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox, BboxTransformFrom, BboxTransformTo

from vitalfew.plots.lettering import any_font_weight, font_families

Format = Literal["svg", "png"]

BLUE, ORANGE = "#0b62a4", "#c85200"
INK, MUTED, GREY, FAINT = "#1c2733", "#566270", "#a9b2bc", "#e6e9ed"
DPI = 130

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


def _bounds(figure: Figure) -> Bbox:
    """In inches. The picture grows round its labels, so that long ones never squeeze the plot."""
    figure.set_dpi(DPI)
    return FigureCanvasAgg(figure).figure.get_tightbbox().padded(0.18)


def render(drawing: Callable[[], Figure], format: Format, names: str) -> bytes:
    output = io.BytesIO()
    with _styled(names):
        figure = drawing()
        options = {"bbox_inches": _bounds(figure), **_FORMATS[format]}
        figure.savefig(output, format=format, dpi=DPI, **options)
    return output.getvalue()


class NotebookFigure(Figure):
    """Shows itself in a notebook, which without pyplot has no display for figures."""

    def _repr_png_(self) -> bytes:
        self.savefig(output := io.BytesIO(), format="png")
        return output.getvalue()


def draw(drawing: Callable[[], Figure], names: str) -> Figure:
    """A figure that holds all its labels, for the caller to show, change or save."""
    with _styled(names):
        figure = drawing()
        bounds = _bounds(figure)
        move = BboxTransformTo(figure.bbox_inches.frozen()) + BboxTransformFrom(bounds.frozen())
        for axes in figure.axes:
            axes.set_position(axes.get_position(original=True).transformed(move))
        figure.set_size_inches(bounds.width, bounds.height)
    return figure


def add_title(axes: Axes, title: str, subtitle: str, lift: float = 0) -> None:
    """Above the axes' left edge, and `lift` points higher still."""
    place: dict[str, Any] = {
        "xy": (0, 1),
        "xycoords": "axes fraction",
        "textcoords": "offset points",
    }
    axes.annotate(title, xytext=(0, lift + 27), fontsize=12.5, **place)
    axes.annotate(subtitle, xytext=(0, lift + 11), color=MUTED, **place)


def single_axes(width: float, height: float) -> tuple[Figure, Axes]:
    """The size, in inches, is that of the area inside the axes."""
    figure = NotebookFigure(figsize=(width, height))
    return figure, figure.add_axes((0, 0, 1, 1))
