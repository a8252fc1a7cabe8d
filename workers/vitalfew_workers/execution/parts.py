"""Runs one part of a job. The worker that ends the last part merges them all."""

import time
from collections.abc import Sequence
from threading import Lock
from typing import Any, cast

import numpy as np
import orjson
from pydantic import BaseModel

from vitalfew.plan import ModelBatch, Plan, Relay, Reporter, span
from vitalfew_workers.jobs.attempts import Attempt, AttemptRevoked
from vitalfew_workers.jobs.change import JobChange
from vitalfew_workers.jobs.events import StoredEvent, models_events, plain_event
from vitalfew_workers.jobs.record import JobRecord, PartState
from vitalfew_workers.store import keys
from vitalfew_workers.store.staging import Staging

FLUSH_SECONDS = 0.2
SUMMARY_TERMS = 200


def run_part(
    attempt: Attempt, plan: Plan[Any, Any], job: JobRecord, reporter: Reporter
) -> BaseModel | None:
    """The job's result, or None while other workers have parts to finish."""
    index = [part.attempt for part in job.parts].index(attempt.id)
    if len(job.parts) == 1 and not plan.parts[0].n_models:
        return cast(BaseModel, plan.run(reporter))
    stream = _Stream(attempt, plan, index, reporter)
    outcome = plan.run_part(index, stream)
    shared = len(plan.parts) > 1
    packed = orjson.dumps(outcome, _fields, orjson.OPT_SERIALIZE_NUMPY) if shared else b""

    def end_part(change: JobChange, part: PartState) -> bool:
        stream.store(change, part)
        if all(other is part or other.ended for other in change.job.parts):
            return True
        part.ended = True
        change.revoke_attempt(part)
        change.add_scratch(len(packed))
        change.require_room()
        staging.put_string(change.transaction, keys.outcome(job.id, index), packed)
        return False

    with Staging(attempt.store) as staging:
        if (shared or stream.pending) and not attempt.change(end_part):
            return None
    outcomes = [outcome if at == index else _outcome(attempt, at) for at in range(len(plan.parts))]
    result: BaseModel = plan.merge(outcomes, span(reporter, plan.parts_share, 1))
    return result


def _outcome(attempt: Attempt, index: int) -> object:
    if (stored := attempt.store.get(keys.outcome(attempt.job_id, index))) is None:
        raise AttemptRevoked
    return orjson.loads(stored)


def _fields(model: Any) -> object:
    return orjson.Fragment(model.model_dump_json())


class _Stream(Relay):
    """Stores a part's progress and its models, each step once."""

    def __init__(self, attempt: Attempt, plan: Plan[Any, Any], index: int, whole: Reporter) -> None:
        super().__init__(whole, self._advance)
        self.attempt, self.plan, self.index = attempt, plan, index
        self.pending: list[ModelBatch] = []
        self._fraction, self._stored_at = 0.0, time.monotonic()
        self._first_batch = plan.seconds > FLUSH_SECONDS
        """Whether the first models are still to come, and worth a write of their own."""
        self._turn = Lock()

    def models(self, batch: ModelBatch) -> None:
        if self.plan.parts[self.index].n_models:  # Not those of a search within `evaluate`.
            self.pending.append(batch)

    def _advance(self, fraction: float) -> None:
        self.check()
        with self._turn:  # A part may report from several threads.
            self._fraction = fraction
            at_once = self._first_batch and self.pending
            if at_once or time.monotonic() - self._stored_at > FLUSH_SECONDS:
                self.attempt.change(self.store)
                self._first_batch &= not self.pending
                self.pending, self._stored_at = [], time.monotonic()

    def store(self, change: JobChange, part: PartState) -> None:
        # A chain that runs again walks the same steps, and skips those that the stream has.
        fresh = [batch.from_step(part.steps) for batch in self.pending]
        if fresh := [batch for batch in fresh if len(batch.rss)]:
            self._append(fresh, change, part)
        part.progress = max(part.progress, self._fraction)
        done = [1 if each.ended else each.progress for each in change.job.parts]
        change.set_progress(min(self.plan.parts_share * sum(done) / len(done), 0.999))

    def _append(self, batches: Sequence[ModelBatch], change: JobChange, part: PartState) -> None:
        job, response = change.job, batches[0].response
        stored = change.transaction.store.hget(keys.tallies(job.id), response) or b""
        tally = np.append(np.inf, np.zeros(len(batches[0].term_names)))
        if len(stored) == tally.nbytes:  # Not so at first, nor if an upgrade changed the terms.
            tally = np.frombuffer(stored, "<f8").copy()
        for batch in batches:
            for event in models_events(batch):
                change.emit(event)
            tally[0] = min(tally[0], batch.rss.min())
            tally[1:] += np.bincount(batch.terms.ravel() + 1, minlength=len(tally))[1:]
            part.steps += len(batch.rss)
        change.writes.hset(keys.tallies(job.id), response, tally.astype("<f8").tobytes())
        change.add_scratch(tally.nbytes - len(stored))
        chains = zip(job.parts, self.plan.parts, strict=False)
        steps = [chain.steps for chain, planned in chains if planned.response == response]
        change.emit(_summary(batches[0], tally, steps))
        change.require_room()


def _summary(batch: ModelBatch, tally: np.ndarray, steps: list[int]) -> StoredEvent:
    counts = tally[1:]
    leading = np.argsort(-counts, kind="stable")[: min(SUMMARY_TERMS, np.count_nonzero(counts))]
    shares = zip(leading.tolist(), (counts[leading] / sum(steps)).tolist(), strict=True)
    return plain_event(
        "summary",
        response=batch.response,
        n_models=sum(steps),
        models_per_chain=steps,
        best_rss=float(tally[0]),
        term_frequencies={batch.term_names[term]: share for term, share in shares},
    )
