"""One analysis in this process. Every interface comes through `plan_analysis`."""

from collections.abc import Mapping, Sequence
from typing import Any

from vitalfew.data.design import is_designed
from vitalfew.data.empty_cells import settle_empty_cells
from vitalfew.data.sample import Sample, select_samples
from vitalfew.errors import InputError
from vitalfew.limits import DEFAULT_LIMITS, Limits
from vitalfew.model.candidates import variables_used
from vitalfew.plan import SILENT, Plan, Reporter, Task, make_plan
from vitalfew.responses import ResponsesPlan
from vitalfew.schema.analysis import Analysis, AnyResult, parse
from vitalfew.schema.base import MethodSpec
from vitalfew.schema.evaluation import EvaluateSpec
from vitalfew.schema.screening import FdrSpec
from vitalfew.schema.search import SamsSpec
from vitalfew.tables.load import Data, load_table
from vitalfew.tables.stacking import as_sources, stack_tables
from vitalfew.tables.table import Table
from vitalfew.threads import single_threaded_blas


def plan_analysis(
    table: Table,
    analysis: Analysis,
    validation: Table | None = None,
    limits: Limits = DEFAULT_LIMITS,
) -> Plan[Any, Any]:
    """Checks a request against its data. Raises InputError if it cannot work."""
    if validation is not None and not isinstance(analysis.method, EvaluateSpec):
        raise InputError("Only the method 'evaluate' uses validation data: leave it out.")
    samples = select_samples(table, analysis)
    method = analysis.method or _suitable_method(samples[0])
    settled = (settle_empty_cells(each, variables_used(each, method)) for each in samples)
    plans = [make_plan(Task(each, analysis.seed, limits, validation), method) for each in settled]
    return plans[0] if isinstance(analysis.response, str) else ResponsesPlan(plans)


def _suitable_method(sample: Sample) -> MethodSpec:
    designed = sample.random_effects or is_designed(sample)
    return SamsSpec() if designed else FdrSpec()


def analyze(
    data: Data | Sequence[Data],
    response: str | Sequence[str],
    method: str | Mapping[str, Any] | MethodSpec | None = None,
    *,
    seed: int = 0,
    predictors: Sequence[str] | None = None,
    ignore: Sequence[str] = (),
    categorical: Sequence[str] = (),
    random_effects: Sequence[str] = (),
    weights: str | None = None,
    scale: str = "auto",
    validation: Data | None = None,
    reporter: Reporter = SILENT,
    limits: Limits = DEFAULT_LIMITS,
) -> AnyResult:
    """Finds the variables that matter, in this process. The service gives the same result.

    Args:
        data: A path, a mapping of columns, a list of records or a data frame. A list of these is
            stacked by column name.
        response: The column to explain. A list gives a result for each, in `responses`.
        method: A name such as "sams" or "fdr", a mapping of the name and settings, or a spec such
            as `SamsSpec`. Default: `sams` for a designed experiment, and `fdr` otherwise.
        seed: The same data, settings and seed give the same result.
        predictors: The candidate columns. Default: all others, less row names and run counters.
        ignore: Columns to leave out.
        categorical: Number columns whose values are labels.
        random_effects: Columns of labels, such as whole plots or days, whose runs share an error.
        weights: A column of relative precisions.
        scale: "identity", "log", "sqrt", "reciprocal", "logit" or "percent_logit"; "auto" leaves
            it to the method.
        validation: For the method `evaluate`, the rows on which to test its metamodels.
        reporter: Hears the progress, and each model that `sams` accepts.
        limits: Bounds on the table and on the work.

    Returns:
        The method's result, with `selected`, `fit`, `summary()`, `plot()` and `predict()`.

    Raises:
        InputError: The data or settings cannot work. The message names the cause and the cure.

    Example:
        >>> runs = {"A": [-1, 1] * 4, "B": [-1, -1, 1, 1] * 2, "C": [-1] * 4 + [1] * 4}
        >>> runs["y"] = [7.1, 12.9, 7.0, 13.2, 6.8, 13.1, 7.1, 12.8]
        >>> result = analyze(runs, response="y")
        >>> result.method, result.selected
        ('sams', ['A'])
    """
    fields = {
        "response": response,
        "method": method,
        "seed": seed,
        "predictors": predictors,
        "ignore": ignore,
        "categorical": categorical,
        "random_effects": random_effects,
        "weights": weights,
        "scale": scale,
    }
    analysis = parse(Analysis, fields)
    table = stack_tables([load_table(each, limits) for each in as_sources(data)], limits)
    held_out = None if validation is None else load_table(validation, limits)
    with single_threaded_blas():
        result: AnyResult = plan_analysis(table, analysis, held_out, limits).run(reporter)
    return result
