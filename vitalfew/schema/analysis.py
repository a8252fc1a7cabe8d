"""An analysis as every interface asks for it, and the result that it gets."""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import Annotated, Any, TypeVar, get_args

from pydantic import BaseModel, Field, TypeAdapter, ValidationError
from pydantic_core import ErrorDetails

from vitalfew.errors import InputError, quoted
from vitalfew.schema.base import MethodSpec, Numeric, Spec
from vitalfew.schema.evaluation import EvaluateResult, EvaluateSpec
from vitalfew.schema.selection import SelectionResult, SelectionSpec

AnyResult = Annotated[SelectionResult | EvaluateResult, Field(discriminator="method")]
METHODS: dict[str, type[MethodSpec]] = {
    spec.model_fields["name"].default: spec for spec in get_args(SelectionSpec | EvaluateSpec)
}
Model = TypeVar("Model", bound=BaseModel)


class Roles(Spec):
    """Which columns play which part."""

    response: str
    """The column to explain."""
    predictors: list[str] | None = None
    """The candidate variables. Default: all other columns, less row names and run counters."""
    ignore: list[str] = Field(default_factory=list)
    """Columns to leave out."""
    categorical: list[str] = Field(default_factory=list)
    """Number columns whose values are labels."""


class Analysis(Roles):
    method: Annotated[SelectionSpec | EvaluateSpec, Field(discriminator="name")]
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
        return f'{field} must be an object with a name, such as {{"name": "sams"}}.'
    return f"{field}: {message.removeprefix('Value error, ')[:300].rstrip('.')}."
