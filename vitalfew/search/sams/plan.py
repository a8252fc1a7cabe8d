"""Simulated annealing model search: visit many good oversized models, then see what they share."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from vitalfew.arrays import Floats, Ids
from vitalfew.errors import InputError, LimitError
from vitalfew.plan import ModelBatch, Part, Reporter, SplitPlan, Task
from vitalfew.schema.search import LARGEST_MODEL, SamsModel, SamsResult, SamsSpec
from vitalfew.search.cholesky import new_cholesky
from vitalfew.search.draws import new_stream
from vitalfew.search.report import model_records, selection_fields
from vitalfew.search.sams.anneal import Schedule, anneal, new_chain
from vitalfew.search.sams.extraction import Extraction
from vitalfew.search.sams.good_set import best_distinct, describe
from vitalfew.search.sizes import default_max_size, example_models, pilot_size, refuse_too_large
from vitalfew.search.space import Space

_OVERSIZE = 2
_FIRST_BATCH, _FULL_BATCH = 250, 5000
_STEP_SECONDS = 0.05


class SamsPlan(SplitPlan[SamsSpec, SamsResult]):
    parts_share = 0.9

    def __init__(self, task: Task, spec: SamsSpec) -> None:
        _check_effort(task, spec)
        self.space = Space(task, spec)
        self.max_size, self.start = _sizes(self.space, spec)
        self.model_size = len(self.start)
        # A chance kick must be rarer than finding a lost term again, which takes longer among many.
        p_min = min(0.01, 2 / self.space.n_terms) if spec.p_min is None else spec.p_min
        self.schedule = Schedule(float(spec.rho), float(spec.kappa), float(p_min))
        self._proposal_seconds = (
            self.space.fit_seconds(self.model_size) + 3e-11 * self.space.n_terms
        )
        self._walk_seconds = spec.n_models * (spec.kappa + 1) * self._proposal_seconds
        self.chains = spec.chains or _default_chains(spec.n_models, self._walk_seconds)
        resolved = {"max_size": self.max_size, "model_size": self.model_size, "p_min": p_min}
        super().__init__(task, spec.model_copy(update={**resolved, "chains": self.chains}))

    @property
    def seconds(self) -> float:
        exploring = min(100 * self.space.n_terms * self.space.fit_seconds(self.max_size), 3)
        return self.space.setup_seconds + self._walk_seconds + exploring + 0.005

    @property
    def parts(self) -> Sequence[Part]:
        each, extra = divmod(self.spec.n_models, self.chains)
        response = self.task.sample.response
        return [Part(response, each + (chain < extra)) for chain in range(self.chains)]

    def run_part(self, index: int, reporter: Reporter) -> object:
        """Walks one chain, and gives its best distinct models."""

        def visits() -> Iterator[tuple[Ids, Floats]]:
            for batch in self.walk(index):
                if len(batch.rss):
                    reporter.models(batch)
                reporter.progress((batch.step + len(batch.rss)) / length)
                yield batch.terms, batch.rss

        length = self.parts[index].n_models
        return best_distinct(self.space, visits(), self.spec.n_good)

    def walk(self, chain: int) -> Iterator[ModelBatch]:
        problem, rules = self.space.problem, self.space.heredity.rules
        cholesky = new_cholesky(problem)
        start_rss = self.space.rss(self.start[None])[0] / self.space.total
        state = new_chain(problem, self.start, start_rss, new_stream(self.task.seed, chain))
        proposals = int(_STEP_SECONDS / self._proposal_seconds) + 1
        step, length = 0, self.parts[chain].n_models
        while step < length:
            room = min(_FULL_BATCH if step else _FIRST_BATCH, length - step)
            models, rss = np.empty((room, self.model_size), np.int32), np.empty(room)
            count = anneal(problem, cholesky, rules, self.schedule, state, proposals, models, rss)
            yield ModelBatch(
                chain,
                step,
                models[:count],
                rss[:count] * self.space.total,
                self.space.heredity.names,
                self.task.sample.response,
            )
            step += count

    def merge(self, outcomes: Sequence[Any], reporter: Reporter) -> SamsResult:
        found = Extraction(self.space, self.spec, self.max_size, outcomes, reporter)
        rows, nothing = found.ranking()
        records = model_records(found.beliefs, rows)
        frequencies, entropies = found.entropies(rows)
        return SamsResult(
            **selection_fields(found.beliefs, rows, nothing, self.task.seed, found.notes),
            settings=self.spec.model_copy(update={"n_good": len(found.good.models)}),
            models=[
                SamsModel(**record, frequency=frequency, entropy=entropy)
                for record, frequency, entropy in zip(records, frequencies, entropies, strict=True)
            ],
            models_evaluated=self.spec.n_models,
            good_models=describe(self.space, found.good, self.spec.n_clusters, self.task.seed),
        )


def _check_effort(task: Task, spec: SamsSpec) -> None:
    if spec.n_models > task.limits.max_models:
        raise LimitError(
            f"'n_models' is {spec.n_models:,}, and the limit is {task.limits.max_models:,}."
        )
    if spec.chains and spec.chains > spec.n_models:
        raise InputError("There are more 'chains' than 'n_models': each chain needs a model.")


def _default_chains(n_models: int, seconds: float) -> int:
    """Several only where each is long enough to be worth a worker, and to forget its start."""
    if seconds < 0.5 or n_models < 40_000:
        return 1
    return 4 if seconds < 4 or n_models < 80_000 else 8


def _sizes(space: Space, spec: SamsSpec) -> tuple[int, Ids]:
    """`max_size`, and a model of `model_size` terms for the chains to start from."""
    refuse_too_large(space, "model_size", spec.model_size)
    refuse_too_large(space, "max_size", spec.max_size)
    if spec.max_size and spec.model_size and spec.max_size > spec.model_size:
        raise InputError(
            f"'max_size' is {spec.max_size} and 'model_size' is {spec.model_size}, but reported "
            "models are parts of the visited ones. Make 'model_size' the larger, best by 2 or 3."
        )
    max_size = spec.max_size or default_max_size(space, pilot_size(space))
    size = spec.model_size or min(max_size + _OVERSIZE, LARGEST_MODEL)
    examples = example_models(space, min(size, space.largest))
    if spec.model_size and size not in examples:
        raise InputError(
            f"'model_size' is {size}, but no model of that size obeys 'heredity' and can be "
            f"estimated from these {space.n_runs} rows and {space.n_terms:,} candidate terms. "
            f"Lower it to {max(examples)}."
        )
    smallest = min(size for size in examples if size)
    if not spec.max_size:
        max_size = max(min(max_size, size - 1), smallest)
    elif max_size < smallest:
        # Raises unless there is a model that small after all.
        example_models(space, max_size)
    return min(max_size, max(examples)), examples[max(examples)]
