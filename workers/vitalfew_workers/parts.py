"""Runs one part of a job. The worker that ends the last part merges them all."""

import time
from collections.abc import Sequence
from threading import Lock
from typing import Any, cast

import numpy as np
import orjson
from pydantic import BaseModel

from vitalfew.plan import ModelBatch, Plan, Relay, Reporter, span
from vitalfew_workers import keys
from vitalfew_workers.change import Change
from vitalfew_workers.events import StoredEvent, models_event, plain_event
from vitalfew_workers.record import JobRecord, Part
from vitalfew_workers.tickets import Ticket

FLUSH_SECONDS = 0.2
SUMMARY_TERMS = 200


def run_part(
    ticket: Ticket, plan: Plan[Any, Any], job: JobRecord, reporter: Reporter
) -> BaseModel | None:
    """The job's result, or None while other workers have parts to finish."""
    index = [part.ticket for part in job.parts].index(ticket.id)
    if len(job.parts) == 1 and not plan.parts[0].n_models:
        return cast(BaseModel, plan.run(reporter))
    stream = _Stream(ticket, plan, index, reporter)
    outcome = plan.run_part(index, stream)
    shared = len(plan.parts) > 1
    packed = orjson.dumps(outcome, _fields, orjson.OPT_SERIALIZE_NUMPY) if shared else b""

    def end_part(change: Change, part: Part) -> bool:
        stream.store(change, part)
        if all(other is part or other.ticket is None for other in change.job.parts):
            return True
        change.writes.hset(keys.outcomes(job.id), str(index), packed)
        change.retire_ticket(part)
        return False

    if (shared or stream.pending) and not ticket.change(end_part):
        return None
    stored = ticket.store.hgetall(keys.outcomes(job.id)) if shared else {}
    outcomes = {int(at): orjson.loads(content) for at, content in stored.items()} | {index: outcome}
    merging = span(reporter, plan.parts_share, 1)
    for at in set(range(len(plan.parts))) - outcomes.keys():  # Ended under an earlier release.
        outcomes[at] = plan.run_part(at, span(merging, 0, 0))
    result: BaseModel = plan.merge([outcomes[at] for at in sorted(outcomes)], merging)
    return result


def _fields(model: Any) -> object:
    return orjson.Fragment(model.model_dump_json())


class _Stream(Relay):
    """Stores a part's progress and its models, each step once."""

    def __init__(self, ticket: Ticket, plan: Plan[Any, Any], index: int, whole: Reporter) -> None:
        super().__init__(whole, self._advance)
        self.ticket, self.plan, self.index = ticket, plan, index
        self.pending: list[ModelBatch] = []
        self._fraction, self._stored_at = 0.0, time.monotonic()
        self._first_batch, self._turn = True, Lock()

    def models(self, batch: ModelBatch) -> None:
        if self.plan.parts[self.index].n_models:  # Not those of a search within `evaluate`.
            self.pending.append(batch)

    def _advance(self, fraction: float) -> None:
        self.check()
        with self._turn:  # A part may report from several threads.
            self._fraction = fraction
            at_once = self._first_batch and self.pending
            if at_once or time.monotonic() - self._stored_at > FLUSH_SECONDS:
                self.ticket.change(self.store)
                self._first_batch &= not self.pending
                self.pending, self._stored_at = [], time.monotonic()

    def store(self, change: Change, part: Part) -> None:
        # A chain that runs again walks the same steps, and skips those that the stream has.
        fresh = [batch.from_step(part.steps) for batch in self.pending]
        if fresh := [batch for batch in fresh if len(batch.rss)]:
            self._append(fresh, change, part)
        part.progress = max(part.progress, self._fraction)
        done = [each.progress if each.ticket else 1 for each in change.job.parts]
        change.set_progress(min(self.plan.parts_share * sum(done) / len(done), 0.999))

    def _append(self, batches: Sequence[ModelBatch], change: Change, part: Part) -> None:
        job, response = change.job, batches[0].response
        stored = change.reads.hget(keys.tallies(job.id), response)
        tally = np.append(np.inf, np.zeros(len(batches[0].term_names)))
        tally = np.frombuffer(stored, "<f8").copy() if stored else tally
        for batch in batches:
            change.emit(models_event(batch))
            tally[0] = min(tally[0], batch.rss.min())
            tally[1:] += np.bincount(batch.terms.ravel() + 1, minlength=len(tally))[1:]
            part.steps += len(batch.rss)
        change.writes.hset(keys.tallies(job.id), response, tally.astype("<f8").tobytes())
        chains = zip(job.parts, self.plan.parts, strict=False)
        steps = [chain.steps for chain, planned in chains if planned.response == response]
        change.emit(_summary(batches[0], tally, steps))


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
