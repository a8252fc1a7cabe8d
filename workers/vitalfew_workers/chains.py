"""Walks one chain of a search and streams its models, each (chain, step) once."""

import time
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from vitalfew.arrays import Ints
from vitalfew.plan import ChainedPlan, ModelBatch, Reporter
from vitalfew_workers import keys
from vitalfew_workers.change import Change
from vitalfew_workers.events import StoredEvent, models_event, plain_event
from vitalfew_workers.record import JobRecord, Part
from vitalfew_workers.tickets import Ticket

FLUSH_SECONDS = 0.2
SUMMARY_TERMS = 200


def walk_chain(
    ticket: Ticket, plan: ChainedPlan[Any, Any], job: JobRecord, reporter: Reporter
) -> bool:
    """Gives True if this was the last chain to end, whose worker merges them all."""
    chain = [part.ticket for part in job.parts].index(ticket.id)
    pending: list[ModelBatch] = []
    flushed_at = -np.inf
    if job.parts[chain].steps < plan.chain_lengths[chain]:
        for batch in plan.walk(chain):
            reporter.progress(0)  # Only to hear of a stop: `_append` counts all the chains.
            if len(batch.rss):
                pending.append(batch)
            if pending and time.monotonic() - flushed_at > FLUSH_SECONDS:
                ticket.change(partial(_append, plan, pending))
                pending, flushed_at = [], time.monotonic()

    def end_chain(change: Change, part: Part) -> bool:
        _append(plan, pending, change, part)
        if all(other is part or other.ticket is None for other in change.job.parts):
            return True
        change.retire_ticket(part)
        return False

    return ticket.change(end_chain)


def _append(
    plan: ChainedPlan[Any, Any], batches: Sequence[ModelBatch], change: Change, part: Part
) -> None:
    # A chain that runs again walks the same steps, and skips those that the stream has.
    fresh = [_from_step(batch, part.steps) for batch in batches]
    if not (fresh := [batch for batch in fresh if len(batch.rss)]):
        return
    job = change.job
    stored_counts = change.reads.get(keys.term_counts(job.id))
    counts = np.zeros(len(plan.term_names), np.int64)
    if stored_counts:
        counts += np.frombuffer(stored_counts, "<u4")
    for batch in fresh:
        change.emit(models_event(batch, plan.term_names))
        counts += np.bincount(batch.terms.ravel() + 1, minlength=len(counts) + 1)[1:]
        part.steps += len(batch.rss)
        lowest = float(batch.rss.min())
        job.best_rss = lowest if job.best_rss is None else min(job.best_rss, lowest)
    change.writes.set(keys.term_counts(job.id), counts.astype("<u4").tobytes())
    change.emit(_summary(job, counts, plan.term_names))
    change.set_progress(plan.walk_progress(sum(chain.steps for chain in job.parts)))


def _from_step(batch: ModelBatch, step: int) -> ModelBatch:
    skip = max(step - batch.step, 0)
    return ModelBatch(batch.chain, batch.step + skip, batch.terms[skip:], batch.rss[skip:])


def _summary(job: JobRecord, counts: Ints, term_names: Sequence[str]) -> StoredEvent:
    steps = [part.steps for part in job.parts]
    leading = np.argsort(-counts, kind="stable")[: min(SUMMARY_TERMS, np.count_nonzero(counts))]
    shares = zip(leading.tolist(), (counts[leading] / sum(steps)).tolist(), strict=True)
    return plain_event(
        "summary",
        n_models=sum(steps),
        models_per_chain=steps,
        best_rss=job.best_rss,
        term_frequencies={term_names[term]: share for term, share in shares},
    )
