"""From chosen terms to the fields of a result, by the same rules for every method."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from vitalfew.errors import listed, quoted
from vitalfew.linear.spans import unit_lines
from vitalfew.linear.tails import f_tail
from vitalfew.linear.tolerances import SPANNED
from vitalfew.model.aliases import Aliases, find_aliases
from vitalfew.model.contrasts import two_level_contrasts
from vitalfew.model.fit import FittedModel
from vitalfew.model.heredity import Heredity, merged_groups
from vitalfew.model.rivals import Chances, predictive_model
from vitalfew.model.term import Term, is_main_effect, term_name, variable_names
from vitalfew.model.variances import whitened_fit
from vitalfew.schema.fit import Fit

_LACK_OF_FIT_LEVEL, _DRIFT_LEVEL = 0.001, 0.002
_MOST_NOTES = 5
_RULED_OUT = 0.1
"""The odds that a term's effect belongs to one of its aliases that the rules exclude."""
_FULL_LEVERAGE = 0.99


class TermSelection:
    """A fitted model whose terms are candidates under a heredity."""

    def __init__(self, fitted: FittedModel, heredity: Heredity) -> None:
        self.fitted, self.heredity = fitted, heredity
        self.aliases = find_aliases(fitted.encoding, fitted.terms, heredity.terms)
        self.substitutes = self._substitutes()
        """Of the aliases, those that heredity allows."""

    def fields(self, chances: Chances) -> dict[str, Any]:
        """Also `notes`, for the caller to add to."""
        heredity, names = self.heredity, self.fitted.sample.names
        members = [[term, *others] for term, others in self.substitutes.items()]
        groups = merged_groups([[heredity.index[term] for term in group] for group in members])
        kept = [*self.fitted.terms, *(heredity.terms[term] for term in groups)]
        fit = self.fitted.report(self.aliases)
        return {
            "selected": self._names(self.fitted.terms),
            "selected_variables": variable_names(kept, names),
            "groups": [
                [heredity.names[term] for term in group]
                for first, group in sorted(groups.items())
                if first == group[0]
            ],
            "forced": [heredity.names[term] for term in heredity.forced],
            "contrasts": two_level_contrasts(self.fitted),
            "fit": fit,
            "model": predictive_model(self.fitted, {**self._ruled_out_rivals(), **chances}),
            "n_terms": len(heredity.terms),
            "notes": [
                *self._alias_notes(),
                *self._leverage_notes(),
                *self._drift_notes(),
                *fit_notes(fit),
            ],
        }

    def _substitutes(self) -> Aliases:
        """A parent's alias may stand in for it, as where two columns are the same."""
        heredity, index = self.heredity, self.heredity.index
        mains = (other for each in self.aliases.values() for other in each if is_main_effect(other))
        present = {index[term] for term in (*self.fitted.terms, *mains) if term in index}

        def allowed(term: Term, other: Term) -> bool:
            parents = heredity.parents[index[other]]
            found = [parent in present - {index[term]} for parent in parents]
            return all(found) if heredity.strong or not found else any(found)

        substitutes = {
            term: [other for other in others if other in index and allowed(term, other)]
            for term, others in self.aliases.items()
        }
        return {term: others for term, others in substitutes.items() if others}

    @property
    def _ruled_out(self) -> Aliases:
        rest = {
            term: [other for other in others if other not in self.substitutes.get(term, ())]
            for term, others in self.aliases.items()
        }
        return {term: others for term, others in rest.items() if others}

    def _ruled_out_rivals(self) -> Chances:
        """Heredity is a rule of thumb, so away from the design an interval allows for these."""
        return {
            tuple(other if own == term else own for own in self.fitted.terms): _RULED_OUT
            / len(others)
            for term, others in self._ruled_out.items()
            for other in others
        }

    def _alias_notes(self) -> list[str]:
        return [
            f"{quoted(self._names([term])[0])} is also aliased with {listed(self._names(others))}, "
            "which 'terms' or heredity rules out."
            for term, others in self._ruled_out.items()
        ][:_MOST_NOTES]

    def _leverage_notes(self) -> list[str]:
        """Such a run is fitted whatever its values, so it can never look like a stray one."""
        fitted, basis = self.fitted, self.fitted.linear.basis
        rows = fitted.sample.row_numbers[(basis**2).sum(axis=0) > _FULL_LEVERAGE].tolist()
        return [
            f"Row {row} alone decides part of the fit, and no other run can check it. Make sure "
            "that its settings and response are right."
            for row in (rows[:_MOST_NOTES] if fitted.residual_df >= len(basis) else [])
        ]

    def _drift_notes(self) -> Iterator[str]:
        fitted, sample, df = self.fitted, self.fitted.sample, self.fitted.residual_df - 1
        if fitted.linear.r2 >= 1 - SPANNED:
            return
        for name, counter in sample.counters.items():
            line = unit_lines(counter[None, sample.row_numbers - 1])
            longer = whitened_fit(fitted.errors, np.vstack([fitted.columns, line]), fitted.y)
            if f_tail(1 - longer.rss / fitted.linear.rss, 1, df) < _DRIFT_LEVEL:
                yield (
                    f"The response drifts with {quoted(name)}, which can hide effects or mimic "
                    "them. To allow for that, list it with the factors in `predictors`."
                )

    def _names(self, terms: Iterable[Term]) -> list[str]:
        return [term_name(term, self.fitted.sample.names) for term in terms]


def with_substitutes(chances: Chances, substitutes: Aliases) -> Chances:
    """For a method that follows one path: a term's aliases are as likely as the term."""
    shared: dict[tuple[Term, ...], float] = {}
    for model, chance in chances.items():
        turns = max((len(substitutes.get(term, ())) for term in model), default=0) + 1
        for turn in range(turns):
            swapped = tuple(_in_turn([term, *substitutes.get(term, ())], turn) for term in model)
            shared[swapped] = shared.get(swapped, 0) + chance / turns
    return shared


def _in_turn(terms: Sequence[Term], turn: int) -> Term:
    return terms[turn % len(terms)]


def fit_notes(fit: Fit) -> list[str]:
    notes = []
    if fit.coefficients is None:
        notes.append(
            "There is no equation in the factors' own units, since it would be too long or lose "
            "its precision. Use the coded one, or `predict`."
        )
    p_value = fit.lack_of_fit.p_value if fit.lack_of_fit else None
    repeats = any(effect.column is None for effect in fit.random_effects)
    if p_value is not None and p_value < _LACK_OF_FIT_LEVEL and not repeats:
        notes.append(
            "Replicated runs agree far better than this model fits. Either it misses an effect, or "
            "they are repeated measurements of one run."
        )
    return notes
