"""From the sparse model to a p-value for every variable, and the groups that share one."""

import numpy as np

from vitalfew.arrays import Floats, Ints
from vitalfew.data.sample import Sample
from vitalfew.linear.tails import CALIBRATED_BELOW, f_tail
from vitalfew.model.term import Term
from vitalfew.plan import Reporter, span
from vitalfew.schema.screening import FdrSpec
from vitalfew.screening.conditional.expansion import Expansion
from vitalfew.screening.conditional.groups import settle_groups
from vitalfew.screening.conditional.imputation import conditions, filled_sample
from vitalfew.screening.conditional.linear_model import LinearModel
from vitalfew.screening.conditional.p_values import best_shape, insider_p_value
from vitalfew.screening.conditional.search import Search, find_model
from vitalfew.screening.conditional.second_stage import retest
from vitalfew.screening.conditional.substitutes import find_correlates, substitutes
from vitalfew.screening.dependence import exact_p_values, is_evener_than_chance, is_history
from vitalfew.screening.evidence import Evidence, count_empty_cells, held
from vitalfew.screening.step_up import step_up

_CALIBRATED_BEYOND = 50
_EVIDENCE_KEPT = 0.6
"""The power of each p-value on an even sample. What such a sample spares most inert inputs it
heaps on a few, which then alias a part of the response."""
_EVIDENCE_KEPT_OF_A_HISTORY = 0.7
"""An optimizer copies its lucky runs, inert inputs and all."""
_LEAST_IMPORTANCE = 5e-4
"""A smaller share of a simulator's variance cannot be told from a flaw of the model."""
_EXCESS_IF_EVEN = 2.0
_MOST_LIMITS = 4
_EVEN_NOTE = (
    "The runs are more even than chance, as Sobol points are. The p-values were raised for that, "
    "and the false discovery rate can still reach twice 'alpha'."
)
_HISTORY_NOTE = "The runs drift as an optimizer's history does. The p-values were raised for that."
_FILLED_NOTE = "Empty cells of the variables that matter were estimated from correlated columns."
_EXACT_NOTE = "The response has no noise and each input was moved alone, so the test is exact."
_PROCESS_NOTE = "A Gaussian process predicts better than splines, so the tests were made with it."
_LOG_NOTE = "The response is skewed, so the tests were made on its logarithm."


def conditional_evidence(
    sample: Sample, variables: Ints, spec: FdrSpec, reporter: Reporter
) -> Evidence:
    robust, idle = spec.p_values == "calibrated", held(reporter)
    p_values, empty_cells = np.ones(len(sample.names)), count_empty_cells(sample)
    if robust and (exact := exact_p_values(sample, variables)) is not None:
        p_values[variables] = exact
        return Evidence(p_values, empty_cells, notes=[_EXACT_NOTE], curved=True)
    expansion = Expansion(sample, variables)
    search = find_model(expansion, robust, span(reporter, 0, 0.5))
    if filled := filled_sample(expansion, search.model.variables, empty_cells, idle):
        expansion = Expansion(filled, variables)
        search = find_model(expansion, robust, span(reporter, 0.5, 0.6))
    p_values[variables] = _outsiders_p_values(search, expansion, spec, idle)
    model = search.model
    for variable in model.variables:
        idle.check()
        p_values[variable] = insider_p_value(model, expansion, variable)
    if second := robust and retest(expansion, search, p_values, spec.alpha, idle):
        p_values, sets, scale = second.p_values, second.sets, second.scale
    else:
        leaders = variables[step_up(p_values[variables], spec).selected].tolist()
        sets, scale = _confidence_sets(model, expansion, leaders, spec.alpha, idle), search.scale
    sampling = ""
    if even := robust and is_evener_than_chance(sample.x):
        p_values, sampling = p_values**_EVIDENCE_KEPT, _EVEN_NOTE
    elif robust and is_history(sample):
        p_values, sampling = p_values**_EVIDENCE_KEPT_OF_A_HISTORY, _HISTORY_NOTE
    if robust and (enough := _separating(sample, p_values, spec.alpha)):
        p_values[np.setdiff1d(variables, enough)] = 1
    parents = _promote_parents(sample, variables, p_values, empty_cells, spec.alpha)
    splines = any(max(effect.positions) > 1 for effect in model.effects)
    notes = {_LOG_NOTE: scale.logarithmic, _FILLED_NOTE: filled, _PROCESS_NOTE: second}
    return Evidence(
        p_values,
        empty_cells,
        groups=settle_groups(sets, p_values, variables, spec),
        terms=_curved_terms(model, expansion),
        notes=[note for note, holds in notes.items() if holds],
        logarithmic=scale.logarithmic,
        least_importance=_LEAST_IMPORTANCE if even or second else 0.0,
        curved=bool(second) or splines,
        residuals=(model.residual, len(model.basis)),
        sampling=sampling,
        excess=_EXCESS_IF_EVEN if even else 1.0,
        parents=parents,
    )


def _separating(sample: Sample, p_values: Floats, alpha: float) -> list[int]:
    """The strongest variables, if limits on them alone part a response's two values.

    The others then have nothing to explain but a smooth model's error at the edge.
    """
    high = sample.y == sample.y.max()
    if np.ptp(sample.y[~high]) > 0:
        return []
    strongest: list[int] = np.argsort(p_values, kind="stable")[:_MOST_LIMITS].tolist()
    inside = [np.ones(len(high), np.bool_), np.ones(len(high), np.bool_)]
    for count, variable in enumerate(strongest, 1):
        if p_values[variable] >= alpha:
            break
        x = sample.x[variable]
        for box, own in zip(inside, (high, ~high), strict=True):
            box &= ~((x < x[own].min()) | (x > x[own].max()))
            if not box[~own].any():
                return strongest[:count]
    return []


def _promote_parents(
    sample: Sample, variables: Ints, p_values: Floats, empty_cells: Ints, alpha: float
) -> dict[int, list[int]]:
    """The gaps of a conditional parameter can stand in for the switches that make them.

    So these take its p-value, and so do their own switches. Returns them, by parameter.
    """
    parents: dict[int, list[int]] = {}
    for child in np.flatnonzero((empty_cells > 0) & (p_values < alpha)).tolist():
        expansion, family = Expansion(sample, variables), [child]
        for member in family:
            family += [j for j in conditions(expansion, member) if j not in family]
        parents[child] = family[1:]
        p_values[family] = np.minimum(p_values[family], p_values[child])
    return parents


def _confidence_sets(
    model: LinearModel, expansion: Expansion, leaders: list[int], alpha: float, reporter: Reporter
) -> list[list[int]]:
    """Each leader that has substitutes, followed by them."""
    sets = []
    for leader, correlates in zip(
        leaders, find_correlates(expansion, leaders, reporter), strict=True
    ):
        if len(correlates):
            inside = leader in model.variables
            holding = model if inside else model.plus(best_shape(model, expansion, leader)[1])
            sets.append(
                [
                    leader,
                    *substitutes(
                        holding, expansion, leader, correlates, alpha=alpha, reporter=reporter
                    ),
                ]
            )
    return sets


def _outsiders_p_values(
    search: Search, expansion: Expansion, spec: FdrSpec, reporter: Reporter
) -> Floats:
    """Each variable's best shape given the whole model, with Bonferroni's price for the choice."""
    model, found = search.model, search.scan
    tails = f_tail(found.explained, found.dfs, model.df - found.dfs)
    p_values = (tails / found.weights).min(axis=1).clip(max=1)
    # Calibration only raises a p-value, so it can leave those that are far from selection.
    near = step_up(np.where(model.holds(expansion.variables), 0, p_values), spec).selected.sum()
    for row in np.argsort(p_values, kind="stable")[: near + _CALIBRATED_BEYOND]:
        if model.robust and p_values[row] < max(spec.alpha, CALIBRATED_BELOW):
            p_values[row] = best_shape(model, expansion, int(expansion.variables[row]))[0]
            reporter.check()
    return np.asarray(p_values)


def _curved_terms(model: LinearModel, expansion: Expansion) -> list[Term]:
    """The squares and products that come closest to the model's effects."""
    terms = [
        tuple(
            (variable, 1 if expansion.categorical[variable] else min(position + 1, 2))
            for variable, position in sorted(zip(effect.variables, effect.positions, strict=True))
        )
        for effect in model.effects
    ]
    return [term for term in dict.fromkeys(terms) if len(term) > 1 or term[0][1] > 1]
