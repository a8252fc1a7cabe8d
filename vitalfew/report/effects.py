"""What each factor does to the response, in the data's own units and labels."""

import re

import numpy as np

from vitalfew.arrays import Floats
from vitalfew.plots.chances import forced_terms, found_terms, term_parts
from vitalfew.plots.numbers import nearest, rounded, written
from vitalfew.plots.surface import (
    MOST_FACTORS,
    MOST_PAIRS,
    Interaction,
    Surface,
    Sweep,
    is_flat,
    is_logarithmic,
)
from vitalfew.report.wording import joined
from vitalfew.schema.result import Selection

_VISIBLE = 0.03
"""A change by less than this share of the largest one is not worth its words."""
_NOTABLE = 0.1
"""A Gaussian process makes every pair interact a little. This share of the pair's range counts."""


def effect_sentences(result: Selection) -> tuple[str, list[str]]:
    """What the figures assume, and a sentence for each of the largest effects."""
    surface = Surface(result)
    if not found_terms(result):
        return "", []
    sweeps = _worth_words(surface)
    sentences = [
        _main_effect(result, sweep) + _caveat(result, sweep) for sweep in sweeps[:MOST_FACTORS]
    ]
    smaller = [sweep.factors[0].name for sweep in sweeps[MOST_FACTORS:]]
    smaller += [surface.codes[at].name for at in surface.used[len(surface.main_effects) :]]
    if smaller:
        sentences.append(f"Smaller changes come from {joined(smaller)}.")
    has_terms = result.model and result.model.kind == "regression"
    sentences += [
        _interaction(result, pair) + _caveat(result, pair.sweep)
        for pair in surface.interactions[:MOST_PAIRS]
        if pair.size and (has_terms or _gap(pair) > _NOTABLE * pair.sweep.span)
    ]
    sentences += [
        f"{joined([surface.codes[at].name for at in product])} act together: the effect of each "
        "depends on the combination of the others."
        for product in surface.products
        if len(product) > 2 and not surface.is_blend(product)
    ][:MOST_PAIRS]
    if surface.components:
        held = "from the mean blend, as the other components keep their proportions"
    else:
        logs = [code.name for at in surface.used if is_logarithmic(code := surface.codes[at])]
        means = f"means (geometric for {joined(logs)})" if logs else "means"
        held = f"with the other factors at their {means}" * (len(surface.used) > 1)
    return f"By the fitted model{', ' * bool(held)}{held}:", sentences


def _worth_words(surface: Surface) -> list[Sweep]:
    """A factor that acts through others may do next to nothing at their means."""
    interacting = {surface.codes[at].name for pair in surface.pairs for at in pair}
    return [
        sweep
        for sweep in surface.main_effects
        if not is_flat(sweep)
        if sweep.factors[0].name not in interacting
        or sweep.span > _VISIBLE * surface.main_effects[0].span
    ]


def _caveat(result: Selection, sweep: Sweep) -> str:
    """Of the terms that hold the sweep's factors and no others."""
    names = {code.name for code in sweep.factors}
    own = [term for term in result.selected if term_parts(re.sub(r"\^\d+", "", term)) == names]
    if own and set(own) <= set(forced_terms(result)):
        return " This term was forced: see its interval."
    groups = [group for group in result.groups if set(group) & set(own)]
    aliases = [other for group in groups for other in group if other not in own]
    cause = "The cause" if len(own) == 1 else "Part of the cause"
    if all("^" in term for group in groups for term in group):
        cause = "The curve"
    return f" {cause} may instead be {joined(aliases, 'or')}." if aliases else ""


def _level(result: Selection, sweep: Sweep, value: float) -> float:
    """On a scale, a small value is known as well as a large one."""
    return nearest(value, sweep.span if result.fit.scale == "identity" else min(sweep.span, value))


def _main_effect(result: Selection, sweep: Sweep) -> str:
    """Sizes come from the levels as they are written, so that a reader's arithmetic holds."""
    code, response = sweep.factors[0], result.response
    first, last = np.flatnonzero(~np.isnan(sweep.values))[[0, -1]].tolist()
    if has_many_labels := code.kind == "label" and len(sweep.values) > 2:
        first, last = int(np.nanargmin(sweep.values)), int(np.nanargmax(sweep.values))
    start, end = sweep.setting(0, first), sweep.setting(0, last)
    before, after = (_level(result, sweep, sweep.values[at]) for at in (first, last))
    if has_many_labels:
        return (
            f"{code.name} changes {response} by up to {rounded(after - before)}: from "
            f"{written(before)} for {code.name} {start} to {written(after)} for {code.name} {end}."
        )
    if turns := _turns(result, sweep, sweep.values[[first, last]]):
        return (
            f"As {code.name} goes from {start} to {end}, {response} starts at {written(before)}, "
            f"{', '.join(turns)}, and ends at {written(after)}."
        )
    size = f"by {rounded(abs(after - before))}"
    if result.fit.scale == "log":
        ratio = after / before
        size = f"{rounded(ratio)}-fold" if ratio >= 2 else f"by {rounded(100 * abs(ratio - 1))}%"
    return (
        f"{'Changing' if code.kind == 'label' else 'Raising'} {code.name} from {start} to {end} "
        f"{'raises' if after > before else 'lowers'} {response} {size}, "
        f"from {written(before)} to {written(after)}."
    )


def _turns(result: Selection, sweep: Sweep, ends: Floats) -> list[str]:
    """The peak and the trough, where they pass both ends."""
    code, values, turns = sweep.factors[0], sweep.values, []
    lowest, highest = int(np.nanargmin(values)), int(np.nanargmax(values))
    beyond = {highest: values[highest] - ends.max(), lowest: ends.min() - values[lowest]}
    for at in sorted(at for at, size in beyond.items() if size > _VISIBLE * sweep.span):
        setting, value = sweep.turn(at)
        turns.append(
            f"{'peaks' if at == highest else 'bottoms out'} at "
            f"{written(_level(result, sweep, value))} near "
            f"{code.name} = {sweep.written(0, setting)}"
        )
    return turns


def _corners(pair: Interaction) -> Floats:
    return pair.sweep.values[np.ix_(pair.along, pair.across)]


def _gap(pair: Interaction) -> float:
    return abs(float(np.diff(np.diff(_corners(pair)), axis=0)[0, 0]))


def _interaction(result: Selection, pair: Interaction) -> str:
    sweep, (moved, other) = pair.sweep, pair.sweep.factors
    start, end = (sweep.setting(0, at) for at in pair.along)
    one, another = (
        f"from {written(_level(result, sweep, before))} to {written(_level(result, sweep, after))} "
        f"where {other.name} is {sweep.setting(1, at)}"
        for (before, after), at in zip(_corners(pair).T, pair.across, strict=True)
    )
    return (
        f"The effect of {moved.name} depends on {other.name}: going from {start} to {end} takes "
        f"{result.response} {one}, but {another}."
    )
