"""Which plots a result has, and each of them as a picture."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pkgutil import resolve_name
from typing import Any

from matplotlib.figure import Figure

from vitalfew.errors import InputError, listed, quoted
from vitalfew.plots import bars, fit, link, p_values, raster
from vitalfew.plots.style import Format, draw, render
from vitalfew.schema.analysis import AnyResult, SingleResult, result_for


@dataclass(frozen=True)
class Plot:
    kind: str
    draw: Callable[[Any], Figure]
    reading: str
    """How to read it, for the report."""
    has_data: Callable[[Any], object] = lambda result: True


def _has_good_models(result: Any) -> bool:
    return any(result.good_models.raster.terms)


_RESIDUALS = Plot(
    "residuals",
    fit.draw_residuals,
    "Residuals should show no pattern. A bend suggests a missing term, a funnel suggests "
    "taking logarithms, and a drift over the rows suggests a change during the experiment.",
)
SEARCH = [
    Plot(
        "models",
        bars.draw_models,
        "Each column is a model. A term with a dot in every column holds whichever rival is right.",
        lambda result: result.models,
    ),
    Plot(
        "importance",
        bars.draw_inclusion,
        "Each bar sums the probabilities of all the models that hold the term.",
        lambda result: result.posterior.inclusion,
    ),
    _RESIDUALS,
]
SAMS = [
    Plot(
        "raster",
        raster.draw_raster,
        "Each row is a well-fitting model that has more terms than it needs. An active term makes "
        "a solid stripe of one colour; scattered specks are noise. If there are few candidates, "
        "all make stripes, and only strong colour counts.",
        _has_good_models,
    ),
    Plot(
        "clustered_raster",
        raster.draw_clustered_raster,
        "The same models, with like ones together. Stripes that run through every cluster are "
        "safe; clusters with different stripes are rival explanations.",
        _has_good_models,
    ),
    Plot(
        "link",
        link.draw_link,
        "Large points are frequent terms, and thick lines are frequent pairs. One heavy web is a "
        "clear answer; separate webs are rivals.",
        _has_good_models,
    ),
    *SEARCH,
]
GREEDY = [
    Plot(
        "path",
        fit.draw_path,
        "Each step adds or drops terms. A flat stretch means that its models are about as good.",
        lambda result: result.steps,
    ),
    Plot(
        "importance",
        bars.draw_coefficients,
        "With every factor coded from −1 to 1, the coefficients can be compared.",
        lambda result: result.fit.coded_coefficients,
    ),
    _RESIDUALS,
]
FDR = [
    Plot(
        "p_values",
        p_values.draw_p_values,
        "Variables are selected up to the last point under the line. Points just above it may be "
        "weak effects that more runs would show.",
    ),
    Plot(
        "importance",
        bars.draw_evidence,
        "A q-value is the lowest false discovery rate that selects the variable. It measures how "
        "sure an effect is, not how large.",
    ),
    _RESIDUALS,
]
CART = [
    Plot(
        "importance",
        bars.draw_tree_importance,
        "What each variable adds to the tree, also as a stand-in for another. The best scores 100.",
    ),
    _RESIDUALS,
]
EVALUATION = [
    Plot(
        "relative_error",
        bars.draw_relative_error,
        "Further left is better. A good subset does as well as all variables, and much better "
        "than a random one.",
    ),
]


def available_plots(result: SingleResult) -> dict[str, Plot]:
    plots: list[Plot] = resolve_name(result.settings.method.plots)
    return {plot.kind: plot for plot in plots if plot.has_data(result)}


def plot_kinds(result: SingleResult) -> list[str]:
    return list(available_plots(result))


def render_plot(result: AnyResult, kind: str, format: Format, response: str | None = None) -> bytes:
    """`response` picks one of several. Default: the first."""
    result = result_for(result, response)
    drawing = _drawing(result, kind)
    if format not in ("svg", "png"):
        raise InputError(f"There is no format {quoted(format)}: ask for 'svg' or 'png'.")
    return render(drawing, format, _users_text(result))


def draw_plot(result: AnyResult, kind: str | None = None, response: str | None = None) -> Figure:
    """`kind` defaults to the first that the result has."""
    result = result_for(result, response)
    return draw(_drawing(result, kind or plot_kinds(result)[0]), _users_text(result))


def _drawing(result: SingleResult, kind: str) -> Callable[[], Figure]:
    plots = available_plots(result)
    if kind not in plots:
        raise InputError(
            f"This {result.method} result has no plot {quoted(kind)}. It has {listed(plots)}."
        )
    return partial(plots[kind].draw, result)


def _users_text(result: SingleResult) -> str:
    if result.method == "evaluate":
        return result.response + "".join(subset.name for subset in result.subsets)
    return "".join([*(column.name for column in result.columns), *result.fit.coded_coefficients])
