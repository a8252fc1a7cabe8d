"""Effects in words and plots, against the laws that made the data."""

from datetime import UTC, datetime
from itertools import product
from statistics import NormalDist

import numpy as np
import pytest

from tests.plots.pages import Page, texts
from vitalfew import analyze
from vitalfew.plots.catalog import plot_kinds, render_plot
from vitalfew.plots.numbers import rounded
from vitalfew.plots.surface import Surface
from vitalfew.report.page import render_report
from vitalfew.report.story import describe_origin, tell

A, B, C, D = np.array(list(product([-1, 1], repeat=4))).T
NOISE = np.random.default_rng(0).normal(size=16)


def fitted(data, terms, **request):
    """With exactly these terms."""
    method = {"name": "stepwise", "terms": terms, "heredity": "none", "penalty": 0}
    return analyze(data, "y", method, **request)


def test_effects_are_in_the_datas_units_and_labels():
    oil = np.where(B > 0, "used", "new")
    data = {"heat": 150 + 50 * A, "oil": oil, "y": 20 + 5 * A - 2 * B + A * B}
    assert tell(fitted(data, ["heat", "oil", "heat:oil"])).effects == [
        "Raising heat from 100 to 200 raises y by 10, from 15 to 25.",
        "Changing oil from new to used lowers y by 4, from 22 to 18.",
        "The effect of heat depends on oil: going from 100 to 200 takes y from 18 to 26 where oil "
        "is new, but from 12 to 24 where oil is used.",
    ]


def test_on_the_log_scale_effects_are_ratios():
    data = {"A": A, "B": B, "y": 10 * 2.0**A * 0.9**B}
    result = fitted(data, ["A", "B"], scale="log")
    assert tell(result).effects == [
        "Raising A from −1 to 1 raises y 4-fold, from 5 to 20.",
        "Raising B from −1 to 1 lowers y by 19%, from 11.11 to 9.",
    ]
    assert "Coefficients are for ln(y)" in result.summary()


def test_on_the_reciprocal_scale_the_direction_is_the_responses_own():
    result = fitted({"A": A, "y": 1 / (3 + A)}, ["A"], scale="reciprocal")
    assert tell(result).effects == ["Raising A from −1 to 1 lowers y by 0.25, from 0.5 to 0.25."]


def test_a_peak_is_named_and_mapped():
    u, v = np.array(list(product([0, 5, 10], repeat=2))).T
    result = fitted({"u": u, "v": v, "y": 50 - (u - 4.2) ** 2 + v - 5}, ["u", "v", "u^2"])
    assert tell(result).effects[0] == (
        "As u goes from 0 to 10, y starts at 32.4, peaks at 50 near u = 4.2, and ends at 16.4."
    )
    assert "contour" in plot_kinds(result)
    sweep = Surface(result).contour()
    us, vs = np.meshgrid(*sweep.settings, indexing="ij")
    assert sweep.values == pytest.approx(45 - (us - 4.2) ** 2 + vs)


def test_a_curve_seen_only_at_the_centre_may_be_any_factors():
    a, b = np.append(A, [0] * 4), np.append(B, [0] * 4)
    y = 2 * a + 3 * b - 5 * a**2 + 0.05 * np.resize(NOISE, 20)
    sentences = tell(analyze({"a": a, "b": b, "y": y}, "y", "exhaustive")).effects
    [peak] = [sentence for sentence in sentences if "peaks" in sentence]
    assert "The curve may instead be" in peak


def test_a_change_is_the_difference_of_the_levels_as_written():
    result = fitted({"A": A, "y": np.where(A > 0, 439.4, 286.6)}, ["A"])
    assert tell(result).effects == ["Raising A from −1 to 1 raises y by 152, from 287 to 439."]


def test_a_mixture_keeps_its_sum():
    a, b = np.array([(i, j) for i in range(5) for j in range(5 - i)]).T / 4
    data = {"a": a, "b": b, "c": 1 - a - b, "y": 10 * a + 20 * b + 60 * (1 - a - b)}
    result = analyze(data | {"y": data["y"] + 0.01 * NOISE[:15]}, "y", "exhaustive")
    surface = Surface(result)
    assert surface.main_effects[0].values[[0, -1]] == pytest.approx([15, 60], abs=0.05)
    assert np.isnan(surface.contour().values[-1, -1])
    assert "components count as one" in result.summary()
    assert "Each factor is coded from −1" not in result.summary()
    assert "y = 0 " not in Page(render_report(result)).text


def test_contrasts_are_the_designs_own_and_allow_for_a_stray_run():
    y = 10 * A + 6 * A * B + 0.3 * NOISE
    data = {"A": A, "B": B, "C": C, "D": D}
    result = analyze(data | {"y": y}, "y", "sams", scale="identity")
    assert len(result.contrasts) == 15
    for name, contrast in result.contrasts.items():
        assert contrast == pytest.approx(np.prod([data[x] for x in name.split(":")], 0) @ y / 16)
    strayed = analyze(data | {"y": y + 30 * (np.arange(16) == 4)}, "y", "sams", scale="identity")
    assert strayed.contrasts["A"] == pytest.approx(strayed.fit.coded_coefficients["A"])
    assert "Check or repeat row 5 " in strayed.summary()
    page = Page(render_report(strayed))
    assert {"A", "A:B"} <= set(texts(page.plots["half_normal"]))
    assert "16 of 16 rows, 1 of them stray" in page.text
    assert "Rows left out of the fitprobably stray5" in page.text
    assert "5" in texts(page.plots["residuals"])


def test_the_half_normal_plot_names_what_leaves_the_line_and_no_noise():
    noise = {f"n{at}": NormalDist().inv_cdf(0.5 + (at + 0.5) / 30) for at in range(11)}
    contrasts = noise | {"B": 4, "C": -5, "D": 6, "A": 9}
    result = fitted({"A": A, "y": 9 * A + NOISE}, ["A"]).model_copy(update={"contrasts": contrasts})
    assert set(texts(render_plot(result, "half_normal", "svg"))) & set(contrasts) == set("ABCD")


def test_partly_aliased_terms_have_no_half_normal_plot(result_of):
    assert result_of("sams").contrasts == {}


def test_the_report_names_its_data_and_date_and_shares_its_plots_among_responses():
    data = {"A": A, "B": B, "y": A + 0.1 * NOISE, "z": B - 0.1 * NOISE[::-1]}
    result = analyze(data, ["y", "z"], "stepwise")
    origin = describe_origin(["<runs>.csv"], datetime(2031, 5, 6, 7, 8, tzinfo=UTC))
    text = Page(render_report(result, origin)).text
    assert "<runs>.csv · 2031-05-06 07:08 UTC" in text
    assert text.index("For z, stepwise") < text.index("Terms") < text.index("Diagnostics")
    assert "conditional on the selection" in text


def test_numbers_keep_the_digits_that_differ():
    assert [rounded(1e8 + step, 2) for step in (-1, 1)] == ["99,999,999", "100,000,001"]
    assert [rounded(-1e-17, 2), rounded(-0.012345)] == ["0", "−0.0123"]
