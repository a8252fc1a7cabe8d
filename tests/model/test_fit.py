import numpy as np
import pytest

from vitalfew.data.sample import select_samples
from vitalfew.model.encoding import Encoding
from vitalfew.model.fit import FittedModel
from vitalfew.model.term import parse_term
from vitalfew.schema.analysis import Roles
from vitalfew.tables.load import load_table


def sample_of(data):
    return select_samples(load_table(data), Roles(response="y", predictors=list(data)[:-1]))[0]


def fit(data, *terms):
    sample = sample_of(data)
    positions = {name: index for index, name in enumerate(sample.names)}
    return FittedModel(Encoding(sample), [parse_term(t, positions) for t in terms]).report()


def predict(fitted, data):
    """Evaluates the natural coefficients from their names alone."""

    def column(part):
        name, _, level = part.partition("[")
        if level:
            return np.array(data[name]) == level[:-1]
        name, _, power = part.partition("^")
        return np.array(data[name]) ** int(power or 1)

    return fitted.intercept + sum(
        value * np.prod([column(part) for part in name.split(":")], axis=0)
        for name, value in fitted.coefficients.items()
    )


def test_natural_coefficients_reproduce_the_fit():
    random = np.random.default_rng(0)
    data = {
        "heat": random.choice([150.0, 160, 200], 40),
        "time": random.uniform(5, 9, 40),
        "tool": random.choice(["saw", "drill", "file"], 40).tolist(),
        "y": random.normal(size=40),
    }
    fitted = fit(data, "heat", "heat^2:time", "tool", "time:tool")
    assert predict(fitted, data) == pytest.approx(fitted.fitted)


def test_coded_and_natural_units():
    data = {"A": [10, 20, 10, 20], "B": ["-", "-", "+", "+"], "y": [1.0, 3, 5, 7]}
    fitted = fit(data, "A", "B")
    assert fitted.coded_coefficients == pytest.approx({"A": 1, "B": 2})
    assert fitted.coefficients == pytest.approx({"A": 0.2, "B": 2})
    assert (fitted.coded_intercept, fitted.intercept) == pytest.approx((4, 1))


def test_a_square_within_a_product_is_the_quadratic_contrast():
    encoding = Encoding(sample_of({"A": [0, 1, 2, 2], "B": [1, 1, 1, -1], "y": [1.0, 2, 4, 3]}))
    assert 3 * encoding.columns(((0, 2), (1, 1)))[0] == pytest.approx([1, -2, 1, -1])


def test_an_empty_cell_counts_as_its_columns_mean():
    y = [1.0, 2, 4, 3, 7]
    filled = fit({"A": [1, 2, 3, 4, 5], "y": y}, "A")
    assert fit({"A": [1, 2, None, 4, 5], "y": y}, "A").fitted == pytest.approx(filled.fitted)


def test_no_terms_and_more_terms_than_rows():
    data = {"A": [1, 2, 4], "B": [3, 1, 2], "y": [1.0, 2, 6]}
    assert fit(data).intercept == pytest.approx(3)
    assert fit(data, "A", "B", "A:B", "A^2").r2 == pytest.approx(1)


def test_units_that_overflow_leave_only_the_coded_equation():
    fitted = fit({"A": [1e-200, 2e-200, 4e-200, 5e-200], "y": [1.0, 2, 6, 3]}, "A^2")
    assert (fitted.intercept, fitted.coefficients) == (None, None)
    assert fitted.coded_coefficients == pytest.approx({"A^2": -8 / 3})


def test_r2_survives_units_whose_squares_vanish():
    x, y = np.arange(6.0), np.array([1.0, 3, 2, 5, 4, 7])
    assert fit({"x": x, "y": y * 1e-170}, "x").r2 == pytest.approx(np.corrcoef(x, y)[0, 1] ** 2)
