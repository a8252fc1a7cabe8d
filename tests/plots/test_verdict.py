"""No sentence, table or plot contradicts another."""

from itertools import product

import numpy as np
import pytest

from benchmarks.designs import demo1
from tests.plots.pages import texts
from vitalfew import analyze
from vitalfew.errors import percent
from vitalfew.plots.catalog import available_plots, render_plot
from vitalfew.plots.chances import effects, explanations
from vitalfew.report.story import tell
from vitalfew.report.verdict import verdict, verdict_sentences

A, B, C = np.array(list(product([-1, 1], repeat=3))).T
NOISE = np.array([0.3, -0.1, -0.4, 0.2, -0.25, 0.35, 0.15, -0.2])


def search(y, name="exhaustive", extra=None, **settings):
    data = {"A": A, "B": B, "C": C, **(extra or {}), "y": y + NOISE}
    return analyze(data, "y", {"name": name, "terms": "main", **settings})


def test_an_empty_selection_admits_that_something_probably_matters(result_of):
    result = result_of("exhaustive").model_copy(update={"selected": []})
    headline, _, candidate, left_out = verdict_sentences(result)
    assert headline == "No term has a clear effect on y, but something probably matters."
    assert "has B, E" in candidate
    assert left_out.startswith("Not selected, but more likely active than not: ")
    assert "B (over 99%)" in left_out


def test_a_rival_names_the_aliases_that_share_its_probability():
    result = search(5 * A + 0.3 * B, extra={"twin": B})
    rival = next(each for each in explanations(result) if each.models[1:])
    [term], [other] = rival.replaceable, rival.stand_ins
    assert (result.selected, {term, other}) == (["A"], {"B", "twin"})
    own, *rivals = (row["Terms"] for row in tell(result).method_tables[0].rows)
    assert f"adds {term} (or {other} in place of {term})" in rivals
    assert own == "A"
    assert all(row.startswith(("adds", "drops", "nothing")) for row in rivals)
    assert "hollow dot" in available_plots(result)["models"].caption(result)


def test_lack_of_fit_is_part_of_the_advice():
    x = np.repeat([-1, 0, 1], 3)
    noise = np.tile([-0.1, 0, 0.1], 3)
    for curve in (0, 1):
        data = {"x": x, "y": 9 * x + curve * x**2 + noise}
        result = analyze(data, "y", {"name": "exhaustive", "terms": "main"}, scale="identity")
        assert tell(result).next_steps[0].startswith("Look for a missing term") == bool(curve)


def test_repeated_measurements_are_no_sign_of_misfit():
    data = {name: np.repeat(column, 3) for name, column in {"A": A, "B": B, "C": C}.items()}
    y = np.repeat(5 * A + NOISE, 3) + np.random.default_rng(0).normal(0, 0.002, 24)
    result = analyze(data | {"y": y}, "y", {"name": "exhaustive", "terms": "main"})
    assert "Runs with identical settings (8 groups) share an error" in result.summary()
    assert "miss" not in result.summary()


@pytest.mark.parametrize("heredity", [{"forced": ["A"]}, {"blocks": ["A"]}])
@pytest.mark.parametrize("stored_before_forced", [False, True])
def test_a_forced_term_is_never_called_active(heredity, stored_before_forced):
    result = search(5 * B, heredity=heredity)
    if stored_before_forced:
        result = result.model_copy(update={"forced": []})
    story = tell(result)
    assert story.verdict[0] == "y depends on B."
    assert story.verdict[-1].startswith("A was forced")
    assert [row["Active"] for row in story.answer_tables[0].rows] == ["forced", "over 99%"]
    assert "forced" in story.effects[1]
    assert "A" not in [effect.name for effect in effects(result)]


def test_a_forced_term_is_no_part_of_the_web(result_of):
    result = result_of("sams").model_copy(update={"forced": ["B"]})
    assert {"B", "E"} & set(texts(render_plot(result, "link", "svg"))) == {"E"}


def test_a_forced_terms_parents_are_forced_too_in_every_method():
    heredity = {"rule": "strong", "forced": ["B:A"]}
    result = search(5 * C, "stepwise", terms="interactions", heredity=heredity)
    assert verdict(result).startswith("For y, stepwise selection keeps C (")
    assert "A, B and A:B were forced" in verdict(result)


def test_the_forced_terms_alone_are_one_event():
    result = search(0, heredity={"forced": ["A"]})
    nothing = percent(result.posterior.nothing_active)
    assert result.selected == ["A"]
    assert verdict(result).startswith("Apart from the forced terms, no term has a clear effect")
    assert verdict(result).count(nothing) == 1
    assert [row["Probability"] for row in tell(result).method_tables[0].rows].count(nothing) == 1
    assert sum(each.probability for each in explanations(result)) == pytest.approx(1)


def test_aliases_are_one_event_in_words_tables_and_plots():
    result = search(5 * A, extra={"twin": A})
    both = percent(result.models[0].probability + result.models[1].probability)
    story = tell(result)
    assert story.verdict[0].endswith("(or an alias).")
    assert f"exactly as well, is {both}." in verdict(result)
    assert story.verdict[-1] == "The data cannot tell A and twin apart."
    assert "The cause may instead be" in story.effects[0]
    assert story.method_tables[0].rows[0]["Probability"] == both
    assert story.answer_tables[0].rows[0]["Active"] == "over 99%"
    assert "over 99%" in texts(render_plot(result, "importance", "svg"))
    assert "`follow_up`" in story.next_steps[0]


def test_follow_up_runs_are_shown_with_what_they_settle():
    result = search(5 * A, extra={"twin": A}, follow_up=2)
    runs = tell(result).answer_tables[0]
    assert [row["A"] != row["twin"] for row in runs.rows] == [True, True]
    assert "A against twin" in runs.note or "twin against A" in runs.note
    assert runs.csv.count("\n") == 3
    assert "Do the 2 follow-up runs below" in result.summary()


def test_a_share_of_the_good_models_is_not_passed_off_as_a_probability(result_of):
    assert not any("%" in text for text in texts(render_plot(result_of("sams"), "link", "svg")))


def test_captions_follow_the_answer(result_of):
    def caption(result, kind):
        return available_plots(result)[kind].caption(result)

    found = result_of("sams")
    nothing = found.model_copy(update={"selected": []})
    logarithmic = found.model_copy(update={"fit": found.fit.model_copy(update={"scale": "log"})})
    assert "is a large effect" in caption(found, "raster")
    assert "is no proof" in caption(nothing, "raster")
    assert "another scale" in caption(found, "residuals")
    assert "another scale" not in caption(logarithmic, "residuals")


def test_at_low_noise_no_poor_model_blurs_the_raster():
    method = {"name": "sams", "max_size": 4, "model_size": 6, "n_models": 3000}
    result = analyze(demo1(0.02), "y", method, seed=1)
    good = result.good_models
    assert 10 < good.count == result.settings.n_good < 1000
    assert max(good.raster.rss) <= result.fit.rss * (1 + 1e-6)
    assert min(good.term_frequencies[term] for term in result.selected) > 0.95
