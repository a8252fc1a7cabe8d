"""Every key that vitalfew keeps in Redis. RQ's own keys start with `rq:`."""

FORMAT = "vitalfew:format"
"""The version of everything stored under these keys."""
ATTEMPTS = "vitalfew:attempts"
"""Hash: every attempt that is waiting or being worked on, to its job."""
QUEUES = "vitalfew:queues"
"""Sorted set of RQ queues, one for each tenant and lane, by when they were last served."""
FINISHED_JOBS = "vitalfew:finished-jobs"
"""Sorted set by finishing time, for retention."""
ALL_DATASETS = "vitalfew:datasets"
"""Sorted set by upload time, for retention."""
RESERVED_BYTES = "vitalfew:reserved-bytes"
"""The room that is set aside for unfinished jobs, and that they have not yet filled."""
TENANT_BYTES = "vitalfew:tenant-bytes"
"""Hash: a tenant, to all that it stores and has set aside."""
STAGED = "vitalfew:staged"
"""Sorted set of keys that are being written in pieces, by the time of their last piece."""
DELETIONS = "vitalfew:deletions"
"""A count of the deletions that Redis's files do not yet reflect."""
WORKERS = "vitalfew:workers"
"""Sorted set of warm workers, by when they were last seen."""
JOB_COUNTS = "vitalfew:job-counts"
"""Hash: `method status` to the number of jobs that ended so."""
JOB_SECONDS = "vitalfew:job-seconds"
"""Hash: method to the time from start to end of all its jobs."""
CHANGES = "vitalfew:changes"
"""Channel that carries the id of a job that has new events."""


def staged(token: str) -> str:
    return f"vitalfew:staged:{token}"


def table(digest: str) -> str:
    return f"vitalfew:table:{digest}"


def table_owners(digest: str) -> str:
    return f"vitalfew:table:{digest}:owners"


def dataset(dataset_id: str) -> str:
    return f"vitalfew:dataset:{dataset_id}"


def dataset_jobs(dataset_id: str) -> str:
    return f"vitalfew:dataset-jobs:{dataset_id}"


def job(job_id: str) -> str:
    return f"vitalfew:job:{job_id}"


def spec(job_id: str) -> str:
    return f"vitalfew:spec:{job_id}"


def result(job_id: str) -> str:
    return f"vitalfew:result:{job_id}"


def events(job_id: str) -> str:
    return f"vitalfew:events:{job_id}"


def tallies(job_id: str) -> str:
    """Hash: a response, to the least RSS of its streamed models and how many hold each term."""
    return f"vitalfew:tallies:{job_id}"


def outcome(job_id: str, part: int) -> str:
    return f"vitalfew:outcome:{job_id}:{part}"


def lease(attempt_id: str) -> str:
    return f"vitalfew:lease:{attempt_id}"


def tenant_datasets(tenant: str) -> str:
    return f"vitalfew:tenant-datasets:{tenant}"


def tenant_jobs(tenant: str) -> str:
    return f"vitalfew:tenant-jobs:{tenant}"


def tenant_unfinished_jobs(tenant: str) -> str:
    return f"vitalfew:tenant-unfinished-jobs:{tenant}"
