"""Fits users' names to a plot: short enough, and in fonts that have their characters."""

import logging
import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache

from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font

PAD = "\N{NO-BREAK SPACE}"
"""An SVG drops a plain space at either end of a text."""
_USUAL = "DejaVu Sans"
_LAST_RESORT = "Last Resort High-Efficiency"
"""Comes with matplotlib, and shows a character's script. Unless it is named, using it warns."""
_UNIT = re.compile(r"(?<=\S)[ _][(\[][^()\[\]]*[)\]](?=$|[:^]| or )")
_UNPRINTABLE = ("Cc", "Cs", "Cn", "Zl", "Zp")


def font_families(text: str) -> list[str]:
    families = [_USUAL]
    lacking = {ord(character) for character in set(text) if not character.isascii()}
    for family in _installed() if lacking else ():
        if found := lacking & _characters(family):
            families += [family] * (family != _USUAL)
            lacking -= found
        if not lacking:
            break
    return [*families, "sans-serif", *[_LAST_RESORT] * bool(lacking)]


@contextmanager
def any_font_weight() -> Iterator[None]:
    """Many fonts for other scripts have no bold, which is no cause for a warning."""

    def matters(record: logging.LogRecord) -> bool:
        return "font weight" not in str(record.msg)

    logger = logging.getLogger("matplotlib.font_manager")
    logger.addFilter(matters)
    try:
        yield
    finally:
        logger.removeFilter(matters)


@cache
def _installed() -> list[str]:
    """Upright text fonts, the plainest first."""
    names = {
        font.name
        for font in fontManager.ttflist
        if font.style == "normal" and font.weight in (400, "normal") and font.name != _LAST_RESORT
    }
    return sorted(
        names, key=lambda name: (name != _USUAL, "Sans" not in name, "Mono" in name, name)
    )


@cache
def _characters(family: str) -> frozenset[int]:
    try:
        return frozenset(get_font(findfont(FontProperties(family=[family]))).get_charmap())
    except (OSError, RuntimeError):  # a font that FreeType cannot use
        return frozenset()


def labels(names: Sequence[str], longest: int = 36) -> list[str]:
    """Shortened, but only so far that they stay different from each other."""
    for length in range(longest, 4 * longest, 6):
        short = [label(name, length) for name in names]
        if len(set(short)) == len(set(names)):
            return short
    return [label(name, 4 * longest) for name in names]


def label(name: str, longest: int = 36) -> str:
    """Each factor of a long term gives up its unit, then its middle: the ends differ most."""
    text = "".join("\ufffd" if unicodedata.category(c) in _UNPRINTABLE else c for c in name)
    if len(text) > longest:
        text = _UNIT.sub("", text)
    if len(text) <= longest:
        return text
    parts = text.split(":", 2)
    room = longest // len(parts)
    spare = sum(max(0, room - len(part)) for part in parts)
    room += spare // max(1, sum(len(part) > room for part in parts))
    return ":".join(
        part if len(part) <= room else f"{part[: room - room // 3 - 1]}…{part[-(room // 3) :]}"
        for part in parts
    )
