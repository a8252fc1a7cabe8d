"""All that is said of one response, in the order in which the page and the terminal say it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

from vitalfew.plots.chances import Search
from vitalfew.report import tables
from vitalfew.report.advice import diagnostics, next_steps
from vitalfew.report.effects import effect_sentences
from vitalfew.report.tables import Grid
from vitalfew.report.verdict import verdict_sentences
from vitalfew.report.wording import counted, joined
from vitalfew.schema.analysis import SingleResult
from vitalfew.schema.evaluation import EvaluateResult
from vitalfew.schema.screening import CartResult, FdrResult


def describe_origin(names: Sequence[str], time: datetime) -> str:
    """The data and the date, which a result leaves out so that equal requests give equal ones."""
    return " · ".join([*([joined(names)] if names else []), f"{time:%Y-%m-%d %H:%M %Z}".strip()])


@dataclass
class Story:
    verdict: list[str]
    byline: str
    assumption: str = ""
    """What the `effects` hold for."""
    effects: list[str] = field(default_factory=list)
    next_steps: list[str] = field(default_factory=list)
    answer_tables: list[Grid] = field(default_factory=list)
    diagnostics: list[str] = field(default_factory=list)
    method_tables: list[Grid] = field(default_factory=list)


def column_fates(result: SingleResult) -> dict[tuple[str, str], list[str]]:
    """The names of the columns that were dropped or changed, by role and reason."""
    fates: dict[tuple[str, str], list[str]] = {}
    for column in result.columns:
        if column.reason:
            fates.setdefault((column.role, column.reason), []).append(column.name)
    return fates


def tell(result: SingleResult, origin: str = "") -> Story:
    n_predictors = sum(column.role == "predictor" for column in result.columns)
    strays = f", {len(result.rows.outliers)} of them stray" * bool(result.rows.outliers)
    facts = [
        origin,
        result.settings.method.title,
        f"{result.rows.used:,} of {counted(result.rows.total, 'row')}{strays}",
        counted(n_predictors, "predictor"),
        f"seed {result.seed}",
    ]
    story = Story(verdict_sentences(result), " · ".join(filter(None, facts)))
    if isinstance(result, EvaluateResult):
        story.answer_tables.append(tables.subsets(result))
        return story
    story.assumption, story.effects = effect_sentences(result)
    story.next_steps, story.diagnostics = list(next_steps(result)), list(diagnostics(result))
    if isinstance(result, Search) and result.follow_up:
        story.answer_tables.append(tables.follow_up(result))
    if isinstance(result, FdrResult | CartResult):
        story.answer_tables.append(tables.variables(result))
    if result.fit.coded_coefficients:
        story.answer_tables.append(tables.terms(result))
    if isinstance(result, Search):
        story.method_tables.append(tables.rivals(result))
    return story
