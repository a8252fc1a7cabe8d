"""A text column's levels. Their order decides which is coded low and which high."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from vitalfew.tables.spelling import ascii_signs, plain_number

_SCALES = [
    {word: rank for rank, step in enumerate(scale.split(" < ")) for word in step.split("|")}
    for scale in (
        "-- < - < 0 < + < ++",
        "none|zero < very low < low|lo|l|min|minus < medium|med|mid|middle|m|center|centre|moderate"
        " < high|hi|h|max|plus < very high",
        "none < xs < small|s < medium|m < large|l|big < xl",
        "off|no|n|false|f|absent|without|control < on|yes|y|true|t|present|with|treated|treatment",
        "cold < cool < warm < hot",
        "slow < normal|medium < fast",
        "short|thin|light|weak < medium < long|thick|heavy|strong",
        "old|before|pre < new|after|post",
        "bajo|baja|bas|niedrig < medio|media|moyen|mittel < alto|alta|haut|hoch",
    )
]
_LOWEST = {"none", "-", "low", "lo", "off", "no", "false", "absent", "min"}
"""These come first among any other words."""


def natural_order(labels: Iterable[str]) -> list[str]:
    """Low before high, 2 before 10, and otherwise by alphabet. Never by the order of the rows."""
    folded = {label: ascii_signs(label).casefold() for label in labels}
    for scale in _SCALES:
        if all(word in scale for word in folded.values()):
            return sorted(folded, key=lambda label: (scale[folded[label]], label))
    return sorted(folded, key=lambda label: (_sort_key(folded[label]), label))


def usual_spellings(words: Sequence[str], counts: Sequence[int]) -> list[str]:
    """Takes 'Low' for 'low' where that is commoner, but keeps genotypes such as 'Aa' apart."""
    groups = defaultdict(list)
    for word, count in zip(words, counts, strict=True):
        groups[word.lower()].append((count, word))
    usual = {
        lower: max(group)[1]
        for lower, group in groups.items()
        if (len(lower) > 2 or lower in ("no", "on"))
        and all(
            word in (lower, lower.upper(), lower.title(), lower.capitalize()) for _, word in group
        )
    }
    return [usual.get(word.lower(), word) for word in words]


def _sort_key(word: str) -> tuple[int, float, str]:
    if word in _LOWEST:
        return 0, 0.0, word
    if (number := plain_number(word, ".")) is not None:
        return 1, number, ""
    return 2, 0.0, re.sub(r"(?<![\d.])\d+", lambda digits: digits[0].zfill(12), word)
