"""Checks on column names, and looking them up."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from difflib import get_close_matches

from vitalfew.errors import InputError, listed, quoted
from vitalfew.schema.tables import ReadOptions
from vitalfew.tables.spelling import ascii_signs, tidy

INDEX_NAMES = frozenset({"", "Unnamed: 0", "__index_level_0__", "...1"})
"""What pandas and R call a column of row names."""
LONGEST_NAME = 1000


def check_names(names: Sequence[str]) -> None:
    if not names:
        raise InputError("The table has no columns: send a name and a list of values for each.")
    if len(set(names)) < len(names):
        name = Counter(names).most_common(1)[0][0]
        places = [str(place) for place, other in enumerate(names, 1) if other == name]
        raise InputError(
            f"Duplicate column name {quoted(name)}, in columns {' and '.join(places[:2])}: "
            "give each column its own name."
        )
    if len(longest := max(names, key=len)) > LONGEST_NAME:
        raise InputError(
            f"The column name {quoted(longest)} is over {LONGEST_NAME:,} characters. Shorten it, "
            "or set the option `delimiter` if it is several names."
        )


def fill_names(names: Sequence[str]) -> tuple[list[str], str | None]:
    """Names for the columns that have none, and the column of row names if there is one."""
    filled = list(names)
    taken = set(names)
    if "" in taken:
        for index, name in enumerate(names):
            if not name:
                filled[index] = f"column_{index + 1}" if index else "row"
                while filled[index] in taken:
                    filled[index] += "_"
    if names and names[0] in INDEX_NAMES:
        return filled, filled[0]
    return filled, min(taken & INDEX_NAMES - {""}, default=None)


def find_labels(names: Sequence[str], options: ReadOptions) -> list[str]:
    """The columns to read as labels. In a table that is yet to be turned, none has its name."""
    return [] if options.transpose else find_columns(options.text, dict.fromkeys(names), "text")


def find_columns(wanted: Iterable[str], names: Collection[str], field: str) -> list[str]:
    """The table's own spelling of each name that the request's `field` gives."""
    return [name if name in names else _find_tidied(name, names, field) for name in wanted]


def _find_tidied(wanted: str, names: Collection[str], field: str) -> str:
    target = ascii_signs(tidy(wanted))
    same = [name for name in names if ascii_signs(tidy(name)) == target]
    if len(same) == 1:
        return same[0]
    folded = {name[:60].casefold(): name for name in list(names)[:5000]}
    close = [folded[key] for key in get_close_matches(target[:60].casefold(), folded, n=3)]
    hint = f"Did you mean {' or '.join(map(quoted, close))}? " if close else ""
    raise InputError(
        f"`{field}` names {quoted(wanted)}, which is not a column. {hint}"
        f"The columns are {listed(names, most=12)}."
    )
