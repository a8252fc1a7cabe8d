"""The look that all plots share. Blue, orange and grey stay apart for colour-blind readers."""

import io
import threading
from collections.abc import Callable
from typing import Any, Literal

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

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


def render(draw: Callable[[], Figure], format: Format, names: str) -> bytes:
    """`names` has every character of the user's that the plot may show."""
    output = io.BytesIO()
    with _LOCK, any_font_weight():
        settings = _SETTINGS | {"font.family": font_families(names)}
        with matplotlib.style.context(settings, after_reset=True):
            # The picture grows round its labels, so that long ones never squeeze the plot.
            figure = draw()
            figure.set_dpi(DPI)
            bounds = FigureCanvasAgg(figure).figure.get_tightbbox()
            figure.savefig(
                output,
                format=format,
                dpi=DPI,
                bbox_inches=bounds.padded(0.18),
                **_FORMATS[format],
            )
    return output.getvalue()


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
    figure = Figure(figsize=(width, height))
    return figure, figure.add_axes((0, 0, 1, 1))
