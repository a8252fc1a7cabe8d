"""The covariance of a Gaussian process: a joint Matérn 5/2 part, a curve per variable, and noise.

The joint part has a length for each variable (automatic relevance determination), and carries
interactions of any order. The curves let one variable be rough without making the whole so.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from vitalfew.arrays import Floats, Ints
from vitalfew.metamodels.axes import Axis

JOINT, NOISE = 0, 1
RELEVANCE, CURVE, DECAY = (slice(start, None, 3) for start in (2, 3, 4))
"""Where the parameters stand in their vector. `JOINT`, `NOISE` and `CURVE` are log variances,
`RELEVANCE` is the log of an inverse squared length, and a curve's shape of degree d has its
variance times d to the power of minus `DECAY`."""


@dataclass(frozen=True)
class Points:
    """Runs as a process sees them. Arrays have a column per run."""

    coordinates: Floats
    shapes: Floats
    axes: tuple[Axis, ...]

    @classmethod
    def of(cls, axes: Sequence[Axis], x: Floats) -> "Points":
        coordinates = [axis.coordinates(values) for axis, values in zip(axes, x, strict=True)]
        shapes = map(Axis.shapes, axes, coordinates)
        return cls(np.vstack([x[:0], *coordinates]), np.vstack([x[:0], *shapes]), tuple(axes))

    @classmethod
    def joined(cls, parts: Sequence["Points"], n_runs: int) -> "Points":
        """Of the variables of all `parts`."""
        nothing = np.empty((0, n_runs))
        return cls(
            np.vstack([nothing, *(part.coordinates for part in parts)]),
            np.vstack([nothing, *(part.shapes for part in parts)]),
            tuple(axis for part in parts for axis in part.axes),
        )

    @cached_property
    def coordinate_owners(self) -> Ints:
        return self._owners([len(axis.levels) or 1 for axis in self.axes])

    @cached_property
    def shape_owners(self) -> Ints:
        return self._owners([len(axis.levels) or axis.degree for axis in self.axes])

    @cached_property
    def log_degrees(self) -> Floats:
        return np.concatenate([[], *(np.log(axis.degrees) for axis in self.axes)])

    def without(self, position: int) -> "Points":
        return Points(
            self.coordinates[self.coordinate_owners != position],
            self.shapes[self.shape_owners != position],
            self.axes[:position] + self.axes[position + 1 :],
        )

    def stretched(self, parameters: Floats) -> Floats:
        """Coordinates in units of their lengths."""
        stretches = np.exp(parameters[RELEVANCE] / 2)[self.coordinate_owners, None]
        return np.asarray(self.coordinates * stretches)

    def weighted(self, parameters: Floats) -> Floats:
        """Shapes times their standard deviations."""
        owners = self.shape_owners
        variances = parameters[CURVE][owners] - parameters[DECAY][owners] * self.log_degrees
        return np.asarray(self.shapes * np.exp(variances / 2)[:, None])

    def _owners(self, counts: list[int]) -> Ints:
        return np.repeat(np.arange(len(counts)), counts)


def covariance(first: Points, second: Points, parameters: Floats) -> tuple[Floats, Floats]:
    """Without the noise. Also gives minus its derivative by the squared distance."""
    total, slope = matern(first, second, parameters)
    shapes = first.weighted(parameters)
    total += shapes.T @ (shapes if second is first else second.weighted(parameters))
    total += 1  # The unknown mean.
    return total, slope


def matern(first: Points, second: Points, parameters: Floats) -> tuple[Floats, Floats]:
    """The joint part of `covariance`, in few passes over memory."""
    here = first.stretched(parameters)
    there = here if second is first else second.stretched(parameters)
    squares = squared_distances(here, there)
    distances = np.sqrt(squares)
    decay = np.subtract(parameters[JOINT], distances)
    np.exp(decay, out=decay)
    slope = distances
    slope += 1
    slope *= decay
    total = squares
    total *= decay
    total /= 3
    total += slope
    slope /= 6
    return total, slope


def prior_variances(points: Points, parameters: Floats) -> Floats:
    """The diagonal of `covariance`."""
    return np.asarray(1 + np.exp(parameters[JOINT]) + (points.weighted(parameters) ** 2).sum(0))


def squared_distances(first: Floats, second: Floats) -> Floats:
    """Between columns, in one matrix product."""
    left = np.vstack([-2 * first, (first**2).sum(axis=0), np.ones(first.shape[1])])
    right = np.vstack([second, np.ones(second.shape[1]), (second**2).sum(axis=0)])
    squares: Floats = left.T @ right
    return np.abs(squares, out=squares)
