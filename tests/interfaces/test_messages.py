import pytest

from vitalfew import InputError
from vitalfew.schema.analysis import Analysis, parse

BAD_FDR = {"name": "fdr", "alpha": 7}


@pytest.mark.parametrize(
    ("method", "message"),
    [
        (3, '{"name": "sams"}'),
        ({"max_size": 3}, '{"name": "sams"}'),
        ({"name": "sams", "maxsize": 3}, "'method.maxsize'"),
        ({"name": "sams", "heredity": "faint"}, "'method.heredity'"),
        ({"name": "sams", "heredity": {"forced": "A"}}, "'method.heredity.forced'"),
        ({"name": "sams", "terms": ["A", 2]}, "'method.terms.1'"),
        ({"name": "lars", "penalty": -1}, "'method.penalty'"),
        ({"name": "evaluate", "subsets": BAD_FDR}, "'method.subsets.alpha'"),
        ({"name": "evaluate", "subsets": [["A"], BAD_FDR]}, "'method.subsets.1.alpha'"),
        ({"name": "evaluate", "subsets": {"mine": BAD_FDR}}, "'method.subsets.mine.alpha'"),
    ],
)
def test_a_fault_is_named_by_its_place_in_the_request(method, message):
    with pytest.raises(InputError) as refused:
        parse(Analysis, {"method": method})
    assert message in str(refused.value)
    assert "Field 'response' is required" in str(refused.value)
