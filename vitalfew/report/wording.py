"""Counts and lists, as a sentence has them."""

from collections.abc import Sequence

_MOST_NAMED = 8
CRITERIA = {"entropy": "entropy", "aicc": "AICc", "bic": "BIC", "rss": "residual sum of squares"}


def counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def joined(names: Sequence[str], word: str = "and") -> str:
    shown = list(names)
    if len(shown) > _MOST_NAMED + 1:
        shown[_MOST_NAMED:] = [f"{len(shown) - _MOST_NAMED:,} more"]
    return shown[0] if len(shown) == 1 else f"{', '.join(shown[:-1])} {word} {shown[-1]}"


def swaps(replaceable: Sequence[str], stand_ins: Sequence[str]) -> str:
    """How the models that fit exactly as well differ, as an aside."""
    if not (replaceable and stand_ins):
        return ""
    return f" (or {joined(stand_ins, 'or')} in place of {joined(replaceable, 'or')})"


def changes(before: Sequence[str], after: Sequence[str]) -> str:
    moves = {
        "adds": [name for name in after if name not in before],
        "drops": [name for name in before if name not in after],
    }
    return ", and ".join(f"{verb} {joined(names)}" for verb, names in moves.items() if names)
