"""Gaussian processes on subsets of the variables, and the moves from one subset to another."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from vitalfew.arrays import Flags, Floats, Ints
from vitalfew.metamodels.axes import Axis
from vitalfew.metamodels.covariance import NOISE, RELEVANCE, Points, squared_distances
from vitalfew.metamodels.process import Process, maximized
from vitalfew.plan import Reporter

MOST_RUNS = 450
"""A process costs the cube of its runs, so it takes this many of a longer table."""
_CLUSTER = 3


@dataclass(frozen=True)
class Runs:
    """What a process is fitted to. `x` has a row for each variable that has an axis."""

    x: Floats
    axes: Sequence[Axis]
    y: Floats
    """Standardized."""
    precisions: Floats

    def points(self, variables: Sequence[int]) -> Points:
        return Points.joined([self._points[j] for j in variables], len(self.y))

    @cached_property
    def _points(self) -> list[Points]:
        return [Points.of([axis], row[None]) for axis, row in zip(self.axes, self.x, strict=True)]


@dataclass(frozen=True)
class Subset:
    """A process on some of the variables of its runs."""

    runs: Runs
    variables: list[int]
    process: Process

    @classmethod
    def start(cls, runs: Runs, variables: Sequence[int]) -> "Subset":
        """All variables are equally relevant, and a twentieth of the variance is noise."""
        count = max(len(variables), 1)
        each = [np.log(3 / count), np.log(0.1 / count), 3]
        parameters = np.array([0.0, -3, *each * len(variables)])
        process = Process(runs.points(variables), runs.y, runs.precisions, parameters)
        return cls(runs, list(variables), process)

    @property
    def log_likelihood(self) -> float:
        return self.process.log_likelihood

    def fitted(self, reporter: Reporter, *, steps: int = 25, goal: float | None = None) -> "Subset":
        return replace(self, process=maximized(self.process, reporter, steps, goal))

    def without(self, variable: int) -> "Subset":
        others = [j for j in self.variables if j != variable]
        return Subset(self.runs, others, self.process.without(self.variables.index(variable)))

    def plus(self, variable: int, parameters: Sequence[float] | Floats) -> "Subset":
        variables = [*self.variables, variable]
        longer = np.append(self.process.parameters, parameters)
        process = replace(self.process, points=self.runs.points(variables), parameters=longer)
        return Subset(self.runs, variables, process)

    def ordered(self, variables: list[int]) -> "Subset":
        """The same process, with its variables in that order."""
        own = self._own_parameters[[self.variables.index(j) for j in variables]]
        parameters = np.append(self.process.parameters[:2], own)
        process = replace(self.process, points=self.runs.points(variables), parameters=parameters)
        return Subset(self.runs, variables, process)

    @property
    def _own_parameters(self) -> Floats:
        return self.process.parameters[2:].reshape(-1, 3)

    def swapped(self, variable: int, other: int) -> "Subset":
        own = self._own_parameters[self.variables.index(variable)]
        return self.without(variable).plus(other, own)

    def refitted_without(self, variables: list[int], loss: float, reporter: Reporter) -> "Subset":
        """Fitted until it is plain whether dropping the variables costs more than `loss`."""
        rest = self.ordered([j for j in self.variables if j not in variables])
        # A variable that only stood in for noise is missed until the noise takes its place.
        parameters = rest.process.parameters.copy()
        unexplained = np.mean(self.process.left_out()[0] ** 2) / self.process.variance
        parameters[NOISE] = max(parameters[NOISE], np.log(unexplained + 1e-300))
        noisier = replace(rest, process=replace(rest.process, parameters=parameters))
        best = max(rest, noisier, key=lambda subset: subset.log_likelihood)
        best = best.fitted(reporter, goal=(goal := self.log_likelihood - loss))
        if goal - 3 * loss < best.log_likelihood < goal:  # Close enough to fear a local maximum.
            fresh = Subset.start(self.runs, rest.variables).fitted(reporter)
            return max(best, fresh, key=lambda subset: subset.log_likelihood)
        return best

    def offers(self, count: int) -> list[tuple[int, list[float]]]:
        """The other variables that promise most, by score tests, with parameters to start from."""
        others = [j for j in range(len(self.runs.axes)) if j not in self.variables]
        if not others:
            return []
        process, points = self.process, self.runs.points(others)
        positions = np.arange(len(others))[:, None]
        owned = points.coordinate_owners == positions
        # A short step in relevance sees only odd effects, so each input is also tried folded.
        (odd, steps), (even, _) = (
            _score_tests(process, coordinates, owned)
            for coordinates in (points.coordinates, 2 * points.coordinates**2)
        )
        relevances = np.where(even > odd, 1, np.log(steps.clip(1e-8, 0.3)))
        # What each shape would explain by itself, and the variance that this would take.
        lengths = (process.whiten(points.shapes) ** 2).sum(axis=1) + 1e-300
        squares = (points.shapes @ process.duals) ** 2 / (lengths * process.variance)
        gains = squares / 2 - 2 * points.log_degrees
        shapes = np.where(points.shape_owners == positions, gains, -np.inf)
        curves = np.log((squares / lengths).clip(1e-10, 1)) + 2 * points.log_degrees
        promise = np.max([odd, even, shapes.max(axis=1)], axis=0)
        return [
            (others[at], [relevances[at], curves[shapes[at].argmax()], 2])
            for at in np.argsort(-promise, kind="stable")[:count].tolist()
        ]


def _score_tests(process: Process, coordinates: Floats, owned: Flags) -> tuple[Floats, Floats]:
    """For each owner of `coordinates`: what a Newton step in its relevance gains, and the step."""
    slopes, changes = process.relevance_scores(coordinates)
    slopes = np.maximum(owned @ slopes, 0)
    information = (process.information(owned @ changes) ** 2).sum(axis=1) + 1e-300
    return slopes**2 / (2 * information), slopes / information


def most_relevant(runs: Runs, count: int, reporter: Reporter) -> list[int]:
    """Those with the shortest lengths in one process of all variables, whose curves are lines."""
    straight = replace(runs, axes=[replace(axis, degree=1) for axis in runs.axes])
    process = Subset.start(straight, range(len(runs.axes))).fitted(reporter, steps=8).process
    ranked: list[int] = np.argsort(-process.parameters[RELEVANCE], kind="stable").tolist()
    return ranked[:count]


def clustered_rows(lines: Floats, most: int = MOST_RUNS) -> Ints:
    """Random runs, which show the whole region, with their nearest, which show the noise."""
    n = lines.shape[1]
    if n <= most:
        return np.arange(n)
    random = np.random.default_rng(0)
    pool = np.sort(random.permutation(n)[: 50 * most])
    anchors = random.choice(pool, most // _CLUSTER, replace=False)
    distances = squared_distances(lines[:, anchors], lines[:, pool])
    return np.asarray(pool[np.unique(np.argpartition(distances, _CLUSTER)[:, :_CLUSTER])])
