"""What is stored of a job, besides its events and result."""

from typing import Literal

import orjson
from pydantic import BaseModel, Field

from vitalfew.limits import Limits
from vitalfew.schema.analysis import Analysis
from vitalfew.schema.jobs import JobSummary
from vitalfew_workers.errors import Conflict, not_found

Lane = Literal["short", "long"]
_PUBLIC_FIELDS = set(JobSummary.model_fields)


class JobSpec(BaseModel):
    """What to run. It holds the limits of the API that accepted it, so workers need no settings."""

    analysis: Analysis
    limits: Limits


class PartState(BaseModel):
    """What one worker does at a time: a chain, a fold, a response or the whole job."""

    attempt: str | None = None
    """The RQ job that may work on this part; writes under any other attempt are refused."""
    claimed: bool = False
    ended: bool = False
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
    """Digests: each table that is stacked into the data, then any validation data."""
    datasets: list[str]
    planned: bool = False
    """Whether `method`, `lane`, `parts` and `reserved_bytes` have been taken from its plan."""
    lane: Lane = "short"
    parts: list[PartState] = Field(default_factory=lambda: [PartState()])
    share_bytes: int = 0
    """The tenant's share of the store when the job was accepted."""
    reserved_bytes: int = 0
    stored_bytes: int = 0
    scratch_bytes: int = 0
    """How much of `stored_bytes` goes when the job ends."""
    result_bytes: int = 0
    n_events: int = 0
    run_seconds: float = 0

    @property
    def unfilled_bytes(self) -> int:
        return 0 if self.finished else max(self.reserved_bytes - self.stored_bytes, 0)

    @property
    def charged_bytes(self) -> int:
        return self.stored_bytes + self.unfilled_bytes

    @property
    def n_stacked(self) -> int:
        return len(self.dataset) if isinstance(self.dataset, list) else 1

    def part_with(self, attempt_id: str) -> PartState | None:
        return next((part for part in self.parts if part.attempt == attempt_id), None)

    def json_before_result(self) -> bytes:
        """The job as callers see it, to be followed by its result and a closing brace."""
        fields = self.model_dump(include=_PUBLIC_FIELDS)
        return orjson.dumps(fields, option=orjson.OPT_UTC_Z)[:-1] + b',"result":'

    def require_result(self) -> None:
        if self.status != "succeeded":
            cure = "Submit it again." if self.finished else "Wait for it with 'Prefer: wait=30'."
            reason = self.error.detail if self.error else cure
            raise Conflict(f"The job has no result: its status is '{self.status}'. {reason}")


def owned_job(stored: bytes | None, tenant: str, job_id: str) -> JobRecord:
    """Another tenant's job looks exactly like one that does not exist."""
    job = JobRecord.model_validate_json(stored) if stored else None
    if job is None or job.tenant != tenant:
        raise not_found("job", job_id)
    return job
