"""Standard test functions of computer experiments, each on the unit cube.

A function takes an array of inputs by runs. Its total Sobol indices come from plain Monte Carlo.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from vitalfew.arrays import Floats


@dataclass(frozen=True)
class Function:
    n_inputs: int
    kind: str
    """`usual`, or `hard` for many inputs, interactions of a high order, or local effects."""
    of: Callable[[Floats], Floats]

    @cached_property
    def total_indices(self) -> Floats:
        first, second = np.random.default_rng(0).random((2, self.n_inputs, 50_000))
        before = self.of(first)
        redrawn = (np.where(one[:, None], second, first) for one in np.eye(self.n_inputs) > 0)
        return np.array([np.mean((self.of(u) - before) ** 2) / 2 for u in redrawn]) / before.var()

    @cached_property
    def deviation(self) -> float:
        return float(self.of(np.random.default_rng(0).random((self.n_inputs, 50_000))).std())


FUNCTIONS: dict[str, Function] = {}


def _function(n_inputs: int, kind: str) -> Callable[[Callable[[Floats], Floats]], None]:
    def register(of: Callable[[Floats], Floats]) -> None:
        FUNCTIONS[of.__name__] = Function(n_inputs, kind, of)

    return register


def _within(u: Floats, *ranges: tuple[float, float]) -> Floats:
    low, high = np.array(ranges).T[:, :, None]
    return low + (high - low) * u


@_function(2, "usual")
def branin(u):
    a, b = _within(u, (-5, 10), (0, 15))
    valley = b - 5.1 * a**2 / (4 * np.pi**2) + 5 * a / np.pi - 6
    return valley**2 + 10 * (1 - 1 / (8 * np.pi)) * np.cos(a) + 10


@_function(3, "usual")
def ishigami(u):
    a, b, c = _within(u, (-np.pi, np.pi))
    return np.sin(a) * (1 + 0.1 * c**4) + 7 * np.sin(b) ** 2


@_function(5, "usual")
def friedman(u):
    return 10 * np.sin(np.pi * u[0] * u[1]) + 20 * (u[2] - 0.5) ** 2 + 10 * u[3] + 5 * u[4]


@_function(8, "usual")
def borehole(u):
    well, reach, length, soil = _within(
        u[:4], (0.05, 0.15), (100, 5e4), (1120, 1680), (9855, 12045)
    )
    upper, lower, high, low = _within(u[4:], (63070, 115600), (63.1, 116), (990, 1110), (700, 820))
    spread = np.log(reach / well)
    resistance = 1 + 2 * length * upper / (spread * well**2 * soil) + upper / lower
    return 2 * np.pi * upper * (high - low) / (spread * resistance)


@_function(5, "usual")
def ackley(u):
    x = _within(u, (-5, 10))
    ripple = np.exp(np.cos(2 * np.pi * x).mean(axis=0))
    return 20 + np.e - 20 * np.exp(-0.2 * np.sqrt((x**2).mean(axis=0))) - ripple


@_function(10, "usual")
def wing_weight(u):
    area, fuel, aspect, sweep = _within(u[:4], (150, 200), (220, 300), (6, 10), (-0.175, 0.175))
    pressure, taper, thickness = _within(u[4:7], (16, 45), (0.5, 1), (0.08, 0.18))
    load, gross, paint = _within(u[7:], (2.5, 6), (1700, 2500), (0.025, 0.08))
    shape = (aspect / np.cos(sweep) ** 2) ** 0.6 * (100 * thickness / np.cos(sweep)) ** -0.3
    size = area**0.758 * fuel**0.0035 * pressure**0.006 * taper**0.04 * (load * gross) ** 0.49
    return 0.036 * shape * size + area * paint


@_function(7, "usual")
def piston(u):
    mass, area, volume, spring = _within(u[:4], (30, 60), (0.005, 0.02), (0.002, 0.01), (1e3, 5e3))
    pressure, ambient, gas = _within(u[4:], (9e4, 11e4), (290, 296), (340, 360))
    force = pressure * area + 19.62 * mass - spring * volume / area
    energy = pressure * volume * ambient / gas
    swept = area / (2 * spring) * (np.sqrt(force**2 + 4 * spring * energy) - force)
    return 2 * np.pi * np.sqrt(mass / (spring + area**2 * energy / swept**2))


@_function(6, "usual")
def sobol_g(u):
    a = np.array([0, 0.5, 3, 9, 99, 99])[:, None]
    return ((np.abs(4 * u - 2) + a) / (1 + a)).prod(axis=0)


@_function(5, "usual")
def rosenbrock(u):
    x = _within(u, (-2, 2))
    return (100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2).sum(axis=0)


@_function(20, "hard")
def morris(u):
    w = 2 * u - 1
    w[[2, 4, 6]] = 2 * (1.1 * u[[2, 4, 6]] / (u[[2, 4, 6]] + 0.1) - 0.5)
    signs = (-1.0) ** np.arange(1, 21)
    pairs = np.outer(signs, signs)
    pairs[:6, :6] = -15
    first = np.where(np.arange(20) < 10, 20, signs) @ w
    second = ((np.triu(pairs, 1) @ w) * w).sum(axis=0)
    third = sum(w[i] * w[j] * w[k] for i in range(5) for j in range(i) for k in range(j))
    return first + second - 10 * third + 5 * w[:4].prod(axis=0)


@_function(15, "hard")
def oakley_ohagan(u):
    """Their form and their three sizes of effect, with coefficients drawn here."""
    random = np.random.default_rng(2004)
    sizes = np.repeat([0.15, 0.5, 1.1], 5) * random.uniform(0.5, 1.5, (3, 15))
    x = _within(u, (-2.5, 2.5))
    quadratic = ((random.normal(0, 0.2, (15, 15)) @ x) * x).sum(axis=0)
    return sizes[0] @ x + sizes[1] @ np.sin(x) + sizes[2] @ np.cos(x) + quadratic


@_function(8, "hard")
def robot_arm(u):
    return np.abs((u[4:] * np.exp(2j * np.pi * u[:4].cumsum(axis=0))).sum(axis=0))


@_function(6, "hard")
def hartmann(u):
    widths = [
        [10, 3, 17, 3.5, 1.7, 8],
        [0.05, 10, 17, 0.1, 8, 14],
        [3, 3.5, 1.7, 10, 17, 8],
        [17, 8, 0.05, 10, 0.1, 14],
    ]
    centres = [
        [1312, 1696, 5569, 124, 8283, 5886],
        [2329, 4135, 8307, 3736, 1004, 9991],
        [2348, 1451, 3522, 2883, 3047, 6650],
        [4047, 8828, 8732, 5743, 1091, 381],
    ]
    squares = (u - np.array(centres)[:, :, None] / 1e4) ** 2
    return -np.array([1, 1.2, 3, 3.2]) @ np.exp(-np.einsum("ij,ijk->ik", widths, squares))


@_function(6, "hard")
def levy(u):
    w = 1 + (_within(u, (-10, 10)) - 1) / 4
    middle = ((w[:-1] - 1) ** 2 * (1 + 10 * np.sin(np.pi * w[:-1] + 1) ** 2)).sum(axis=0)
    last = (w[-1] - 1) ** 2 * (1 + np.sin(2 * np.pi * w[-1]) ** 2)
    return np.sin(np.pi * w[0]) ** 2 + middle + last


@_function(3, "hard")
def product_of_three(u):
    return (2 * u - 1).prod(axis=0)


@_function(4, "hard")
def corner(u):
    """The last input matters only where the first two are both high."""
    return u[0] + u[1] + u[2] + 4 * (u[0] > 0.7) * (u[1] > 0.7) * (u[3] - 0.5)


@_function(6, "usual")
def otl_circuit(u):
    first, second, feedback = _within(u[:3], (50, 150), (25, 70), (0.5, 3))
    collector, emitter, gain = _within(u[3:], (1.2, 2.5), (0.25, 1.2), (50, 300))
    load = gain * (emitter + 9)
    base = 12 * second / (first + second) + 0.74
    return (base * load + 11.35 * feedback + 0.74 * feedback * load / collector) / (load + feedback)


@_function(8, "usual")
def dette_pepelyshev(u):
    sums = u[2:].cumsum(axis=0)[1:]
    curved = 4 * (u[0] - 2 + 8 * u[1] - 8 * u[1] ** 2) ** 2 + (3 - 4 * u[1]) ** 2
    return curved + 16 * np.sqrt(u[2] + 1) * (2 * u[2] - 1) ** 2 + np.arange(4, 9) @ np.log1p(sums)


@_function(2, "usual")
def goldstein_price(u):
    a, b = _within(u, (-2, 2))
    first = 1 + (a + b + 1) ** 2 * (19 - 14 * a + 3 * a**2 - 14 * b + 6 * a * b + 3 * b**2)
    second = 18 - 32 * a + 12 * a**2 + 48 * b - 36 * a * b + 27 * b**2
    return first * (30 + (2 * a - 3 * b) ** 2 * second)


@_function(4, "usual")
def rastrigin(u):
    x = _within(u, (-5.12, 5.12))
    return (x**2 + 10 - 10 * np.cos(2 * np.pi * x)).sum(axis=0)


@_function(4, "usual")
def michalewicz(u):
    order = np.arange(1, 5)[:, None]
    return -(np.sin(np.pi * u) * np.sin(order * np.pi * u**2) ** 20).sum(axis=0)


@_function(5, "usual")
def genz_oscillatory(u):
    return np.cos(1 + np.array([4, 3, 2.5, 2, 1.5]) @ u)


@_function(4, "usual")
def genz_discontinuous(u):
    return np.exp(np.array([1, 0.8, 1.2, 0.9]) @ u) * (u[0] < 0.7) * (u[1] < 0.8)
