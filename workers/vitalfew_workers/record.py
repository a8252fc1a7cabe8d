"""What is stored of a job, besides its events and result."""

from typing import Literal

import orjson
from pydantic import BaseModel, Field

from vitalfew.limits import Limits
from vitalfew.schema.analysis import Analysis
from vitalfew.schema.jobs import JobSummary
from vitalfew_workers.errors import not_found

Lane = Literal["short", "long"]
_PUBLIC_FIELDS = set(JobSummary.model_fields)


class Order(BaseModel):
    """What to run. It holds the limits of the API that accepted it, so workers need no settings."""

    analysis: Analysis
    limits: Limits


class Part(BaseModel):
    """What one worker does at a time: a chain, a fold, a response or the whole job."""

    ticket: str | None = None
    """The RQ job that may work on this part; writes under any other ticket are refused."""
    claimed: bool = False
    deaths: int = 0
    progress: float = 0
    steps: int = 0
    """Models of this chain that the stream holds."""


class JobRecord(JobSummary):
    """Stays small, so that a poll costs the same for any job."""

    tenant: str
    fingerprint: str
    """Of the request, to tell a retry from a reused Idempotency-Key."""
    tables: list[str]
    """Digests: the data, then any validation data."""
    datasets: list[str]
    lane: Lane
    reserved_bytes: int
    parts: list[Part] = Field(default_factory=list)
    n_events: int = 0
    run_seconds: float = 0

    def part_with(self, ticket: str) -> Part | None:
        return next((part for part in self.parts if part.ticket == ticket), None)

    def public_json(self, result: bytes | None = None) -> bytes:
        """The job as callers see it. The result is spliced in, never parsed."""
        fields = self.model_dump(include=_PUBLIC_FIELDS)
        fields["result"] = result and orjson.Fragment(result)
        return orjson.dumps(fields, option=orjson.OPT_UTC_Z)


def owned_job(stored: bytes | None, tenant: str, job_id: str) -> JobRecord:
    """Another tenant's job looks exactly like one that does not exist."""
    job = JobRecord.model_validate_json(stored) if stored else None
    if job is None or job.tenant != tenant:
        raise not_found("job", job_id)
    return job
