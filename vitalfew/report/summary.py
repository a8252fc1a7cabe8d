"""A result as text, for a terminal."""

from collections.abc import Iterator, Sequence
from io import StringIO

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from vitalfew.errors import listed
from vitalfew.report.story import column_fates, tell
from vitalfew.report.tables import Grid
from vitalfew.schema.analysis import AnyResult, SingleResult, single_results

WIDTH = 140


def summary(result: AnyResult) -> str:
    text = StringIO()
    print_summary(Console(file=text, width=WIDTH, force_jupyter=False, color_system=None), result)
    return "\n".join(map(str.rstrip, text.getvalue().splitlines()))


def print_summary(console: Console, result: AnyResult, origin: str = "") -> None:
    """`origin` names the data and the date."""
    for at, each in enumerate(single_results(result)):
        if at:
            console.rule()
        story = tell(each, origin)
        console.print(_plain(" ".join(story.verdict)), style="bold", soft_wrap=True)
        _print_list(console, story.assumption, story.effects)
        _print_list(console, "What to do next:", story.next_steps)
        for grid in story.answer_tables:
            _print_grid(console, grid)
        _print_list(console, "Diagnostics:", story.diagnostics)
        for grid in story.method_tables:
            _print_grid(console, grid)
        console.print()
        for line in (story.byline, *_account(each)):
            console.print(_plain(line), soft_wrap=True)


def _print_list(console: Console, heading: str, sentences: Sequence[str]) -> None:
    if sentences:
        console.print()
        for line in (heading, *(f"- {sentence}" for sentence in sentences)):
            console.print(_plain(line), soft_wrap=True)


def _print_grid(console: Console, grid: Grid) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False)
    for at, heading in enumerate(grid.rows[0]):
        table.add_column(_plain(heading), justify="right" if at else "left", overflow="fold")
    for row in grid.rows:
        table.add_row(*map(_plain, row.values()))
    console.print(f"\n{grid.title}:", table, highlight=False)
    if grid.note:
        console.print(_plain(grid.note), style="dim", soft_wrap=True)


def _account(result: SingleResult) -> Iterator[str]:
    for gone in result.rows.dropped:
        yield f"Dropped rows ({gone.reason}): {listed(gone.rows)}."
    for (role, reason), names in column_fates(result).items():
        if role == "dropped":
            yield f"Dropped columns ({reason}): {listed(names)}."
    yield from result.notes


def _plain(text: str) -> Text:
    """Users' names are neither markup nor escape codes."""
    return Text(
        "".join(" " if letter < " " or "\x7f" <= letter <= "\x9f" else letter for letter in text)
    )
