"""The free-form options of `vitalfew analyze`."""

import pytest

from vitalfew import InputError
from vitalfew_service.cli.arguments import read_arguments


@pytest.mark.parametrize(
    ("option", "advice"),
    [("--follow-up", "--follow-up .* add --method sams"), ("--colour", "no option --colour")],
)
def test_a_setting_without_a_method_names_those_that_have_it(option, advice):
    with pytest.raises(InputError, match=advice):
        read_arguments(["runs.csv", option, "4"], None)
