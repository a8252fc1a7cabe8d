"""The service from Python. Importing this loads neither numba nor matplotlib."""

import os
import re
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, Literal, Self, TypeVar
from urllib.parse import quote

import httpx2
import orjson
from pydantic import TypeAdapter

from vitalfew.errors import InputError, JobFailed
from vitalfew.schema.analysis import Analysis, AnyResult, parse, parse_result
from vitalfew.schema.base import MethodSpec
from vitalfew.schema.events import Event
from vitalfew.schema.jobs import (
    Dataset,
    DatasetSummary,
    Job,
    JobSummary,
    Page,
    Status,
    metadata_json,
)
from vitalfew.schema.model import Prediction
from vitalfew.schema.tables import ReadOptions
from vitalfew.tables.load import Data, columns_json, file_bytes, load_table, need_text_option
from vitalfew.tables.runs import load_runs
from vitalfew.tables.stacking import as_sources
from vitalfew.tables.table import Table
from vitalfew.transport import Transport, once, whole_lines

Item = TypeVar("Item")
JobId = str | JobSummary
DatasetId = str | DatasetSummary
Source = Data | DatasetSummary

_LONG_POLL_SECONDS = 30
_EVENT: TypeAdapter[Event] = TypeAdapter(Event)


class Client:
    """Every call is safe to repeat, and is repeated while the service is briefly away."""

    def __init__(
        self,
        url: str = "http://127.0.0.1:8000",
        api_key: str | None = None,
        *,
        patience: float = 30,
    ) -> None:
        """`api_key` defaults to VITALFEW_API_KEY. A call keeps trying for `patience` seconds."""
        self._transport = Transport(
            url, api_key or os.environ.get("VITALFEW_API_KEY", ""), patience
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._transport.close()

    def analyze(
        self,
        data: Source | Sequence[Source],
        response: str | Sequence[str],
        method: str | Mapping[str, Any] | MethodSpec | None = None,
        **fields: Any,
    ) -> AnyResult:
        """`vitalfew.analyze` on the service. Takes the arguments of `submit`."""
        job = self.submit(data, response, method, wait=_LONG_POLL_SECONDS, **fields)
        return result_of(job if job.finished else self.wait(job.id))

    def upload(self, data: Data, *, idempotency_key: str | None = None, **options: Any) -> Dataset:
        """Stores a file, columns or a data frame. `options` are the upload's query parameters."""
        if isinstance(data, str | os.PathLike):
            content, options = _file_to_send(data), {"name": Path(data).name[:200]} | options
        else:
            name = {"name": options.pop("name")} if "name" in options else {}
            table = load_table(data, options=parse(ReadOptions, options))  # So not again there.
            content, options = columns_json(table), name | {"text": _text_columns(table)}
        headers = once(idempotency_key)
        answer = self._transport.send(
            "POST", "/datasets", content=content, params=options, headers=headers
        )
        return Dataset.model_validate_json(answer.content)

    def submit(
        self,
        data: Source | Sequence[Source],
        response: str | Sequence[str],
        method: str | Mapping[str, Any] | MethodSpec | None = None,
        *,
        validation: Source | None = None,
        metadata: Mapping[str, Any] | None = None,
        idempotency_key: str | None = None,
        wait: float = 0,
        **fields: Any,
    ) -> Job:
        """Queues a job. `fields` are the other arguments of `vitalfew.analyze`, such as `seed`.

        A path is uploaded as a data set, columns and frames travel with the job, and a `Dataset`
        is used where it is. A list of these is stacked by column name, each as a data set.
        """
        analysis = parse(Analysis, {"response": response, "method": method, **fields})
        request = analysis.model_dump(mode="json", exclude_none=True)
        metadata = dict(metadata) if isinstance(metadata, Mapping) else metadata
        request["metadata"] = orjson.Fragment(metadata_json(metadata or {}))
        headers = once(idempotency_key) | {"Prefer": f"wait={wait}"}
        if len(sources := as_sources(data)) == 1:
            request |= self._source(sources[0], "", idempotency_key)
        else:
            request["dataset"] = [
                self._dataset_id(source, idempotency_key and f"{number}_{idempotency_key}")
                for number, source in enumerate(sources)
            ]
        if validation is not None:
            request |= self._source(validation, "validation_", idempotency_key)
        body = orjson.dumps(request)
        return Job.model_validate_json(
            self._transport.send("POST", "/jobs", content=body, headers=headers).content
        )

    def job(self, job_id: JobId, wait: float = 0) -> Job:
        answer = self._transport.send("GET", _job_path(job_id), headers={"Prefer": f"wait={wait}"})
        return Job.model_validate_json(answer.content)

    def wait(self, job_id: JobId, timeout: float = float("inf")) -> Job:
        """The job, once it has ended. Raises TimeoutError if it has not within `timeout`."""
        deadline = time.monotonic() + timeout
        while True:
            left = max(deadline - time.monotonic(), 0)
            if (job := self.job(job_id, round(min(left, _LONG_POLL_SECONDS), 3))).finished:
                return job
            if time.monotonic() >= deadline:
                raise TimeoutError(f"Job {job.id} is still {job.status} after {timeout} s.")

    def events(self, job_id: JobId, after: int = 0) -> Iterator[Event]:
        """Each event once and in order, up to `done`, even across dropped connections."""
        while True:
            path = _job_path(job_id, "/events")
            stream = self._transport.send("GET", path, stream=True, params={"after": after})
            with closing(stream), suppress(httpx2.TransportError):
                if stream.headers.get("content-length") == "0":
                    return
                for line in whole_lines(stream):
                    event = _EVENT.validate_json(line)
                    yield event
                    if event.type == "done":
                        return
                    after = event.id
            time.sleep(0.1)

    def result(self, job_id: JobId) -> AnyResult:
        return parse_result(self._transport.send("GET", _job_path(job_id, "/result")).content)

    def predict(self, job_id: JobId, data: Data, response: str | None = None) -> Prediction:
        """`result.predict` on the service, without fetching the result."""
        runs = orjson.Fragment(columns_json(load_runs(data)))
        body = orjson.dumps({"data": runs, "response": response})
        answer = self._transport.send("POST", _job_path(job_id, "/predict"), content=body)
        return Prediction.model_validate_json(answer.content)

    def plot(
        self,
        job_id: JobId,
        kind: str,
        format: Literal["svg", "png"] = "png",
        response: str | None = None,
    ) -> bytes:
        path = _job_path(job_id, f"/plots/{kind}.{format}")
        params = {} if response is None else {"response": response}
        return self._transport.send("GET", path, params=params).content

    def report(self, job_id: JobId) -> str:
        return self._transport.send("GET", _job_path(job_id, "/report")).text

    def follow_up(self, job_id: JobId, response: str | None = None) -> str:
        """The runs that the job proposed, as CSV with an empty response column."""
        path, query = _job_path(job_id, "/follow-up"), {"response": response} if response else {}
        return self._transport.send("GET", path, params=query).text

    def cancel(self, job_id: JobId) -> Job:
        return Job.model_validate_json(
            self._transport.send("POST", _job_path(job_id, "/cancel")).content
        )

    def jobs(
        self, status: Status | None = None, dataset: DatasetId | None = None
    ) -> Iterator[JobSummary]:
        """Newest first: all, or those with this status, or those that use this data set."""
        dataset_id = dataset.id if isinstance(dataset, DatasetSummary) else dataset
        return self._pages("/jobs", Page[JobSummary], status=status, dataset=dataset_id)

    def delete_job(self, job_id: JobId) -> None:
        self._transport.send("DELETE", _job_path(job_id))

    def dataset(self, dataset_id: DatasetId) -> Dataset:
        return Dataset.model_validate_json(
            self._transport.send("GET", _dataset_path(dataset_id)).content
        )

    def datasets(self) -> Iterator[DatasetSummary]:
        return self._pages("/datasets", Page[DatasetSummary])

    def delete_dataset(self, dataset_id: DatasetId) -> None:
        self._transport.send("DELETE", _dataset_path(dataset_id))

    def _source(self, data: Source, prefix: str, key: str | None) -> dict[str, object]:
        if not isinstance(data, DatasetSummary | str | os.PathLike):
            data = load_table(data)
            if not _text_columns(data):
                return {f"{prefix}data": orjson.Fragment(columns_json(data))}
        return {f"{prefix}dataset": self._dataset_id(data, key and prefix + key)}

    def _dataset_id(self, data: Source, key: str | None) -> str:
        return (
            data if isinstance(data, DatasetSummary) else self.upload(data, idempotency_key=key)
        ).id

    def _pages(
        self, path: str, page_type: type[Page[Item]], **filters: str | None
    ) -> Iterator[Item]:
        after: str | None = ""
        given = {name: value for name, value in filters.items() if value is not None}
        while after is not None:
            answer = self._transport.send("GET", path, params=given | {"after": after})
            page = page_type.model_validate_json(answer.content)
            yield from page.items
            after = page.next


def result_of(job: Job) -> AnyResult:
    """A finished job's result. Raises JobFailed, with the service's message, if it has none."""
    if job.result is not None:
        return job.result
    if job.error is not None:
        raise JobFailed(job.error.detail, job.error.status)
    raise JobFailed(f"Job {job.id} has no result: it is {job.status}.")


def _file_to_send(path: str | os.PathLike[str]) -> bytes:
    if re.fullmatch(r"[0-9a-f]{24}", str(path)) and not Path(path).exists():
        raise InputError(f"There is no file {path}. For a data set, pass `client.dataset(id)`.")
    return file_bytes(path)


def _text_columns(table: Table) -> list[str]:
    """Columns, such as a frame's category of numbers, that JSON alone would not keep as labels."""
    return [name for name, labels in table.levels.items() if need_text_option(labels)]


def _path_part(item: JobId | DatasetId) -> str:
    return quote(str(getattr(item, "id", item)), safe="")


def _job_path(job_id: JobId, rest: str = "") -> str:
    return f"/jobs/{_path_part(job_id)}{rest}"


def _dataset_path(dataset_id: DatasetId) -> str:
    return f"/datasets/{_path_part(dataset_id)}"
