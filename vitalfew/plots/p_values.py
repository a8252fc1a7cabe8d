"""Ranked p-values against the line of the false discovery rate."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator

from vitalfew.arrays import Floats
from vitalfew.plots.lettering import label, labels
from vitalfew.plots.style import BLUE, MUTED, ORANGE, Picture, name_points, single_axes
from vitalfew.schema.screening import FdrResult, VariableTest

MOST_NAMED = 12
SMALLEST_P = 1e-300
_DECADES = (0, 1, 2, 3, 4, 6, 10, 20, 50, 100, 300)
_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


def ranked_tests(result: FdrResult) -> list[tuple[str, VariableTest]]:
    """Best first, each with its label. A group that was tested as one appears once.

    Its members share a p-value, so it is named after the one in the fit, which had the best.
    """
    fitted = {name.strip("`") for name in result.fit.coded_coefficients}
    as_one = result.n_discoveries < sum(test.selected for test in result.variables)
    members: dict[object, list[VariableTest]] = {}
    for test in sorted(result.variables, key=lambda test: (test.p_value, test.name not in fitted)):
        grouped = as_one and test.group is not None
        members.setdefault((test.group, test.p_value) if grouped else test.name, []).append(test)
    return [
        (first.name + f" +{len(others)}" * bool(others), first)
        for first, *others in members.values()
    ]


def draw_p_values(result: FdrResult) -> Picture:
    names, tests = zip(*ranked_tests(result), strict=True)
    ranks = np.arange(1, len(tests) + 1)
    heights = _height(np.array([test.p_value for test in tests]))
    selected = np.array([test.selected for test in tests])
    subtitle = f"{len(result.selected_variables):,} of {len(result.variables):,} variables selected"
    if len(tests) < len(result.variables):
        subtitle += "; “+3” marks a group with three more members"
    figure, axes = single_axes(3.2, f"Evidence of an effect on {label(result.response)}", subtitle)
    along = np.geomspace(0.85, len(tests) * 1.15, 100)
    line = _height(along * result.line_slope)
    axes.plot(along, line, color=ORANGE, label=f"FDR line, α = {result.settings.alpha:g}")
    axes.plot(ranks[selected], heights[selected], "o", color=BLUE, markersize=5, label="selected")
    others = ranks[~selected], heights[~selected]
    axes.plot(
        *others, "x", color=MUTED, markersize=3.5, label="not selected", rasterized=len(tests) > 500
    )
    _draw_scales(axes, len(tests), lowest=min(heights.min(), line.min()))
    n_named = min(MOST_NAMED, max(int(selected.sum()), 3))
    name_points(axes, labels(names[:n_named], 18), ranks.astype(np.float64), heights)
    axes.legend(loc="upper left", bbox_to_anchor=(0, -0.16), borderaxespad=0)
    return figure


def _height(p: Floats) -> Floats:
    """Logarithmic near the line, and ever tighter below, so that 1e-200 squashes nothing."""
    heights: Floats = -np.arcsinh(-np.log10(np.clip(p, SMALLEST_P, 1)) / 4)
    return heights


def _draw_scales(axes: Axes, n_tests: int, lowest: float) -> None:
    axes.set(xscale="log", xlabel="Rank", ylabel="p-value")
    steps = (1, 2, 5) if n_tests < 200 else (1,)
    ranks = [rank for power in range(7) for step in steps if (rank := step * 10**power) <= n_tests]
    axes.set_xticks(ranks, [f"{rank:,}" for rank in ranks])
    axes.xaxis.set_minor_locator(NullLocator())
    decades, heights = [0], _height(10.0 ** -np.array(_DECADES))
    for at, height in enumerate(heights):
        if heights[decades[-1]] - height > -0.06 * lowest:
            decades.append(at)
    axes.set_yticks(heights[decades], [_power(_DECADES[at]) for at in decades])
    axes.set(xlim=(0.85, n_tests * 1.15), ylim=(lowest * 1.06 - 0.02, -0.03 * lowest + 0.01))
    axes.grid()


def _power(decades: int) -> str:
    return f"{10.0**-decades:g}" if decades < 4 else "10⁻" + str(decades).translate(_SUPERSCRIPTS)
