"""What a method implements, and how it reports while it runs."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any, Generic, TypeVar

from vitalfew.arrays import Floats, Ids
from vitalfew.data.sample import Sample
from vitalfew.limits import DEFAULT_LIMITS, Limits
from vitalfew.schema.base import MethodSpec, Result
from vitalfew.tables.table import Table
from vitalfew.threads import parallel_map

SpecType = TypeVar("SpecType", bound=MethodSpec)
ResultType = TypeVar("ResultType", bound=Result)


@dataclass(frozen=True)
class Task:
    """Everything that a method works on, besides its own settings."""

    sample: Sample
    seed: int = 0
    limits: Limits = DEFAULT_LIMITS
    validation: Table | None = None


@dataclass(frozen=True)
class ModelBatch:
    """Consecutive accepted models of one chain."""

    chain: int
    step: int
    """Position of the first model in its chain, from 0."""
    terms: Ids
    """A row per model: ascending indices into the plan's `term_names`, padded with -1."""
    rss: Floats


class Reporter:
    """Hears how a run is going. It may raise to stop the run, and be called from any thread."""

    def progress(self, fraction: float) -> None:
        """Called at least five times a second, since this is also where a job is canceled."""

    def models(self, batch: ModelBatch) -> None:
        """Called with each batch of accepted models."""


SILENT = Reporter()


class Plan(ABC, Generic[SpecType, ResultType]):
    """A request that is known to work.

    The constructor resolves defaults and raises InputError for a request that cannot work. The
    API calls it on submission, so it is quick and leaves all heavy work to `run`.
    """

    def __init__(self, task: Task, spec: SpecType) -> None:
        self.task = task
        self.spec = spec

    @property
    @abstractmethod
    def seconds(self) -> float:
        """Rough run time on one core, which decides whether a job counts as short."""

    @abstractmethod
    def run(self, reporter: Reporter = SILENT) -> ResultType: ...


class ChainedPlan(Plan[SpecType, ResultType]):
    """A search whose chains are independent, so that each can run on another worker."""

    @property
    @abstractmethod
    def chain_lengths(self) -> Sequence[int]:
        """How many models each chain is to accept."""

    @property
    @abstractmethod
    def term_names(self) -> Sequence[str]: ...

    @abstractmethod
    def walk(self, chain: int) -> Iterator[ModelBatch]:
        """A chain's models, the same on every call. Yields, if only an empty batch, every 0.2 s."""

    @abstractmethod
    def merge(self, batches: Sequence[ModelBatch], reporter: Reporter) -> ResultType:
        """The result, from all batches in (chain, step) order, however they were cut."""

    def run(self, reporter: Reporter = SILENT) -> ResultType:
        accepted = [0] * len(self.chain_lengths)

        def collect(chain: int) -> list[ModelBatch]:
            batches = []
            for batch in self.walk(chain):
                accepted[chain] += len(batch.rss)
                if len(batch.rss):
                    batches.append(batch)
                    reporter.models(batch)
                reporter.progress(self.walk_progress(sum(accepted)))
            return batches

        chains = parallel_map(collect, range(len(accepted)))
        return self.merge([batch for chain in chains for batch in chain], reporter)

    def walk_progress(self, accepted: int) -> float:
        return WALK_SHARE * accepted / sum(self.chain_lengths)


WALK_SHARE = 0.9
"""The share of a chained job's progress that its walks cover. `merge` reports from here to 1."""


def make_plan(task: Task, spec: MethodSpec) -> Plan[Any, Any]:
    plan: Plan[Any, Any] = resolve_name(spec.plan)(task, spec)
    return plan
