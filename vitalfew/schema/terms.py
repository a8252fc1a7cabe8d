"""Which terms a method may choose from, and which sets of them make a model."""

from typing import Annotated, Literal

from pydantic import Discriminator, Field, Tag

from vitalfew.schema.base import Spec

Rule = Literal["weak", "strong", "none"]
Family = Literal["auto", "main", "interactions", "quadratic", "factorial"]
TermGroup = Annotated[list[str], Field(min_length=2, max_length=1000)]


class HereditySpec(Spec):
    """A rule, and the exceptions to it."""

    rule: Rule = "weak"
    """A term needs one of its parents (`weak`), all of them (`strong`), or none."""
    parents: dict[str, list[str]] = Field(default_factory=dict)
    """Replaces a term's parents. Under the rule `none`, such a term needs one of them."""
    forced: list[str] = Field(default_factory=list)
    """Terms that are in every model. They count towards its size."""
    blocks: list[str] = Field(default_factory=list)
    """Columns that are in every model and in no product or square."""
    together: list[TermGroup] = Field(default_factory=list, max_length=1000)
    """A model has all terms of such a group, or none."""
    exclusive: list[TermGroup] = Field(default_factory=list, max_length=1000)
    """A model has at most one term of such a group."""


def _form(value: object) -> str:
    return "name" if isinstance(value, str) else "custom"


# Tagged, so that a mistake gets one message and not one for each form.
TermsSetting = Annotated[
    Annotated[Family, Tag("name")] | Annotated[list[str], Field(min_length=1), Tag("custom")],
    Discriminator(_form),
]
HereditySetting = Annotated[
    Annotated[Rule, Tag("name")] | Annotated[HereditySpec, Tag("custom")], Discriminator(_form)
]


class TermSettings(Spec):
    """The settings shared by every method that builds models from terms."""

    terms: TermsSetting = "quadratic"
    """The candidates: `main` effects; those and two-factor `interactions`; those and the squares
    of numeric factors with three or more levels (`quadratic`); all products of two factors'
    linear and quadratic parts (`factorial`); `quadratic` and the three-factor interactions that
    the design can estimate (`auto`); or a list such as `["A", "A:B", "B^2"]`."""
    heredity: HereditySetting = "weak"
    """Which sets of terms are models: a rule, or a rule with exceptions."""
