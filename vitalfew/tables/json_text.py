"""JSON, measured before it is parsed."""

import json
import re
from collections import Counter
from typing import Any

import numpy as np
import orjson

from vitalfew.errors import InputError, LimitError, quoted
from vitalfew.limits import Limits
from vitalfew.schema.tables import ReadOptions
from vitalfew.tables.memory import read_object
from vitalfew.tables.table import Table

_NOT_STRUCTURE = bytes(set(range(256)) - set(b'[]{}",:'))
_STRING = re.compile(rb'("(?:[^"\\]++|\\.)*+"?)', re.DOTALL)
_LONGEST_RECORD = 1 << 24
_JSON_LINES = re.compile(rb"\s*\{[^\r\n]*+(?<=[} ])[\r\n]\s*\{")
_CHUNK = 1 << 20


def parse_json(content: bytes, limits: Limits) -> Any:
    """Raises InputError for broken JSON or a repeated key, and LimitError past a limit."""
    content = content.removeprefix(b"\xef\xbb\xbf")
    n_keys = _measure(content, limits)
    try:
        document = orjson.loads(content)
    except orjson.JSONDecodeError as error:
        raise InputError(
            f"The JSON is not valid at line {error.lineno}, column {error.colno}: {error.msg}. "
            "Check quotes, commas and brackets there, and write null for an empty cell."
        ) from None
    if _count_keys(document) != n_keys:
        json.loads(content, object_pairs_hook=_refuse_repeats, parse_int=len, parse_float=len)
    return document


def read_json(content: bytes, limits: Limits, options: ReadOptions) -> Table:
    if b"N" in content and b"NaN" in content:  # as Python's json module writes an empty cell
        _measure(content, limits)
        parts = _STRING.split(content)
        parts[::2] = [part.replace(b"NaN", b"null") for part in parts[::2]]
        content = b"".join(parts)
    if _JSON_LINES.match(content, 0, _LONGEST_RECORD):
        content = b"[%s]" % b",\n".join(line for line in content.splitlines() if line.strip())
    return read_object(_unwrapped(parse_json(content, limits)), limits, options)


def _unwrapped(document: Any) -> Any:
    """The table inside {"data": ...}, unless `data` is just one of the columns."""
    inner = document.get("data") if isinstance(document, dict) else None
    parts = list(inner.values()) if isinstance(inner, dict) else inner
    if not isinstance(parts, list) or not parts or not isinstance(parts[0], list | dict):
        return document
    if isinstance(inner, list) and isinstance(parts[0], list) and "columns" in document:
        return [document["columns"], *inner]
    return inner


def _measure(content: bytes, limits: Limits) -> int:
    """Checks depth and size, and counts the keys, from the punctuation outside strings."""
    if b"\\" in content:
        content = content.replace(b"\\\\", b"").replace(b'\\"', b"")
    depth = n_keys = n_values = 0
    in_string = False
    for start in range(0, len(content), _CHUNK):
        marks = np.frombuffer(content[start : start + _CHUNK].translate(None, _NOT_STRUCTURE), "u1")
        if len(marks) == 0:
            continue
        inside = np.logical_xor.accumulate(marks == ord('"')) ^ in_string
        in_string, marks = bool(inside[-1]), marks[~inside]
        n_keys += int(np.count_nonzero(marks == ord(":")))
        n_values += int(np.count_nonzero(marks == ord(",")))
        brackets = marks[marks >= ord("[")]
        depths = depth + np.cumsum(np.where((brackets == ord("[")) | (brackets == ord("{")), 1, -1))
        if depths.max(initial=0) > limits.max_json_depth:
            raise LimitError(
                f"The JSON is nested more than {limits.max_json_depth} deep (max_json_depth): "
                "send columns or records of plain values."
            )
        depth = int(depths[-1]) if len(depths) else depth
        if n_values > limits.max_cells + 2 * limits.max_columns:  # with room for lists of names
            raise LimitError(
                f"The JSON is over the limit of {limits.max_cells:,} cells (max_cells): send fewer."
            )
    return n_keys


def _count_keys(value: Any) -> int:
    """Passes over lists that start with a plain value, so it may count too few."""
    parts = value.values() if isinstance(value, dict) else value
    own = len(value) if isinstance(value, dict) else 0
    if not isinstance(value, dict | list) or (
        not own and not isinstance(next(iter(parts), 0), dict)
    ):
        return 0
    if {dict, list}.isdisjoint(map(type, parts)):
        return own
    return own + sum(map(_count_keys, parts))


def _refuse_repeats(pairs: list[tuple[str, Any]]) -> None:
    for key, count in Counter(key for key, _ in pairs).most_common(1):
        if count > 1:
            raise InputError(f"Duplicate name {quoted(key)} in a JSON object: give each its own.")
