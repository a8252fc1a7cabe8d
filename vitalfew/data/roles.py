"""Decides which columns of a table are predictors, and says why the others are not."""

from collections import Counter
from dataclasses import dataclass
from itertools import combinations

from vitalfew.data.bookkeeping import bookkeeping_columns
from vitalfew.data.measured import other_outputs
from vitalfew.data.outcomes import outcome_columns, status_columns, switch_notes
from vitalfew.data.tuners import tuner_columns
from vitalfew.errors import InputError, listed, quoted
from vitalfew.schema.analysis import Roles
from vitalfew.schema.base import as_list
from vitalfew.tables.names import find_columns
from vitalfew.tables.table import Table
from vitalfew.tables.transpose import refuse_row_as_column

MOST_LEVELS_UNASKED = 100
"""A text column with more is a predictor only if the caller names it."""
_OUTCOME = "records how a run ended"
_EXCLUSIVE = ("response", "predictors", "ignore", "weights", "random_effects")


@dataclass(frozen=True)
class Assignment:
    """Columns are positions in the table, in its order."""

    responses: list[int]
    predictors: list[int]
    categorical: set[str]
    """The number columns whose values are labels."""
    random_effects: list[int]
    weights: int | None
    dropped: dict[str, str]
    """Name to reason."""
    notes: list[str]
    statuses: list[str]
    """The columns that say how each run ended, and have no other role."""


def assign_roles(table: Table, roles: Roles) -> Assignment:
    position = {name: at for at, name in enumerate(table.names)}
    refuse_row_as_column(table, roles.responses)
    named = {
        field: find_columns(as_list(getattr(roles, field)), position, field) for field in _EXCLUSIVE
    }
    categorical = set(find_columns(roles.categorical, position, "categorical"))
    _check_names(table, named, categorical)
    taken = {*named["response"], *named["weights"], *named["random_effects"]}
    automatic, statuses = {}, status_columns(table)
    records, parameters = tuner_columns(table)
    if roles.predictors is None:
        spoken_for = {*taken, *named["ignore"], *categorical, *parameters}
        known = bookkeeping_columns(table) | dict.fromkeys(statuses, _OUTCOME) | records
        automatic = {name: why for name, why in known.items() if name not in spoken_for}
        dropped = dict(automatic)
    elif not roles.predictors:
        raise InputError("`predictors` is empty: name some columns, or leave it out to use all.")
    else:
        others = position.keys() - {*taken, *named["predictors"]}
        dropped = {name: "not among the predictors" for name in position if name in others}
    dropped |= dict.fromkeys(named["ignore"], "ignored")
    predictors = [at for name, at in position.items() if name not in dropped and name not in taken]
    if not predictors:
        raise no_predictor_error(dropped)
    responses = [position[name] for name in named["response"]]
    if roles.predictors is None:
        for find in (_outcomes, _outputs):
            found = find(table, predictors, responses, categorical | parameters)
            automatic |= found
            dropped |= found
            if not (predictors := [at for at in predictors if table.names[at] not in found]):
                raise no_predictor_error(dropped)
        _refuse_many_labels(table, {*categorical, *dropped, *taken})
    return Assignment(
        responses=responses,
        predictors=predictors,
        categorical=categorical - dropped.keys() - table.levels.keys() - taken,
        random_effects=[position[name] for name in named["random_effects"]],
        weights=next((position[name] for name in named["weights"]), None),
        dropped=dropped,
        notes=[
            *_notes(automatic),
            *_label_notes(table, named["response"]),
            *switch_notes(table, predictors, responses),
        ],
        statuses=[name for name in statuses if name in dropped],
    )


def no_predictor_error(dropped: dict[str, str]) -> InputError:
    fates = "; ".join(f"{quoted(name)}: {why}" for name, why in list(dropped.items())[:6])
    return InputError(
        f"No predictor is left ({fates or 'the response is the only column'}). Send a column "
        "that varies, and check `predictors` and `ignore`."
    )


def _check_names(table: Table, named: dict[str, list[str]], categorical: set[str]) -> None:
    """A column has one role, and the weights are numbers, and a response numbers or two labels."""
    for first, second in combinations(named, 2):
        if both := sorted({*named[first]} & {*named[second]}):
            if first == "response":
                raise InputError(f"The response {listed(both)} is also in `{second}`: take it out.")
            raise InputError(f"Both `{first}` and `{second}` name {listed(both)}: choose one.")
    for field in named.keys() - {"ignore"}:
        if repeated := [name for name, count in Counter(named[field]).items() if count > 1]:
            raise InputError(f"`{field}` names {listed(repeated)} twice: name each column once.")
    for role, field in (("response", "response"), ("column of weights", "weights")):
        for name in named[field]:
            if name in categorical:
                raise InputError(
                    f"The {role} {quoted(name)} is also in `categorical`: take it out."
                )
            if name in table.levels and (field, len(table.levels[name])) != ("response", 2):
                raise InputError(
                    f"The {role} {quoted(name)} holds text ({listed(table.levels[name], most=4)}), "
                    "not numbers. Choose another column, or code its values as numbers."
                )


def _refuse_many_labels(table: Table, spoken_for: set[str]) -> None:
    for name, labels in table.levels.items():
        if len(labels) > MOST_LEVELS_UNASKED and name not in spoken_for:
            raise InputError(
                f"The text column {quoted(name)} has {len(labels):,} different labels. Name it in "
                "`ignore`; or in `categorical`, if it really is a factor."
            )


def _outcomes(
    table: Table, predictors: list[int], responses: list[int], inputs: set[str]
) -> dict[str, str]:
    """Name to reason. The `inputs` are known to have been set."""
    records, doubtful = outcome_columns(table, predictors, responses, inputs)
    if doubtful:
        raise InputError(
            f"{listed(table.names[at] for at in doubtful)} tells exactly which runs failed, and "
            "looks recorded rather than set. Name it in `ignore`; or, if it is a setting, list all "
            "the columns to use in `predictors`."
        )
    return {table.names[at]: _OUTCOME for at in records}


def _outputs(
    table: Table, predictors: list[int], responses: list[int], inputs: set[str]
) -> dict[str, str]:
    """Name to reason. Where to use a column or to drop it could be wrong, the caller decides."""
    outputs, doubtful = other_outputs(table, predictors, responses, {*inputs, *table.levels})
    if doubtful:
        names = listed((table.names[at] for at in sorted(doubtful + outputs)), most=40)
        looks, it = ("look", "them") if doubtful[1:] or outputs else ("looks", "it")
        raise InputError(
            f"{names} {looks} measured rather than set, as another response would. Name {it} in "
            f"`ignore` or in `response`; or, to use {it}, list all the columns to use in "
            "`predictors`."
        )
    return {table.names[at]: "another output: the inputs explain it" for at in outputs}


def _label_notes(table: Table, responses: list[str]) -> list[str]:
    return [
        f"{quoted(name)} counts as 0 for {quoted(labels[0])} and 1 for {quoted(labels[1])}."
        for name in responses
        if (labels := table.levels.get(name))
    ]


def _notes(automatic: dict[str, str]) -> list[str]:
    return [
        f"Not used as predictors ({reason}): "
        f"{listed(name for name, why in automatic.items() if why == reason)}. "
        "To use such a column, list it in `predictors`."
        for reason in dict.fromkeys(automatic.values())
    ]
