"""Ranks the effects that could join a model.

An effect's merit is -log(p × the number of effects like it that had a chance), so it is near 0
for the best that luck alone offers.
"""

from collections.abc import Collection

import numpy as np

from vitalfew.arrays import Floats, Ints
from vitalfew.screening.conditional.expansion import Blocks, Multiplicands
from vitalfew.screening.conditional.linear_model import Effect, LinearModel
from vitalfew.screening.standardize import standardized

_KNOWN_PARTNER_WEIGHT = 0.07
_NEW_PARTNER_WEIGHT = 0.03


def partner_choices(partner_known: bool, n_known: int, p: int) -> float:
    """What a product's p-value is multiplied by, to serve as a p-value of its first variable."""
    return n_known / _KNOWN_PARTNER_WEIGHT if partner_known else (p - 1) / _NEW_PARTNER_WEIGHT


def chances(effect: Effect, known: Collection[int], p: int) -> float:
    """How many effects like it could join a model of the `known` variables, out of `p`."""
    n_new = sum(variable not in known for variable in effect.variables)
    if len(effect.variables) == 1:
        return (p if n_new else len(known)) / effect.weight
    if n_new == 0:
        return len(known) ** 2 / effect.weight
    return p * partner_choices(n_new == 1, len(known), p) / n_new / effect.weight


def shape_merits(model: LinearModel, blocks: Blocks, gains: Floats, dfs: Ints, p: int) -> Floats:
    """Approximate, from the tables that `Blocks.gains` gives."""
    rivals = np.where(model.holds(blocks.variables), len(model.variables), p)[:, None]
    merits = _surprise(gains / model.rss, dfs, model.df) - np.log(rivals / blocks.weights)
    return np.where(dfs > 0, merits, -np.inf)


class Partners:
    """The multiplicands whose products with all others are tried, made ready for one model."""

    def __init__(self, model: LinearModel, multiplicands: Multiplicands, p: int) -> None:
        self.multiplicands, self._model = multiplicands, model
        self._probes = standardized(multiplicands.columns * (model.residual / model.basis[0]))
        k = max(len(model.variables), 1)
        by_newcomers = [k**2, p * partner_choices(True, k, p), p * partner_choices(False, k, p) / 2]
        newcomers = np.arange(2)[:, None] + ~model.holds(multiplicands.variables)
        self._costs = np.log(np.array(by_newcomers)[newcomers] / multiplicands.weights)

    def merits(self, own: Multiplicands) -> Floats:
        """Approximate, with a row for each of `own` and a column for each partner."""
        unexplained = np.maximum(1 - (own.columns @ self._probes.T) ** 2, 1e-15)
        # For one degree of freedom, the rest of `_surprise` is near 2 wherever it matters.
        merits: Floats = np.log(unexplained) * ((1.5 - self._model.df) / 2)
        merits += 2 + np.log(own.weights)[:, None]
        merits -= self._costs[1 - self._model.holds(own.variables)]
        merits[own.variables[:, None] == self.multiplicands.variables] = -np.inf
        return merits


def _surprise(explained: Floats, dfs: Ints, model_df: int) -> Floats:
    """Close to -log p of the F test, but quicker, and finite however strong the effect."""
    df = np.maximum(dfs, 1)
    scale = np.maximum(model_df - df / 2 - 1, 0)
    deviance = np.maximum(-scale * np.log(np.maximum(1 - explained, 1e-15)), df)
    excess = deviance - df
    surprise: Floats = (excess - df * np.log(deviance / df)) / 2
    surprise += np.log((excess + 2 * np.sqrt(df)) * np.sqrt(np.pi / df))
    return surprise
