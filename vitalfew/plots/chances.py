"""A search's probabilities as events that exclude each other, for both words and plots."""

import math
from collections import Counter
from dataclasses import dataclass, field

from vitalfew.schema.fit import Fit
from vitalfew.schema.result import Selection, TermResult
from vitalfew.schema.search import ExhaustiveResult, RankedModel, SamsResult

Search = SamsResult | ExhaustiveResult
_LONGEST_NAME = 27


def forced_terms(result: Selection) -> list[str]:
    """Older results name them only in their settings."""
    if not isinstance(result, TermResult):
        return []
    heredity = result.settings.heredity  # type: ignore[attr-defined]
    if result.forced or isinstance(heredity, str):
        return result.forced
    asked = [term_parts(term) for term in (*heredity.forced, *heredity.blocks)]
    return [term for term in result.selected if term_parts(term) in asked]


def term_parts(term: str) -> set[str]:
    return {part.strip(" `") for part in term.split(":")}


def mixture_components(result: Selection) -> list[int]:
    """Places in the model's factors. A component is coded from its least share."""
    codes = enumerate(result.model.factors if result.model else [])
    if result.fit.coded_intercept:
        return []
    return [at for at, code in codes if code.kind == "number" and code.centre == code.low]


def found_terms(result: Selection) -> list[str]:
    """The selected terms that were not forced."""
    forced = forced_terms(result)
    return [term for term in result.selected if term not in forced]


def selected_groups(result: Selection) -> list[list[str]]:
    """The sets of aliases that hold a selected term."""
    return [group for group in result.groups if set(group) & set(result.selected)]


def is_exact(fit: Fit) -> bool:
    """What is left is rounding, whose size and patterns mean nothing."""
    return fit.r2 > 1 - 1e-14


def has_shared_errors(fit: Fit) -> bool:
    return any(effect.std_dev for effect in fit.random_effects)


@dataclass(frozen=True)
class Effect:
    """A term that was free to stay out, with the aliases that could take its place."""

    terms: list[str]
    probability: float
    selected: bool

    @property
    def name(self) -> str:
        whole = " or ".join(self.terms)
        is_long = self.terms[1:] and len(whole) > _LONGEST_NAME
        return f"{self.terms[0]} or an alias" if is_long else whole


def effects(result: Search) -> list[Effect]:
    """The most probable first. Aliases add up, since no model holds two of them."""
    inclusion, found = result.posterior.inclusion, found_terms(result)
    seen, listed = set(forced_terms(result)), []
    for term in (*found, *inclusion):
        if term not in seen:
            group = next((group for group in result.groups if term in group), [])
            terms = [term, *(other for other in group if other not in result.selected)]
            seen.update(terms := list(dict.fromkeys(terms)))
            chance = min(sum(inclusion.get(each, 0) for each in terms), 1)
            listed.append(Effect(terms, chance, term in found))
    return sorted(listed, key=lambda effect: -round(effect.probability, 6))


@dataclass
class Explanation:
    """A model, with those of its size that fit exactly as well, as its aliases do."""

    terms: list[str]
    """Without the forced ones, so empty where nothing is active."""
    probability: float
    selected: bool
    models: list[RankedModel] = field(default_factory=list)

    @property
    def replaceable(self) -> list[str]:
        """Those of `terms` that some of the models do without."""
        return [term for term in self.terms if any(term not in each.terms for each in self.models)]

    @property
    def stand_ins(self) -> list[str]:
        """What those models hold instead."""
        held = Counter(term for model in self.models for term in model.terms)
        return [term for term, n in held.items() if n < len(self.models) and term not in self.terms]


def explanations(result: Search) -> list[Explanation]:
    """The most probable first, or in the order of another criterion. "Nothing" is there once."""
    forced, found = forced_terms(result), set(found_terms(result))
    nothing = Explanation([], result.posterior.nothing_active, not found)
    listed: list[Explanation] = []
    for model in result.models:
        if not (terms := [term for term in model.terms if term not in forced]):
            continue
        same = next((each for each in listed if _fit_alike(each.models[0], model)), None)
        if same is None:
            listed.append(same := Explanation(terms, 0, False))
        same.terms = min(same.terms, terms, key=lambda each: len(found.symmetric_difference(each)))
        same.selected = set(same.terms) == found
        same.models.append(model)
        same.probability = min(same.probability + model.probability, 1)
    if result.settings.criterion != "posterior":
        return [*listed, nothing]
    return sorted([*listed, nothing], key=lambda each: -round(each.probability, 9))


def _fit_alike(one: RankedModel, other: RankedModel) -> bool:
    return len(one.terms) == len(other.terms) and math.isclose(one.r2, other.r2, abs_tol=1e-11)


def leading(result: Search, most: int) -> list[Explanation]:
    """The first few, and always the selected one."""
    listed = explanations(result)
    return [each for at, each in enumerate(listed) if at < most or each.selected]
