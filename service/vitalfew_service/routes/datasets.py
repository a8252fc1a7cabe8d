"""Data sets: upload, list, inspect and remove."""

from collections.abc import Callable
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import Field

from vitalfew.schema.jobs import EXAMPLE_DATA, Cell, Dataset, DatasetSummary, Page
from vitalfew.schema.tables import ReadOptions
from vitalfew_service.context import Caller, Context, IdempotencyKey, Paging, QuerySpec
from vitalfew_service.helpers import tasks
from vitalfew_service.pieces import spooled
from vitalfew_service.problems import BODY_ERRORS, documented
from vitalfew_service.spool import Spool
from vitalfew_workers.store import datasets
from vitalfew_workers.store.listing import new_id

router = APIRouter(prefix="/v1/datasets", tags=["data sets"])

_FILE = {"type": "string", "format": "binary"}
_UPLOAD_BODY = {
    "required": True,
    "description": "CSV or other text, JSON, xlsx, xls, ods or Parquet, plain or gzipped.",
    "content": {
        "application/json": {
            "schema": {"type": "object", "additionalProperties": {"type": "array", "items": {}}},
            "example": EXAMPLE_DATA,
        },
        "multipart/form-data": {
            "schema": {"type": "object", "properties": {"file": _FILE}, "required": ["file"]}
        },
        "application/octet-stream": {"schema": _FILE},
    },
}


class UploadOptions(ReadOptions, QuerySpec):
    name: str | None = Field(None, max_length=200)
    """A label for lists. Default: the name of a form's file."""


@router.post(
    "",
    status_code=201,
    response_model=Dataset,
    responses=documented(*BODY_ERRORS),
    openapi_extra={"requestBody": _UPLOAD_BODY},
)
async def upload_dataset(
    caller: Caller,
    options: Annotated[UploadOptions, Query()],
    idempotency_key: IdempotencyKey = None,
) -> Response:
    """Reads a table and stores it. The answer says how each column was read."""
    dataset_id = new_id(caller.tenant, idempotency_key)
    work = partial(
        tasks.store_upload,
        dataset_id=dataset_id,
        content_type=caller.request.headers.get("content-type", ""),
        options=options,
        name=options.name,
    )
    async with caller.body() as body:
        created = await caller.in_helper(work, body)
    location = caller.location(f"/v1/datasets/{dataset_id}")
    return spooled(created, "application/json", status=201, headers=location)


@router.get("")
async def list_datasets(caller: Caller, page: Paging) -> Page[DatasetSummary]:
    return await caller.in_thread(
        partial(datasets.list_datasets, caller.store, caller.tenant, **dict(page))
    )


@router.get("/{id}", response_model=Dataset, responses=documented(404))
async def get_dataset(caller: Caller, id: str) -> Response:
    found = await _from_dataset(caller, id, tasks.describe_dataset)
    return spooled(found, "application/json")


@router.get("/{id}/data", response_model=dict[str, list[Cell]], responses=documented(404))
async def get_dataset_data(caller: Caller, id: str) -> Response:
    """The table as it was read, with null for an empty cell."""
    columns = await _from_dataset(caller, id, tasks.dataset_columns)
    return spooled(columns, "application/json")


@router.delete("/{id}", status_code=204, responses=documented(404, 409))
async def delete_dataset(caller: Caller, id: str) -> None:
    """Refused while an unfinished job uses the data set. Finished jobs keep their results."""
    await caller.in_thread(partial(datasets.delete_dataset, caller.store, caller.tenant, id))


async def _from_dataset(caller: Context, dataset_id: str, work: Callable[..., bytes]) -> Spool:
    measure = partial(datasets.dataset_bytes, caller.store, caller.tenant, dataset_id)
    size = await caller.in_thread(measure)
    return await caller.in_helper(partial(work, dataset_id=dataset_id), stored_bytes=size)
