"""Numbers and scales as words and plots write them."""

import math

from vitalfew.schema.base import Scale

_SCALED: dict[Scale, str] = {
    "identity": "{}",
    "log": "ln({})",
    "sqrt": "√({})",
    "reciprocal": "1/({})",
    "logit": "logit({})",
    "percent_logit": "logit({} / 100)",
}


def on_scale(response: str, scale: Scale) -> str:
    return _SCALED[scale].format(response)


def number(value: float | None, form: str = ".4g") -> str:
    return "–" if value is None else format(value, form).replace("-", "−")


def nearest(value: float, span: float | None = None) -> float:
    """To three digits of `span`, so that 10⁸ + 1 and 10⁸ − 1 differ. Default: of the value."""
    value, size = float(value), abs(span or value)  # NumPy's rounding fails at extreme sizes.
    return (round(value, 2 - math.floor(math.log10(size))) if 0 < size < math.inf else value) + 0.0


def rounded(value: float, span: float | None = None) -> str:
    return written(nearest(value, span))


def written(value: float) -> str:
    return number(value, ",.12g" if abs(value) >= 1e4 else ".12g")
