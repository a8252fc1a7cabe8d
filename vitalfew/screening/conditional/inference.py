"""From the sparse model to a p-value for every variable, and the groups that share one."""

import math

import numpy as np

from vitalfew.arrays import Floats, Ints
from vitalfew.plan import Reporter
from vitalfew.sample import Sample
from vitalfew.schema.screening import FdrSpec
from vitalfew.screening.conditional.blocks import Library
from vitalfew.screening.conditional.groups import settle_groups
from vitalfew.screening.conditional.growth import unsupported
from vitalfew.screening.conditional.merit import partner_choices
from vitalfew.screening.conditional.search import Search, find_model
from vitalfew.screening.conditional.stand_ins import RELATED, find_rivals, stand_ins
from vitalfew.screening.evidence import Evidence, Stage
from vitalfew.screening.linear_model import Effect, LinearModel
from vitalfew.screening.step_up import step_up
from vitalfew.screening.tails import CALIBRATED_BELOW, f_tail
from vitalfew.terms.term import Term

_CALIBRATED_BEYOND = 50
_LOG_NOTE = "The response is skewed, so the tests were made on its logarithm."


def conditional_evidence(
    sample: Sample, variables: Ints, spec: FdrSpec, reporter: Reporter
) -> Evidence:
    library = Library(sample, variables)
    search = find_model(library, spec.p_values == "calibrated", Stage(reporter, 0, 0.8))
    model, idle = search.model, Stage(reporter, 0.9)
    p_values = np.ones(len(sample.names))
    p_values[variables] = _outsiders_p_values(search, library, spec, idle)
    while True:
        for variable in model.variables:
            p_values[variable] = _insiders_p_value(model, library, variable)
            idle.progress(0)
        selected = variables[step_up(p_values[variables], spec).selected]
        masked = _masked(model, library, p_values, selected)
        if masked is None:
            break
        model = model.without(model.involving(masked))
    leaders = selected[np.argsort(p_values[selected], kind="stable")].tolist()
    circles = []
    for leader, rivals in zip(leaders, find_rivals(library, leaders, idle), strict=True):
        holding = model
        if len(rivals) and leader not in model.variables:
            holding = model.plus(_best_shape(model, library, leader)[1])
        circles.append([leader, *stand_ins(holding, library, leader, rivals, spec.alpha, idle)])
    groups = settle_groups(circles, p_values, variables, spec)
    notes = [_LOG_NOTE] if search.scale.logarithmic else []
    return Evidence(p_values, groups, _curved_terms(model, library), notes=notes)


def _outsiders_p_values(
    search: Search, library: Library, spec: FdrSpec, reporter: Reporter
) -> Floats:
    """Each variable's best shape given the whole model, with Bonferroni's price for the choice."""
    model, found = search.model, search.survey
    tails = f_tail(found.explained, found.dfs, model.df - found.dfs)
    p_values = (tails / found.weights).min(axis=1).clip(max=1)
    # Calibration only raises a p-value, so it can leave those that are far from selection.
    near = step_up(np.where(model.holds(library.variables), 0, p_values), spec).selected.sum()
    for row in np.argsort(p_values, kind="stable")[: near + _CALIBRATED_BEYOND]:
        if model.robust and p_values[row] < max(spec.alpha, CALIBRATED_BELOW):
            p_values[row] = _best_shape(model, library, int(library.variables[row]))[0]
            reporter.progress(0)
    return np.asarray(p_values)


def _insiders_p_value(model: LinearModel, library: Library, variable: int) -> float:
    """The best of its shapes and its products, each given a model that does not rest on it."""
    p, own = len(library.variables), model.involving(variable)
    p_value = min(
        _best_shape(rest, library, variable)[0] * price for rest, price in _rests(model, own, p)
    )
    known = {j for effect in model.effects if effect not in own for j in effect.variables}
    for effect in own:
        if len(effect.variables) == 2:
            side = 1 - effect.variables.index(variable)
            partner = library.factor(effect.variables[side], effect.positions[side])
            tail = min(
                rest.p_to_add(effect.columns, partner) * price
                for rest, price in _rests(model, [effect], p)
            )
            choices = partner_choices(effect.variables[side] in known, len(known), p)
            p_value = min(p_value, tail * choices / effect.weight)
    return min(p_value, 1.0)


def _rests(model: LinearModel, gone: list[Effect], p: int) -> list[tuple[LinearModel, float]]:
    """Models to test `gone` against, and what to multiply that test's p-value by.

    Effects that stand only with its help were chosen to flatter it. Either they go too, or the
    test pays for all the other choices that there were.
    """
    rest = standing = model.without(gone)
    choices: list[float] = []
    while weak := unsupported(standing, p):
        standing = standing.without(weak)
        choices += weak.values()
    if not choices:
        return [(rest, 1.0)]
    log_price = sum(map(math.log, choices)) - math.lgamma(len(choices) + 1)
    return [(standing, 1.0), (rest, math.exp(min(max(log_price, 0) + 1, 700)))]


def _best_shape(model: LinearModel, library: Library, variable: int) -> tuple[float, Effect]:
    blocks = library.blocks(np.array([variable]))
    gains, dfs = blocks.gains(blocks.columns @ model.basis.T, model.residual)
    bounds = (f_tail(gains / model.rss, dfs, model.df - dfs) / blocks.weights)[0]
    best = 1.0, blocks.effect(0, 0)
    # Calibration only raises a p-value, so the textbook ones show which shapes can win.
    for shape in np.argsort(bounds, kind="stable"):
        if bounds[shape] < best[0] * 0.999:
            effect = blocks.effect(0, shape)
            p_value = model.p_to_add(effect.columns) / effect.weight
            best = (p_value, effect) if p_value < best[0] else best
    return best


def _masked(model: LinearModel, library: Library, p_values: Floats, selected: Ints) -> int | None:
    """The weakest of the model's related variables that keep each other from being selected."""
    missed = np.setdiff1d(model.variables, selected).astype(np.int64)
    lines = library.lines(missed)
    related = missed[(np.abs(lines @ lines.T) > RELATED).sum(axis=1) > 1]
    return int(related[p_values[related].argmax()]) if len(related) else None


def _curved_terms(model: LinearModel, library: Library) -> list[Term]:
    """The squares and products that come closest to the model's effects."""
    terms = [
        tuple(
            (variable, 1 if library.categorical[variable] else min(position + 1, 2))
            for variable, position in sorted(zip(effect.variables, effect.positions, strict=True))
        )
        for effect in model.effects
    ]
    return [term for term in dict.fromkeys(terms) if len(term) > 1 or term[0][1] > 1]
