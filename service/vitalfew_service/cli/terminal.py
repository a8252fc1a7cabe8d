"""Progress and results in a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import Progress

from vitalfew.report.summary import WIDTH, print_summary
from vitalfew.schema.analysis import AnyResult

ShowProgress = Callable[[float], None]


@contextmanager
def progress_bar() -> Iterator[ShowProgress]:
    if not sys.stderr.isatty():
        yield lambda fraction: None
        return
    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("Analyzing", total=1)
        yield lambda fraction: bar.update(task, completed=fraction)


def print_result(result: AnyResult, origin: str) -> None:
    print_summary(Console(width=None if sys.stdout.isatty() else WIDTH), result, origin)
