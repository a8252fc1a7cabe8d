"""Decides which columns of a table are predictors, and says why the others are not."""

from collections import Counter
from dataclasses import dataclass

from vitalfew.data.bookkeeping import bookkeeping_columns
from vitalfew.data.measured import measured_columns
from vitalfew.errors import InputError, listed, quoted
from vitalfew.schema.analysis import Roles
from vitalfew.tables.names import find_columns
from vitalfew.tables.table import Table

MOST_LEVELS_UNASKED = 100
"""A text column with more is a predictor only if the caller names it."""


@dataclass(frozen=True)
class Casting:
    """Columns are positions in the table, in its order."""

    response: int
    predictors: list[int]
    categorical: set[str]
    """The number columns whose values are labels."""
    dropped: dict[str, str]
    """Name to reason."""
    notes: list[str]


def cast_columns(table: Table, roles: Roles) -> Casting:
    position = {name: at for at, name in enumerate(table.names)}
    [response] = find_columns([roles.response], position, "response")
    ignore = find_columns(roles.ignore, position, "ignore")
    categorical = set(find_columns(roles.categorical, position, "categorical"))
    _check_response(table, response, ignore, categorical)
    automatic = {}
    if roles.predictors is None:
        named = {response, *ignore, *categorical}
        automatic = {k: why for k, why in bookkeeping_columns(table).items() if k not in named}
        dropped = automatic | dict.fromkeys(ignore, "ignored")
    else:
        chosen = find_columns(roles.predictors, position, "predictors")
        _check_predictors(chosen, response, ignore)
        others = position.keys() - {response, *chosen}
        dropped = {name: "not among the predictors" for name in position if name in others}
        dropped |= dict.fromkeys(ignore, "ignored")
    predictors = [at for name, at in position.items() if name not in dropped and name != response]
    if not predictors:
        raise no_predictor_error(dropped)
    if roles.predictors is None:
        _refuse_doubtful(table, predictors, position[response], categorical, dropped)
    as_labels = categorical - dropped.keys() - table.levels.keys()
    return Casting(position[response], predictors, as_labels, dropped, _notes(automatic))


def no_predictor_error(dropped: dict[str, str]) -> InputError:
    fates = "; ".join(f"{quoted(name)}: {why}" for name, why in list(dropped.items())[:6])
    return InputError(
        f"No predictor is left ({fates or 'the response is the only column'}). Send a column "
        "that varies, and check `predictors` and `ignore`."
    )


def _check_response(table: Table, name: str, ignore: list[str], categorical: set[str]) -> None:
    for field, names in (("ignore", ignore), ("categorical", categorical)):
        if name in names:
            raise InputError(f"The response {quoted(name)} is also in `{field}`: take it out.")
    if name in table.levels:
        raise InputError(
            f"The response {quoted(name)} holds text ({listed(table.levels[name], most=4)}), not "
            "numbers. Choose another column, or code its values as numbers."
        )


def _check_predictors(chosen: list[str], response: str, ignore: list[str]) -> None:
    if not chosen:
        raise InputError("`predictors` is empty: name some columns, or leave it out to use all.")
    if response in chosen:
        raise InputError(f"The response {quoted(response)} is also in `predictors`: take it out.")
    if repeated := [name for name, count in Counter(chosen).items() if count > 1]:
        raise InputError(f"`predictors` names {listed(repeated)} twice: name each column once.")
    if both := sorted({*chosen} & {*ignore}):
        raise InputError(f"Both `predictors` and `ignore` name {listed(both)}: choose one.")


def _refuse_doubtful(
    table: Table, predictors: list[int], response: int, categorical: set[str], gone: dict[str, str]
) -> None:
    """Where using a column and dropping it could both be wrong, the caller decides."""
    for name, labels in table.levels.items():
        if len(labels) > MOST_LEVELS_UNASKED and name not in gone and name not in categorical:
            raise InputError(
                f"The text column {quoted(name)} has {len(labels):,} different labels. Name it in "
                "`ignore`; or in `categorical`, if it really is a factor."
            )
    if measured := measured_columns(table, predictors, response, {*categorical, *table.levels}):
        names = listed((table.names[at] for at in measured), most=40)
        looks, it = ("looks", "it") if len(measured) == 1 else ("look", "them")
        raise InputError(
            f"This is a designed experiment, but {names} {looks} measured rather than set, as "
            f"another response would. Name {it} in `ignore`; or, to use {it}, list all the "
            "columns to use in `predictors`."
        )


def _notes(automatic: dict[str, str]) -> list[str]:
    return [
        f"Not used as predictors ({reason}): "
        f"{listed(name for name, why in automatic.items() if why == reason)}. "
        "To use such a column, list it in `predictors`."
        for reason in dict.fromkeys(automatic.values())
    ]
