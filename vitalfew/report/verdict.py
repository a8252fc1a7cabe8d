"""A result in plain words: the answer, and how sure it is."""

import math
from collections.abc import Sequence
from pkgutil import resolve_name

from vitalfew.errors import percent
from vitalfew.report.wording import joined
from vitalfew.schema.analysis import AnyResult, SingleResult, single_results
from vitalfew.schema.greedy import LarsResult, StepwiseResult
from vitalfew.schema.search import ExhaustiveResult, RankedModel, SamsResult

_CRITERIA = {"entropy": "entropy", "aicc": "AICc", "bic": "BIC", "rss": "residual sum of squares"}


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
    sentences = [f"{best} model of {result.response} has {joined(result.selected)}{_r2(result)}."]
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


def greedy(result: StepwiseResult | LarsResult) -> list[str]:
    method = "stepwise selection" if result.method == "stepwise" else "least angle regression"
    kept = joined(result.selected) + _r2(result) if result.selected else "no term"
    return [
        f"For {result.response}, {method} keeps {kept}.",
        "It follows one path through the models, so it cannot say how sure that is; the methods "
        "sams and exhaustive weigh the rivals.",
        *_aliases(result.groups, result.selected),
    ]


def _aliases(groups: Sequence[Sequence[str]], selected: Sequence[str]) -> list[str]:
    touched = [group for group in groups if set(group) & set(selected)]
    return [f"The data cannot tell {joined(group)} apart." for group in touched[:3]]


def _r2(result: SamsResult | ExhaustiveResult | StepwiseResult | LarsResult) -> str:
    return f" (R² = {result.fit.r2:.3f})"


def _with_probability(model: RankedModel) -> str:
    return f"{joined(model.terms)} ({percent(model.probability)})"
