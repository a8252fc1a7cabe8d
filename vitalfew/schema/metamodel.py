"""A fitted metamodel, as plain data that an optimizer in any language can evaluate."""

from typing import Literal

from vitalfew.schema.base import Report, Scale


class BasisFactor(Report):
    """A function of one variable x, in the user's own units."""

    variable: str
    kind: Literal["linear", "above", "below", "level"]
    """`linear` is x − knot; `above` is max(0, x − knot); `below` is max(0, knot − x);
    `level` is 1 where x is `level`, else 0."""
    knot: float | None = None
    level: str | None = None


class BasisTerm(Report):
    """The coefficient times the product of the factors."""

    coefficient: float
    factors: list[BasisFactor]


class Metamodel(Report):
    """Predicts the intercept plus the sum of the terms, which is the response on `scale`."""

    kind: Literal["mars", "linear"]
    scale: Scale = "identity"
    intercept: float
    terms: list[BasisTerm]
    fill: dict[str, float]
    """What stands in for an empty cell of each number variable in the terms: its mean."""
