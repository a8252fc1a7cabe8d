import subprocess
import sys
from html.parser import HTMLParser

import pytest

from vitalfew import analyze
from vitalfew.errors import percent
from vitalfew.plots.catalog import plot_kinds
from vitalfew.report.page import render_report
from vitalfew.report.verdict import verdict


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.addresses, self.parts = [], [], []
        self.feed(html)
        self.text = " ".join("".join(self.parts).split())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.parts.append(data)


def test_a_report_is_self_contained_and_shows_names_as_text(result_of, method):
    result = result_of(method, "awkward")
    page = Page(render_report(result))
    assert not {"script", "b", "i", "link"} & set(page.tags)
    assert [address[:5] for address in page.addresses] == ["data:"] * len(plot_kinds(result))
    assert " ".join(verdict(result).split()) in page.text
    assert "<b>$x$</b>" in page.text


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
        ("sams", "plain", "The most probable model of y has B, E, B:G and E:I (R² = 0.9"),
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


def test_the_verdict_counts_aliases_together():
    a, b = [-1, 1] * 4, [-1, -1, 1, 1] * 2
    data = {"A": a, "twin": a, "B": b, "y": [0.1, 9.8, 0.3, 10.1, -0.2, 10.2, -0.1, 9.9]}
    result = analyze(data, "y", {"name": "exhaustive", "terms": "main"})
    both = result.models[0].probability + result.models[1].probability
    assert f"or their aliases, are active is {percent(both)}." in verdict(result)
    assert verdict(result).endswith("cannot tell A and twin apart.")


def test_doubt_is_never_rounded_away():
    assert [percent(p) for p in (0.9999, 0.5, 0.0001)] == ["over 99%", "50%", "under 1%"]


def test_the_verdict_imports_nothing_heavy():
    code = "import sys, vitalfew.report.verdict; print({'numpy', 'matplotlib'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
