"""How surprising a weighted sum of noise is, when the noise is drawn from the residuals."""

import math

import numpy as np

from vitalfew.arrays import Floats
from vitalfew.compiled import kernel

_WEIGHT_BINS = 24
_NOISE_BINS = 64
_LEAST_BLUR = 1e-9


@kernel
def saddlepoint(weights: Floats, noise: Floats) -> tuple[float, float, float]:
    """For the sum of `weights` times `noise`: its normal score z, and the saddlepoint's w and u.

    All three agree for normal noise. The tail is near that of a normal at w, times w/u
    (Lugannani and Rice 1980). Both vectors are binned, and what that loses is put back as normal.
    """
    n = len(noise)
    weights, noise = _standard(weights), _standard(noise)
    total = 0.0
    for row in range(n):
        total += weights[row] * noise[row] / n
    if not total > 1e-9:
        return 0.0, 0.0, 0.0
    weight_law, noise_law = _binned(weights, _WEIGHT_BINS), _binned(noise, _NOISE_BINS)
    blur = max(1 - _variance(weight_law) * _variance(noise_law), _LEAST_BLUR)
    tilt, low, high = total, 0.0, total / blur
    rate = curvature = 0.0
    for _ in range(60):
        value, slope, curvature = _cumulants(weight_law, noise_law, blur, tilt)
        rate = tilt * total - value
        if n * (slope - total) ** 2 < 1e-6 * curvature:
            break
        low, high = (tilt, high) if slope < total else (low, tilt)
        newton = min(tilt + (total - slope) / curvature, 4 * tilt)
        tilt = newton if low < newton < high else (low + high) / 2
    return total * math.sqrt(n), math.sqrt(2 * n * max(rate, 0.0)), tilt * math.sqrt(n * curvature)


@kernel
def _standard(values: Floats) -> Floats:
    n = len(values)
    mean = variance = 0.0
    for row in range(n):
        mean += values[row] / n
    for row in range(n):
        variance += (values[row] - mean) ** 2 / n
    scale = 1 / math.sqrt(variance) if variance > 0 else 0.0
    standard = np.empty(n)
    for row in range(n):
        standard[row] = (values[row] - mean) * scale
    return standard


@kernel(inline="always")
def _binned(values: Floats, bins: int) -> Floats:
    """The mean and the share of each bin that is not empty, in ascending order."""
    low = high = 0.0
    for value in values:
        low, high = min(low, value), max(high, value)
    law = np.zeros((bins, 2))
    for value in values:
        index = min(int((value - low) / (high - low) * bins), bins - 1)
        law[index, 0] += value
        law[index, 1] += 1
    used = 0
    for index in range(bins):
        total, count = law[index, 0], law[index, 1]
        if count > 0:
            law[used, 0], law[used, 1] = total / count, count / len(values)
            used += 1
    return law[:used]


@kernel
def _variance(law: Floats) -> float:
    variance = 0.0
    for index in range(len(law)):
        variance += law[index, 1] * law[index, 0] ** 2
    return variance


@kernel
def _cumulants(
    weight_law: Floats, noise_law: Floats, blur: float, tilt: float
) -> tuple[float, float, float]:
    """The cumulant generating function of one row's product, and its first two derivatives."""
    value, slope, curvature = blur * tilt**2 / 2, blur * tilt, blur
    for outer in range(len(weight_law)):
        weight, share = weight_law[outer, 0], weight_law[outer, 1]
        # Measured from the end that the tilt favours, so that no exponential overflows.
        end = noise_law[-1, 0] if weight > 0 else noise_law[0, 0]
        mass = first = second = 0.0
        for inner in range(len(noise_law)):
            gap = noise_law[inner, 0] - end
            tilted = noise_law[inner, 1] * math.exp(tilt * weight * gap)
            mass += tilted
            first += tilted * gap
            second += tilted * gap * gap
        value += share * (math.log(mass) + tilt * weight * end)
        slope += share * weight * (first / mass + end)
        curvature += share * weight**2 * (second / mass - (first / mass) ** 2)
    return value, slope, curvature
