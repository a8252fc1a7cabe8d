"""The register of the methods that select variables."""

from functools import reduce
from operator import or_
from typing import TYPE_CHECKING, get_args

from vitalfew.schema.base import MethodSpec
from vitalfew.schema.greedy import LarsResult, StepwiseResult
from vitalfew.schema.screening import CartResult, FdrResult
from vitalfew.schema.search import ExhaustiveResult, SamsResult

SelectionResult = (
    SamsResult | ExhaustiveResult | StepwiseResult | LarsResult | FdrResult | CartResult
)
"""A method is registered here alone: its result's `settings` leads to all the rest."""

if TYPE_CHECKING:
    SelectionSpec = MethodSpec
else:
    SelectionSpec = reduce(
        or_, (result.model_fields["settings"].annotation for result in get_args(SelectionResult))
    )
