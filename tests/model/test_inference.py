"""The fitted model against statsmodels."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from statsmodels.stats.anova import anova_lm

import vitalfew

TERMS = ["A", "B", "tool", "A:B"]
FORMULA = "A + B + C(tool, Sum(omit='drill')) + A:B"
COLUMNS = ["A", "B", *(f"C(tool, Sum(omit='drill'))[S.{tool}]" for tool in ("file", "saw")), "A:B"]


@pytest.fixture
def runs():
    """Unbalanced, with replicates and an effect that the terms miss."""
    random = np.random.default_rng(0)
    rows = 2 * list(product([-1.0, 0, 1], [-1.0, 1], ["drill", "file", "saw"]))
    runs = pd.DataFrame(rows, columns=["A", "B", "tool"]).drop([3, 8, 20]).reset_index(drop=True)
    runs["w"] = random.uniform(1, 9, len(runs))
    noise = random.normal(0, 0.5, len(runs))
    runs["y"] = 20 + 3 * runs.A + runs.A * runs.B + (runs.tool == "saw") + runs.A**2 + noise
    return runs


def forced(runs, terms=TERMS, name="stepwise", **request):
    method = {"name": name, "terms": terms, "heredity": {"forced": terms}}
    predictors = [name for name in runs if name in "".join(terms)]
    return vitalfew.analyze(runs, "y", method, predictors=predictors, **request)


def table(fit, *fields):
    return np.array([[getattr(row, field) for field in fields] for row in fit.terms])


@pytest.mark.parametrize("weights", [None, "w"])
@pytest.mark.parametrize(("scale", "response"), [("identity", "y"), ("log", "np.log(y)")])
def test_errors_intervals_and_predictions(runs, weights, scale, response):
    result = forced(runs, scale=scale, weights=weights)
    expected = smf.wls(f"{response} ~ {FORMULA}", runs, weights=runs.w if weights else 1).fit()
    figures = pd.concat(
        [expected.params, expected.bse, expected.conf_int(), expected.pvalues], axis=1
    )
    assert table(result.fit, "estimate", "std_error", "low", "high", "p_value") == pytest.approx(
        figures.loc[COLUMNS].to_numpy()
    )
    assert (result.fit.r2, result.fit.rss) == pytest.approx((expected.rsquared, expected.ssr))

    new = pd.DataFrame({"A": [0.5, 2], "B": [-1, 1], "tool": ["saw", "drill"]})
    frame = expected.get_prediction(new, weights=runs.w.median() if weights else 1).summary_frame()
    ends = frame[["mean", "obs_ci_lower", "obs_ci_upper"]].to_numpy().T
    got = result.predict(new)
    assert np.array([got.values, got.low, got.high]) == pytest.approx(
        np.exp(ends) if scale == "log" else ends
    )
    assert got.outside == [False, True]


def test_lack_of_fit_and_cross_validation(runs):
    fit = forced(runs).fit
    model, cells = smf.ols(f"y ~ {FORMULA}", runs).fit(), smf.ols("y ~ C(A):C(B):tool", runs).fit()
    test = anova_lm(model, cells).iloc[1]
    lack = fit.lack_of_fit
    assert (lack.f, lack.p_value, lack.df) == pytest.approx((test.F, test["Pr(>F)"], test.df_diff))
    assert (lack.pure_error**2, lack.pure_error_df) == pytest.approx((cells.scale, cells.df_resid))
    assert fit.cv_r2 == pytest.approx(1 - model.get_influence().ess_press / model.centered_tss)


def split_plot(random):
    runs = pd.DataFrame(product([-1.0, 1], repeat=5), columns=list("ABGDE"))
    runs["plot"] = np.arange(32) // 4
    noise = random.normal(0, 2, 8)[runs["plot"]] + random.normal(size=32)
    runs["y"] = 5 * runs.A + 2 * runs.D + runs.A * runs.D + noise
    return runs


@pytest.mark.parametrize("lost", [[], [1, 6, 7, 30]])
def test_a_split_plot_agrees_with_a_mixed_model(lost):
    runs = split_plot(np.random.default_rng(1)).drop(lost)
    terms = ["A", "D", "A:D"]
    fit = forced(runs, terms, "exhaustive", random_effects=["plot"]).fit
    expected = smf.mixedlm("y ~ A * D", runs, groups=runs["plot"]).fit(gtol=1e-8)
    assert table(fit, "estimate")[:, 0] == pytest.approx(expected.params[terms], rel=1e-4)
    assert table(fit, "std_error")[:, 0] == pytest.approx(expected.bse[terms], rel=0.01)
    variances = fit.std_dev**2, fit.random_effects[0].std_dev ** 2
    assert variances == pytest.approx((expected.scale, expected.cov_re.iloc[0, 0]), rel=1e-3)


def test_a_whole_plot_term_is_tested_against_the_plots():
    runs = split_plot(np.random.default_rng(1))
    fit = forced(runs, ["A", "D", "A:D"], "exhaustive", random_effects=["plot"]).fit
    expected = smf.ols("y ~ A", runs.groupby("plot").mean()).fit()
    assert fit.terms[0].p_value == pytest.approx(expected.pvalues["A"], rel=0.01)


def test_crossed_random_effects_agree_with_a_mixed_model():
    random = np.random.default_rng(2)
    runs = split_plot(random).assign(day=random.permutation(32) % 5)
    runs["y"] += random.normal(0, 2, 5)[runs.day]
    fit = forced(runs, ["A", "D"], "exhaustive", random_effects=["plot", "day"]).fit
    parts = {"plot": "0 + C(plot)", "day": "0 + C(day)"}
    expected = smf.mixedlm("y ~ A + D", runs, groups=np.ones(32), vc_formula=parts).fit(gtol=1e-8)
    assert table(fit, "estimate")[:, 0] == pytest.approx(expected.params[["A", "D"]], rel=1e-3)
    variances = {effect.column: effect.std_dev**2 for effect in fit.random_effects}
    assert variances == pytest.approx(
        dict(zip(["day", "plot"], expected.vcomp, strict=True)), rel=0.01
    )
