"""The order of a text column's labels. It decides which level is coded low and which high."""

import re
from collections.abc import Iterable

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


def natural_order(labels: Iterable[str]) -> list[str]:
    """Low before high, 2 before 10, and otherwise by alphabet. Never by the order of the rows."""
    folded = {label: ascii_signs(label).casefold() for label in labels}
    for scale in _SCALES:
        if all(word in scale for word in folded.values()):
            return sorted(folded, key=lambda label: (scale[folded[label]], label))
    return sorted(folded, key=lambda label: (_sort_key(folded[label]), label))


def _sort_key(word: str) -> tuple[int, float, str]:
    if word == "none":
        return 0, 0.0, ""
    if (number := plain_number(word, ".")) is not None:
        return 1, number, ""
    return 2, 0.0, re.sub(r"(?<![\d.])\d+", lambda digits: digits[0].zfill(12), word)
