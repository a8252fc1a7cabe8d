"""One analysis in this process. Every interface comes through `plan_analysis`."""

from collections.abc import Mapping, Sequence
from typing import Any

from vitalfew.data.sample import select_sample
from vitalfew.errors import InputError
from vitalfew.limits import DEFAULT_LIMITS, Limits
from vitalfew.plan import SILENT, Plan, Reporter, Task, make_plan
from vitalfew.schema.analysis import Analysis, AnyResult, parse
from vitalfew.schema.base import MethodSpec
from vitalfew.tables.load import Data, load_table
from vitalfew.tables.table import Table
from vitalfew.threads import single_threaded_blas


def plan_analysis(
    table: Table,
    analysis: Analysis,
    validation: Table | None = None,
    limits: Limits = DEFAULT_LIMITS,
) -> Plan[Any, AnyResult]:
    """Checks a request against its data. Raises InputError if it cannot work."""
    if validation is not None and analysis.method.name != "evaluate":
        raise InputError("Only the method 'evaluate' uses validation data: leave it out.")
    task = Task(select_sample(table, analysis), analysis.seed, limits, validation)
    return make_plan(task, analysis.method)


def analyze(
    data: Data,
    response: str,
    method: Mapping[str, Any] | MethodSpec,
    *,
    seed: int = 0,
    predictors: Sequence[str] | None = None,
    ignore: Sequence[str] = (),
    categorical: Sequence[str] = (),
    validation: Data | None = None,
    reporter: Reporter = SILENT,
    limits: Limits = DEFAULT_LIMITS,
) -> AnyResult:
    """Runs `method` on `data`: a path, a mapping of columns or a data frame.

    The arguments are the fields of a job, and the result is the one that the service gives.
    """
    analysis = parse(
        Analysis,
        {
            "response": response,
            "method": method,
            "seed": seed,
            "predictors": predictors,
            "ignore": ignore,
            "categorical": categorical,
        },
    )
    table = load_table(data, limits)
    held_out = None if validation is None else load_table(validation, limits)
    with single_threaded_blas():
        return plan_analysis(table, analysis, held_out, limits).run(reporter)
