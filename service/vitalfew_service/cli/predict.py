"""`vitalfew predict`: new runs under the model of a saved result, or of a job on a service."""

import csv
import sys
from collections.abc import Sequence
from pathlib import Path

import click
from pydantic import ValidationError

from vitalfew.errors import InputError
from vitalfew.schema.analysis import AnyResult, parse_result
from vitalfew.tables.load import file_bytes, load_table
from vitalfew.tables.stacking import stack_tables
from vitalfew_service.cli.arguments import read_arguments


def run_predict(
    *, result: str, words: Sequence[str], response: str | None, url: str | None, as_json: bool
) -> None:
    files, reading, _ = read_arguments(words, None)
    runs = stack_tables([load_table(file, options=reading) for file in files])
    if url and not Path(result).exists():
        from vitalfew.client import Client

        with Client(url, patience=10) as client:
            prediction = client.predict(result, runs, response)
    else:
        prediction = _saved_result(result).predict(runs, response)
    if as_json:
        click.echo(prediction.model_dump_json())
    else:
        outside = (str(flag).lower() for flag in prediction.outside)
        rows = zip(prediction.values, prediction.low, prediction.high, outside, strict=True)
        header = ("value", "low", "high", "outside")
        csv.writer(sys.stdout, lineterminator="\n").writerows([header, *rows])


def _saved_result(path: str) -> AnyResult:
    try:
        return parse_result(file_bytes(path))
    except ValidationError:
        raise InputError(
            f"{path} is not a result. Name first a file that `vitalfew analyze --json` wrote, or "
            "a job's id with --url."
        ) from None
