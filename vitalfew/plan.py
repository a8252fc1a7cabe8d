"""What a method implements, and how it reports while it runs."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pkgutil import resolve_name
from typing import Any, Generic, TypeVar

from vitalfew.arrays import Floats, Ids
from vitalfew.data.sample import Sample
from vitalfew.limits import DEFAULT_LIMITS, Limits
from vitalfew.schema.base import MethodSpec, Report, Scale
from vitalfew.tables.table import Table
from vitalfew.threads import parallel_map

SpecType = TypeVar("SpecType", bound=MethodSpec)
ResultType = TypeVar("ResultType", bound=Report)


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
    """A row per model: ascending indices into `term_names`, padded with -1."""
    rss: Floats
    term_names: Sequence[str]
    response: str
    scale: Scale = "identity"

    def from_step(self, step: int) -> "ModelBatch":
        skip = max(step - self.step, 0)
        return replace(self, step=self.step + skip, terms=self.terms[skip:], rss=self.rss[skip:])


class Reporter:
    """Hears how a run is going. It may raise to stop the run, and be called from any thread.

    A method calls `progress` or `check` at least five times a second, so that it can be canceled.
    """

    def check(self) -> None:
        """Only gives the chance to stop."""

    def progress(self, fraction: float) -> None:
        """From 0 to 1."""

    def models(self, batch: ModelBatch) -> None:
        """Called with each batch of accepted models."""


SILENT = Reporter()


class Relay(Reporter):
    """Passes everything on to another reporter, but gives progress to a function."""

    def __init__(self, whole: Reporter, on_progress: Callable[[float], None]) -> None:
        self._whole, self._on_progress = whole, on_progress

    def check(self) -> None:
        self._whole.check()

    def progress(self, fraction: float) -> None:
        self._on_progress(fraction)

    def models(self, batch: ModelBatch) -> None:
        self._whole.models(batch)


def span(whole: Reporter, start: float, stop: float) -> Reporter:
    """Reports one stage of a run as that span of the whole."""
    return Relay(whole, lambda fraction: whole.progress(start + (stop - start) * fraction))


def shares(whole: Reporter, count: int) -> list[Reporter]:
    """Reporters for pieces of work that may run at once. The whole hears their mean."""
    done = [0.0] * count

    def advance(index: int, fraction: float) -> None:
        done[index] = max(done[index], fraction)
        whole.progress(sum(done) / count)

    return [Relay(whole, partial(advance, index)) for index in range(count)]


@dataclass(frozen=True)
class Part:
    """Work that needs nothing from the other parts: a chain, a fold or a response."""

    response: str
    n_models: int = 0
    """How many models it streams: those of one chain, and the same whenever it runs."""


class Plan(ABC, Generic[SpecType, ResultType]):
    """A request that is known to work, as parts and a merge.

    The constructor resolves defaults and raises InputError for a request that cannot work. The
    API calls it on submission, so it is quick and leaves all heavy work to the parts.
    """

    parts_share = 1.0
    """How much of the progress the parts cover. The merge has the rest."""

    def __init__(self, task: Task, spec: SpecType) -> None:
        self.task = task
        self.spec = spec

    @property
    @abstractmethod
    def seconds(self) -> float:
        """Rough run time on one core, which decides whether a job counts as short."""

    @abstractmethod
    def run(self, reporter: Reporter = SILENT) -> ResultType: ...

    @property
    def parts(self) -> Sequence[Part]:
        return [Part(self.task.sample.response)]

    def run_part(self, index: int, reporter: Reporter) -> object:
        """The part's outcome, made of what JSON holds, arrays and pydantic models."""
        return self.run(reporter)

    def merge(self, outcomes: Sequence[Any], reporter: Reporter) -> ResultType:
        """The result. An outcome that comes from another worker has been through JSON."""
        result: ResultType = outcomes[0]
        return result


class SplitPlan(Plan[SpecType, ResultType]):
    """A plan that defines its `parts`, `run_part` and `merge`. Threads or workers share them."""

    def run(self, reporter: Reporter = SILENT) -> ResultType:
        reporters = shares(span(reporter, 0, self.parts_share), len(self.parts))
        outcomes = parallel_map(lambda at: self.run_part(at, reporters[at]), range(len(reporters)))
        return self.merge(list(outcomes), span(reporter, self.parts_share, 1))


def make_plan(task: Task, spec: MethodSpec) -> Plan[Any, Any]:
    plan: Plan[Any, Any] = resolve_name(spec.method.plan)(task, spec)
    return plan
