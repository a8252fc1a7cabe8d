import numpy as np
import pytest

from benchmarks import scenarios
from vitalfew.linear.orthogonal import OrthogonalFit
from vitalfew.metamodels.knots import KnotSearch
from vitalfew.metamodels.mars import choose_terms, term_column


def rss(columns, y):
    design = np.column_stack([np.ones(len(y)), *columns])
    return np.sum((y - design @ np.linalg.lstsq(design, y)[0]) ** 2)


def fit(x, y, degree=2, max_terms=100):
    return choose_terms(x, y, degree, max_terms, lambda fraction: None)


def validation_r2(x, y, n, **settings):
    terms = fit(np.ascontiguousarray(x[:, :n]), y[:n], **settings)
    design = np.column_stack([np.ones(len(y)), *(term_column(term, x) for term in terms)])
    errors = y[n:] - design[n:] @ np.linalg.lstsq(design[:n], y[:n])[0]
    return 1 - np.mean(errors**2) / y[n:].var()


@pytest.mark.parametrize("seed", range(5))
def test_scores_equal_refitting_every_knot(seed):
    random = np.random.default_rng(seed)
    x = random.random((4, 90))
    x[1], x[2] = x[1].round(1), x[2] < 0.3
    y = np.sin(4 * x[0]) + x[1] * x[3] + random.normal(0, 0.1, 90)
    parent = np.maximum(x[3] - 0.2, 0)
    model = [parent, x[0], parent * x[1], x[2], x[0] ** 2]
    growing = OrthogonalFit(y, 10)
    assert all(map(growing.add, model))
    search = KnotSearch(x, growing)
    scored = search.follow(parent, np.arange(3))
    search.update(scored)

    def hinge_rss(values, knots):
        span, support = search.end_span, values[parent > 0]
        return {
            knot: rss([*model, parent * values, parent * np.maximum(values - knot, 0)], y)
            for knot in knots
            if span <= (support > knot).sum() <= len(support) - span
        }

    for variable, values in enumerate(x[:3]):
        with_line = rss([*model, parent * values], y)
        coarse = hinge_rss(values, np.sort(values)[::-1][search.coarse])
        expected = [rss(model, y) - with_line, with_line - min(coarse.values(), default=with_line)]
        assert scored.scan.gains[variable] == pytest.approx(expected, abs=1e-9)
    fine = hinge_rss(x[0], x[0])
    assert search.best_knot(parent, 0) == min(fine, key=fine.get)


def test_recovers_a_hinge_exactly():
    x = np.random.default_rng(0).integers(0, 21, (5, 300)) / 20
    y = 2 + 3 * np.maximum(x[1] - 0.35, 0)
    assert fit(x, y) == [((1, "above", 0.35),)]


def test_a_linear_response_gets_no_knots():
    x = np.random.default_rng(0).random((30, 100))
    terms = fit(x, 3 * x[4] - x[7])
    assert [[piece[:2] for piece in term] for term in terms] == [[(4, "linear")], [(7, "linear")]]


def test_fits_friedmans_function_and_needs_degree_two_for_it():
    random = np.random.default_rng(1)
    x = random.random((10, 1400))
    y = 10 * np.sin(np.pi * x[0] * x[1]) + 20 * (x[2] - 0.5) ** 2 + 10 * x[3] + 5 * x[4]
    y += random.normal(0, 0.3, 1400)
    assert validation_r2(x, y, 400, degree=1) < 0.93 < 0.99 < validation_r2(x, y, 400)


def test_finds_a_pair_with_no_main_effects_among_many_variables():
    problem = scenarios.interaction_only(3, n=900, p=150)
    assert validation_r2(problem.x, problem.y, 400) > 0.97


def test_finds_a_pure_interaction_in_a_full_factorial():
    x = np.indices([2] * 5).reshape(5, -1) * 2.0 - 1
    y = x[1] * x[3]
    assert rss([term_column(term, x) for term in fit(x, y)], y) < 1e-20


@pytest.mark.parametrize("degree", [1, 2, 3])
def test_keeps_to_degree_and_max_terms(degree):
    x = np.random.default_rng(2).random((4, 300))
    terms = fit(x, np.exp(x.sum(axis=0)), degree, max_terms=25)
    assert len(terms) <= 25
    assert max(map(len, terms)) == degree
    assert all(len({piece.variable for piece in term}) == len(term) for term in terms)


def test_stops_by_itself_on_noise():
    problems = [scenarios.pure_noise(seed, 100, 300) for seed in range(20)]
    assert np.mean([len(fit(problem.x, problem.y)) for problem in problems]) < 1


def test_units_change_nothing():
    problem = scenarios.air(0, n=200, p=25)
    plain, scaled = fit(problem.x, problem.y), fit(problem.x * 1e-6 + 1, problem.y * 1e9)
    assert len(plain) == len(scaled)
    assert rss([term_column(t, problem.x) for t in plain], problem.y) == pytest.approx(
        rss([term_column(t, problem.x * 1e-6 + 1) * 1e6 ** len(t) for t in scaled], problem.y)
    )
