"""The verdicts of `fdr`, `cart` and `evaluate`."""

from vitalfew.errors import percent
from vitalfew.plots.numbers import number
from vitalfew.report.wording import counted, joined
from vitalfew.schema.evaluation import EvaluateResult, best_subset
from vitalfew.schema.screening import CartResult, FdrResult

_ENOUGH = 0.7
"""A selection that predicts less of the response may lack inputs that matter."""


def fdr(result: FdrResult) -> list[str]:
    sentences, share = _discoveries(result), result.fit.cv_r2
    if share is not None and result.selected:
        predicted = f"{percent(max(share, 0))} of {result.response} in left-out runs"
        if share >= _ENOUGH or len(result.selected) == len(result.variables):
            sentences.append(f"The selection predicts {predicted}.")
        else:
            sentences.insert(
                0,
                f"Dropping the other variables is unsafe: the selection predicts only {predicted}, "
                "and the rest may be noise or inputs that were missed.",
            )
    elif 0 < len(result.selected) < len(result.variables):
        sentences.insert(
            0,
            "Dropping the other variables is unsafe: these runs cannot show how well the "
            f"selection predicts {result.response} at other settings.",
        )
    if failed := result.failed_runs:
        causes = "no variable is seen to decide which"
        if failed.variables:
            verb = "decide" if failed.variables[1:] else "decides"
            causes = f"{joined(failed.variables)} {verb} which"
        sentences.append(f"{counted(len(failed.rows), 'run')} failed, and {causes}.")
    return sentences


def _discoveries(result: FdrResult) -> list[str]:
    rate = f"{100 * (result.fdr_bound or result.settings.alpha):g}%"
    total = len(result.variables)
    ranked = sorted(result.variables, key=lambda variable: variable.p_value)
    chosen = [variable.name for variable in ranked if variable.selected]
    if not chosen:
        return [
            f"No variable, of {total:,} tested, shows an effect on {result.response} at a false "
            f"discovery rate of {rate}, but dropping them all is unsafe: weak effects may have "
            "gone unseen.",
            f"The closest is {ranked[0].name} (q = {number(ranked[0].q_value, '.2g')}).",
        ]
    grouped = result.n_discoveries < len(chosen)
    verb = "is" if len(chosen) == 1 else "are"
    sentences = [
        f"{len(chosen):,} of {counted(total, 'variable')} {verb} selected for {result.response}: "
        f"{joined(chosen)}."
    ]
    if grouped:
        sentences.append(
            f"They make {counted(result.n_discoveries, 'discovery', 'discoveries')}, since "
            "variables that the data cannot tell apart count as one."
        )
    if result.settings.p_values == "textbook":
        sentences.append(
            f"The aim is a false discovery rate of {rate}, but textbook p-values can exceed it."
        )
    else:
        sentences.append(f"On average, at most {rate} of such discoveries are false.")
    if least := result.settings.min_importance:
        sentences.append(f"Variables with under {100 * least:g}% of the variance are left out.")
    if result.settings.test not in ("conditional", "coefficients"):
        sentences.append("This test also selects variables that only correlate with active ones.")
    return sentences


def cart(result: CartResult) -> list[str]:
    ranked = sorted(result.variables, key=lambda variable: -variable.importance)
    chosen = [variable.name for variable in ranked if variable.selected]
    named = (
        f"{len(chosen):,} of {counted(len(ranked), 'variable')}: {joined(chosen)}"
        if chosen
        else "no variable"
    )
    return [
        f"A regression tree for {result.response} gives importance to {named}.",
        "This is a ranking with no error rate; the method fdr gives one.",
    ]


def evaluation(result: EvaluateResult) -> list[str]:
    def score(r2: float | None) -> str:
        if r2 is None:
            return "no R², as the response is constant there"
        return f"R² = {number(r2, '.3f')}"

    best = best_subset(result.subsets)
    rows = "validation rows" if result.validation == "holdout" else "rows held out in turn"
    poor = best.r2 is not None and best.r2 < 0.05
    sentences = [
        f"The subset {best.name} ({counted(best.n_variables, 'variable')}) "
        f"{'fails to predict' if poor else 'predicts'} {result.response}, with {score(best.r2)} "
        f"on {result.validation_rows:,} {rows}."
    ]
    baselines = {"all": "All variables give", "random": "A random subset gives"}
    return sentences + [
        f"{baselines[subset.kind]} {score(subset.r2)}."
        for subset in result.subsets
        if subset.kind in baselines and subset is not best
    ]
