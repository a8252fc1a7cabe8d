"""`vitalfew analyze`: one analysis, in this process or on a service."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import combinations
from pathlib import Path
from typing import Any

import click

from vitalfew.errors import InputError
from vitalfew.report.story import describe_origin
from vitalfew.schema.analysis import AnyResult
from vitalfew.schema.tables import ReadOptions
from vitalfew_service.cli.arguments import read_arguments, split_names
from vitalfew_service.cli.terminal import ShowProgress, print_result, progress_bar


@dataclass(frozen=True)
class _Request:
    files: list[Path]
    validation: Path | None
    reading: ReadOptions
    fields: dict[str, Any]


def run_analyze(
    *,
    words: Sequence[str],
    response: Sequence[str],
    method: str | None,
    seed: int,
    weights: str | None,
    scale: str,
    validation: Path | None,
    url: str | None,
    as_json: bool,
    report: Path | None,
    **roles: Sequence[str],
) -> None:
    files, reading, settings = read_arguments(words, method)
    if any(first.samefile(second) for first, second in combinations(files, 2)):
        raise InputError("A file is named twice, which would count its runs twice.")
    if report and not report.parent.is_dir():
        raise InputError(f"There is no folder {report.parent} for the report.")
    request = {role: split_names(names) for role, names in roles.items() if names}
    responses = list(response) if response[1:] else response[0]
    fields = {"response": responses, "method": settings, "seed": seed, **request}
    fields |= {"weights": weights, "scale": scale}
    held_out = [validation] if validation else []
    if reading.last_row and (validation or files[1:]):
        raise InputError("--last-row would cut every file at that row: trim the one file instead.")
    if report and report.exists() and any(map(report.samefile, files + held_out)):
        raise InputError(f"The report would overwrite the data in {report}. Name another file.")
    with progress_bar() as show:
        if url:
            result = _on_service(url, _Request(files, validation, reading, fields), show)
        else:
            result = _in_process(_Request(files, validation, reading, fields), show)
    origin = describe_origin([file.name for file in files], datetime.now().astimezone())
    if as_json:
        click.echo(result.model_dump_json().encode())
    else:
        print_result(result, origin)
    if report:
        _write_report(result, origin, report)


def _in_process(request: _Request, show: ShowProgress) -> AnyResult:
    from vitalfew.analysis import analyze
    from vitalfew.compiled import FIRST_RUN_NOTICE, on_first_compile
    from vitalfew.plan import Reporter
    from vitalfew.tables.load import load_table

    class BarReporter(Reporter):
        def progress(self, fraction: float) -> None:
            show(fraction)

    tables = [load_table(file, options=request.reading) for file in request.files]
    held_out = (
        load_table(request.validation, options=request.reading) if request.validation else None
    )
    with on_first_compile(lambda: click.echo(FIRST_RUN_NOTICE, err=True)):
        return analyze(tables, validation=held_out, **request.fields, reporter=BarReporter())


def _on_service(url: str, request: _Request, show: ShowProgress) -> AnyResult:
    from vitalfew.client import Client, result_of

    options = request.reading.model_dump(exclude_unset=True)
    with Client(url, patience=10) as client:
        datasets = [client.upload(file, **options) for file in request.files]
        held_out = client.upload(request.validation, **options) if request.validation else None
        job = client.submit(datasets, validation=held_out, **request.fields)
        try:
            while not job.finished:
                show(job.progress)
                job = client.job(job.id, wait=0.25)
        except KeyboardInterrupt:
            client.cancel(job.id)
            raise
    result = result_of(job)
    click.echo(f"The service keeps this as job {job.id}.", err=True)
    return result


def _write_report(result: AnyResult, origin: str, report: Path) -> None:
    from vitalfew.report.page import render_report

    try:
        report.write_text(render_report(result, origin), encoding="utf-8")
    except OSError as error:
        raise InputError(f"Cannot write the report to {report}: {error.strerror}.") from None
    click.echo(f"The report is in {report}.", err=True)
