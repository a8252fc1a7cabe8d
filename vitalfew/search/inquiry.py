"""From a request to its posterior, in the same way for both searches."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from threading import Lock

import numpy as np

from vitalfew.arrays import Ids
from vitalfew.data.sample import Sample
from vitalfew.data.structure import with_groupings, with_mixture, without_copies
from vitalfew.data.typos import without_lone_settings
from vitalfew.errors import InputError, quoted
from vitalfew.model.term import parse_term, variable_names
from vitalfew.plan import Task
from vitalfew.schema.search import ExhaustiveSpec, SamsSpec
from vitalfew.search.posterior.error_prior import ErrorPrior
from vitalfew.search.posterior.explore import Explorer, leaders, weighty
from vitalfew.search.posterior.probabilities import Probabilities
from vitalfew.search.posterior.readings import Reading, promising_readings
from vitalfew.search.posterior.scoring import Question, Scored, stacked
from vitalfew.search.sizes import example_models, refuse_too_large
from vitalfew.search.space import Space

Check = Callable[[], None]

_AGREEMENT = 0.15
"""Searches agree if no term's probability differs by more."""
_LONGER_EFFORTS = (3, 10)


class Inquiry:
    """Under the posterior it also weighs scales, stray runs, random effects and readings.

    Any other criterion takes the table as the caller gave it. The constructor only checks.
    """

    def __init__(self, task: Task, spec: SamsSpec | ExhaustiveSpec) -> None:
        self.task, self.open = task, spec.criterion == "posterior"
        if task.sample.random_effects and not self.open:
            raise InputError(
                f"The criterion {quoted(spec.criterion)} cannot allow for `random_effects`. Use "
                "'posterior', or fit the groups as 'heredity.blocks'."
            )
        has_own_parents = not isinstance(spec.heredity, str) and spec.heredity.parents
        if spec.terms == "auto" and (has_own_parents or not self.open):
            spec = spec.model_copy(update={"terms": "quadratic"})
        self.spec = spec
        self.recognises = self.open and isinstance(spec.terms, str)
        self.given = self._question(
            self._structured(task.sample) if self.recognises else task.sample
        )
        space = self.given.space
        refuse_too_large(space, "max_size", spec.max_size)
        example_models(space, self.given.max_size, enough=1)
        self._lock = Lock()
        self._first: tuple[Question, list[Scored]] | None = None

    @property
    def seconds(self) -> float:
        """Rough time for the searches and the follow-up runs."""
        question = self.given
        variants = len(question.error_prior.scales) + 8 * len(question.error_prior.base.groupings)
        space = question.space
        each = 0.003 + min(3e-5 * space.n_columns * space.typical_width, 0.3)
        return space.setup_seconds + (1 + variants) * each + 0.02 * self.spec.follow_up

    def first_search(self, check: Check) -> tuple[Question, list[Scored]]:
        """It starts from nothing, and settles how the table is read. It runs once."""
        with self._lock:
            if self._first is None:
                found = Explorer(self.given, check, effort=self.open).explore()
                self._first = self._best_reading(found, check)
        return self._first

    def pilot(self, check: Check) -> list[int]:
        """The terms of the first search's best model."""
        question, found = self.first_search(check)
        return [
            term for term in leaders(found, 1)[0].tolist() if 0 <= term < question.space.n_terms
        ]

    def bounded(self, max_size: int) -> Question:
        """For a criterion that needs a size, once that is known."""
        if max_size == self.given.max_size:
            return self.given
        return replace(self.given, max_size=max_size)

    def confirmed(self, seeds: Ids, check: Check) -> tuple[list[Scored], bool]:
        """What the first search and a second one from `seeds` found, and whether they agree.

        Until they do, both go on from their own best models, from random ones, and from more seeds.
        """
        question, first = self.first_search(check)
        second = Explorer(question, check).explore(seeds[::3], among=first)
        found, seed = [*first, *second], self.task.seed
        for turn, effort in enumerate(_LONGER_EFFORTS, 1):
            if _agree(question.space, first, second):
                return found, True
            starts = stacked(leaders(first), seeds[turn::3])
            first = Explorer(question, check, 2 * seed, effort).explore(starts)
            second = Explorer(question, check, 2 * seed + 1, effort).explore(leaders(second), first)
            found += [*first, *second]
        return found, _agree(question.space, first, second)

    def resolved(self, question: Question) -> dict[str, object]:
        """The settings that both searches share, as they were used."""
        space, terms = question.space, self.spec.terms
        plain = terms == "auto" and space.n_ordinary == space.n_terms and question is self.given
        return {
            "terms": "quadratic" if plain else terms,
            "max_size": question.max_size,
            "stray_rate": question.stray_rate,
        }

    def _structured(self, sample: Sample) -> Sample:
        if not sample.predictors_listed:
            sample = with_groupings(sample, self._named_columns(sample))
        if self.spec.stray_rate != 0:
            sample = without_lone_settings(sample)
        return with_mixture(without_copies(sample))

    def _named_columns(self, sample: Sample) -> set[str]:
        """Those that an exception to heredity speaks of, and that so keep their role."""
        if isinstance(rules := self.spec.heredity, str):
            return set()
        lists = [
            rules.forced,
            [*rules.parents],
            *rules.parents.values(),
            *rules.together,
            *rules.exclusive,
        ]
        positions = {name: at for at, name in enumerate(sample.names)}
        terms = [parse_term(text, positions) for names in lists for text in names]
        return {*rules.blocks, *variable_names(terms, sample.names)}

    def _question(self, sample: Sample) -> Question:
        spec, space = self.spec, Space(sample, self.spec, self.task.limits)
        max_size = min(spec.max_size or space.largest, space.largest)
        if not self.open:
            return Question(space, max_size, ErrorPrior.given(sample))
        rate = min(0.005, 0.2 / space.n_runs) if spec.stray_rate is None else spec.stray_rate
        errors = ErrorPrior.open(sample, self.recognises)
        return Question(space, max_size, errors, rate, "pure")

    def _best_reading(self, found: list[Scored], check: Check) -> tuple[Question, list[Scored]]:
        """Takes all the readings that promise something, then drops each that does not pay."""
        if not self.recognises:
            return self.given, found
        tried: dict[tuple[Reading, ...], tuple[Question, list[Scored]]] = {(): (self.given, found)}

        def log_mass(readings: tuple[Reading, ...]) -> float:
            if readings not in tried:
                sample = self.given.space.sample
                for reading in readings:
                    sample = reading.apply(sample)
                question = self._question(sample)
                tried[readings] = question, Explorer(question, check).explore()
            masses = [each.log_mass for each in tried[readings][1]]
            return float(np.logaddexp.reduce(masses)) + sum(each.log_odds for each in readings)

        named = self._named_columns(self.task.sample)
        kept = tuple(promising_readings(self.given.space, weighty(found)[0], named))
        try:
            for reading in kept:
                kept = max(tuple(each for each in kept if each is not reading), kept, key=log_mass)
            return tried[max((), kept, key=log_mass)]
        except InputError:  # With so many more columns, the request is past a limit.
            return self.given, found


def _agree(space: Space, first: Sequence[Scored], second: Sequence[Scored]) -> bool:
    one, other = Probabilities(space, first), Probabilities(space, second)
    gap = np.abs(one.inclusion - other.inclusion).max()
    return bool(max(gap, abs(one.nothing_active - other.nothing_active)) <= _AGREEMENT)
