"""The samples that sensitivity analyses and optimizers make of a function among inert inputs."""

import os
import tempfile
import warnings
import zlib
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.random import Generator
from scipy.stats import qmc

from benchmarks.functions import FUNCTIONS
from benchmarks.scenarios import Design, Scenario, latin_hypercube
from vitalfew.arrays import Floats

HISTORIES = Path(os.environ.get("TMPDIR", tempfile.gettempdir())) / "vitalfew-histories"
"""An optimizer takes far longer than the screening, so its runs are kept."""


def sobol(random: Generator, n: int, p: int) -> Floats:
    return qmc.Sobol(p, rng=random).random(n).T


def morris(random: Generator, n: int, p: int) -> Floats:
    """Trajectories on four levels, which move each input once."""
    paths = []
    for _ in range(n // (p + 1)):
        start = random.integers(4, size=(p, 1))
        moved = random.permutation(p)[:, None] < np.arange(p + 1)
        paths.append(np.where(moved, (start + 2) % 4, start) / 3)
    return np.hstack(paths)


def saltelli(random: Generator, n: int, p: int) -> Floats:
    """For each pair of Sobol points: the first, it with each input of the second, the second."""
    first, second = np.split(sobol(random, n // (p + 2), 2 * p), 2)
    swapped = np.c_[np.zeros(p), np.eye(p), np.ones(p)] > 0
    return np.where(swapped[:, None], second[:, :, None], first[:, :, None]).reshape(p, -1)


def repeats(random: Generator, n: int, p: int) -> Floats:
    return np.repeat(latin_hypercube(random, n // 3, p), 3, axis=1)


DESIGNS: dict[str, Design] = {
    "Latin hypercube": latin_hypercube,
    "Sobol": sobol,
    "Morris": morris,
    "Saltelli": saltelli,
    "repeats": repeats,
}
OPTIMIZERS = {"TPE": "TPESampler", "CMA-ES": "CmaEsSampler"}


def simulate(name: str, sampler: str, shape: tuple[int, int], noise: float, seed: int) -> Scenario:
    """`shape` is runs and inputs; `noise` a share of the function's standard deviation.

    `active_indices` are the columns of the function's inputs, in its own order.
    """
    function, (n, p) = FUNCTIONS[name], shape
    random = np.random.default_rng([seed, zlib.crc32(name.encode()), round(100 * noise)])
    inputs = random.choice(p, function.n_inputs, replace=False)

    def respond(x: Floats) -> Floats:
        return function.of(x[inputs]) + random.normal(0, noise * function.deviation, x.shape[1])

    if sampler in DESIGNS:
        x = np.ascontiguousarray(DESIGNS[sampler](random, n, p))
        return Scenario(x, respond(x), inputs)
    file = HISTORIES / f"{name}-{sampler}-{n}-{p}-{noise:g}-{seed}.npy"
    if not file.exists():
        HISTORIES.mkdir(exist_ok=True)
        np.save(file, _history(respond, OPTIMIZERS[sampler], shape, int(random.integers(2**31))))
    runs = np.load(file)
    return Scenario(np.ascontiguousarray(runs[:-1]), runs[-1], inputs)


def _history(
    respond: Callable[[Floats], Floats], sampler: str, shape: tuple[int, int], seed: int
) -> Floats:
    """Optuna's trials as columns, with the response last. CMA-ES needs the package `cmaes`."""
    import optuna

    runs = []

    def objective(trial: optuna.Trial) -> float:
        x = np.array([trial.suggest_float(f"x{index}", 0, 1) for index in range(shape[1])])
        runs.append(np.append(x, respond(x[:, None])))
        return float(runs[-1][-1])

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    with warnings.catch_warnings(action="ignore"):
        study = optuna.create_study(sampler=getattr(optuna.samplers, sampler)(seed=seed))
        study.optimize(objective, n_trials=shape[0])
    return np.array(runs).T
