"""A result in plain words: the answer, and how sure it is."""

import math
from collections.abc import Sequence
from pkgutil import resolve_name

from vitalfew.errors import percent
from vitalfew.schema.analysis import AnyResult, SingleResult, single_results
from vitalfew.schema.evaluation import EvaluateResult
from vitalfew.schema.greedy import LarsResult, StepwiseResult
from vitalfew.schema.screening import CartResult, FdrResult
from vitalfew.schema.search import ExhaustiveResult, RankedModel, SamsResult

_CRITERIA = {"entropy": "entropy", "aicc": "AICc", "bic": "BIC", "rss": "residual sum of squares"}
_MOST_NAMED = 8


def verdict(result: AnyResult) -> str:
    return "\n".join(" ".join(verdict_sentences(each)) for each in single_results(result))


def verdict_sentences(result: SingleResult) -> list[str]:
    """The answer comes first."""
    sentences: list[str] = resolve_name(result.settings.method.verdict)(result)
    return sentences


def search(result: SamsResult | ExhaustiveResult) -> list[str]:
    others = [model for model in result.models if not _is_selected(model, result)]
    rival = max(others, key=lambda model: model.probability, default=None)
    nothing = result.posterior.nothing_active
    if not result.selected:
        sentences = [
            f"No term has a clear effect on {result.response}.",
            f"The probability that nothing is active is {percent(nothing)}.",
        ]
        if rival:
            if nothing < 0.2:
                sentences.append("So something probably matters, but the data do not show what.")
            sentences.append(f"The best candidate is {_with_probability(rival)}.")
        return sentences
    criterion = _CRITERIA.get(result.settings.criterion)
    best = f"By {criterion}, the best" if criterion else "The most probable"
    sentences = [f"{best} model of {result.response} has {_and(result.selected)}{_r2(result)}."]
    if same := [model.probability for model in result.models if _is_selected(model, result)]:
        aliases = ", or their aliases," if len(same) > 1 else ""
        sentences.append(
            f"The probability that exactly these terms{aliases} are active is {percent(sum(same))}."
        )
    if sum(same) < 0.9 and nothing >= max(0.1, rival.probability if rival else 0):
        sentences.append(f"It may also be that nothing is active ({percent(nothing)}).")
    elif sum(same) < 0.9 and rival:
        sentences.append(f"The strongest rival is {_with_probability(rival)}.")
    return sentences + _aliases(result.groups, result.selected)


def _is_selected(model: RankedModel, result: SamsResult | ExhaustiveResult) -> bool:
    """Also if it differs only by aliases, and so fits exactly as well."""
    difference = set(model.terms) ^ set(result.selected)
    aliased = {term for group in result.groups for term in group}
    same_fit = math.isclose(model.r2, result.fit.r2, abs_tol=1e-9)
    return not difference or (
        difference <= aliased and same_fit and len(model.terms) == len(result.selected)
    )


def fdr(result: FdrResult) -> list[str]:
    rate, total = f"{100 * result.settings.alpha:g}%", len(result.variables)
    ranked = sorted(result.variables, key=lambda variable: variable.p_value)
    chosen = [variable.name for variable in ranked if variable.selected]
    if not chosen:
        return [
            f"No variable, of {total:,} tested, shows an effect on {result.response} at a false "
            f"discovery rate of {rate}.",
            f"The closest is {ranked[0].name} (q = {ranked[0].q_value:.2g}).",
            "Weak effects may have gone unseen.",
        ]
    grouped = result.n_discoveries < len(chosen)
    verb = "is" if len(chosen) == 1 else "are"
    sentences = [
        f"{len(chosen):,} of {_count(total, 'variable')} {verb} selected for {result.response}: "
        f"{_and(chosen)}."
    ]
    if grouped:
        sentences.append(
            f"They make {_count(result.n_discoveries, 'discovery', 'discoveries')}, since "
            "variables that the data cannot tell apart count as one."
        )
    if result.settings.p_values == "textbook":
        sentences.append(
            f"The aim is a false discovery rate of {rate}, but textbook p-values can exceed it."
        )
    else:
        sentences.append(f"On average, at most {rate} of such discoveries are false.")
    if result.settings.test not in ("conditional", "coefficients"):
        sentences.append("This test also selects variables that only correlate with active ones.")
    return sentences


def cart(result: CartResult) -> list[str]:
    ranked = sorted(result.variables, key=lambda variable: -variable.importance)
    chosen = [variable.name for variable in ranked if variable.selected]
    named = (
        f"{len(chosen):,} of {_count(len(ranked), 'variable')}: {_and(chosen)}"
        if chosen
        else "no variable"
    )
    return [
        f"A regression tree for {result.response} gives importance to {named}.",
        "This is a ranking with no error rate; the method fdr gives one.",
    ]


def greedy(result: StepwiseResult | LarsResult) -> list[str]:
    method = "stepwise selection" if result.method == "stepwise" else "least angle regression"
    kept = _and(result.selected) + _r2(result) if result.selected else "no term"
    return [
        f"For {result.response}, {method} keeps {kept}.",
        "It follows one path through the models, so it cannot say how sure that is; the methods "
        "sams and exhaustive weigh the rivals.",
        *_aliases(result.groups, result.selected),
    ]


def evaluation(result: EvaluateResult) -> list[str]:
    def score(r2: float | None) -> str:
        return "no R², as the response is constant there" if r2 is None else f"R² = {r2:.3f}"

    best = max(
        [subset for subset in result.subsets if subset.kind in ("selected", "fixed")]
        or result.subsets,
        key=lambda subset: -subset.rmse,
    )
    rows = "validation rows" if result.validation == "holdout" else "rows held out in turn"
    poor = best.r2 is not None and best.r2 < 0.05
    sentences = [
        f"The subset {best.name} ({_count(best.n_variables, 'variable')}) "
        f"{'fails to predict' if poor else 'predicts'} {result.response}, with {score(best.r2)} "
        f"on {result.validation_rows:,} {rows}."
    ]
    baselines = {"all": "All variables give", "random": "A random subset gives"}
    return sentences + [
        f"{baselines[subset.kind]} {score(subset.r2)}."
        for subset in result.subsets
        if subset.kind in baselines and subset is not best
    ]


def _aliases(groups: Sequence[Sequence[str]], selected: Sequence[str]) -> list[str]:
    touched = [group for group in groups if set(group) & set(selected)]
    return [f"The data cannot tell {_and(group)} apart." for group in touched[:3]]


def _r2(result: SamsResult | ExhaustiveResult | StepwiseResult | LarsResult) -> str:
    return f" (R² = {result.fit.r2:.3f})"


def _with_probability(model: RankedModel) -> str:
    return f"{_and(model.terms)} ({percent(model.probability)})"


def _count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def _and(names: Sequence[str]) -> str:
    shown = list(names)
    if len(shown) > _MOST_NAMED + 1:
        shown[_MOST_NAMED:] = [f"{len(shown) - _MOST_NAMED:,} more"]
    return shown[0] if len(shown) == 1 else f"{', '.join(shown[:-1])} and {shown[-1]}"
