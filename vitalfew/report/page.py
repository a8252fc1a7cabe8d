"""A result as one HTML page, which runs no script and fetches nothing."""

from base64 import b64encode
from collections import defaultdict
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from vitalfew.errors import percent
from vitalfew.plots.catalog import available_plots, render_plot
from vitalfew.report.verdict import verdict_sentences
from vitalfew.schema.analysis import AnyResult, SingleResult, single_results


def render_report(result: AnyResult) -> str:
    return _template().render(sections=list(map(_section, single_results(result))))


def _section(result: SingleResult) -> dict[str, Any]:
    figures = [
        {"kind": kind, "reading": plot.reading, "svg": _encoded(render_plot(result, kind, "svg"))}
        for kind, plot in available_plots(result).items()
    ]
    return {
        "result": result,
        "method": result.settings.method.title,
        "sentences": verdict_sentences(result),
        "figures": figures,
        "fates": _fates(result),
        "settings": result.settings.model_dump(mode="json", exclude_none=True),
    }


@cache
def _template() -> Template:
    environment = Environment(
        loader=PackageLoader("vitalfew.report", "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"percent": percent, "number": _number, "count": "{:,}".format}
    return environment.get_template("report.html")


def _encoded(picture: bytes) -> str:
    return b64encode(picture).decode()


def _number(value: float | None, form: str = ".4g") -> str:
    return "–" if value is None else format(value, form).replace("-", "−")


def _fates(result: SingleResult) -> dict[Any, list[str]]:
    """The names of the columns that were dropped or changed, by role and reason."""
    fates = defaultdict(list)
    for column in result.columns:
        if column.reason:
            fates[column.role, column.reason].append(column.name)
    return fates
