"""The fitted model behind every result: terms on an encoding, under an error model."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy.special import fdtrc, stdtr, stdtrit

from vitalfew.arrays import Floats, nullable
from vitalfew.errors import InputError, quoted
from vitalfew.linear.tolerances import RSS_FLOOR, SPANNED
from vitalfew.model.aliases import Aliases
from vitalfew.model.encoding import Encoding
from vitalfew.model.equation import natural_equation
from vitalfew.model.error_model import ErrorModel, Grouping
from vitalfew.model.scales import TRANSFORMS
from vitalfew.model.term import Term, main_effect, term_name
from vitalfew.model.variances import estimate_ratios, satterthwaite, whitened_fit
from vitalfew.schema.fit import Fit, LackOfFit, RandomEffect, TermEstimate

_FEWEST_FOLDS = 5
"""With fewer groups, leaving one out would test another design than the one that was run."""


class FittedModel:
    """Generalised least squares. It works on the response over its range, so no square overflows.

    A column that the earlier ones span gets the coefficient 0.
    """

    def __init__(
        self, encoding: Encoding, terms: Sequence[Term], errors: ErrorModel | None = None
    ) -> None:
        """`errors` defaults to what the caller gave. Its ratios are estimated here."""
        self.encoding, self.terms, self.sample = encoding, terms, encoding.sample
        self.columns = encoding.matrix(terms)
        self._components = self._mixture_columns()
        constant = self.columns[self._components].sum(axis=0) if self._components else 1.0
        errors = replace(errors or ErrorModel.of(self.sample), constant=constant)
        values = TRANSFORMS[errors.scale].forward(self.sample.y)
        counted = values[errors.weights > 0]
        self.level, self.range = float(counted.mean()), float(np.ptp(counted)) or 1.0
        self.y = (values - self.level * constant) / self.range
        self.errors = estimate_ratios(errors, self.columns, self.y) if errors.groupings else errors
        self.linear = whitened_fit(self.errors, self.columns, self.y)
        self.standard = np.append(self.linear.intercept, self.linear.coefficients)
        """The coefficients for `y`, the intercept's first."""
        self.residual_df = self.errors.n_runs - 1 - self.linear.rank
        self._floor = RSS_FLOOR**2 * self.errors.typical_weight
        self.variance = max(self.linear.rss, self._floor) / max(self.residual_df, 1)

    @property
    def coefficients(self) -> Floats:
        """Coded, and on the response's scale. The intercept's comes first."""
        coefficients: Floats = self.standard * self.range
        coefficients[0] += self.level
        return self._in_scheffe_form(coefficients)

    @property
    def deviance(self) -> float:
        """Up to a constant that fits of one response on one scale share."""
        rss = max(self.linear.rss, RSS_FLOOR * self.errors.typical_weight)
        return float(self.errors.n_runs * np.log(rss) + self.errors.log_determinant)

    @cached_property
    def degrees_of_freedom(self) -> Floats:
        """Of the intercept, of each column, and last of a new run's error."""
        return satterthwaite(self.errors, self.columns, self.y, max(self.residual_df, 1))

    def report(self, aliases: Aliases | None = None) -> Fit:
        """The fit as a result gives it."""
        sample, scale, coded = self.sample, self.errors.scale, self.coefficients
        with np.errstate(all="ignore"):
            fitted = TRANSFORMS[scale].back(coded[0] + coded[1:] @ self.columns)
            rss = self.linear.rss * np.float64(self.range) ** 2
        if not (np.isfinite(rss) and np.isfinite(fitted).all()):
            raise InputError(
                f"The fit overflows the units of {quoted(sample.response)}: rescale it."
            )
        root = self._in_scheffe_form(self.linear.covariance_root)
        estimates = self._estimates(coded[1:], root[1:], aliases or {})
        natural = natural_equation(self.encoding, self.terms, coded, self.range)
        std_dev = self.range * np.sqrt(self.variance / self.errors.typical_weight)
        return Fit(
            scale=scale,
            r2=self.linear.r2,
            cv_r2=self._cv_r2(),
            rss=rss,
            std_dev=std_dev if self.residual_df else None,
            intercept=natural.pop("") if natural else None,
            coefficients=natural,
            coded_intercept=coded[0],
            coded_coefficients={row.term: row.estimate for row in estimates},
            terms=estimates,
            lack_of_fit=self._lack_of_fit(),
            random_effects=[
                RandomEffect(column=each.column, n_groups=each.n_groups, std_dev=std_dev * r**0.5)
                for each, r in zip(self.errors.groupings, self.errors.ratios, strict=True)
            ],
            fitted=fitted.tolist(),
            residuals=(sample.y - fitted).tolist(),
        )

    def _mixture_columns(self) -> list[int]:
        components = [main_effect(self.sample.names.index(name)) for name in self.sample.mixture]
        if not components or not set(components) <= set(self.terms):
            return []
        ends = self.encoding.widths(self.terms).cumsum()
        return [int(ends[self.terms.index(term)]) - 1 for term in components]

    def _in_scheffe_form(self, rows: Floats) -> Floats:
        """A mixture's components, which add up to 1, take over the intercept's row."""
        if self._components:
            rows = rows.copy()
            rows[1:][self._components] += rows[0]
            rows[0] = 0
        return rows

    def _estimates(self, estimates: Floats, root: Floats, aliases: Aliases) -> list[TermEstimate]:
        errors = self.range * np.sqrt(self.variance * np.vecdot(root, root))
        known = (errors > 0) & (self.residual_df > 0)
        df = self.degrees_of_freedom[1:-1]
        margins = stdtrit(df, 0.975) * errors
        # In an exact fit, a coefficient that is only rounding is no effect.
        sizes = np.where(np.abs(estimates) > RSS_FLOOR * self.range, np.abs(estimates), 0)
        p_values = 2 * stdtr(df, -sizes / np.where(known, errors, 1))
        figures = np.column_stack([errors, estimates - margins, estimates + margins, p_values])
        rows = zip(estimates.tolist(), nullable(figures, known[:, None]), strict=True)
        return [
            TermEstimate(
                term=name,
                estimate=estimate,
                std_error=std_error,
                low=low,
                high=high,
                p_value=p_value,
                aliases=[term_name(alias, self.sample.names) for alias in aliases.get(term, ())],
            )
            for term in self.terms
            for name, (estimate, (std_error, low, high, p_value)) in zip(
                self.encoding.column_names(term), rows, strict=False
            )
        ]

    def _cv_r2(self) -> float | None:
        """Runs that share an error are left out together."""
        basis, residuals, errors = self.linear.basis, self.linear.residuals, self.errors
        spare = 1 - np.vecdot(basis.T, basis.T)
        if spare.min() < SPANNED:
            return None
        missed = residuals / spare
        shared = [
            each for each, ratio in zip(errors.groupings, errors.ratios, strict=True) if ratio
        ]
        if shared and shared[0].n_groups >= _FEWEST_FOLDS:
            for rows in shared[0].members():
                # What the other groups keep of the design, in the basis of the whole.
                left = np.eye(len(basis)) - basis[:, rows] @ basis[:, rows].T
                if np.linalg.eigvalsh(left)[0] < SPANNED:
                    return None
                shift = np.linalg.solve(left, basis[:, rows] @ residuals[rows])
                missed[rows] = residuals[rows] + shift @ basis[:, rows]
        deviations = errors.whiten(self.y[None])[0]
        deviations = deviations - (deviations @ basis[0]) * basis[0]
        total = float(deviations @ deviations)
        return 1 - float(missed @ missed) / total if total else None

    def _lack_of_fit(self) -> LackOfFit | None:
        """Against runs that have the same settings, and the same labels in each random effect."""
        weights, labels = self.errors.weights, self.sample.settings
        if labels.max() + 1 == len(labels):
            return None
        labels = self.errors.cells(labels)
        cells = Grouping(None, labels)
        sizes = cells.sums(weights)
        if not (pure_df := self.errors.n_runs - int(np.count_nonzero(sizes))):
            return None
        means = cells.sums(weights * self.y) / np.where(sizes > 0, sizes, 1)
        pure = float(weights @ (self.y - means[labels]) ** 2)
        df, f = max(self.residual_df - pure_df, 0), None
        if df and pure > self._floor:
            f = max(self._rss_without_repeats() - pure, 0) / df / (pure / pure_df)
        return LackOfFit(
            pure_error=self.range * np.sqrt(pure / pure_df / self.errors.typical_weight),
            pure_error_df=pure_df,
            df=df,
            f=f,
            p_value=None if f is None else fdtrc(df, pure_df, f),
        )

    def _rss_without_repeats(self) -> float:
        """As a random effect, the repeats would take up all the lack of fit."""
        if all(grouping.column for grouping in self.errors.groupings):
            return self.linear.rss
        return whitened_fit(self.errors.without_repeats(), self.columns, self.y).rss
