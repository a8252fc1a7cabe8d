"""The command line. Each command imports what it needs when it runs, so `--help` is quick."""

import gc
import os
from pathlib import Path
from typing import Any

import click

from vitalfew.errors import InputError, ServiceError, VitalfewError

EXIT_FAILED, EXIT_BAD_INPUT, EXIT_NO_SERVICE, EXIT_INTERRUPTED = 1, 2, 3, 130

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_redis_url = click.option(
    "--redis-url", metavar="URL", help="Such as redis://:PASSWORD@HOST:6379/0."
)
_url = click.option("--url", envvar="VITALFEW_URL", help="Use this service, with VITALFEW_API_KEY.")
_workers = click.option("--workers", type=int, help="Jobs at a time.  [default: one per core]")


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            ctx.exit(EXIT_INTERRUPTED)
        except VitalfewError as error:
            click.echo(f"Error: {error}", err=True)
            ctx.exit(_exit_code(error))


def _exit_code(error: VitalfewError) -> int:
    status = error.status if isinstance(error, ServiceError) else 0
    if isinstance(error, InputError) or status in (413, 422):
        return EXIT_BAD_INPUT
    return EXIT_NO_SERVICE if status in (None, 401, 403, 429, 503, 507) else EXIT_FAILED


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="vitalfew")
def main() -> None:
    """Find the vital few variables in costly experiments and simulations."""
    # macOS's BLAS reads this as NumPy loads, and its threads can crash a forked worker.
    os.environ["VECLIB_MAXIMUM_THREADS"] = "1"


@main.command()
@click.option("--host", help="Any address but loopback needs API keys.  [default: 127.0.0.1]")
@click.option("--port", type=int, help="[default: 8000]")
@_workers
@click.option("--data-dir", type=click.Path(path_type=Path), help="For the private Redis's files.")
@_redis_url
def serve(**options: object) -> None:
    """Run the API, workers and, with no --redis-url, a private durable Redis.

    Each option is also an environment variable, such as VITALFEW_PORT. Keys and limits are set
    only that way: VITALFEW_API_KEYS=tenant:key,tenant:key.
    """
    from vitalfew_service.serve import serve
    from vitalfew_workers.settings import load_settings

    serve(load_settings(options))


@main.command()
@_redis_url
@_workers
def worker(**options: object) -> None:
    """Run workers only, on any machine that reaches the service's Redis."""
    from vitalfew_service.serve import work
    from vitalfew_workers.settings import load_settings

    work(load_settings(options))


@main.command(context_settings={"ignore_unknown_options": True})
@click.argument("words", nargs=-1, type=click.UNPROCESSED, metavar="FILE... [--SETTING VALUE]...")
@click.option(
    "--response",
    required=True,
    multiple=True,
    metavar="COLUMN",
    help="The column to explain. Repeat it for several.",
)
@click.option(
    "--method",
    metavar="NAME|JSON",
    help="sams, exhaustive, stepwise or lars for a designed experiment; fdr or cart for many "
    "variables; evaluate to check a selection.  [default: sams or fdr, by the design]",
)
@click.option("--seed", type=int, default=0, show_default=True)
@click.option("--predictors", multiple=True, metavar="A,B", help="Use only these columns.")
@click.option("--ignore", multiple=True, metavar="A,B", help="Leave these columns out.")
@click.option("--categorical", multiple=True, metavar="A,B", help="Their numbers are labels.")
@click.option("--random-effects", multiple=True, metavar="A,B", help="Labels of plots, days...")
@click.option("--weights", metavar="COLUMN", help="Each row's relative precision.")
@click.option("--scale", default="auto", help="identity, log, sqrt, reciprocal, [percent_]logit.")
@click.option("--validation", type=_FILE, help="Validation data for evaluate.")
@_url
@click.option("--json", "as_json", is_flag=True, help="Print the whole result as JSON.")
@click.option(
    "--report", type=click.Path(dir_okay=False, path_type=Path), help="Write an HTML report."
)
def analyze(**options: Any) -> None:
    """Run one analysis, here or on a service. Several files are stacked by column name.

    Every setting of the method and of the file reader is also an option, with a JSON or plain
    value: --max-size 4, --heredity strong, --alpha 0.1, --decimal comma, --header false.

    Exit codes: 0 done, even if nothing is active; 1 the job failed; 2 the file or settings cannot
    work; 3 the service is away or refused; 130 interrupted.
    """
    gc.set_threshold(200_000)  # Most of a short run is imports, whose objects are no garbage.
    from vitalfew_service.cli.analyze import run_analyze

    run_analyze(**options)
    gc.freeze()  # Nor need they be collected on the way out.


@main.command(context_settings={"ignore_unknown_options": True})
@click.argument("result")
@click.argument("words", nargs=-1, type=click.UNPROCESSED, metavar="FILE... [--OPTION VALUE]...")
@click.option("--response", metavar="COLUMN", help="Which of several.  [default: the first]")
@_url
@click.option("--json", "as_json", is_flag=True, help="Print four lists as JSON, and not CSV.")
def predict(**options: Any) -> None:
    """Predict the runs in a table file, with a 95% interval for each.

    RESULT is a file that `vitalfew analyze --json` wrote, or with --url the id of a job. The
    options of the file reader and the exit codes are those of `vitalfew analyze`.
    """
    from vitalfew_service.cli.predict import run_predict

    run_predict(**options)
