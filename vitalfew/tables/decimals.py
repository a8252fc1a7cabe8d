"""Three ways to turn many cells into numbers at once. Each rounds as `float` does.

Each takes the cells that are `waiting`, which all end in a digit, and fills in `values`.
"""

import numpy as np
import orjson

from vitalfew.arrays import Bits, Flags, Floats
from vitalfew.tables.cells import pack_numbers
from vitalfew.tables.spans import SPACE, Bytes, Spans

COMMA, MINUS, POINT, ZERO = b",-.0"

_EACH_BYTE = 0x0101010101010101
_LAST_BYTES = np.array([(1 << 64) - (1 << 8 * (8 - size)) for size in range(9)], np.uint64)
_DIVISORS = np.ones(65)
"""By the number of bits before the point."""
_DIVISORS[:64:8] = 10.0 ** np.arange(7, -1, -1)


def read_digits(data: Bytes, cells: Spans, waiting: Flags, values: Floats) -> Flags:
    """Reads cells such as 0, 1 and -1, of which coded designs consist. Says which it read."""
    sizes = cells.stops - cells.starts
    negative = (sizes == 2) & (data.take(cells.starts) == MINUS)
    digits = (data.take(cells.stops - 1) - ZERO).view(np.int8)
    done: Flags = waiting & ((sizes == 1) | negative)
    np.copyto(values, digits * (1 - 2 * negative.view(np.int8)), where=done)
    return done


def read_short(data: Bytes, cells: Spans, waiting: Flags, values: Floats) -> Flags:
    """Reads cells of a sign and up to eight digits and point, each as one 64-bit word.

    The digits make an exact integer and the power of ten is exact, so their quotient is rounded
    only once. Says which cells it read.
    """
    negative = data.take(cells.starts) == MINUS
    sizes = cells.stops - cells.starts - negative
    padded = np.concatenate([np.zeros(8, np.uint8), data])
    words: Bits = np.ndarray(len(data), "<u8", padded.data, strides=1)[cells.stops]
    words ^= ZERO * _EACH_BYTE
    words &= _LAST_BYTES.take(sizes, mode="clip")  # a byte per digit, the first in the lowest
    point = (words.view(np.uint8) == POINT ^ ZERO).view(np.uint64)
    before_point = np.maximum(point, 1) - 1
    words ^= point * (POINT ^ ZERO)
    only_digits = (words.view(np.uint8) > 9).view(np.uint64) == 0
    done: Flags = waiting & (sizes <= 8) & only_digits & (np.bitwise_count(point) <= 1)
    words += (words & before_point) * 255  # moves those digits up a byte, over the point
    divisors = _DIVISORS.take(np.bitwise_count(point - 1)) * (1 - 2 * negative.view(np.int8))
    np.divide(_join_digits(words), divisors, out=values, where=done)
    return done


def _join_digits(words: Bits) -> Floats:
    """Eight digits become four pairs, then two fours, then one number."""
    for digits, mask in ((1, 0x00FF00FF00FF00FF), (2, 0x0000FFFF0000FFFF), (4, 0xFFFFFFFF)):
        words *= (10**digits << 8 * digits) + 1
        words >>= 8 * digits
        words &= mask
    return words.view(np.int64).astype(np.float64)


def read_json_numbers(data: Bytes, cells: Spans, waiting: Flags, values: Floats) -> int | None:
    """Reads all as one JSON array, or returns the position of a cell that is no JSON number."""
    count = int(np.count_nonzero(waiting))
    if count == 0:
        return None
    if 2 * count < len(waiting):
        chosen = cells[np.flatnonzero(waiting)]
        stops = np.cumsum(chosen.stops - chosen.starts + 1)
        text = data[np.concatenate([[0], chosen.offsets()])]
    else:
        stops, text = cells.stops[waiting], data.copy()
        text[cells[np.flatnonzero(~waiting)].offsets()] = SPACE
    if (is_comma := text == COMMA).any():
        fault = int(is_comma.argmax())
    else:
        text[stops] = COMMA
        text[0], text[stops[-1]] = b"[]"
        try:
            values[waiting] = pack_numbers(orjson.loads(text[: stops[-1] + 1].data))
            return None
        except orjson.JSONDecodeError as error:
            fault = error.pos
    return int(np.flatnonzero(waiting)[min(count - 1, int(np.searchsorted(stops, fault)))])
