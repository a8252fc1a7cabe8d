import numpy as np
import pytest
from scipy.integrate import quad
from scipy.stats import invgamma, norm

from benchmarks.designs import PB12, demo1, plackett_burman, true_effects, with_response
from tests.search.brute_force import plan
from vitalfew.search.posterior import evidence


def priors(size):
    """The two densities of an effect in a 12-run design, as docs/methods-search.md states them."""
    typical = np.sqrt(evidence.MODEST_SIGNAL / size)
    spread, tau = evidence.MODEST_SPREAD * typical, evidence.MOMENT_SCALE

    def tail(b):
        return (1 + b**2 / evidence.TAIL_SCALE) ** -0.75

    b = np.linspace(-40, 40, 4001)
    modest = (norm.pdf(b, typical, spread) + norm.pdf(b, -typical, spread)) / 2
    moment = b**2 / tau * norm.pdf(b, 0, np.sqrt(tau))
    heavy = tail(b) / quad(tail, -np.inf, np.inf)[0]
    return b, modest, (1 - evidence.TAIL_SHARE) * moment + evidence.TAIL_SHARE * heavy


def test_probabilities_agree_with_numerical_integration():
    """With orthogonal columns, the integral over the effects is a product."""
    factors = {name: plackett_burman(12)[name] for name in "ABC"}
    data = with_response(factors, {"A": 1.2, "B": 0.6}, 1, np.random.default_rng(3))
    y, sigmas = data["y"] - data["y"].mean(), np.geomspace(0.1, 20, 300)[:, None]

    def weight(model):
        b, *densities = priors(max(len(model), 1))
        kinds = np.array([[evidence.MODEST_SHARE], [1 - evidence.MODEST_SHARE]])
        variances = np.geomspace(1, 1e14, 2000)
        quiet = invgamma.pdf(variances, evidence.QUIET_SHAPE, scale=evidence.QUIET_SCALE)
        quiet = quiet * np.gradient(variances) * np.ones_like(sigmas)
        rss = y @ y
        for name in model:
            estimate = data[name] @ y / 12 / sigmas
            quiet *= norm.pdf(estimate, 0, np.sqrt(variances + 1 / 12)) * np.sqrt(2 * np.pi / 12)
            own = (data[name] @ y) ** 2 / 12
            rss -= own
            ratio = np.exp(b * (data[name] @ y) / sigmas - 6 * b**2 - own / sigmas**2 / 2)
            kinds = kinds * (np.array(densities) @ ratio.T) * (b[1] - b[0])
        rest = sigmas**-11 * np.exp(-rss / sigmas**2 / 2)
        mixed = (1 - evidence.QUIET_SHARE) * kinds.sum(axis=0)
        mixed = mixed + evidence.QUIET_SHARE * quiet.sum(axis=1)
        # A third for each single term, half as much for each further one, and a quarter of all
        # for none.
        return (mixed * rest[:, 0]).sum() * [19 / 36, 1 / 3, 1 / 6, 1 / 12][len(model)]

    result = plan(data, name="exhaustive", terms="main").run()
    weights = np.array([weight([]), *(weight(model.terms) for model in result.models)])
    found = [result.posterior.nothing_active, *(model.probability for model in result.models)]
    assert found == pytest.approx(weights / weights.sum(), rel=0.02)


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
        plan(with_response(plackett_burman(12), {}, 1, random), name="sams", n_models=1000).run()
        for _ in range(200)
    ]
    assert sum(result.selected == result.selected_variables == [] for result in results) >= 150
    assert all(result.models for result in results)


@pytest.mark.parametrize("name", ["sams", "exhaustive"])
def test_a_dominant_effect_hides_no_other(name):
    effects = {"A": 200, "B": 3, "C": 3}
    data = with_response(plackett_burman(12), effects, 1, np.random.default_rng(0))
    assert plan(data, name=name).run().selected == ["A", "B", "C"]
