"""The service from Python. Importing this loads neither numba nor matplotlib."""

import os
import re
import secrets
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from itertools import count
from pathlib import Path
from typing import Any, Literal, Self, TypeVar
from urllib.parse import quote

import httpx2
import orjson
from pydantic import TypeAdapter

from vitalfew.errors import InputError, JobFailed, ServiceError
from vitalfew.schema.analysis import Analysis, AnyResult, parse, parse_result
from vitalfew.schema.base import MethodSpec
from vitalfew.schema.events import Event
from vitalfew.schema.jobs import Dataset, DatasetSummary, Job, JobSummary, Page, metadata_json
from vitalfew.schema.tables import ReadOptions
from vitalfew.tables.load import Data, columns_json, file_bytes, load_table
from vitalfew.tables.spelling import looks_numeric
from vitalfew.tables.table import Table

Item = TypeVar("Item")
JobId = str | JobSummary
DatasetId = str | DatasetSummary

_LONG_POLL_SECONDS = 30
_TRY_AGAIN = (429, 502, 503, 504)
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
        api_key = (api_key or os.environ.get("VITALFEW_API_KEY", "")).strip()
        if not url.startswith(("http://", "https://")):
            raise InputError("The service's URL must start with http:// or https://.")
        api_key = api_key and _header_text(api_key, "api_key")
        self._patience = patience
        self._http = httpx2.Client(
            base_url=url.rstrip("/") + "/v1",
            headers={"Authorization": f"Bearer {api_key}"} if api_key else None,
            timeout=httpx2.Timeout(10 * _LONG_POLL_SECONDS, connect=5),
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def analyze(
        self,
        data: Data | Dataset,
        response: str,
        method: Mapping[str, Any] | MethodSpec,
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
            reading = {option: value for option, value in options.items() if option != "name"}
            table = load_table(data, options=parse(ReadOptions, reading))
            content, options = columns_json(table), options | {"text": _labels_like_numbers(table)}
        headers = _once(idempotency_key)
        answer = self._send("POST", "/datasets", content=content, params=options, headers=headers)
        return Dataset.model_validate_json(answer.content)

    def submit(
        self,
        data: Data | Dataset,
        response: str,
        method: Mapping[str, Any] | MethodSpec,
        *,
        validation: Data | Dataset | None = None,
        metadata: Mapping[str, Any] | None = None,
        idempotency_key: str | None = None,
        wait: float = 0,
        **fields: Any,
    ) -> Job:
        """Queues a job. `fields` are `seed`, `predictors`, `ignore` and `categorical`.

        A path is uploaded as a data set, columns and frames travel with the job, and a `Dataset`
        is used where it is.
        """
        analysis = parse(Analysis, {"response": response, "method": method, **fields})
        request = analysis.model_dump(mode="json", exclude_unset=True)
        request["method"]["name"] = analysis.method.name
        metadata = dict(metadata) if isinstance(metadata, Mapping) else metadata
        request["metadata"] = orjson.Fragment(metadata_json(metadata or {}))
        headers = _once(idempotency_key) | {"Prefer": f"wait={wait}"}
        request |= self._source(data, "", idempotency_key)
        if validation is not None:
            request |= self._source(validation, "validation_", idempotency_key)
        body = orjson.dumps(request)
        return Job.model_validate_json(
            self._send("POST", "/jobs", content=body, headers=headers).content
        )

    def job(self, job_id: JobId, wait: float = 0) -> Job:
        answer = self._send("GET", _job_path(job_id), headers={"Prefer": f"wait={wait}"})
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
            stream = self._send("GET", path, stream=True, params={"after": after})
            with closing(stream), suppress(httpx2.TransportError):
                if stream.headers.get("content-length") == "0":
                    return
                for line in _whole_lines(stream):
                    event = _EVENT.validate_json(line)
                    yield event
                    if event.type == "done":
                        return
                    after = event.id
            time.sleep(0.1)

    def result(self, job_id: JobId) -> AnyResult:
        return parse_result(self._send("GET", _job_path(job_id, "/result")).content)

    def plot(self, job_id: JobId, kind: str, format: Literal["svg", "png"] = "png") -> bytes:
        return self._send("GET", _job_path(job_id, f"/plots/{kind}.{format}")).content

    def report(self, job_id: JobId) -> str:
        return self._send("GET", _job_path(job_id, "/report")).text

    def cancel(self, job_id: JobId) -> Job:
        return Job.model_validate_json(self._send("POST", _job_path(job_id, "/cancel")).content)

    def jobs(self) -> Iterator[JobSummary]:
        return self._pages("/jobs", Page[JobSummary])

    def delete_job(self, job_id: JobId) -> None:
        self._send("DELETE", _job_path(job_id))

    def dataset(self, dataset_id: DatasetId) -> Dataset:
        return Dataset.model_validate_json(self._send("GET", _dataset_path(dataset_id)).content)

    def datasets(self) -> Iterator[DatasetSummary]:
        return self._pages("/datasets", Page[DatasetSummary])

    def delete_dataset(self, dataset_id: DatasetId) -> None:
        self._send("DELETE", _dataset_path(dataset_id))

    def _source(self, data: Data | Dataset, prefix: str, key: str | None) -> dict[str, object]:
        if isinstance(data, DatasetSummary):
            return {f"{prefix}dataset": data.id}
        if not isinstance(data, str | os.PathLike):
            data = load_table(data)
            if not _labels_like_numbers(data):
                return {f"{prefix}data": orjson.Fragment(columns_json(data))}
        return {f"{prefix}dataset": self.upload(data, idempotency_key=key and prefix + key).id}

    def _pages(self, path: str, page_type: type[Page[Item]]) -> Iterator[Item]:
        after: str | None = ""
        while after is not None:
            answer = self._send("GET", path, params={"after": after})
            page = page_type.model_validate_json(answer.content)
            yield from page.items
            after = page.next

    def _send(self, verb: str, path: str, stream: bool = False, **parts: Any) -> httpx2.Response:
        request = self._http.build_request(verb, path, **parts)
        first_failure = None
        for attempt in count():
            try:
                answer = self._http.send(request, stream=stream)
                deleted_by_earlier_try = verb == "DELETE" and attempt and answer.status_code == 404
                if answer.is_success or deleted_by_earlier_try:
                    return answer
                error = ServiceError(_detail(answer), answer.status_code)
            except httpx2.TransportError as cause:
                address = request.url.netloc.decode()
                error = ServiceError(f"The service at {address} does not answer: {cause}")
            first_failure = first_failure or time.monotonic()
            passing = error.status is None or error.status in _TRY_AGAIN
            if not passing or time.monotonic() - first_failure >= self._patience:
                break
            time.sleep(min(0.1 * 2 ** min(attempt, 4), 1))
        raise error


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


def _labels_like_numbers(table: Table) -> list[str]:
    """Columns, such as a frame's category of numbers, that JSON alone would not keep as labels."""
    return [name for name, labels in table.levels.items() if any(map(looks_numeric, labels))]


def _once(key: str | None = None) -> dict[str, str]:
    return {"Idempotency-Key": _header_text(key or secrets.token_hex(16), "idempotency_key")}


def _header_text(text: object, name: str) -> str:
    if not isinstance(text, str) or not re.fullmatch(r"[!-~]+( +[!-~]+)*", text):
        raise InputError(f"`{name}` must be printable ASCII text, with no space at either end.")
    return text


def _path_part(item: JobId | DatasetId) -> str:
    return quote(str(getattr(item, "id", item)), safe="")


def _job_path(job_id: JobId, rest: str = "") -> str:
    return f"/jobs/{_path_part(job_id)}{rest}"


def _dataset_path(dataset_id: DatasetId) -> str:
    return f"/datasets/{_path_part(dataset_id)}"


def _detail(answer: httpx2.Response) -> str:
    content = answer.read()
    if answer.headers.get("content-type") == "application/problem+json":
        return str(orjson.loads(content)["detail"])
    return f"{answer.status_code} {answer.reason_phrase}, and not from vitalfew. Check the URL."


def _whole_lines(stream: httpx2.Response) -> Iterator[bytes]:
    """`iter_lines` would also split at a U+2028 in a name, and yield a line that was cut short."""
    rest = b""
    for chunk in stream.iter_bytes():
        *lines, rest = (rest + chunk).split(b"\n")
        yield from lines
