"""The events of a job's stream."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

from vitalfew.schema.base import Report, Scale
from vitalfew.schema.jobs import Job, Status


class Numbered(Report):
    id: int
    """Counts from 1 with no gaps. Resume with `after`."""


class StatusEvent(Numbered):
    type: Literal["status"]
    status: Status


class ProgressEvent(Numbered):
    type: Literal["progress"]
    progress: float


@dataclass(slots=True)  # Twice as quick to make as a pydantic model, and there are millions.
class AcceptedModel:
    terms: list[str]
    rss: float


class ModelsEvent(Numbered):
    type: Literal["models"]
    response: str | None = None
    scale: Scale = "identity"
    """The scale of the response on which each `rss` is."""
    chain: int
    step: int
    """Position of the first model in its chain, from 0."""
    models: list[AcceptedModel]


class SummaryEvent(Numbered):
    """Statistics of all the models of one response that come before it in the stream."""

    type: Literal["summary"]
    response: str | None = None
    n_models: int
    models_per_chain: list[int]
    best_rss: float
    term_frequencies: dict[str, float]
    """The share of those models that hold each term, for the 200 most frequent terms."""


class DoneEvent(Numbered):
    type: Literal["done"]
    job: Job


Event = Annotated[
    StatusEvent | ProgressEvent | ModelsEvent | SummaryEvent | DoneEvent,
    Field(discriminator="type"),
]
