"""A result as text, for a terminal."""

from collections.abc import Iterator
from io import StringIO

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from vitalfew.errors import listed
from vitalfew.report.verdict import verdict
from vitalfew.schema.analysis import AnyResult, SingleResult, single_results

WIDTH = 140
_ROWS_SHOWN = 12


def summary(result: AnyResult) -> str:
    text = StringIO()
    print_summary(Console(file=text, width=WIDTH, force_jupyter=False, color_system=None), result)
    return "\n".join(map(str.rstrip, text.getvalue().splitlines()))


def print_summary(console: Console, result: AnyResult) -> None:
    for each in single_results(result):
        _print_one(console, each)


def _print_one(console: Console, result: SingleResult) -> None:
    console.print(_plain(verdict(result)), style="bold", soft_wrap=True)
    if records := result.records():
        table = Table(box=box.SIMPLE_HEAD)
        for heading, first in records[0].items():
            numeric = isinstance(first, int | float)
            table.add_column(
                _plain(heading), justify="right" if numeric else "left", overflow="fold"
            )
        for record in records[:_ROWS_SHOWN]:
            table.add_row(*map(_plain, record.values()))
        if hidden := len(records[_ROWS_SHOWN:]):
            table.caption = f"{hidden:,} more in --json"
        console.print(table)
    for line in _account(result):
        console.print(_plain(line), soft_wrap=True)


def _account(result: SingleResult) -> Iterator[str]:
    yield f"Used {result.rows.used:,} of {result.rows.total:,} rows."
    for gone in result.rows.dropped:
        yield f"Dropped rows ({gone.reason}): {listed(gone.rows)}."
    dropped: dict[str | None, list[str]] = {}
    for column in result.columns:
        if column.role == "dropped":
            dropped.setdefault(column.reason, []).append(column.name)
    for reason, names in dropped.items():
        yield f"Dropped columns ({reason}): {listed(names)}."
    yield from result.notes


def _plain(value: object) -> Text:
    """Users' names are neither markup nor escape codes."""
    text = f"{value:.4g}" if isinstance(value, float) else "" if value is None else str(value)
    return Text(
        "".join(" " if letter < " " or "\x7f" <= letter <= "\x9f" else letter for letter in text)
    )
