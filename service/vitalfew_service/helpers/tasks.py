"""The work that helpers do. Each piece takes a `Call`, and gives the body of the answer."""

import math
from datetime import datetime
from io import BytesIO
from pkgutil import resolve_name
from typing import Literal

import orjson
from python_multipart import create_form_parser
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import File

from vitalfew.errors import InputError, LimitError
from vitalfew.report.export import follow_up_csv, result_csv
from vitalfew.schema.analysis import METHODS, AnyResult, parse, parse_result
from vitalfew.schema.jobs import PredictRequest
from vitalfew.schema.tables import ReadOptions
from vitalfew.tables.bounds import check_shape
from vitalfew.tables.load import columns_json, parse_json, read_table
from vitalfew.tables.runs import load_runs
from vitalfew_service.helpers.protocol import Call
from vitalfew_workers.jobs.lifecycle import fetch_result
from vitalfew_workers.jobs.submission import submit
from vitalfew_workers.store.datasets import (
    create_dataset,
    dataset_digest,
    dataset_json,
    dataset_name,
)
from vitalfew_workers.store.tables import fetch_table


def store_upload(
    call: Call, *, dataset_id: str, content_type: str, options: ReadOptions, name: str | None
) -> bytes:
    is_form = content_type.lower().startswith("multipart/form-data")
    content, file_name = _form_file(call.body, content_type) if is_form else (call.body, None)
    table = read_table(content, call.settings.limits, options)
    name = name or file_name
    return create_dataset(call.settings, call.tenant, table, dataset_id=dataset_id, name=name)


def _form_file(body: bytes, content_type: str) -> tuple[bytes, str]:
    files: list[File] = []
    fields: list[object] = []
    try:
        headers, on_no_disk = (
            {"Content-Type": content_type.encode()},
            {"MAX_MEMORY_FILE_SIZE": math.inf},
        )
        parser = create_form_parser(headers, fields.append, files.append, on_no_disk)
        parser.write(body)
        parser.finalize()
    except (FormParserError, ValueError) as error:
        raise InputError(f"The form cannot be read: {error}.") from None
    if len(files) != 1 or fields:
        raise InputError(
            "The form must hold one file and nothing else, as `curl -F file=@data.csv` sends it. "
            "Options go in the query string."
        )
    file = files[0].file_object
    assert isinstance(file, BytesIO)
    return file.getvalue(), (files[0].file_name or b"").decode(errors="replace")[:200]


def submit_job(call: Call, *, job_id: str, retriable: bool, check: bool) -> None:
    submit(call.settings, call.tenant, call.body, job_id=job_id, retriable=retriable, check=check)


def describe_dataset(call: Call, *, dataset_id: str) -> bytes:
    return dataset_json(call.settings.store, call.tenant, dataset_id)


def dataset_columns(call: Call, *, dataset_id: str) -> bytes:
    store = call.settings.store
    return columns_json(fetch_table(store, dataset_digest(store, call.tenant, dataset_id)))


def _result(call: Call, job_id: str) -> AnyResult:
    return parse_result(fetch_result(call.settings.store, call.tenant, job_id))


def job_csv(call: Call, *, job_id: str) -> bytes:
    return result_csv(_result(call, job_id)).encode()


def job_follow_up(call: Call, *, job_id: str, response: str | None) -> bytes:
    return follow_up_csv(_result(call, job_id), response).encode()


def job_plot(
    call: Call, *, job_id: str, kind: str, format: Literal["svg", "png"], response: str | None
) -> bytes:
    from vitalfew.plots.catalog import render_plot  # matplotlib loads only where it is needed.

    return render_plot(_result(call, job_id), kind, format, response)


def job_report(call: Call, *, job_id: str, datasets: list[str], time: datetime) -> bytes:
    from vitalfew.report.page import render_report
    from vitalfew.report.story import describe_origin

    names = [dataset_name(call.settings.store, call.tenant, each) for each in datasets]
    return render_report(_result(call, job_id), describe_origin(names, time)).encode()


def predict(call: Call, *, job_id: str) -> bytes:
    result, limits, most = (
        _result(call, job_id),
        call.settings.limits,
        call.settings.max_predict_rows,
    )
    request = parse(PredictRequest, parse_json(call.body, limits))
    lists = request.data.values() if isinstance(request.data, dict) else [request.data]
    n_rows = max((len(each) for each in lists if isinstance(each, list)), default=1)
    if n_rows > most:
        raise LimitError(
            f"There are {n_rows:,} rows to predict, and the limit is {most:,} a request. Send them "
            "in parts, or raise VITALFEW_MAX_PREDICT_ROWS."
        )
    runs = load_runs(request.data, result.model_of(request.response).factors)
    check_shape(runs.n_rows, len(runs.names), limits)
    return orjson.dumps(dict(result.predict(runs, request.response)))


def plot_kinds(_: Call | None = None) -> bytes:
    """Of each method, as JSON."""
    plots = {name: resolve_name(spec.method.plots) for name, spec in METHODS.items()}
    return orjson.dumps({name: [plot.kind for plot in own] for name, own in plots.items()})
