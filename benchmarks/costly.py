"""Requests that are cheap to send and costly to serve, for the flood benchmark and the tests."""

from typing import Any

import numpy as np

Request = dict[str, Any]


def _table(rows: int, columns: int, name_length: int = 1) -> dict[str, Any]:
    random = np.random.default_rng(0)
    x = random.choice([-1, 1], (columns, rows))
    y = 3 * x[0] + 2 * x[0] * x[1] + random.normal(size=rows)
    names = (f"x{number:0{name_length - 1}}" for number in range(columns))
    return dict(zip(names, x.tolist(), strict=True)) | {"y": y.round(3).tolist()}


def many_labels() -> Request:
    """2,000 rows of ten columns with 100 labels each."""
    random = np.random.default_rng(0)
    data = {f"c{n}": [f"L{label}" for label in random.integers(0, 100, 2000)] for n in range(10)}
    return {
        "data": data | {"y": random.normal(size=2000).tolist()},
        "response": "y",
        "method": "sams",
    }


def many_levels(method: str = "sams") -> Request:
    """A categorical with 10,000 levels."""
    data = _table(20_000, 2) | {"lot": list(range(10_000)) * 2}
    return {"data": data, "response": "y", "method": method, "categorical": ["lot"]}


def sparse_records() -> Request:
    """100 kB of records with a key each, which make a table of 49 million cells."""
    return {"data": [{f"k{number}": 1} for number in range(7000)], "response": "k0"}


def many_responses() -> Request:
    """A hundred searches, each among 20,000 terms."""
    data = _table(400, 300)
    return {"data": data, "response": list(data)[:100], "method": "sams"}


def many_models(n_models: int = 10_000_000) -> Request:
    return {
        "data": _table(24, 8),
        "response": "y",
        "method": {"name": "sams", "n_models": n_models},
    }


def long_names(n_models: int = 200_000) -> Request:
    """Each model in the stream is 10 kB of JSON."""
    return many_models(n_models) | {"data": _table(24, 12, name_length=1000)}


def large_result(columns: int = 20_000, name_length: int = 1000) -> Request:
    """About 2 kB for each column."""
    method = {"name": "cart"}
    return {"data": _table(30, columns, name_length), "response": "y", "method": method}


def almost_long() -> Request:
    """Counts as short, and takes a second or so."""
    return many_models(500_000)
