"""The p-value of one variable, given a model of the others."""

import math

import numpy as np

from vitalfew.linear.tails import f_tail
from vitalfew.screening.conditional.expansion import Expansion
from vitalfew.screening.conditional.linear_model import Effect, LinearModel
from vitalfew.screening.conditional.merit import partner_choices
from vitalfew.screening.conditional.stepwise import unsupported


def insider_p_value(model: LinearModel, expansion: Expansion, variable: int) -> float:
    """The best of its shapes and its products, each given a model that does not rest on it."""
    p, own = len(expansion.variables), model.involving(variable)
    p_value = min(
        best_shape(rest, expansion, variable)[0] * price for rest, price in _rests(model, own, p)
    )
    known = {j for effect in model.effects if effect not in own for j in effect.variables}
    for effect in own:
        if len(effect.variables) == 2:
            side = 1 - effect.variables.index(variable)
            partner = expansion.column(effect.variables[side], effect.positions[side])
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


def best_shape(model: LinearModel, expansion: Expansion, variable: int) -> tuple[float, Effect]:
    """The variable's p-value as an addition to the model, and the shape that gives it."""
    blocks = expansion.blocks(np.array([variable]))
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
