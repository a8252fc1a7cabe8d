import numpy as np
import pytest
from scipy.integrate import quad
from scipy.stats import norm

from benchmarks.designs import PB12, demo1, plackett_burman, true_effects, with_response
from tests.search.brute_force import plan
from vitalfew.search.posterior import effects as laws
from vitalfew.search.posterior.model_prior import log_priors

B = np.sinh(np.linspace(-6, 6, 1201))


def densities(size):
    """Each law of an effect in a 12-run design, as the manual states it, and its weight."""

    def bells(typical, spread):
        return (
            norm.pdf(B, typical, spread * typical) + norm.pdf(-B, typical, spread * typical)
        ) / 2

    def tail(b):
        return (1 + b**2 / laws.TAIL_SCALE) ** -0.75

    modest = bells(np.sqrt(laws.MODEST_SIGNAL / size), laws.MODEST_SPREAD)
    moment = B**2 / laws.MOMENT_SCALE * norm.pdf(B, 0, np.sqrt(laws.MOMENT_SCALE))
    any_size = (1 - laws.TAIL_SHARE) * moment + laws.TAIL_SHARE * tail(B) / (
        2 * quad(tail, 0, np.inf)[0]
    )
    x = np.geomspace(0.05, 1e9, 300)[:, None]
    chances = x[:, 0] ** (4 - laws.DECAY) / (1 + x[:, 0] ** 4)
    t = laws.LEAST_TYPICAL * x / np.sqrt(3)
    spread = 2 / np.pi * t * (B**2 + laws.NEAR_ZERO * t**2) / (B**2 + t**2) ** 2
    shares = np.outer([1 - laws.ALIKE_SHARE, laws.ALIKE_SHARE], chances / chances.sum())
    return [
        (np.array([laws.MODEST_SHARE, 1 - laws.MODEST_SHARE]), np.array([modest, any_size])),
        (
            shares.ravel(),
            np.vstack(
                [spread / (1 + laws.NEAR_ZERO), bells(laws.LEAST_TYPICAL * x, laws.ALIKE_SPREAD)]
            ),
        ),
    ]


def prior_of(question, names):
    """In the sparse kind of experiment, and in the dense one."""
    model = np.array([question.space.heredity.names.index(name) for name in names], np.int32)
    present = np.isin(np.arange(len(question.rules.forced)), model)
    return np.exp(log_priors.py_func(question.prior, question.rules, present, model, len(model)))


@pytest.mark.parametrize("effects", [{"A": 1.2, "B": 0.6}, {"A": 4, "B": 3, "C": 1}])
def test_probabilities_agree_with_numerical_integration(effects):
    """With orthogonal columns, the integral over the effects is a product."""
    factors = {name: plackett_burman(12)[name] for name in "ABC"}
    data = with_response(factors, effects, 1, np.random.default_rng(3))
    y, sigmas = data["y"] - data["y"].mean(), np.geomspace(0.2, 20, 150)[:, None]
    search = plan(data, name="exhaustive", terms="main", stray_rate=0)

    def weight(model):
        total, priors = 0, prior_of(search.inquiry.given, model)
        for prior, (shares, laws_of_b) in zip(priors, densities(max(len(model), 1)), strict=True):
            products, rss = shares[:, None], y @ y
            for name in model:
                estimate = data[name] @ y / 12
                rss -= 12 * estimate**2
                likelihood = np.exp(-6 * (B - estimate / sigmas) ** 2) * np.gradient(B)
                products = products * (laws_of_b @ likelihood.T)
            total += prior * (products * (sigmas**-11 * np.exp(-rss / sigmas**2 / 2)).T).sum()
        return total

    result = search.run()
    weights = np.array([weight([]), *(weight(model.terms) for model in result.models)])
    found = [result.posterior.nothing_active, *(model.probability for model in result.models)]
    assert found == pytest.approx(weights / weights.sum(), abs=0.03)


@pytest.mark.parametrize("heredity", ["weak", "strong", "none"])
def test_the_prior_adds_up_over_the_models(heredity):
    data = {name: demo1()[name] for name in "ABCDy"}
    search = plan(data, name="exhaustive", terms="interactions", heredity=heredity)
    question = search.inquiry.given
    names, rules = question.space.heredity.names, question.space.heredity
    subsets = (np.flatnonzero(bits >> np.arange(10) & 1) for bits in range(1, 1024))
    models = [[names[term] for term in subset] for subset in subsets if rules.allows(subset)]
    assert sum(prior_of(question, model).sum() for model in models) == pytest.approx(1, abs=0.02)


def test_inclusion_adds_up_the_models():
    result = plan(demo1(0.75), name="exhaustive", max_size=2, n_best=1000).run()
    for term, inclusion in result.posterior.inclusion.items():
        assert inclusion == pytest.approx(
            sum(m.probability for m in result.models if term in m.terms)
        )
    assert result.posterior.nothing_active + sum(
        m.probability for m in result.models
    ) == pytest.approx(1)


def test_sams_agrees_with_the_exhaustive_search():
    random = np.random.default_rng(0)
    for _ in range(15):
        data = with_response(plackett_burman(12), true_effects(PB12, "paper", random), 1, random)
        searched = plan(data, name="sams", max_size=4, model_size=7).run()
        exact = plan(data, name="exhaustive", max_size=4).run()
        assert (searched.posterior.source, exact.posterior.source) == ("search", "exact")
        assert searched.models[0].terms == exact.models[0].terms
        assert searched.models[0].probability == pytest.approx(exact.models[0].probability, rel=0.2)


def test_noise_seldom_gives_a_selection():
    random = np.random.default_rng(0)
    results = [
        plan(with_response(plackett_burman(12), {}, 1, random), name="sams", n_models=300).run()
        for _ in range(200)
    ]
    assert sum(result.selected == result.selected_variables == [] for result in results) >= 150
    assert all(result.models for result in results)


@pytest.mark.parametrize("name", ["sams", "exhaustive"])
def test_a_dominant_effect_hides_no_other(name):
    effects = {"A": 200, "B": 3, "C": 3}
    data = with_response(plackett_burman(12), effects, 1, np.random.default_rng(0))
    assert plan(data, name=name).run().selected == ["A", "B", "C"]
