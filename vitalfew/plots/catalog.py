"""Which plots a result has, and each of them as a picture."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pkgutil import resolve_name
from typing import Any, Literal

from matplotlib.figure import Figure

from vitalfew.errors import InputError, listed, quoted
from vitalfew.plots import bars, captions, chances, effects, fit, link, p_values, raster
from vitalfew.plots.style import Format, Picture, draw, render
from vitalfew.plots.surface import Surface
from vitalfew.schema.analysis import AnyResult, SingleResult, result_for

Section = Literal["effects", "diagnostics", "method"]


@dataclass(frozen=True)
class Plot:
    kind: str
    draw: Callable[[Any], Picture]
    reading: str | Callable[[Any], str]
    """How to read it, for the report. It must hold whatever the answer is."""
    has_data: Callable[[Any], object] = lambda result: True
    section: Section = "method"
    is_telling: Callable[[Any], object] = lambda result: True
    """Whether the report shows it."""

    def caption(self, result: SingleResult) -> str:
        return self.reading if isinstance(self.reading, str) else self.reading(result)


def _of_good_models(
    kind: str, draw: Callable[[Any], Picture], reading: str | Callable[[Any], str]
) -> Plot:
    """One model alone makes every term a stripe, and a mixture's components have no colour."""
    return Plot(
        kind,
        draw,
        reading,
        has_data=lambda result: any(result.good_models.raster.terms),
        is_telling=lambda result: (
            result.good_models.count > 1 and not chances.mixture_components(result)
        ),
    )


_EFFECTS = [
    Plot(
        "effects",
        effects.draw_main_effects,
        captions.main_effects,
        lambda result: Surface(result).used,
        "effects",
    ),
    Plot(
        "interactions",
        effects.draw_interactions,
        captions.interactions,
        lambda result: Surface(result).pairs,
        "effects",
    ),
    Plot(
        "contour",
        effects.draw_contour,
        captions.contour,
        lambda result: Surface(result).has_contour,
        "effects",
    ),
]
_HALF_NORMAL = Plot(
    "half_normal",
    effects.draw_half_normal,
    "Effects that are only noise follow the line. The further above it a point stands, the more "
    "likely it is real, though some always stray by chance. A point also stands for its aliases.",
    lambda result: result.contrasts,
    "effects",
)
_RESIDUALS = Plot("residuals", fit.draw_residuals, captions.residuals, section="diagnostics")
SELECTION = [*_EFFECTS, _RESIDUALS]
"""Those that any `Selection` can have."""
_FIT = [*_EFFECTS, _HALF_NORMAL, _RESIDUALS]
SEARCH = [
    *_FIT,
    Plot(
        "importance",
        bars.draw_inclusion,
        "Each bar sums the probabilities of all the models that hold the term, so a term can be "
        "nearly certain while no single model is.",
        chances.effects,
    ),
    Plot(
        "models",
        bars.draw_models,
        captions.models,
        lambda result: chances.explanations(result)[1:],
    ),
]
SAMS = [
    *SEARCH,
    _of_good_models("raster", raster.draw_raster, captions.raster),
    _of_good_models(
        "clustered_raster",
        raster.draw_clustered_raster,
        "The same models, with like ones together. Clusters that differ in a strong colour are "
        "rival explanations; pale differences are small effects or noise.",
    ),
    _of_good_models(
        "link",
        link.draw_link,
        "Large points are terms that many of those models hold, and thick lines are frequent "
        "pairs. Being frequent is not the same as being active: go by the probabilities.",
    ),
]
GREEDY = [
    *_FIT,
    Plot(
        "importance",
        bars.draw_coefficients,
        "With every factor coded from −1 to 1, the coefficients can be compared.",
        lambda result: result.fit.coded_coefficients,
    ),
    Plot(
        "path",
        fit.draw_path,
        "Each step adds or drops terms. Steps with nearly the same criterion are about as good.",
        lambda result: result.steps,
    ),
]
FDR = [
    *_EFFECTS,
    _RESIDUALS,
    Plot("p_values", p_values.draw_p_values, captions.p_values),
    Plot(
        "importance",
        bars.draw_evidence,
        "A q-value is the lowest false discovery rate at which the variable passes its test. It "
        "measures how sure an effect is, not how large.",
    ),
]
CART = [
    *_EFFECTS,
    _RESIDUALS,
    Plot(
        "importance",
        bars.draw_tree_importance,
        "What each variable adds to the tree, also as a stand-in for another. The best scores 100.",
    ),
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
    kind = kind or next(iter(plot_kinds(result)), "")
    return draw(_drawing(result, kind), _users_text(result))


def _drawing(result: SingleResult, kind: str) -> Callable[[], Picture]:
    plots = available_plots(result)
    if not plots:
        raise InputError(f"This {result.method} result has no plots.")
    if kind not in plots:
        raise InputError(
            f"This {result.method} result has no plot {quoted(kind)}. It has {listed(plots)}."
        )
    return partial(plots[kind].draw, result)


def _users_text(result: SingleResult) -> str:
    if result.method == "evaluate":
        return result.response + "".join(subset.name for subset in result.subsets)
    codes = result.model.factors if result.model else []
    labels = [label for code in codes if code.kind == "label" for label in code.labels]
    names = [column.name for column in result.columns]
    return "".join([*names, *labels, *result.fit.coded_coefficients])
