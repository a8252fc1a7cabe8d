"""`vitalfew analyze`: one analysis, in this process or on a service."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from vitalfew.errors import InputError
from vitalfew.schema.analysis import AnyResult
from vitalfew.schema.tables import ReadOptions
from vitalfew_service.cli.arguments import read_arguments, split_names
from vitalfew_service.cli.terminal import ShowProgress, print_result, progress_bar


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
    file, reading, settings = read_arguments(words, method)
    if not file.exists() or file.is_dir():
        raise InputError(f"There is no file {file}.")
    if report and not report.parent.is_dir():
        raise InputError(f"There is no folder {report.parent} for the report.")
    request = {role: split_names(names) for role, names in roles.items() if names}
    responses = list(response) if response[1:] else response[0]
    fields = {"response": responses, "method": settings, "seed": seed, **request}
    fields |= {"weights": weights, "scale": scale}
    files = {"data": file} | ({"validation": validation} if validation else {})
    if validation and reading.last_row:
        raise InputError("--last-row would cut the validation data too: trim the file instead.")
    if report and report.exists() and any(map(report.samefile, files.values())):
        raise InputError(f"The report would overwrite the data in {report}. Name another file.")
    with progress_bar() as show:
        if url:
            result = _on_service(url, files, reading, fields, show)
        else:
            result = _in_process(files, reading, fields, show)
    if as_json:
        click.echo(result.model_dump_json().encode())
    else:
        print_result(result)
    if report:
        _write_report(result, report)


def _in_process(
    files: dict[str, Path], reading: ReadOptions, fields: dict[str, Any], show: ShowProgress
) -> AnyResult:
    from vitalfew.analysis import analyze
    from vitalfew.compiled import FIRST_RUN_NOTICE, on_first_compile
    from vitalfew.plan import Reporter
    from vitalfew.tables.load import load_table

    class BarReporter(Reporter):
        def progress(self, fraction: float) -> None:
            show(fraction)

    tables = {part: load_table(file, options=reading) for part, file in files.items()}
    with on_first_compile(lambda: click.echo(FIRST_RUN_NOTICE, err=True)):
        return analyze(
            tables["data"], validation=tables.get("validation"), **fields, reporter=BarReporter()
        )


def _on_service(
    url: str,
    files: dict[str, Path],
    reading: ReadOptions,
    fields: dict[str, Any],
    show: ShowProgress,
) -> AnyResult:
    from vitalfew.client import Client, result_of

    options = reading.model_dump(exclude_unset=True)
    with Client(url, patience=10) as client:
        datasets = {part: client.upload(file, **options) for part, file in files.items()}
        job = client.submit(datasets["data"], validation=datasets.get("validation"), **fields)
        try:
            while not job.finished:
                show(job.progress)
                job = client.job(job.id, wait=0.25)
        except KeyboardInterrupt:
            client.cancel(job.id)
            raise
    return result_of(job)


def _write_report(result: AnyResult, report: Path) -> None:
    from vitalfew.report.page import render_report

    try:
        report.write_text(render_report(result), encoding="utf-8")
    except OSError as error:
        raise InputError(f"Cannot write the report to {report}: {error.strerror}.") from None
    click.echo(f"The report is in {report}.", err=True)
