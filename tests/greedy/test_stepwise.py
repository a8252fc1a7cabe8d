import shutil

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from benchmarks import scenarios
from benchmarks.timing import run_peer
from vitalfew import InputError, LimitError, analyze
from vitalfew.limits import Limits


def stepwise(data, **settings):
    return analyze(data, "y", {"name": "stepwise"} | settings)


def mixed_table(seed, n=60):
    """The first column is a blurred sum of the next two, so it enters first and is then dropped."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(n, 7)), columns=list("abcdefg"))
    frame["a"] = frame.b + frame.c + 0.6 * frame.a
    frame["h"] = random.choice(list("uvwx"), n)
    frame["i"] = random.choice(list("uvw"), n)
    signal = frame.b + frame.c + 0.3 * frame.d + 0.4 * frame.b * frame.c + 0.7 * (frame.h == "v")
    return frame.assign(y=signal + random.normal(0, 0.5, n))


def refit_every_move(frame, price):
    def criterion(names):
        design = pd.get_dummies(frame[sorted(names)].assign(one=1), drop_first=True).to_numpy(float)
        rss = np.linalg.lstsq(design, frame.y)[1][0]
        return len(frame) * np.log(rss / len(frame)) + price * design.shape[1]

    path = [set()]
    while True:
        best = min((path[-1] ^ {name} for name in frame.columns[:-1]), key=criterion)
        if criterion(best) >= criterion(path[-1]):
            return path[-1], [criterion(model) for model in path]
        path.append(best)


def test_follows_the_path_found_by_refitting_every_move():
    drops = 0
    for seed, (penalty, price) in enumerate([("aic", 2), ("bic", np.log(60)), (1, 1), (9, 9)]):
        result = stepwise(mixed_table(seed), penalty=penalty)
        selected, criteria = refit_every_move(mixed_table(seed), price)
        assert set(result.selected) == selected
        assert [step.criterion for step in result.steps] == pytest.approx(criteria)
        assert result.steps[-1].rss == pytest.approx(result.fit.rss)
        drops += sum(len(step.dropped) for step in result.steps)
    assert drops


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs R")
@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(("terms", "scope"), [("main", "y ~ ."), ("interactions", "y ~ .^2")])
def test_agrees_with_r(tmp_path, seed, terms, scope):
    path = tmp_path / "data.csv"
    mixed_table(seed, n=120).to_csv(path, index=False)
    peer = run_peer("step.R", path, 2, scope)
    result = stepwise(path, penalty=2, terms=terms, heredity="strong")
    assert set(result.selected) == {":".join(sorted(term.split(":"))) for term in peer["terms"]}
    assert result.steps[-1].criterion == pytest.approx(peer["criterion"])


@pytest.mark.parametrize(("n", "p"), [(12, 11), (20, 300), (100, 50)])
def test_the_default_seldom_selects_from_noise(n, p):
    tables = [scenarios.pure_noise(seed, n, p) for seed in range(100)]
    sizes = [
        len(analyze(t.columns(), "y", {"name": "stepwise"}, predictors=t.names).selected)
        for t in tables
    ]
    assert np.count_nonzero(sizes) <= 11


@pytest.mark.parametrize("name", ["stepwise", "lars"])
def test_sparse_columns_that_single_out_an_outlier_are_not_selected(name):
    tables = [
        scenarios.pure_noise(seed, 80, 100, scenarios.sparse_binary, "log-normal").columns()
        for seed in range(40)
    ]
    method = {"name": name, "terms": "main"}
    assert sum(bool(analyze(table, "y", method).selected) for table in tables) <= 5


def test_a_response_too_small_to_square_is_refused():
    with pytest.raises(InputError, match="rescale"):
        stepwise({"a": [1, 2, 4], "y": [1e-200, 3e-200, 2e-200]})


def test_the_default_penalty_is_a_bonferroni_t_test():
    problem = scenarios.pure_noise(1, 30, 8)
    p_value = min(stats.pearsonr(column, problem.y).pvalue for column in problem.x) * 8
    assert p_value < 0.98
    assert stepwise(problem.columns(), alpha=p_value * 1.01, max_size=1).selected
    assert not stepwise(problem.columns(), alpha=p_value * 0.99, max_size=1).selected


def test_effects_of_like_size_are_found_though_they_hide_each_other():
    random = np.random.default_rng(0)
    x = np.linalg.qr(random.normal(size=(40, 20))).Q.T
    problem = scenarios.Scenario(x, x[:10].sum(axis=0) + random.normal(0, 0.05, 40), np.arange(10))
    assert set(stepwise(problem.columns()).selected) == problem.active


def test_wide_tables_give_mostly_active_variables():
    problem = scenarios.air(0, n=150, p=1000)
    selected = set(stepwise(problem.columns()).selected)
    assert len(selected & problem.active) >= 8
    assert len(selected - problem.active) <= 1


def test_a_liberal_penalty_stops_short_of_saturation():
    result = stepwise(scenarios.pure_noise(0, 20, 100).columns(), penalty=0)
    assert 10 < len(result.selected) <= 18


def test_many_empty_cells_cost_no_rows():
    frame = mixed_table(0)
    frame.loc[:14, "g"] = frame.loc[15:29, "i"] = None
    result = stepwise(frame)
    assert (result.selected, result.rows.used) == (stepwise(mixed_table(0)).selected, 60)
    assert [column.name for column in result.columns if column.reason] == ["g", "i"]


def test_hamada_wu_finds_a_factor_that_acts_mostly_through_its_interactions():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.choice([-1, 1], (24, 6)), columns=list("ABCDEF"))
    frame["y"] = frame.C * (0.1 + 2 * frame.A - 2 * frame.E)
    assert stepwise(frame, variant="hamada_wu").selected == ["C", "A:C", "C:E"]


def test_hamada_wu_finds_the_published_cast_fatigue_model(published):
    frame = pd.read_csv(published / "cast_fatigue.csv")
    result = analyze(frame, frame.columns[-1], {"name": "stepwise", "variant": "hamada_wu"})
    assert {"F", "F:G"} <= set(result.selected) <= {"F", "F:G", "D"}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"penalty": 2, "alpha": 0.1}, "not both"),
        ({"penalty": -1}, "penalty"),
        ({"heredity": {"forced": ["a", "b"]}, "max_size": 1}, "'max_size' of 2"),
        ({"heredity": {"forced": list("abcdefgh")}}, "too few"),
        (
            {
                "terms": "interactions",
                "heredity": {"forced": ["a:b", "c"], "exclusive": [["a", "b", "c"]]},
            },
            "exclusive",
        ),
    ],
)
def test_refusals_name_the_cause(settings, message):
    with pytest.raises(InputError, match=message):
        stepwise(mixed_table(0, n=9), **settings)


def test_too_many_columns_are_refused():
    method = {"name": "stepwise", "terms": "quadratic"}
    with pytest.raises(LimitError, match="Set 'terms' to 'main'"):
        analyze(mixed_table(0), "y", method, limits=Limits(max_cells=1000))
