"""Rival models, fitted side by side, and the doubt that they add to a prediction."""

from collections.abc import Mapping, Sequence
from itertools import chain, compress

import numpy as np
from scipy.linalg import qr
from scipy.special import ndtri, stdtrit

from vitalfew.arrays import Floats
from vitalfew.linear.tolerances import SPANNED
from vitalfew.model.fit import FittedModel
from vitalfew.model.term import Term
from vitalfew.schema.model import RegressionModel

Chances = Mapping[tuple[Term, ...], float]
"""Models and their probabilities."""

_MOST_COLUMNS, _MOST_WORK = 400, 3e7
"""Less probable rivals are left out, past this many columns, or models times their cubed width."""
_KEPT_COLUMNS = 40
"""The interval follows this many columns from row to row, and averages over the rest."""
_LARGEST_ROOT = 100
_MOST_FACTORS = 100
"""Up to this many, a model knows the ranges of the factors that it does not use."""
_NORMAL_QUANTILE = float(ndtri(0.975))


class Rivals:
    """Each model's least-squares fit under the error model of the selected one.

    Coefficients are over the intercept and the columns of `terms`, 0 where a model lacks them.
    """

    def __init__(self, fitted: FittedModel, chances: Chances) -> None:
        encoding, errors = fitted.encoding, fitted.errors
        models = _affordable(fitted, chances)
        self.terms = list(dict.fromkeys(chain(fitted.terms, *models)))
        self.models = models
        self.probabilities = np.array([chances[model] for model in models])
        self.probabilities /= self.probabilities.sum()
        self.owners = np.repeat(np.arange(-1, len(self.terms)), [1, *encoding.widths(self.terms)])
        """The term of each column, and -1 for the intercept."""
        self.columns = np.vstack(
            [np.full(encoding.n_rows, errors.constant), encoding.matrix(self.terms)]
        )
        self.places = self._places()
        """Each model's columns, padded with a column past the last."""

        whitened = np.vstack([errors.whiten(self.columns), np.zeros(encoding.n_rows)])
        y = errors.whiten(fitted.y[None])[0]
        blocks = (whitened @ whitened.T)[self.places[:, :, None], self.places[:, None]]
        sizes, axes = np.linalg.eigh(blocks)
        estimable = sizes > SPANNED * sizes[:, -1:]
        self.inverses = axes / np.where(estimable, sizes, np.inf)[:, None] @ axes.mT
        """Each model's covariance over σ², for its `places`."""
        cross = (whitened @ y)[self.places]
        self.coefficients = np.zeros((len(models), len(whitened)))
        np.put_along_axis(
            self.coefficients, self.places, np.vecdot(self.inverses, cross[:, None]), 1
        )
        residuals = y - self.coefficients @ whitened
        self.coefficients = self.coefficients[:, :-1]
        self.df = np.maximum(errors.n_runs - estimable.sum(axis=1), 1)
        self.variances = np.vecdot(residuals, residuals) / self.df

    def _places(self) -> np.ndarray:
        index = {term: at for at, term in enumerate(self.terms)}
        holds = np.zeros((len(self.models), len(self.terms) + 1), np.bool_)
        for row, model in zip(holds, self.models, strict=True):
            row[[-1, *map(index.__getitem__, model)]] = True
        marked = np.where(holds[:, self.owners], np.arange(len(self.owners)), len(self.owners))
        return np.sort(marked)[:, : holds[:, self.owners].sum(axis=1).max()]


def predictive_model(fitted: FittedModel, chances: Chances | None = None) -> RegressionModel:
    """Predicts with the fitted model. The interval allows for each rival, as likely as it is."""
    errors, terms = fitted.errors, list(fitted.terms)
    run_variance = (1 + sum(errors.ratios)) / errors.typical_weight
    if chances and set(chances) != {tuple(terms)} and len(fitted.standard) <= _LARGEST_ROOT:
        terms, root, least = _with_doubt(fitted, Rivals(fitted, chances), run_variance)
    else:
        spread = fitted.variance * stdtrit(fitted.degrees_of_freedom[-1], 0.975) ** 2
        root, least = fitted.linear.covariance_root.T * np.sqrt(spread), spread * run_variance
        if len(fitted.standard) > _LARGEST_ROOT:
            root, least = root[:0, :0], least * (1 + len(root) / errors.n_runs)
    triangle = fitted.range * qr(root, mode="r", check_finite=False)[0][: root.shape[1]]
    sample = fitted.sample
    degrees = dict.fromkeys(
        range(len(sample.names)) if len(sample.names) <= _MOST_FACTORS else (), 1
    )
    for variable, degree in chain.from_iterable(terms):
        degrees[variable] = max(degree, degrees.get(variable, 1))
    place = {variable: at for at, variable in enumerate(sorted(degrees))}
    return RegressionModel(
        bounds=sample.bounds,
        scale=errors.scale,
        factors=[fitted.encoding.factor(at).code(degrees[at]) for at in place],
        terms=[[place[at] for at, degree in term for _ in range(degree)] for term in terms],
        coefficients=fitted.coefficients.tolist(),
        mixture=list(sample.mixture),
        mixture_sum=sample.mixture_sum,
        least_margin=fitted.range * np.sqrt(least),
        margin_root=[row[at:] for at, row in enumerate(triangle.tolist())],
    )


def _with_doubt(
    fitted: FittedModel, rivals: Rivals, run_variance: float
) -> tuple[list[Term], Floats, float]:
    """The terms to keep, a root of the squared margin over their columns, and its constant part.

    That margin is the mean over the rivals of their own squared margin, and of their squared
    distance from the selected model.
    """
    count, own = len(rivals.owners), len(fitted.standard)
    df = rivals.df * min(fitted.degrees_of_freedom[-1] / max(fitted.residual_df, 1), 1)
    spreads = rivals.probabilities * rivals.variances * stdtrit(np.maximum(df, 1), 0.975) ** 2
    cells = rivals.places[:, :, None] * (count + 1) + rivals.places[:, None]
    summed = np.bincount(
        cells.ravel(), (spreads[:, None, None] * rivals.inverses).ravel(), (count + 1) ** 2
    )
    gaps = rivals.coefficients.copy()
    gaps[:, :own] -= fitted.standard
    margins = summed.reshape(count + 1, -1)[:-1, :-1]
    margins = margins + _NORMAL_QUANTILE**2 * (gaps.T * rivals.probabilities) @ gaps

    shares = np.diag(margins) * np.mean(rivals.columns**2, axis=1)
    ranks = -np.bincount(rivals.owners[1:], shares[1:], len(rivals.terms))
    ranks[: len(fitted.terms)] = -np.inf
    order = np.argsort(ranks.astype(np.float32), kind="stable")
    widths = np.bincount(rivals.owners[1:], minlength=len(order))
    followed = np.ones(len(order) + 1, np.bool_)  # The last is for the intercept.
    followed[order] = widths[order].cumsum() < max(own, _KEPT_COLUMNS)
    kept = followed[rivals.owners]
    sizes, axes = np.linalg.eigh(margins[kept][:, kept])
    root = (axes * np.sqrt(np.maximum(sizes, 0))).T
    least = float(spreads.sum() * run_variance + shares[~kept].sum())
    return list(compress(rivals.terms, followed)), root, least


def _affordable(fitted: FittedModel, chances: Chances) -> Sequence[tuple[Term, ...]]:
    models, seen, width = [], set(fitted.terms), len(fitted.standard)
    widths = {term: fitted.encoding.width(term) for term in set(chain(*chances))}
    widest = 0
    for model in sorted(chances, key=chances.__getitem__, reverse=True):
        extra = sum(map(widths.__getitem__, set(model) - seen))
        if width + extra <= _MOST_COLUMNS:
            models.append(model)
            seen, width = seen.union(model), width + extra
            widest = max(widest, sum(map(widths.__getitem__, model)))
        if len(models) > 3 and len(models) * widest**3 > _MOST_WORK:
            break
    return models or [tuple(fitted.terms)]
