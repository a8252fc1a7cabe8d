import subprocess
import sys

import pytest

from tests.plots.pages import Page
from vitalfew import analyze
from vitalfew.errors import percent
from vitalfew.report.page import render_report
from vitalfew.report.verdict import verdict


def test_a_report_gives_the_equation_and_what_was_dropped():
    x = [10, 20, 30, 40, 50, 60]
    data = {"T": x, "fixed": [1] * 6, "y": [None, *(5 - 0.25 * value for value in x[1:])]}
    text = Page(render_report(analyze(data, "y", {"name": "stepwise"}))).text
    assert "y = 5 − 0.25 T" in text
    assert "y = −5 − 5 T" in text
    assert "Rowsno response1" in text
    assert "Columnsconstantfixed" in text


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
