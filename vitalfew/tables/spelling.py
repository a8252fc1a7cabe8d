"""The ways in which people write numbers, names and nothing."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

MISSING = frozenset(
    {"", "NA", "N/A", "n/a", "#N/A", "#NA", "<NA>", "NaN", "nan", "-nan", "NAN", "NULL", "null"}
)
MISSING_NUMBER = frozenset({".", "*", "na", "n/a", "n.a.", "#nv", "#n/d", "\\n"})
"""In lower case, and empty only among numbers: elsewhere `Na` or `*` can be a label."""
MARKS = {"point": ".", "comma": ","}
COMMENT = re.compile(r"\s*(#(?![A-Z/0]+[!?]|N/?[AVD]$|#*$(?<=###))|%|//|!)")
"""How a comment starts. A spreadsheet's errors, such as #DIV/0! and ####, are none."""
RULE = re.compile(r"(?=.*(---|===|___|:--|--:|──))[-=_:+|\s─-╿]+")
"""A line drawn under the names, or round the table."""

_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200e\u200f\u2060\ufeff"))
_DASHES = str.maketrans(dict.fromkeys("−–‐‑‒", "-"))
PLAIN_NUMBER = {
    mark: re.compile(rf"[+-]?(?:\d+(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]?\d+)?", re.ASCII)
    for mark in ".,"
}
_GROUPED = {
    mark: re.compile(
        # In threes, or in twos and then three as in India.
        rf"[+-]?[1-9]\d{{0,2}}(?:([{other} '’])\d{{3}}(?:\1\d{{3}})*"
        rf"|(?:[{other}]\d\d)+[{other}]\d{{3}})(?:[{mark}]\d*)?",
        re.ASCII,
    )
    for mark, other in ((".", ","), (",", "."))
}
_FORTRAN_EXPONENT = re.compile(r"(?<=\d)[dD](?=[+-]\d+$)")
_WITH_UNIT = re.compile(
    r"([+-]?)([$€£¥]?) ?([+-]?[.,]?\d(?:[\d.,' ]{0,30}\d)?) ?([%‰$€£¥]|(?:°|[^\W\d_])[\w/°]{0,9})?"
)


def tidy(text: str) -> str:
    """A name or label without what cannot be seen: padding, line breaks, split accents."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text.translate(_INVISIBLE))
    return " ".join(text.split())


def plain_number(text: str, mark: str) -> float | None:
    return float(text.replace(",", ".")) if PLAIN_NUMBER[mark].fullmatch(text) else None


def readings(text: str) -> dict[str, float]:
    """The number that a text stands for under each decimal mark that makes it one."""
    text = _FORTRAN_EXPONENT.sub("e", ascii_signs(text))
    if text.startswith("(") and text.endswith(")"):  # an accountant's minus
        text = "-" + text[1:-1]
    found = {}
    for mark in ".,":
        if (number := plain_number(text, mark)) is not None:
            found[mark] = number
        elif _GROUPED[mark].fullmatch(text):
            found[mark] = float(re.sub(rf"[^\d{mark}-]", "", text).replace(",", "."))
    return found


def ascii_signs(text: str) -> str:
    return text if text.isascii() else unicodedata.normalize("NFKC", text).translate(_DASHES)


def split_unit(text: str) -> tuple[str, str]:
    """'12 kg' as ('12', 'kg'). The unit is empty for any text but a number with a unit."""
    if match := _WITH_UNIT.fullmatch(text.translate(_DASHES)):
        sign, currency, digits, suffix = match.groups("")
        return sign + digits, currency + suffix
    return text, ""


def looks_numeric(text: str) -> bool:
    return bool(PLAIN_NUMBER["."].fullmatch(text) or readings(split_unit(text)[0]))


def proven_marks(texts: Iterable[str]) -> list[str]:
    """The decimal mark of each text that is a number under only one."""
    return [next(iter(found)) for found in map(readings, texts) if len(found) == 1]


def guess_mark(rows: Sequence[Sequence[str]], semicolons: bool) -> str:
    """The decimal mark to read with. Numbers with the other one are judged column by column."""
    if not semicolons and not any("," in cell for row in rows for cell in row):
        return "."
    marked = [cell for row in rows for cell in row if "," in cell or "." in cell]
    proven = proven_marks(marked)
    if proven or not semicolons:
        return "," if proven.count(",") > proven.count(".") else "."
    # Semicolons come from countries that write 1,234 for a fraction, and 1.200 above 900.
    commas = any("," in cell and readings(cell) for cell in marked)
    thousands = any(
        any(re.fullmatch(r"\d{3}", cell) for cell in column) and "." in "".join(column)
        for column in zip(*rows, strict=False)
    )
    return "," if commas or thousands else "."


def number_label(number: float) -> str:
    """The shortest text that gives the number back."""
    return repr(float(number) + 0.0).removesuffix(".0")
