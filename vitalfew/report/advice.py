"""What to do next, and how well the fit holds up."""

from collections.abc import Iterator

from vitalfew.errors import percent
from vitalfew.plots.chances import Search, effects, found_terms, has_shared_errors, is_exact
from vitalfew.plots.numbers import number, on_scale, rounded
from vitalfew.report.verdict import LIKELY, SURE
from vitalfew.report.wording import counted, joined
from vitalfew.schema.base import Scale
from vitalfew.schema.fit import Fit, LackOfFit
from vitalfew.schema.greedy import GreedyResult
from vitalfew.schema.result import Selection, TermResult

_LEVEL = 0.05
_SCALES: dict[Scale, str] = {
    "log": "effects multiply, and errors grow in proportion to the response",
    "sqrt": "errors grow with the response, as those of counts do",
    "reciprocal": "effects add up as rates do, so a positive coefficient lowers the response",
    "logit": "effects multiply the odds, and fade towards 0 and 1",
    "percent_logit": "effects multiply the odds, and fade towards 0 and 100",
}


def next_steps(result: Selection) -> Iterator[str]:
    if strays := result.rows.outliers:
        rows = joined([f"{stray.row} ({percent(stray.probability)})" for stray in strays])
        yield (
            f"Check or repeat {'rows' if strays[1:] else 'row'} {rows}: probably stray, and so "
            "left out of the fit."
        )
    if isinstance(result, TermResult) and _is_misfit(_replicates(result.fit)):
        yield (
            "Look for a missing term, such as a curve or an interaction: the runs lie further from "
            "the model than replicates do from each other."
        )
    if isinstance(result, Search) and _has_repeats(result.fit):
        yield (
            "Runs with identical settings agree so well that they were taken as measurements of "
            "one run. If each was set up anew, list the factors in `categorical`."
        )
    nested = {each.name for each in result.columns if (each.reason or "").startswith("nested")}
    for effect in result.fit.random_effects if not found_terms(result) else ():
        if effect.column in nested and effect.std_dev > 2 * (result.fit.std_dev or 0):
            yield (
                f"Most of the variation is from one {effect.column} to another, which was taken as "
                "a random effect. If these are treatments, list it in `predictors`."
            )
    if isinstance(result, Search):
        yield from _after_search(result)
    elif isinstance(result, GreedyResult):
        yield "To learn how sure this is, run the method sams, which weighs the rival models."
    elif result.selected:
        yield "Before you drop the other variables, test the selection with the method evaluate."
    else:
        yield "Add runs, or vary the inputs over wider ranges."


def _after_search(result: Search) -> Iterator[str]:
    in_doubt = any(
        effect.probability < SURE or effect.terms[1:]
        if effect.selected
        else effect.probability >= LIKELY
        for effect in effects(result)
    )
    found = found_terms(result)
    if runs := result.follow_up:
        yield (
            f"Do the {counted(len(runs), 'follow-up run')} below, add them to the data, and "
            "analyze it again."
        )
    elif in_doubt or (not found and result.posterior.nothing_active < SURE):
        yield (
            "More runs would settle the doubt. Set the method's `follow_up` to the number that you "
            "can afford, and it proposes them."
        )
    elif found:
        yield "Confirm the model with a run at the settings that you mean to use."
    else:
        yield "Try wider ranges or other factors, or repeat the runs to find smaller effects."


def diagnostics(result: Selection) -> Iterator[str]:
    fit = result.fit
    response = on_scale(result.response, fit.scale)
    if result.selected:
        yield _explained(result, response)
    yield from _scale(result)
    if fit.std_dev is not None and not is_exact(fit):
        size = f"{rounded(fit.std_dev)} in {response}"
        if fit.scale == "log" and fit.std_dev < 0.5:
            size += f", or about {100 * fit.std_dev:.2g}% of {result.response}"
        beyond = ", beyond the random effects," * has_shared_errors(fit)
        yield f"What the fit leaves in a run{beyond} has a standard deviation of {size}."
    for effect in fit.random_effects:
        group = f"the same {effect.column}" if effect.column else "identical settings"
        shared = f"an error with a standard deviation of {rounded(effect.std_dev)}"
        yield (
            f"Runs with {group} ({counted(effect.n_groups, 'group')}) share "
            f"{shared if effect.std_dev else 'no error that can be seen'}."
        )
    if test := _replicates(fit):
        yield _lack_of_fit(test)
    for stray in result.rows.outliers:
        yield f"Row {stray.row} is a stray run with a probability of {percent(stray.probability)}."
    if isinstance(result, Search) and result.settings.stray_rate and not result.rows.outliers:
        yield "No run is likely to be a stray one."


def _explained(result: Selection, response: str) -> str:
    fit = result.fit
    lead = "Apart from the random effects, the" if has_shared_errors(fit) else "The"
    explained = f"{lead} terms explain {percent(fit.r2)} of the variation in {response}"
    if fit.cv_r2 is None:
        return f"{explained}. Expect less in new runs, since these runs chose the terms."
    predicted = percent(fit.cv_r2) if fit.cv_r2 > 0 else "none"
    if result.model and result.model.kind == "process":
        return f"{explained}. A Gaussian process predicts {predicted} in left-out runs."
    return (
        f"{explained}, and predict {predicted} in left-out runs. All the runs chose the terms, so "
        "expect less in new ones."
    )


def _scale(result: Selection) -> Iterator[str]:
    scale = result.fit.scale
    weighed = result.posterior.scales if isinstance(result, Search) else {}
    if scale != "identity":
        yield f"The model is of {on_scale(result.response, scale)}: {_SCALES[scale]}."
    if len(weighed) > 1:
        ranked = sorted(weighed.items(), key=lambda item: -item[1])
        chances = [
            f"{percent(chance)} for {'its own units' if each == 'identity' else each}"
            for each, chance in ranked
            if chance >= 0.05 or each == scale
        ]
        yield f"The response's scale was weighed over all models: {joined(chances)}."


def _replicates(fit: Fit) -> LackOfFit | None:
    """Repeats that share an error agree too well to judge any model by."""
    return None if _has_repeats(fit) else fit.lack_of_fit


def _has_repeats(fit: Fit) -> bool:
    return any(each.column is None and each.std_dev for each in fit.random_effects)


def _is_misfit(test: LackOfFit | None) -> bool:
    return test is not None and test.p_value is not None and test.p_value < _LEVEL


def _lack_of_fit(test: LackOfFit) -> str:
    spread = f"Replicated runs have a standard deviation of {rounded(test.pure_error)}"
    if test.p_value is None:
        return f"{spread}."
    finding = "the model misses by more" if _is_misfit(test) else "there is no sign of misfit"
    return f"{spread}, and {finding} (lack of fit: p = {number(test.p_value, '.2g')})."
