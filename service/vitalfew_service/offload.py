"""Work that would stall the event loop, done in helper processes.

A thread is not enough: parsers hold the GIL for seconds, and a bad file can crash one.
"""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Literal, TypeVar, TypeVarTuple

import anyio
import anyio.to_process
from python_multipart import parse_form
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import File

from vitalfew.errors import InputError, LimitError
from vitalfew.report.export import result_csv
from vitalfew.schema.analysis import AnyResult, parse_result
from vitalfew.schema.tables import ReadOptions
from vitalfew.tables.load import columns_json, read_table
from vitalfew_workers.datasets import create_dataset, dataset_digest
from vitalfew_workers.jobs import fetch_result
from vitalfew_workers.logs import configure_logs
from vitalfew_workers.record import JobRecord
from vitalfew_workers.settings import Settings
from vitalfew_workers.store import ensure_room
from vitalfew_workers.submission import submit
from vitalfew_workers.tables import fetch_table

HELPERS = 4

Arguments = TypeVarTuple("Arguments")
Outcome = TypeVar("Outcome")

_helpers = anyio.CapacityLimiter(HELPERS)


async def offload(work: Callable[[*Arguments], Outcome], *arguments: *Arguments) -> Outcome:
    try:
        return await anyio.to_process.run_sync(_logged, work, *arguments, limiter=_helpers)
    except (anyio.BrokenWorkerProcess, MemoryError):
        raise LimitError("The server ran out of memory on this input. Send less.") from None


def _logged(work: Callable[[*Arguments], Outcome], *arguments: *Arguments) -> Outcome:
    configure_logs()
    return work(*arguments)


def load_plots() -> None:
    """Readies a helper, so that the first upload or report need not wait for its imports."""
    import_module("vitalfew.report.page")


def store_upload(
    settings: Settings,
    tenant: str,
    dataset_id: str,
    body: Path,
    content_type: str,
    options: ReadOptions,
    name: str | None,
) -> bytes:
    if content_type.lower().startswith("multipart/form-data"):
        content, file_name = _form_file(body, content_type)
    else:
        content, file_name = body.read_bytes(), None
    table = read_table(content, settings.limits, options)
    store = settings.store
    ensure_room(store, table.values.nbytes, settings.max_store_bytes)
    return create_dataset(store, tenant, dataset_id, table, name or file_name)


def _form_file(body: Path, content_type: str) -> tuple[bytes, str]:
    files: list[File] = []
    fields: list[object] = []
    try:
        with body.open("rb") as form:
            parse_form({"Content-Type": content_type.encode()}, form, fields.append, files.append)
    except FormParserError as error:
        raise InputError(f"The form cannot be read: {error}.") from None
    if len(files) != 1 or fields:
        raise InputError(
            "The form must hold one file and nothing else, as `curl -F file=@data.csv` sends it. "
            "Options go in the query string."
        )
    file = files[0].file_object
    file.seek(0)
    return file.read(), (files[0].file_name or b"").decode(errors="replace")[:200]


def submit_file(
    settings: Settings, tenant: str, body: Path, idempotency_key: str | None
) -> JobRecord:
    return submit(settings, tenant, body.read_bytes(), idempotency_key)


def dataset_columns(settings: Settings, tenant: str, dataset_id: str) -> bytes:
    store = settings.store
    return columns_json(fetch_table(store, dataset_digest(store, tenant, dataset_id)))


def _result(settings: Settings, tenant: str, job_id: str) -> AnyResult:
    store = settings.store
    return parse_result(fetch_result(store, tenant, job_id))


def job_csv(settings: Settings, tenant: str, job_id: str) -> str:
    return result_csv(_result(settings, tenant, job_id))


def job_plot(
    settings: Settings,
    tenant: str,
    job_id: str,
    kind: str,
    format: Literal["svg", "png"],
    response: str | None,
) -> bytes:
    from vitalfew.plots.catalog import render_plot  # matplotlib loads only where it is needed.

    return render_plot(_result(settings, tenant, job_id), kind, format, response)


def job_report(settings: Settings, tenant: str, job_id: str) -> str:
    from vitalfew.report.page import render_report

    return render_report(_result(settings, tenant, job_id))
