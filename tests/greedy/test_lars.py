import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import lars_path

from benchmarks import scenarios
from vitalfew import analyze


def lars(data, **settings):
    return analyze(data, "y", {"name": "lars"} | settings)


def unit(columns):
    centred = columns - columns.mean(axis=0)
    return centred / np.linalg.norm(centred, axis=0)


@pytest.mark.parametrize(("seed", "n", "p"), [(0, 80, 15), (1, 80, 15), (2, 40, 100)])
def test_with_no_heredity_the_path_is_scikit_learns(seed, n, p):
    problem = scenarios.correlated(seed, n, p, correlation=0.3)
    result = lars(problem.columns(), terms="main", max_size=12)
    alphas, order, _ = lars_path(unit(problem.x.T), problem.y - problem.y.mean(), max_iter=12)
    assert [step.added for step in result.steps[1:]] == [[f"x{index}"] for index in order]
    assert result.correlations == pytest.approx(alphas[:12] * n)


@pytest.mark.parametrize("rule", ["weak", "strong"])
@pytest.mark.parametrize("seed", range(3))
def test_bundles_enter_where_small_steps_find_them(rule, seed):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.choice([-1.0, 1.0], (40, 4)), columns=list("ABCD"))
    y = (frame.A + 2 * frame.B * frame.C + frame.A * frame.D + random.normal(size=40)).to_numpy()
    pairs = [(a, b) for a in frame for b in frame if a < b]
    columns = unit(frame.assign(**{f"{a}:{b}": frame[a] * frame[b] for a, b in pairs}))
    bundles = [{a} for a in frame]
    for a, b in pairs:
        parents = [{a, b}] if rule == "strong" else [{a}, {b}]
        bundles += [{f"{a}:{b}", *choice} for choice in parents]

    active, residual = set(), y - y.mean()
    shares = np.linspace(0, 1, 20_001)[:, None]
    for step in lars(frame.assign(y=y), heredity=rule).steps[1:6]:
        inside = columns[sorted(active)].to_numpy()
        residuals = residual - shares * (inside @ np.linalg.lstsq(inside, residual)[0])
        squares = pd.DataFrame((residuals @ columns.to_numpy()) ** 2, columns=columns.columns)
        rests = [sorted(bundle - active) for bundle in bundles if bundle - active]
        strengths = np.array([squares[rest].to_numpy().mean(axis=1) for rest in rests])
        level = squares[sorted(active)].mean(axis=1) if active else 0
        at = np.argmax(strengths.max(axis=0) >= level)
        assert sorted(step.added) == rests[strengths[:, at].argmax()]
        active, residual = active | set(step.added), residuals[at]


def test_the_names_of_levels_change_nothing():
    random = np.random.default_rng(0)
    codes, a, b = random.integers(0, 4, 50), random.normal(size=50), random.normal(size=50)
    y = a + (codes == 1) + random.normal(0, 0.3, 50)
    first, second = (
        lars({"k": [labels[code] for code in codes], "a": a, "b": b, "y": y}, terms="main")
        for labels in ("pqrs", "spqr")
    )
    assert first.selected == second.selected == ["k", "a"]
    assert first.correlations == pytest.approx(second.correlations)


def test_the_default_seldom_selects_from_noise():
    tables = [scenarios.pure_noise(seed, 30, 6).columns() for seed in range(60)]
    assert sum(bool(lars(table).selected) for table in tables) <= 6
