"""An analysis as every interface asks for it, and the result that it gets."""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import Annotated, Any, Literal, TypeVar, get_args

from pydantic import BaseModel, Field, TypeAdapter, ValidationError
from pydantic_core import ErrorDetails

from vitalfew.errors import InputError, listed, quoted
from vitalfew.schema.base import MethodSpec, Numeric, OneOrMore, Scale, Spec, as_list, bare_name_or
from vitalfew.schema.evaluation import EvaluateResult, EvaluateSpec
from vitalfew.schema.model import PredictiveModel
from vitalfew.schema.result import Presentable
from vitalfew.schema.selection import SelectionResult, SelectionSpec

AnySpec = SelectionSpec | EvaluateSpec
METHODS: dict[str, type[MethodSpec]] = {
    spec.model_fields["name"].default: spec for spec in get_args(AnySpec)
}
Model = TypeVar("Model", bound=BaseModel)
SingleResult = Annotated[SelectionResult | EvaluateResult, Field(discriminator="method")]


class ResponsesResult(Presentable):
    """The result for a list of responses."""

    method: str
    response: list[str]
    seed: int
    selected_variables: list[str]
    """Every column that any response needs."""
    responses: dict[str, SingleResult]

    def records(self) -> list[dict[str, Any]]:
        return [
            {"response": name, **record}
            for name, result in self.responses.items()
            for record in result.records()
        ]

    def record_fields(self) -> list[str]:
        return ["response", *self.responses[self.response[0]].record_fields()]

    def model_of(self, response: str | None) -> PredictiveModel:
        return result_for(self, response).model_of(None)


AnyResult = Annotated[ResponsesResult | SingleResult, Field(union_mode="left_to_right")]


def single_results(result: AnyResult) -> list[SingleResult]:
    return list(result.responses.values()) if isinstance(result, ResponsesResult) else [result]


def result_for(result: AnyResult, response: str | None) -> SingleResult:
    """One response's result. Default: the first's."""
    by_name = {each.response: each for each in single_results(result)}
    if response is not None and response not in by_name:
        raise InputError(f"There is no response {quoted(response)}, only {listed(by_name)}.")
    return next(iter(by_name.values())) if response is None else by_name[response]


class Roles(Spec):
    """Which columns play which part."""

    response: OneOrMore
    """The column to explain, or a list of them. No response is a predictor of another."""
    predictors: list[str] | None = None
    """The candidate variables. Default: all other columns, less row names and run counters."""
    ignore: list[str] = Field(default_factory=list)
    """Columns to leave out."""
    categorical: list[str] = Field(default_factory=list)
    """Number columns whose values are labels."""
    random_effects: list[str] = Field(default_factory=list, max_length=4)
    """Columns of labels, such as whole plots, batches or days, whose runs share an error."""
    weights: str | None = None
    """A column of relative precisions, such as how many measurements each row averages."""
    scale: Literal["auto", Scale] = "auto"
    """The scale on which the response is modelled. `auto` leaves it to the method."""

    @property
    def responses(self) -> list[str]:
        return as_list(self.response)


class Analysis(Roles):
    method: Annotated[
        Annotated[AnySpec, Field(discriminator="name")] | None, bare_name_or(AnySpec)
    ] = None
    """A method with its settings, or only its name. Default: `sams` for a designed experiment,
    and `fdr` otherwise."""
    seed: Annotated[int, Field(ge=0, le=2**53), Numeric] = 0
    """The same data, settings and seed give the same result."""


def parse_result(content: bytes) -> AnyResult:
    return _result_adapter().validate_json(content)


@cache
def _result_adapter() -> TypeAdapter[AnyResult]:
    return TypeAdapter(AnyResult)


def parse(model: type[Model], fields: object) -> Model:
    """Validates what a caller sent, and words the first few faults without echoing the input."""
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        faults = error.errors(include_input=False, include_url=False)
        raise InputError(
            " ".join(
                describe_fault(tuple(_path_as_sent(fault, fields)), fault["type"], fault["msg"])
                for fault in faults[:5]
            )
        ) from None


def _path_as_sent(fault: ErrorDetails, sent: Any) -> Iterator[int | str]:
    """Without the steps that pydantic adds, such as the tag of a union."""
    for step in fault["loc"]:
        if isinstance(sent, Mapping) and isinstance(step, int) and "name" not in sent:
            step = dict(enumerate(sent)).get(step, step)  # Labelled subsets became a list.
        if isinstance(sent, list | tuple):
            sent = dict(enumerate(sent))
        if isinstance(sent, Mapping) and step in sent:
            sent = sent[step]
            yield step
    if fault["type"] == "missing":
        yield fault["loc"][-1]


def describe_fault(location: tuple[int | str, ...], kind: str, message: str) -> str:
    field = quoted(".".join(map(str, location)), longest=120) if location else "The request"
    if kind == "extra_forbidden":
        return f"Unknown field {field}: check its spelling or remove it."
    if kind == "missing":
        return f"Field {field} is required."
    if kind in ("model_attributes_type", "union_tag_not_found"):
        return f'{field} must be a name, or an object with one, such as {{"name": "sams"}}.'
    return f"{field}: {message.removeprefix('Value error, ')[:300].rstrip('.')}."
