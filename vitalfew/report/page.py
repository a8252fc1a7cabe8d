"""A result as one HTML page, which runs no script and fetches nothing."""

import re
from base64 import b64encode
from collections import defaultdict
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from vitalfew.plots.catalog import available_plots, render_plot
from vitalfew.report.equations import equations
from vitalfew.report.story import column_fates, tell
from vitalfew.schema.analysis import AnyResult, SingleResult, single_results
from vitalfew.schema.result import Selection

_MOST_PLOTS = 10
"""Several responses share them, which keeps the page short and quick."""
_FIRST_CHOICES = ("effects", "residuals")
_SETTING = re.compile(r"(?<= )`([a-z_]+)`(?=[ .,])")
"""As notes and advice name one."""


def render_report(result: AnyResult, origin: str = "") -> str:
    """`origin` names the data and the date."""
    results = single_results(result)
    each, spare = divmod(_MOST_PLOTS, len(results))
    sections = [_section(one, origin, each + (at < spare)) for at, one in enumerate(results)]
    return _template().render(sections=sections)


def _section(result: SingleResult, origin: str, n_plots: int) -> dict[str, Any]:
    plots = [plot for plot in available_plots(result).values() if plot.is_telling(result)]
    figures = defaultdict(list)
    plots.sort(key=lambda plot: plot.kind not in _FIRST_CHOICES)
    for plot in plots[:n_plots]:
        svg = b64encode(render_plot(result, plot.kind, "svg")).decode()
        figures[plot.section].append({"kind": plot.kind, "text": plot.caption(result), "svg": svg})
    return {
        "result": result,
        "story": tell(result, origin),
        "figures": figures,
        "other_plots": [plot.kind for plot in plots[n_plots:]],
        "fates": column_fates(result),
        "equations": equations(result) if isinstance(result, Selection) else [],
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
    environment.filters |= {"split_at_settings": _SETTING.split, "count": "{:,}".format}
    return environment.get_template("report.html")
