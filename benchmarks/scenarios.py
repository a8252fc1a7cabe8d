"""Generated screening problems whose active variables are known.

`air` and `fleet` are stand-ins in the shape of the paper's two applications, whose data are not
public. One seed gives one response surface at any number of rows, so draw design and validation
points together and part them with `Scenario.rows`.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.random import Generator

from vitalfew.arrays import Floats, Ints
from vitalfew.tables.load import load_table
from vitalfew.tables.table import Table

Design = Callable[[Generator, int, int], Floats]
"""Makes p columns of n rows, as an array of shape (p, n)."""

NOISE_LAWS: dict[str, Callable[[Generator, int], Floats]] = {
    "normal": lambda random, n: random.standard_normal(n),
    "log-normal": lambda random, n: random.lognormal(size=n),
    "t3": lambda random, n: random.standard_t(3, n),
}


@dataclass(frozen=True)
class Scenario:
    x: Floats
    """Variables by rows."""
    y: Floats
    active_indices: Ints

    @property
    def names(self) -> list[str]:
        return [f"x{index}" for index in range(len(self.x))]

    @property
    def active(self) -> set[str]:
        return {f"x{index}" for index in self.active_indices}

    def columns(self) -> dict[str, Floats]:
        """The data for `analyze`, with the response as `y`."""
        return dict(zip(self.names, self.x, strict=True)) | {"y": self.y}

    @cached_property
    def table(self) -> Table:
        """The columns, read once for many analyses."""
        return load_table(self.columns())

    def rows(self, start: int, stop: int) -> "Scenario":
        return replace(self, x=np.ascontiguousarray(self.x[:, start:stop]), y=self.y[start:stop])


def latin_hypercube(random: Generator, n: int, p: int) -> Floats:
    strata = random.permuted(np.tile(np.arange(n, dtype=float), (p, 1)), axis=1)
    return np.asarray((strata + random.random((p, n))) / n)


def sparse_binary(random: Generator, n: int, p: int) -> Floats:
    """Each column has its own share of ones, from 2% to 20%."""
    return (random.random((p, n)) < random.uniform(0.02, 0.2, (p, 1))).astype(float)


def chained_normal(random: Generator, n: int, p: int, correlation: float = 0.7) -> Floats:
    x = random.standard_normal((p, n))
    for index in range(1, p):
        x[index] = correlation * x[index - 1] + np.sqrt(1 - correlation**2) * x[index]
    return x


def pure_noise(
    seed: int, n: int = 150, p: int = 211, design: Design = latin_hypercube, law: str = "normal"
) -> Scenario:
    random = np.random.default_rng(seed)
    return Scenario(design(random, n, p), NOISE_LAWS[law](random, n), np.arange(0))


def air(seed: int, n: int = 150, p: int = 211, noise: float = 0.1, law: str = "normal") -> Scenario:
    """Twenty linear effects of falling size, one interaction and one square."""
    random, active, weights = draw_truth(seed, p, 20)
    x = latin_hypercube(random, n, p)
    z = x[active] - 0.5
    signal = weights @ z + 0.8 * z[0] * z[1] - z[2] ** 2
    return Scenario(x, add_noise(random, signal, noise, law), active)


def concave(
    seed: int, n: int = 141, p: int = 1264, noise: float = 0.1, law: str = "normal"
) -> Scenario:
    """Ten parabolas that peak inside the region."""
    random, active, weights = draw_truth(seed, p, 10)
    peaks = random.uniform(0.2, 0.8, (10, 1))
    x = latin_hypercube(random, n, p)
    signal = -np.abs(weights) @ (x[active] - peaks) ** 2
    return Scenario(x, add_noise(random, signal, noise, law), active)


def correlated(
    seed: int, n: int = 150, p: int = 211, noise: float = 0.1, correlation: float = 0.7
) -> Scenario:
    """Ten linear effects among columns that correlate with their neighbours."""
    random, active, weights = draw_truth(seed, p, 10)
    x = chained_normal(random, n, p, correlation)
    return Scenario(x, add_noise(random, weights @ x[active], noise), active)


def hard(seed: int, n: int = 150, p: int = 211) -> Scenario:
    return correlated(seed, n, p, noise=0.5, correlation=0.9)


def interaction_only(seed: int, n: int = 150, p: int = 211, noise: float = 0.1) -> Scenario:
    """Four linear effects, two variables that only modify them, and a pair with no main effect."""
    random, active, weights = draw_truth(seed, p, 8)
    x = latin_hypercube(random, n, p)
    z = x[active] - 0.5
    signal = weights[:4] @ z[:4] + 2 * z[0] * z[4] + 1.5 * z[1] * z[5] + 2 * z[6] * z[7]
    return Scenario(x, add_noise(random, signal, noise), active)


def fleet(seed: int, n: int = 141, p: int = 1264, noise: float = 0.1) -> Scenario:
    """A concave profit, near 100, of twenty sparse 0/1 assignments.

    Each earns its weight, less a charge on the square of the capacity that they use together.
    """
    random, active, weights = draw_truth(seed, p, 20)
    shares = random.uniform(0.02, 0.2, (p, 1))
    x = (shares > random.random((n, p)).T).astype(float, order="C")
    used = np.abs(weights) @ x[active]
    return Scenario(x, 100 + add_noise(random, 4 * used - 0.4 * used**2, noise), active)


def draw_truth(seed: int, p: int, count: int) -> tuple[Generator, Ints, Floats]:
    """The generator, the active columns, and weights of ±0.85^i."""
    random = np.random.default_rng(seed)
    active = random.choice(p, count, replace=False)
    return random, active, random.choice([-1.0, 1.0], count) * 0.85 ** np.arange(count)


def add_noise(random: Generator, signal: Floats, share: float, law: str = "normal") -> Floats:
    """Adds noise whose spread is `share` of the signal's."""
    noise = NOISE_LAWS[law](random, len(signal))
    return np.asarray(signal + share * signal.std() * (noise - noise.mean()) / noise.std())
