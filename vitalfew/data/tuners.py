"""The tables that tuning programs export, whose names say which columns were set."""

import re
from dataclasses import dataclass

from vitalfew.tables.table import Table


@dataclass(frozen=True)
class _Export:
    program: str
    signs: str
    """A table is this export if one name matches and it has `parameters`; or else, if two do."""
    records: str
    """What the program itself writes of a trial."""
    parameters: str | None = None


_EXPORTS = (
    _Export(
        "Optuna",
        signs=r"number|state|value|values_\w+|datetime_(start|complete)",
        records=r"number|state|duration|value|datetime_(start|complete)"
        r"|(values?|user_attrs|system_attrs|intermediate_values|constraints)_.+",
        parameters=r"params_.+",
    ),
    _Export(
        "scikit-learn",
        signs=r"mean_fit_time|(mean|rank)_test_.+",
        records=r"params|iter|(mean|std)_(fit|score)_time|(mean|std|rank|split\d+)_(test|train)_.+",
        parameters=r"param_.+",
    ),
    _Export(
        "Ray Tune",
        signs=r"trial_id|training_iteration|time_total_s|logdir",
        records=r".+",  # Metrics have any name.
        parameters=r"config[/.].+",
    ),
    _Export(
        "Ax",
        signs=r"trial_index|arm_name",
        records=r"trial_(index|status)|arm_name|generation_(method|node)|is_feasible"
        r"|((fail|status)_)?reason",
    ),
    _Export(
        "Weights & Biases",
        signs=r"Sweep|Created|_runtime|_timestamp|_wandb",
        records=r"Name|ID|State|Notes|User|Tags|Created|Updated|End Time|Runtime|Sweep|Agent"
        r"|Hostname|_(runtime|timestamp|step|wandb.*)",
    ),
)


def tuner_columns(table: Table) -> tuple[dict[str, str], set[str]]:
    """A program's own records, name to reason; and the parameters that it set."""
    lines = "\n".join(name for name in table.names if "\n" not in name)
    for export in _EXPORTS:
        parameters = _matches(export.parameters, lines) if export.parameters else {}
        if export.parameters and not parameters:
            continue
        if len(_matches(export.signs, lines)) >= (1 if parameters else 2):
            reason = f"{export.program}'s record of a trial"
            records = [name for name in _matches(export.records, lines) if name not in parameters]
            return dict.fromkeys(records, reason), set(parameters)
    return {}, set()


def _matches(pattern: str, lines: str) -> dict[str, None]:
    """In one pass, as a table may have 100,000 names."""
    return dict.fromkeys(found[1] for found in re.finditer(f"\n({pattern})(?=\n)", f"\n{lines}\n"))
