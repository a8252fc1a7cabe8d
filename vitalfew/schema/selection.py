"""The methods that select variables."""

from vitalfew.schema.greedy import LarsResult, LarsSpec, StepwiseResult, StepwiseSpec
from vitalfew.schema.screening import CartResult, CartSpec, FdrResult, FdrSpec
from vitalfew.schema.search import ExhaustiveResult, ExhaustiveSpec, SamsResult, SamsSpec

SelectionSpec = SamsSpec | ExhaustiveSpec | StepwiseSpec | LarsSpec | FdrSpec | CartSpec
SelectionResult = (
    SamsResult | ExhaustiveResult | StepwiseResult | LarsResult | FdrResult | CartResult
)
