"""How to read a plot, where that depends on the answer."""

from vitalfew.plots.bars import MOST_MODELS
from vitalfew.plots.chances import (
    Search,
    found_terms,
    has_shared_errors,
    leading,
    mixture_components,
    selected_groups,
)
from vitalfew.plots.surface import Surface
from vitalfew.schema.result import Selection
from vitalfew.schema.screening import FdrResult
from vitalfew.schema.search import SamsResult


def main_effects(result: Selection) -> str:
    text = "The further a line rises or falls, the more its factor matters."
    if Surface(result).products:
        text += " Where factors interact, this is the middle case, and even a flat line can matter."
    return text + _aliased(result)


def interactions(result: Selection) -> str:
    text = "Where the lines are not parallel, the effect of one factor depends on the other."
    if result.fit.scale != "identity":
        text += f" On the {result.fit.scale} scale, some fanning out is there without that."
    return text + _aliased(result)


def contour(result: Selection) -> str:
    text = "Settings on one line give the same response."
    if mixture_components(result):
        text += " Blank parts are blends beyond the ranges that were tried."
    return text + _aliased(result)


def _aliased(result: Selection) -> str:
    text = " An alias in place of a selected term would give another picture."
    return text * bool(selected_groups(result))


def residuals(result: Selection) -> str:
    if result.model and result.model.kind == "process":
        return (
            "These are from the table of terms. The Gaussian process behind the effects and "
            "predictions can follow a bend that shows here."
        )
    if has_shared_errors(result.fit):
        return (
            "These include the errors that groups share, so they spread more than a run's own "
            "error, and a group's runs lie together. A bend suggests a missing term."
        )
    text = "Residuals should show no pattern. A bend suggests a missing term"
    funnel = ", a funnel another scale" * (result.fit.scale == "identity")
    return f"{text}{funnel}, and a drift over the rows a change during the experiment."


def models(result: Search) -> str:
    text = "Each column is a model, with a dot for each of its terms."
    if any(rival.replaceable for rival in leading(result, MOST_MODELS)):
        text += " At a hollow dot, another term fits exactly as well, and shares the probability."
    return text


def raster(result: SamsResult) -> str:
    text = "Each row is an oversized model that the search visited: its spare terms fit noise."
    if not found_terms(result):
        return f"{text} Some terms fit noise better than others, so a stripe is no proof."
    text += " A strong, solid stripe is a large effect; weak ones and aliases make broken stripes."
    if 2 * (result.settings.model_size or 0) > result.n_terms:
        text += " These models hold most of the candidates, so even pale terms make stripes."
    if result.rows.outliers:
        text += " Unlike the table of terms, these fits keep the stray runs."
    if has_shared_errors(result.fit):
        text += " Random effects blur this picture, but not the probabilities."
    return text


def p_values(result: FdrResult) -> str:
    text = "Variables pass the test up to the last point under the line."
    if any(test.selected != (test.q_value <= result.settings.alpha) for test in result.variables):
        text += " Some are kept or left out for their aliases or their share of the variance."
    return f"{text} Points just above it may be weak effects that more runs would show."
