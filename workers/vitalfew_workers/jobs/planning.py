"""What a job's plan means for the service: its lane, its parts and the room that it needs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from vitalfew.analysis import plan_analysis
from vitalfew.errors import LimitError
from vitalfew.plan import Plan
from vitalfew.tables.stacking import stack_tables
from vitalfew.tables.table import Table
from vitalfew_workers.jobs.queues import SHORT_SECONDS
from vitalfew_workers.jobs.record import JobRecord, JobSpec, Lane, PartState

MAX_PARTS = 1024
_ESTIMATE_ERROR = 3
"""How far off the estimate of a run time can be."""
# Generous, since a job that outgrows its reservation fails if its tenant's share is full.
_BYTES_PER_JOB, _BYTES_PER_MODEL, _BYTES_PER_ROW, _BYTES_PER_COLUMN = 32_768, 80, 50, 400


@dataclass(frozen=True)
class Needs:
    method: str
    lane: Lane
    n_parts: int
    reserved_bytes: int

    def apply_to(self, job: JobRecord) -> None:
        job.planned, job.method, job.lane = True, self.method, self.lane
        job.reserved_bytes = job.stored_bytes + self.reserved_bytes
        job.parts += [PartState() for _ in range(len(job.parts), self.n_parts)]
        del job.parts[self.n_parts :]


def plan_job(spec: JobSpec, job: JobRecord, tables: Sequence[Table]) -> Plan[Any, Any]:
    table = stack_tables(tables[: job.n_stacked], spec.limits)
    validation = next(iter(tables[job.n_stacked :]), None)
    return plan_analysis(table, spec.analysis, validation, spec.limits)


def needs_of(plan: Plan[Any, Any], spec: JobSpec) -> Needs:
    """Raises LimitError for a job that is too long, or has too many chains."""
    seconds, parts, limit = plan.seconds, plan.parts, spec.limits.max_run_seconds
    if seconds > _ESTIMATE_ERROR * limit:
        raise LimitError(
            f"This job would run for about {seconds:,.0f} s, and the limit is "
            f"{limit:,} s. Ask for less, or raise VITALFEW_MAX_RUN_SECONDS."
        )
    n_models, short = sum(part.n_models for part in parts), seconds < SHORT_SECONDS
    if n_models and len(parts) > MAX_PARTS:
        raise LimitError(
            f"This job has {len(parts):,} chains over all its responses, and the limit is "
            f"{MAX_PARTS:,}. Ask for fewer 'chains' or responses."
        )
    sample = plan.task.sample
    result = _BYTES_PER_JOB + _BYTES_PER_ROW * len(sample.y)
    result += sum(_BYTES_PER_COLUMN + 4 * len(name) for name in sample.table_names)
    # A short job is not worth sharing out, but each chain has its own place in the stream.
    whole = not n_models and (short or len(parts) > MAX_PARTS)
    return Needs(
        method=plan.spec.name,
        lane="short" if short else "long",
        n_parts=1 if whole else len(parts),
        reserved_bytes=_BYTES_PER_MODEL * n_models + result * len(spec.analysis.responses),
    )
