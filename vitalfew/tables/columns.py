"""Gives each column its type, and refuses what could be read in two ways."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from vitalfew.arrays import Flags, Floats
from vitalfew.errors import InputError, listed, quoted
from vitalfew.schema.tables import ReadOptions
from vitalfew.tables.cells import Cells
from vitalfew.tables.levels import natural_order, usual_spellings
from vitalfew.tables.names import check_names
from vitalfew.tables.spelling import (
    MISSING_NUMBER,
    ascii_signs,
    number_label,
    proven_marks,
    readings,
    split_unit,
)
from vitalfew.tables.table import Table

LARGEST = 1e100
"""Anything larger marks a failed run, and would overflow a sum of squares."""

_UNTHREADED_ROWS = 10_000
"""For longer columns BLAS starts threads, which cost more than they save."""
_SLIP = re.compile(r"[！-～]|\w[.。]$")
"""Full-width letters, or a full stop after a label."""
_TRUTH = {"false": 0.0, "true": 1.0}
_SIGNS = {"-": -1.0, "+": 1.0}
_INFINITE = {"inf": np.inf, "+inf": np.inf, "infinity": np.inf, "-inf": -np.inf}


def type_columns(cells: Cells, options: ReadOptions) -> Table:
    """The finished table. It takes over `cells.values`."""
    check_names(cells.names)
    if cells.values.size == 0:
        raise InputError("The table has no rows of data: put one run in each row under the names.")
    words = list(cells.reader.words)
    levels = {}
    for index, is_word in cells.is_word.items():
        column = _Column(cells, index, is_word, words)
        if column.name in cells.labels or not column.read_as_numbers(options):
            levels[column.name] = column.read_as_labels()
    _blank_declared_numbers(cells, levels, options.missing)
    _check_magnitudes(cells)
    return Table(cells.names, cells.values, levels, cells.units, cells.row_names, cells.notes)


class _Column:
    """A column that holds words, and perhaps numbers too."""

    def __init__(self, cells: Cells, index: int, is_word: Flags, words: Sequence[str]) -> None:
        self.cells, self.index, self.name = cells, index, cells.names[index]
        self.values: Floats = cells.values[index]
        self.word_rows = np.flatnonzero(is_word)
        self.number_rows = np.flatnonzero(~is_word & ~np.isnan(self.values))
        self.numbers = self.values[self.number_rows]
        codes, self.word_of_row = np.unique(self.values[is_word], return_inverse=True)
        self.words = [words[int(code)] for code in codes]

    def read_as_numbers(self, options: ReadOptions) -> bool:
        """False, with nothing changed, if this is a column of labels."""
        meanings = self._coded_meanings() or self._spelled_meanings(options)
        is_text = np.array([meaning is None for meaning in meanings])[self.word_of_row]
        by_row = np.array(meanings, dtype=np.float64)[self.word_of_row]
        n_numbers = len(self.numbers) + np.count_nonzero(~np.isnan(by_row))
        if not is_text.any():
            self.values[self.word_rows] = by_row
            return True
        if n_numbers < is_text.sum() or self.name == self.cells.row_names:
            return False
        raise self._fault(
            self.words[self.word_of_row[is_text.argmax()]],
            "is not a number, but the column holds numbers. Correct it; or, if it marks an empty "
            "cell, give it in the option `missing`; or, if the column holds labels, name the "
            "column in the option `text`.",
        )

    def read_as_labels(self) -> list[str]:
        numbers, number_of_row = np.unique(self.numbers, return_inverse=True)
        spelled = [number_label(number) for number in numbers]
        words = self.words if self.name in self.cells.labels else self._in_one_spelling()
        labels = natural_order({*words, *spelled})
        code = {label: position for position, label in enumerate(labels)}
        self.values[self.word_rows] = np.array([code[w] for w in words])[self.word_of_row]
        self.values[self.number_rows] = np.array([code[w] for w in spelled])[number_of_row]
        return labels

    def _in_one_spelling(self) -> list[str]:
        known = set(self.words)
        bare = [
            ascii_signs(word).rstrip(".。") if _SLIP.search(word) else word for word in self.words
        ]
        words = [new if new in known else old for old, new in zip(self.words, bare, strict=True)]
        counts = Counter[str]()
        for word, count in zip(words, np.bincount(self.word_of_row).tolist(), strict=True):
            counts[word] += count
        spelling = dict(zip(counts, usual_spellings([*counts], [*counts.values()]), strict=True))
        usual = [spelling[word] for word in words]
        if changed := [old for old, new in zip(self.words, usual, strict=True) if old != new]:
            self.cells.notes.append(
                f"In {quoted(self.name)}, read {listed(changed)} as the label that differs only "
                "in case, width or a full stop. To keep them apart, name the column in the "
                "option `text`."
            )
        return usual

    def _coded_meanings(self) -> list[float | None]:
        """For truth values, and for minus and plus round a centre point."""
        folded = [ascii_signs(word).casefold() for word in self.words[:8]]
        if len(folded) < len(self.words):
            return []
        if set(folded) <= _TRUTH.keys() and np.isin(self.numbers, (0, 1)).all():
            return [_TRUTH[word] for word in folded]
        if set(folded) == _SIGNS.keys() and len(self.numbers) and not self.numbers.any():
            return [_SIGNS[word] for word in folded]
        return []

    def _spelled_meanings(self, options: ReadOptions) -> list[float | None]:
        """The number that each word spells: NaN for an empty cell, None for other text."""
        texts, unit = self._without_unit()
        found = [readings(text) for text in texts]
        if len(self.numbers) == 0 and 2 * sum(map(bool, found)) < len(found) - 1:
            return [None] * len(found)
        mark = self.cells.reader.mark if options.decimal else self._own_mark(texts, found)
        meanings = [
            np.nan
            if text.lower() in MISSING_NUMBER
            else by_mark.get(mark, _INFINITE.get(text.lower()))
            for text, by_mark in zip(texts, found, strict=True)
        ]
        if unit and None not in meanings:
            self.cells.units.setdefault(self.name, unit)
        return meanings

    def _without_unit(self) -> tuple[list[str], str]:
        """Takes off a unit that most cells carry. Among bare numbers, '1O' is just a slip."""
        parts = [split_unit(word) for word in self.words]
        unit, count = Counter(unit for _, unit in parts).most_common(1)[0]
        spaced = any(word.endswith(" " + unit) for word in self.words)
        is_unit = not unit.isalpha() or spaced or count > 4  # unlike the labels 1a and 2a
        if not unit or not is_unit or len(self.numbers) >= len(self.word_rows):
            return self.words, ""
        pairs = zip(parts, self.words, strict=True)
        return [bare if own == unit else word for (bare, own), word in pairs], unit

    def _own_mark(self, texts: Sequence[str], found: Sequence[dict[str, float]]) -> str:
        """The column's decimal mark, which need not be the file's."""
        usual = self.cells.reader.mark
        proven = proven_marks(texts)
        if not proven:
            for word, text, by_mark in zip(self.words, texts, found, strict=True):
                if len(set(by_mark.values())) > 1 and usual not in ascii_signs(text):
                    one, other = map(number_label, by_mark.values())
                    raise self._fault(
                        word,
                        f"is ambiguous: it could be {one} or {other}. Set the option `decimal` "
                        "to point or comma.",
                    )
        has_fractions = (self.numbers != np.round(self.numbers)).any()
        return usual if has_fractions or not proven else Counter(proven).most_common(1)[0][0]

    def _fault(self, word: str, complaint: str) -> InputError:
        row = self.word_rows[(self.word_of_row == self.words.index(word)).argmax()]
        return InputError(f"{self.cells.locate(self.index, int(row))}: {quoted(word)} {complaint}")


def _blank_declared_numbers(
    cells: Cells, levels: dict[str, list[str]], missing: Sequence[str]
) -> None:
    meanings = [readings(text).get(cells.reader.mark, _INFINITE.get(text)) for text in missing]
    if markers := [meaning for meaning in meanings if meaning is not None]:
        for name, column in zip(cells.names, cells.values, strict=True):
            if name not in levels:
                column[np.isin(column, markers)] = np.nan


def _check_magnitudes(cells: Cells) -> None:
    with np.errstate(all="ignore"):
        # One quick pass clears every complete column of ordinary numbers.
        parts = np.array_split(cells.values, 1 + cells.values.shape[1] // _UNTHREADED_ROWS, axis=1)
        squares = np.sum([np.vecdot(part, part) for part in parts], axis=0)
        doubtful = np.flatnonzero(~(squares <= LARGEST**2))
    for index in doubtful.tolist():
        too_large = np.abs(cells.values[index]) > LARGEST
        if too_large.any():
            row = int(too_large.argmax())
            raise InputError(
                f"{cells.locate(index, row)}: {number_label(cells.values[index, row])} is too "
                "large to compute with. If the run failed, leave the cell empty, or give the "
                "value in the option `missing`."
            )
