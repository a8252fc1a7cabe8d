"""What all method settings and all results have in common."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Discriminator, Field, Tag


def _only_numbers(value: object) -> object:
    if isinstance(value, bool | str):
        raise ValueError("must be a number")
    return value


# Plain `int` and `float` fields take `true` and "3"; strict ones refuse NumPy's numbers.
# Put it last, as in `Annotated[int, Field(ge=1), Numeric]`, so that the bounds reach the schema.
Numeric = BeforeValidator(_only_numbers)
Count = Annotated[int, Field(ge=1, le=2**31 - 1), Numeric]
Proportion = Annotated[float, Field(gt=0, lt=1), Numeric]
Scale = Literal["identity", "log", "sqrt", "reciprocal", "logit", "percent_logit"]


def _count_of(value: object) -> str:
    return "many" if isinstance(value, list | tuple) else "one"


# Tagged, so that a mistake gets one message and not one for each form.
OneOrMore = Annotated[
    Annotated[str, Tag("one")]
    | Annotated[list[str], Field(min_length=1, max_length=100), Tag("many")],
    Discriminator(_count_of),
]


def as_list(names: str | list[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else names or []


class Spec(BaseModel):
    """Something a caller sends. Unknown fields are refused."""

    model_config = ConfigDict(
        extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True, defer_build=True
    )


@dataclass(frozen=True)
class Method:
    """All that the interfaces need of a method.

    Code is named as `module:name`, and not imported, to keep numba and matplotlib out of clients.
    """

    title: str
    plan: str
    """Its `Plan` class."""
    verdict: str
    """A function from its result to sentences, the answer first."""
    plots: str = "vitalfew.plots.catalog:SELECTION"
    """A list of `Plot`. Default: the effects and the residuals."""
    warm_up: Sequence[Mapping[str, Any]] = ({},)
    """Settings that between them run all its kernels."""


class MethodSpec(Spec):
    method: ClassVar[Method]

    name: str


def _named(value: object) -> object:
    return {"name": value} if isinstance(value, str) else value


def bare_name_or(specs: Any) -> BeforeValidator:
    """Lets a method's name stand for the method with its defaults."""
    names = tuple(spec.model_fields["name"].default for spec in get_args(specs))
    spellings = Annotated[specs, Field(discriminator="name")] | Literal[names] | None  # type: ignore[valid-type]
    return BeforeValidator(_named, json_schema_input_type=spellings)


class Report(BaseModel):
    """Something a caller gets back. Numbers are finite, or null where there is none."""

    model_config = ConfigDict(
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        defer_build=True,
        json_schema_serialization_defaults_required=True,
    )
