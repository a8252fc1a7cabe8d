"""Which plots a result has, and each of them as a picture."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from matplotlib.figure import Figure

from vitalfew.errors import InputError, listed, quoted
from vitalfew.plots import bars, fit, link, p_values, raster
from vitalfew.plots.style import Format, render
from vitalfew.schema.analysis import AnyResult


@dataclass(frozen=True)
class Plot:
    kind: str
    methods: tuple[str, ...]
    draw: Callable[[Any], Figure]
    reading: str
    """How to read it, for the report."""
    has_data: Callable[[Any], object] = lambda result: True


def _has_good_models(result: Any) -> bool:
    return any(result.good_models.raster.terms)


_SEARCHES, _PATHS = ("sams", "exhaustive"), ("stepwise", "lars")
_PLOTS = [
    Plot(
        "raster",
        ("sams",),
        raster.draw_raster,
        "Each row is a well-fitting model that has more terms than it needs. An active term makes "
        "a solid stripe of one colour; scattered specks are noise. If there are few candidates, "
        "all make stripes, and only strong colour counts.",
        _has_good_models,
    ),
    Plot(
        "clustered_raster",
        ("sams",),
        raster.draw_clustered_raster,
        "The same models, with like ones together. Stripes that run through every cluster are "
        "safe; clusters with different stripes are rival explanations.",
        _has_good_models,
    ),
    Plot(
        "link",
        ("sams",),
        link.draw_link,
        "Large points are frequent terms, and thick lines are frequent pairs. One heavy web is a "
        "clear answer; separate webs are rivals.",
        _has_good_models,
    ),
    Plot(
        "models",
        _SEARCHES,
        bars.draw_models,
        "Each column is a model. A term with a dot in every column holds whichever rival is right.",
        lambda result: result.models,
    ),
    Plot(
        "p_values",
        ("fdr",),
        p_values.draw_p_values,
        "Variables are selected up to the last point under the line. Points just above it may be "
        "weak effects that more runs would show.",
    ),
    Plot(
        "path",
        _PATHS,
        fit.draw_path,
        "Each step adds or drops terms. A flat stretch means that its models are about as good.",
        lambda result: result.steps,
    ),
    Plot(
        "importance",
        _SEARCHES,
        bars.draw_inclusion,
        "Each bar sums the probabilities of all the models that hold the term.",
        lambda result: result.posterior.inclusion,
    ),
    Plot(
        "importance",
        ("fdr",),
        bars.draw_evidence,
        "A q-value is the lowest false discovery rate that selects the variable. It measures how "
        "sure an effect is, not how large.",
    ),
    Plot(
        "importance",
        ("cart",),
        bars.draw_tree_importance,
        "What each variable adds to the tree, also as a stand-in for another. The best scores 100.",
    ),
    Plot(
        "importance",
        _PATHS,
        bars.draw_coefficients,
        "With every factor coded from −1 to 1, the coefficients can be compared.",
        lambda result: result.fit.coded_coefficients,
    ),
    Plot(
        "relative_error",
        ("evaluate",),
        bars.draw_relative_error,
        "Further left is better. A good subset does as well as all variables, and much better "
        "than a random one.",
    ),
    Plot(
        "residuals",
        (*_SEARCHES, *_PATHS, "fdr", "cart"),
        fit.draw_residuals,
        "Residuals should show no pattern. A bend suggests a missing term, a funnel suggests "
        "taking logarithms, and a drift over the rows suggests a change during the experiment.",
    ),
]


def available_plots(result: AnyResult) -> dict[str, Plot]:
    return {p.kind: p for p in _PLOTS if result.method in p.methods and p.has_data(result)}


def plot_kinds(result: AnyResult) -> list[str]:
    return list(available_plots(result))


def render_plot(result: AnyResult, kind: str, format: Format) -> bytes:
    plots = available_plots(result)
    if kind not in plots:
        raise InputError(
            f"This {result.method} result has no plot {quoted(kind)}. It has {listed(plots)}."
        )
    if format not in ("svg", "png"):
        raise InputError(f"There is no format {quoted(format)}: ask for 'svg' or 'png'.")
    return render(partial(plots[kind].draw, result), format, _users_text(result))


def _users_text(result: AnyResult) -> str:
    if result.method == "evaluate":
        return result.response + "".join(subset.name for subset in result.subsets)
    return "".join([*(column.name for column in result.columns), *result.fit.coded_coefficients])
