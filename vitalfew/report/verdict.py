"""A result in plain words: the answer, and how sure it is."""

from pkgutil import resolve_name

from vitalfew.errors import percent
from vitalfew.plots.chances import (
    Effect,
    Explanation,
    Search,
    effects,
    explanations,
    forced_terms,
    found_terms,
    mixture_components,
    selected_groups,
)
from vitalfew.report.wording import CRITERIA, changes, joined, swaps
from vitalfew.schema.analysis import AnyResult, SingleResult, single_results
from vitalfew.schema.greedy import LarsResult, StepwiseResult
from vitalfew.schema.result import Selection

SURE, LIKELY = 0.9, 0.5
_WORTH_NAMING = 0.1
_MOST_ALIASES = 3


def verdict(result: AnyResult) -> str:
    return "\n".join(" ".join(verdict_sentences(each)) for each in single_results(result))


def verdict_sentences(result: SingleResult) -> list[str]:
    """The answer comes first."""
    sentences: list[str] = resolve_name(result.settings.method.verdict)(result)
    return sentences


def search(result: Search) -> list[str]:
    listed, rivals = effects(result), explanations(result)
    chosen = [effect for effect in listed if effect.selected]
    left_out = [each for each in listed if not each.selected and each.probability >= LIKELY]
    if not chosen:
        return [*_nothing_clear(result, rivals), *_left_out(left_out), *_forced(result)]
    chosen.sort(key=lambda effect: result.selected.index(effect.terms[0]))
    sentences = [_headline(result, chosen)]
    if doubtful := [effect for effect in chosen if effect.probability < SURE]:
        chances = joined([f"{percent(each.probability)} for {each.name}" for each in doubtful])
        sentences.append(f"The probability of an effect is {chances}.")
    else:
        least = percent(min(effect.probability for effect in chosen))
        subject = "Each is" if chosen[1:] else "It is"
        bound = " or more" * (bool(chosen[1:]) and not least.startswith("over"))
        sentences.append(f"{subject} active with a probability of {least}{bound}.")
    if mixture_components(result):
        sentences.append("A mixture's components count as one: some of them may do little.")
    return [
        *sentences,
        *_left_out(left_out),
        *_whole_model(result, rivals),
        *_aliases(result),
        *_forced(result),
    ]


def _headline(result: Search, chosen: list[Effect]) -> str:
    if criterion := CRITERIA.get(result.settings.criterion):
        names = joined([effect.name for effect in chosen])
        return f"By {criterion}, the best model of {result.response} has {names}."
    grades: dict[str, list[str]] = {"": [], "probably ": [], "perhaps ": []}
    for effect in chosen:
        chance = effect.probability
        grade = "" if chance >= SURE else "probably " if chance >= LIKELY else "perhaps "
        first, *aliases = effect.terms
        grades[grade].append(f"{first} (or an alias)" if aliases else first)
    (best, named), *others = ((grade, joined(names)) for grade, names in grades.items() if names)
    rest = "".join(f", and {grade}on {names}" for grade, names in others)
    return f"{result.response} {best}depends on {named}{rest}."


def _nothing_clear(result: Search, rivals: list[Explanation]) -> list[str]:
    nothing, forced = result.posterior.nothing_active, bool(forced_terms(result))
    lead = "Apart from the forced terms, no" if forced else "No"
    but = ", but something probably matters" * (nothing < LIKELY)
    sentences = [
        f"{lead} term has a clear effect on {result.response}{but}.",
        f"The probability that nothing {'else ' * forced}is active is {percent(nothing)}"
        f"{', and no one model is more probable' * bool(but and not rivals[0].terms)}.",
    ]
    if candidates := [rival for rival in rivals if rival.terms]:
        best = max(candidates, key=lambda rival: rival.probability)
        sentences.append(
            f"The best candidate model ({percent(best.probability)}) has "
            f"{joined(best.terms)}{swaps(best.replaceable, best.stand_ins)}."
        )
    return sentences


def _whole_model(result: Search, rivals: list[Explanation]) -> list[str]:
    if not (own := next((rival for rival in rivals if rival.selected), None)):
        return []
    alike = ", or one that fits exactly as well," * bool(own.models[1:])
    sentences = [f"The probability of exactly this model{alike} is {percent(own.probability)}."]
    rival = max((each for each in rivals if each is not own), key=lambda each: each.probability)
    if own.probability >= SURE or rival.probability < _WORTH_NAMING * own.probability:
        return sentences
    if not rival.terms:
        other = "else " * bool(forced_terms(result))
        return [
            *sentences,
            f"It may also be that nothing {other}is active ({percent(rival.probability)}).",
        ]
    odds = percent(rival.probability)
    return [*sentences, f"The strongest rival ({odds}) {changes(own.terms, rival.terms)}."]


def _left_out(likely: list[Effect]) -> list[str]:
    if not likely:
        return []
    named = joined([f"{effect.name} ({percent(effect.probability)})" for effect in likely])
    return [f"Not selected, but more likely active than not: {named}."]


def greedy(result: StepwiseResult | LarsResult) -> list[str]:
    method = "stepwise selection" if result.method == "stepwise" else "least angle regression"
    none = "no other term than the forced ones" if result.selected else "no term"
    found = found_terms(result)
    kept = f"{joined(found)} (R² = {result.fit.r2:.3f})" if found else none
    return [
        f"For {result.response}, {method} keeps {kept}.",
        "It follows one path through the models, so it cannot say how sure that is.",
        *_aliases(result),
        *_forced(result),
    ]


def _aliases(result: Selection) -> list[str]:
    groups = selected_groups(result)[:_MOST_ALIASES]
    return [f"The data cannot tell {joined(group)} apart." for group in groups]


def _forced(result: Selection) -> list[str]:
    if not (forced := forced_terms(result)):
        return []
    verb = "were" if forced[1:] else "was"
    return [f"{joined(forced)} {verb} forced into every model, which is no sign of an effect."]
