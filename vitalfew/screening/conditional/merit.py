"""Ranks the effects that could join a model.

An effect's merit is -log(p × the number of effects like it that had a chance), so it is near 0
for the best that luck alone offers.
"""

from collections.abc import Collection

import numpy as np
from numpy.typing import ArrayLike

from vitalfew.arrays import Floats
from vitalfew.screening.conditional.blocks import Blocks, Factors
from vitalfew.screening.linear_model import Effect, LinearModel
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


def shape_merits(
    model: LinearModel, blocks: Blocks, gains: Floats, dfs: ArrayLike, p: int
) -> Floats:
    """Approximate, from the tables that `Blocks.gains` gives."""
    known = np.isin(blocks.variables, model.variables)
    rivals = np.where(known, len(model.variables), p)[:, None]
    merits = _surprise(gains / model.rss, dfs, model.df) - np.log(rivals / blocks.weights)
    repeats = np.diff(blocks.depths, axis=1, prepend=0) == 0
    return np.where(repeats | (np.asarray(dfs) == 0), -np.inf, merits)


def product_merits(model: LinearModel, own: Factors, partners: Factors, p: int) -> Floats:
    """Approximate, with a row for each of `own` and a column for each partner."""
    scores = own.columns @ standardized(partners.columns * model.residual).T
    k = max(len(model.variables), 1)
    by_newcomers = [k**2, p * partner_choices(True, k, p), p * partner_choices(False, k, p) / 2]
    new, new_partner = (~np.isin(side.variables, model.variables) for side in (own, partners))
    rivals = np.log(by_newcomers)[new[:, None].astype(np.int64) + new_partner]
    rivals -= np.log(own.weights)[:, None] + np.log(partners.weights)
    merits = _surprise(scores**2, 1, model.df) - rivals
    return np.where(own.variables[:, None] == partners.variables, -np.inf, merits)


def _surprise(explained: Floats, dfs: ArrayLike, model_df: int) -> Floats:
    """Close to -log p of the F test, but quicker, and finite however strong the effect."""
    df = np.maximum(dfs, 1)
    scale = np.maximum(model_df - df / 2 - 1, 0)
    deviance = np.maximum(-scale * np.log(np.maximum(1 - explained, 1e-15)), df)
    excess = deviance - df
    surprise: Floats = (excess - df * np.log(deviance / df)) / 2
    return surprise + np.log((excess + 2 * np.sqrt(df)) * np.sqrt(np.pi / df))
