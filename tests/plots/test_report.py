import subprocess
import sys

import numpy as np
import pytest

from tests.plots.pages import Page, texts
from vitalfew import analyze
from vitalfew.errors import percent
from vitalfew.report.equations import equations
from vitalfew.report.page import render_report
from vitalfew.report.story import tell
from vitalfew.report.verdict import verdict


def test_a_report_gives_the_equation_and_what_was_dropped():
    x = [10, 20, 30, 40, 50, 60]
    data = {"T": x, "fixed": [1] * 6, "y": [None, *(5 - 0.25 * value for value in x[1:])]}
    text = Page(render_report(analyze(data, "y", {"name": "stepwise"}))).text
    assert "y = 5 − 0.25 T" in text
    assert "y = −5 − 5 T" in text
    assert "Rows droppedno response1" in text
    assert "Columns droppedconstantfixed" in text


@pytest.mark.parametrize(("centre", "level"), [(0, 0), (1234.5, 0), (0, 1e7 / 3)])
def test_the_equation_as_written_gives_the_fitted_values(centre, level):
    x = np.linspace(-1, 1, 9)
    data = {"T": centre + x, "y": level + x / 3 + x**2 / 7}
    result = analyze(data, "y", {"name": "stepwise", "terms": ["T", "T^2"]})
    powers = {"": 0, "T": 1, "T^2": 2}
    typed = sum(
        float(value.replace("−", "-").replace(" ", "")) * data["T"] ** powers[term]
        for value, term in equations(result)[0].pieces
    )
    assert typed == pytest.approx(data["y"], abs=1e-3, rel=0)


def test_each_coding_of_labels_is_explained_where_it_is_used():
    tool, oil = np.tile(["axe", "file", "saw"], 8), np.repeat(["new", "used"], 12)
    y = 5 * (tool == "saw") + 3 * (oil == "used") + np.random.default_rng(0).normal(0, 0.1, 24)
    result = analyze({"tool": tool, "oil": oil, "y": y}, "y", "exhaustive", scale="identity")
    page = Page(render_report(result))
    own, coded = equations(result)
    assert "1 where A is x and else 0" in own.caption
    assert "−1 at A's first label" in coded.caption
    assert "where 1 is used for oil" in page.text
    assert [row["Active"] for row in tell(result).answer_tables[0].rows] == ["over 99%"] * 3


def test_a_block_is_named_as_a_random_effect_and_settings_as_code():
    block, x = np.repeat([1, 2, 3, 4], 4), np.tile([-3, -1, 1, 3], 4)
    y = 3 * x + 5 * block + np.random.default_rng(0).normal(0, 0.1, 16)
    page = Page(render_report(analyze({"Block": block, "x": x, "y": y}, "y", "exhaustive")))
    assert "Used as random effect" in page.text
    assert "Apart from the random effects, the terms explain" in page.text
    assert "apart from the random effects" in " ".join(texts(page.plots["residuals"]))
    assert "code" in page.tags
    assert "`" not in page.text


@pytest.mark.parametrize(
    ("name", "case", "start"),
    [
        ("sams", "plain", "y depends on B, E, B:G and E:I. Each is active with a probability"),
        ("fdr", "plain", "2 of 7 variables are selected for y: B and E. On average, at most 5%"),
        ("fdr", "noise", "No variable, of 7 tested, shows an effect on y"),
        ("cart", "plain", "A regression tree for y gives importance to"),
        ("stepwise", "lone", "For y, stepwise selection keeps A (R² = 1.000)"),
        ("evaluate", "plain", "The subset <i>$ (2 variables) predicts y, with R² = 0.9"),
        ("evaluate", "noise", "The subset fdr (0 variables) fails to predict y"),
    ],
)
def test_the_verdict_gives_the_answer_first(result_of, name, case, start):
    assert verdict(result_of(name, case)).startswith(start)


def test_the_verdict_says_when_nothing_is_active():
    data = {"A": [-1, 1] * 4, "B": [-1, -1, 1, 1] * 2, "y": [1, 2, 3, 4, 4, 3, 2, 1]}
    result = analyze(data, "y", {"name": "exhaustive"})
    assert verdict(result).startswith(
        "No term has a clear effect on y. The probability that nothing is active is "
        + percent(result.posterior.nothing_active)
    )


def test_doubt_is_never_rounded_away():
    assert [percent(p) for p in (0.9999, 0.5, 0.0001)] == ["over 99%", "50%", "under 1%"]


def test_the_verdict_imports_nothing_heavy():
    code = "import sys, vitalfew.report.verdict; print({'numpy', 'matplotlib'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
