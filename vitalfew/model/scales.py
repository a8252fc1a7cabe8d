"""The scales on which a response can be modelled."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from vitalfew.arrays import Flags, Floats
from vitalfew.data.sample import Sample
from vitalfew.errors import InputError, listed, quoted
from vitalfew.schema.base import Scale


@dataclass(frozen=True)
class Transform:
    forward: Callable[[Floats], Floats]
    back: Callable[[Floats], Floats]
    slope: Callable[[Floats], Floats]
    """The size of the derivative of `forward`."""
    takes: Callable[[Floats], Flags]
    domain: str


def _under_100(y: Floats) -> Floats:
    """100 stands for what rounds to it: halfway from the next highest value."""
    return np.asarray(np.minimum(y, 50 + y[y < 100].max(initial=0) / 2))


TRANSFORMS: dict[Scale, Transform] = {
    "identity": Transform(np.positive, np.positive, np.ones_like, np.isfinite, "finite"),
    "log": Transform(np.log, np.exp, np.reciprocal, lambda y: y > 0, "above 0"),
    "sqrt": Transform(
        np.sqrt,
        lambda z: np.maximum(z, 0) ** 2,
        lambda y: 0.5 / np.sqrt(y),
        lambda y: y >= 0,
        "0 or more",
    ),
    "reciprocal": Transform(
        np.reciprocal, np.reciprocal, lambda y: y**-2.0, lambda y: y > 0, "above 0"
    ),
    "logit": Transform(
        lambda y: np.log(y / (1 - y)),
        lambda z: 1 / (1 + np.exp(-z)),
        lambda y: 1 / (y * (1 - y)),
        lambda y: (y > 0) & (y < 1),
        "between 0 and 1",
    ),
    "percent_logit": Transform(
        lambda y: np.log(y / (100 - _under_100(y))),
        lambda z: 100 / (1 + np.exp(-z)),
        lambda y: 100 / (y * (100 - _under_100(y))),
        lambda y: (y > 0) & (y <= 100),
        "above 0 and at most 100",
    ),
}


def given_scale(sample: Sample) -> Scale:
    """What the caller asked for, if the response allows it. For `auto`, its own units."""
    scale: Scale = "identity" if sample.scale == "auto" else sample.scale
    if not (taken := TRANSFORMS[scale].takes(sample.y)).all():
        raise InputError(
            f"The scale {quoted(scale)} needs a response that is {TRANSFORMS[scale].domain}, which "
            f"{quoted(sample.response)} is not in row "
            f"{listed(sample.row_numbers[~taken].tolist())}. Choose another `scale`"
            + (", such as 'percent_logit'." if scale == "logit" else ".")
        )
    return scale


def on_given_scale(sample: Sample) -> Sample:
    scale = given_scale(sample)
    return sample if scale == "identity" else replace(sample, y=TRANSFORMS[scale].forward(sample.y))


def own_units(scale: Scale, values: Floats, margins: Floats) -> Floats:
    """Rows of the values and of their intervals' ends. Not finite where there is no such value."""
    ends = np.array([values, values - margins, values + margins])
    if scale == "reciprocal":
        ends = np.where(ends > 0, ends, np.nan)[[0, 2, 1]]
    with np.errstate(over="ignore"):
        return TRANSFORMS[scale].back(ends)
