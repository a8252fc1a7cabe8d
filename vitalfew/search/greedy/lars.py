"""Least angle regression with heredity (Yuan, Joseph and Lin 2007).

A term enters in a bundle with the parents that it needs. The fit moves towards the least-squares
fit of the terms that are in, until some bundle's mean squared product with the residual is as
large as theirs. With no heredity this is the LARS of Efron, Hastie, Johnstone and Tibshirani.
"""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from vitalfew.arrays import Floats
from vitalfew.linear.tolerances import RSS_FLOOR
from vitalfew.plan import SILENT, Reporter
from vitalfew.schema.greedy import LarsResult, LarsSpec
from vitalfew.search.greedy.candidates import completions
from vitalfew.search.greedy.criterion import Visit
from vitalfew.search.greedy.flukes import drop_flukes
from vitalfew.search.greedy.model import Model
from vitalfew.search.greedy.moves import BETTER, TIE, Stepper
from vitalfew.search.greedy.plan import GreedyPlan

_PATIENCE = 100
"""The path ends this many steps after its best model."""


class LarsPlan(GreedyPlan[LarsSpec, LarsResult]):
    @property
    def expected_steps(self) -> int:
        return 2 * min(self.max_size, _PATIENCE + 20)

    def run(self, reporter: Reporter = SILENT) -> LarsResult:
        stepper = self.stepper(reporter)
        path, correlations, best = [self.first_model(stepper)], [], 0
        for visit, correlation in _Walk(stepper, path[0]):
            if visit.criterion < path[best].criterion - BETTER:
                best = len(path)
            path.append(visit)
            correlations.append(correlation)
            if len(path) > best + _PATIENCE:
                break
        # The path never lets go of a term, though later ones may have made it needless.
        nothing = np.zeros(len(stepper.space.blocks), np.bool_)
        final = [path[best], *stepper.descend(path[best], nothing)][-1]
        if self.spec.alpha is not None:
            final = [final, *drop_flukes(stepper, final, self.spec.alpha)][-1]
        return LarsResult(**self.fields(stepper.space, path, final), correlations=correlations)


class _Walk:
    """The path. It follows the residual alone, since each model is refitted by least squares."""

    def __init__(self, stepper: Stepper, start: Visit) -> None:
        self.stepper, self.space = stepper, stepper.space
        self.model = Model(self.space, start.blocks)
        self.residual = self.model.fit.residual.copy()
        self.widths = self.space.widths
        self.outside = np.ones(len(self.space.blocks), np.bool_)
        self.outside[start.blocks] = False
        self.moving = np.zeros(len(self.space.blocks), np.bool_)
        """The blocks that the path brought in. Those of the start are fitted in full."""
        self.bundles = list(self._bundles(start))
        self.members = np.fromiter(chain.from_iterable(self.bundles), np.int64)
        self.owners = np.repeat(np.arange(len(self.bundles)), list(map(len, self.bundles)))
        self.open = np.ones(len(self.bundles), np.bool_)

    def __iter__(self) -> Iterator[tuple[Visit, float]]:
        while self.model.fit.rss > RSS_FLOOR * self.model.fit.total:
            self.stepper.check()
            target = self.model.fit.residual.copy()
            products = self.space.columns @ target, self.space.columns @ (self.residual - target)
            shares, strengths = self._meeting_points(*products)
            if (bundle := self._admit_first(shares, strengths)) is None:
                return
            self.residual = target + shares[bundle] * (self.residual - target)
            yield self.stepper.criterion.visit(self.model), float(np.sqrt(strengths[bundle]))

    def _meeting_points(self, base: Floats, rest: Floats) -> tuple[Floats, Floats]:
        """When each bundle catches up, as the share s of the way still to go, and its strength.

        A column's product with the residual is base + s·rest, and base is 0 for those that are in.
        """
        owners, count = self.space.owners, len(self.widths)
        sums = [np.bincount(owners, part, count) for part in (base**2, base * rest, rest**2)]
        level = sums[2][self.moving].sum() / max(self.widths[self.moving].sum(), 1)
        width = np.maximum(self._bundle_sums(self.widths), 1)
        constant, slope, curve = (self._bundle_sums(row) / width for row in sums)
        # The first root, coming down from 1, of constant + 2·slope·s + (curve − level)·s².
        lead = level - curve
        root = np.sqrt(np.maximum(slope**2 + lead * constant, 0))
        ahead = constant + 2 * slope >= lead
        with np.errstate(divide="ignore", invalid="ignore"):
            shares = np.where(slope > 0, (slope + root) / lead, constant / (root - slope))
        shares = np.where(ahead, 1, np.fmax(shares, 0))
        self.open &= self._bundle_sums(self.outside) > 0
        return shares, constant + shares * (2 * slope + shares * curve)

    def _bundle_sums(self, per_block: np.ndarray) -> Floats:
        weights = (per_block * self.outside)[self.members]
        return np.bincount(self.owners, weights, len(self.bundles)).astype(np.float64)

    def _admit_first(self, shares: Floats, strengths: Floats) -> int | None:
        """Adds the first bundle to arrive that the model can take. The others never can be."""
        while self.open.any() and self.model.room and self.model.n_terms < self.stepper.max_size:
            first = self.open & (shares >= shares[self.open].max() - TIE)
            bundle = int((first & (strengths >= strengths[first].max() * (1 - TIE))).argmax())
            self.open[bundle] = False
            if self._admit([block for block in self.bundles[bundle] if self.outside[block]]):
                return bundle
            self.stepper.check()
        return None

    def _admit(self, blocks: list[int]) -> bool:
        model = self.model
        fits = (
            model.n_terms + self.space.sizes[blocks].sum() <= self.stepper.max_size
            and self.widths[blocks].sum() <= model.room
            and self.space.allows([*model.ranks, *blocks])
        )
        if not fits:
            return False
        for block in blocks:
            model.add(block)
        if not all(model.ranks[block] for block in blocks):  # One is aliased with the others.
            for block in reversed(blocks):
                model.drop(block)
            return False
        self.outside[blocks], self.moving[blocks] = False, True
        return True

    def _bundles(self, start: Visit) -> Iterator[list[int]]:
        """Each block with each choice of the parents that it needs, the smallest first."""
        present = self.space.terms_of(start.blocks)
        bundles = []
        for block in np.flatnonzero(self.outside):
            if block % 1000 == 0:
                self.stepper.check()
            for terms in completions(self.space.heredity, [*present, *self.space.blocks[block]]):
                bundles.append(self.space.blocks_of(terms.difference(present)))
        yield from sorted(bundles, key=len)
