import pytest

import vitalfew
from tests.calls import experiment
from vitalfew.report.export import result_csv


@pytest.mark.parametrize("name", ["stepwise", "lars", "sams", "exhaustive"])
def test_an_empty_table_keeps_its_header(name):
    full = vitalfew.analyze(experiment(factors=4), "y", {"name": name})
    no_terms = full.fit.model_copy(update={"coded_coefficients": {}})
    empty = full.model_copy(update={"fit": no_terms, "models": []})
    header, *rows = result_csv(full).splitlines()
    assert rows
    assert result_csv(empty).splitlines() == [header]
