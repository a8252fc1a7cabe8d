"""Multivariate adaptive regression splines (Friedman 1991): the forward and backward pass."""

import math
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

import numpy as np
from scipy.linalg import solve_triangular

from vitalfew.arrays import Floats
from vitalfew.linear.orthogonal import OrthogonalFit
from vitalfew.linear.tolerances import RSS_FLOOR
from vitalfew.metamodels.knot_scan import LANES
from vitalfew.metamodels.knots import KnotSearch, Parent
from vitalfew.metamodels.prediction import hinge

_PATIENCE = 3
"""Steps in a row that may fail to improve the criterion before the forward pass stops."""
_KNOT_PRICE = 6
"""How far a knot must lower n·ln(RSS) for a pair of hinges to be preferred to a line."""
_LARGE_TABLE = 100_000
_ALL_PAIRS = 2000
"""The most variables whose products are all tried when the forward pass stalls."""


class Piece(NamedTuple):
    variable: int
    kind: Literal["linear", "above", "below"]
    knot: float


Term = tuple[Piece, ...]
"""A product of pieces in different variables."""


def term_column(term: Term, x: Floats) -> Floats:
    column = np.ones(x.shape[1])
    for piece in term:
        column *= hinge(piece.kind, piece.knot, x[piece.variable])
    return column


def choose_terms(
    x: Floats, y: Floats, degree: int, max_terms: int, progress: Callable[[float], None]
) -> list[Term]:
    """The terms of a MARS model of `y`. Each row of `x` is a variable that is not constant."""
    forward = _ForwardPass(x, y, degree, min(max_terms, len(y) - 2), progress)
    forward.run()
    return _prune(forward)


def _criterion(terms: Sequence[Term], rss: float, n_variables: int, n_rows: int) -> float:
    """n·ln(GCV), plus twice the log of the number of ways to pick such a model.

    GCV alone takes no account of how many variables were tried, so it keeps noise in wide tables.
    """
    pieces = [piece for term in terms for piece in term]
    knots = len({(piece.variable, piece.knot) for piece in pieces if piece.kind != "linear"})
    free = 1 - (1 + len(terms) + 2 * knots) / n_rows
    if free <= 0:
        return math.inf
    used = len({piece.variable for piece in pieces})
    products = len(pieces) - len(terms)
    ways = used * math.log(n_variables) - math.lgamma(used + 1)
    ways += (knots + products) * math.log(used + 1)
    return n_rows * math.log(rss / free**2) + 2 * ways


class _ForwardPass:
    def __init__(
        self, x: Floats, y: Floats, degree: int, max_terms: int, progress: Callable[[float], None]
    ) -> None:
        self.x, self.degree, self.max_terms, self.progress = x, degree, max_terms, progress
        self.fit = OrthogonalFit(y, max_terms)
        self.search = KnotSearch(x, self.fit)
        self.terms: list[Term] = []
        self.columns: list[Floats] = []
        self.used = np.zeros(len(x), bool)
        self.root = self.leaders = self.search.follow(np.ones(len(y)), np.arange(len(x)))
        self.parents: dict[Term, Parent] = {}
        """The terms that can take another variable, the longest unreviewed first."""

    def run(self) -> None:
        best, failures = self._score(), 0
        while len(self.terms) < self.max_terms and failures < _PATIENCE:
            if self.fit.rss <= RSS_FLOOR * self.fit.total:
                return
            self._step(thorough=failures > 0)
            if self._score() >= best and not failures:
                self._add_hidden_product()
            score = self._score()
            best, failures = (score, 0) if score < best else (best, failures + 1)

    def _score(self) -> float:
        return _criterion(self.terms, self.fit.rss, *self.x.shape)

    def _step(self, thorough: bool) -> None:
        if self.parents:
            self._review(next(iter(self.parents)))
        self._renew_root(thorough)
        parents = {(): self.leaders} | self.parents
        for parent in parents.values() if thorough else [self.leaders]:
            self._update(parent)
        # Gains mostly shrink as the model grows, so an old score is renewed only when it leads.
        offers = {term: self._offer(term, parent) for term, parent in parents.items()}
        while parents[term := max(offers, key=offers.__getitem__)].absorbed < self.fit.size:
            self._update(parents[term])
            offers[term] = self._offer(term, parents[term])
        worth, variable, bends = offers[term]
        if worth == -math.inf:
            return
        if bends:
            knot = self.search.best_knot(parents[term].column, variable)
            pieces = [Piece(variable, "above", knot), Piece(variable, "below", knot)]
        else:
            pieces = [self._line(variable)]
        for piece in pieces:
            self._add((*term, piece))

    def _renew_root(self, thorough: bool) -> None:
        """In a large table, waits for a full set of lanes, and follows the leaders meanwhile."""
        due = not self.root.absorbed or self.fit.size - self.root.absorbed >= LANES - 1
        if due or thorough or self.x.size < _LARGE_TABLE:
            self._update(self.root)
            self.leaders = self.search.leaders(self.root, np.flatnonzero(self.used))

    def _review(self, term: Term) -> None:
        """Renews a parent's scores and shortlist out of turn, since gains can also grow."""
        parent = self.parents.pop(term)
        if self.search.shortlists:
            self._follow(term, parent.column)
        else:
            self.parents[term] = parent
            self._update(parent)

    def _update(self, parent: Parent) -> None:
        self.progress(len(self.terms) / self.max_terms)
        self.search.update(parent)

    def _offer(self, term: Term, parent: Parent) -> tuple[float, int, bool]:
        """The best extension of a term: its worth, its variable, and whether it has a knot."""
        gains, variables = parent.scan.gains, parent.scan.variables
        left = np.maximum(1 - gains.cumsum(axis=1) / self.fit.rss, RSS_FLOOR)
        worth = -len(parent.column) * np.log(left) - (0, _KNOT_PRICE)
        worth[gains <= 0] = -math.inf
        n_used = int(self.used.sum())
        worth[~self.used[variables]] -= 2 * math.log(len(self.x) / (n_used + 1))
        slot, bends = divmod(int(worth.argmax()), 2)
        # A product is the best of many more candidates than a main effect is.
        price = 4 * math.log(n_used + 1) if term else 0
        return worth[slot, bends] - price, int(variables[slot]), bool(bends)

    def _add_hidden_product(self) -> None:
        """Looks for two variables that act only together, which no single step can find."""
        if self.degree > 1 and 1 < len(self.x) <= _ALL_PAIRS:
            pair = _strongest_product(self.x, self.fit.residual)
            lines = tuple(map(self._line, pair))
            for term in (lines[:1], lines[1:], lines) if lines else ():
                self._add(term)

    def _line(self, variable: int) -> Piece:
        """0 at the low level of a switch, else at the mean."""
        values = self.x[variable]
        low, high = values.min(), values.max()
        switch = ((values == low) | (values == high)).all()
        return Piece(variable, "linear", float(low if switch else values.mean()))

    def _add(self, term: Term) -> None:
        column = term_column(term, self.x)
        column /= np.abs(column).max() or 1
        if not self.fit.add(column):
            return
        self.terms.append(term)
        self.columns.append(column)
        self.used[[piece.variable for piece in term]] = True
        if len(term) < min(self.degree, len(self.x)):
            self._follow(term, column)

    def _follow(self, term: Term, column: Floats) -> None:
        others = np.delete(np.arange(len(self.x)), [piece.variable for piece in term])
        variables = self.search.promising(column, others, np.flatnonzero(self.used))
        self.parents[term] = self.search.follow(column, variables)
        self._update(self.parents[term])


def _strongest_product(x: Floats, residual: Floats) -> list[int]:
    """The two variables whose product best follows the residual, if chance cannot explain it."""
    centred = ((x - x.mean(axis=1, keepdims=True)) / x.std(axis=1, keepdims=True)).astype("f4")
    weighted = centred * (residual / residual.std()).astype("f4")
    scores = np.triu(weighted @ centred.T, 1) ** 2 / (weighted**2 @ centred.T**2 + 1)
    if scores.max() < 4 * math.log(len(x)) + 4:
        return []
    return list(divmod(int(scores.argmax()), len(x)))


def _prune(forward: _ForwardPass) -> list[Term]:
    """Drops the least useful term until none is left, and keeps the best model on the way."""
    terms, rss = list(forward.terms), forward.fit.rss
    if not terms:
        return []
    basis = forward.fit.basis[1:]
    projection = basis @ forward.fit.deviations
    # A row of the triangle's inverse is the direction that only that term adds to the model.
    duals = solve_triangular(basis @ np.transpose(forward.columns), np.eye(len(terms)))
    models = [(_criterion(terms, rss, *forward.x.shape), list(terms))]
    while terms:
        duals /= np.linalg.norm(duals, axis=1, keepdims=True)
        losses = (duals @ projection) ** 2
        weakest = int(losses.argmin())
        lost, duals = duals[weakest], np.delete(duals, weakest, axis=0)
        duals -= np.outer(duals @ lost, lost)
        rss += losses[weakest]
        del terms[weakest]
        models.append((_criterion(terms, rss, *forward.x.shape), list(terms)))
    return min(reversed(models), key=lambda model: model[0])[1]
