"""Reading a CSV beside pandas.read_csv, and taking in data that is already in memory."""

import io
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import orjson
import pandas as pd

from benchmarks.timing import duration, median_seconds, print_table
from vitalfew.arrays import Floats
from vitalfew.data.sample import select_samples
from vitalfew.schema.analysis import Roles
from vitalfew.tables.load import load_table, read_table

SHAPE = (3562, 1264)


def as_csv(x: Floats, line: Callable[[int, bytes], bytes] = lambda _, text: text) -> bytes:
    """`line` may rewrite each row, and the header as row -1. NaN becomes an empty cell."""
    header = ",".join(f"x{column}" for column in range(x.shape[1])).encode()
    text = orjson.dumps(x, option=orjson.OPT_SERIALIZE_NUMPY)[2:-2].replace(b"null", b"")
    rows = [header, *text.replace(b".0,", b",").split(b"],[")]
    return b"".join(line(number, row) + b"\n" for number, row in enumerate(rows, -1))


def files() -> Iterator[tuple[str, bytes, dict[str, Any]]]:
    """A name, the file, and what pandas must be told about it."""
    rng = np.random.default_rng(1)
    floats = rng.random(SHAPE)
    blank = rng.random(SHAPE) < 0.01
    forms = {"17 digits": floats, "3 decimals": floats.round(3), "0/1": floats.round()}
    for name, x in forms.items():
        yield name, as_csv(x), {}
        yield f"{name}, 1% blank", as_csv(np.where(blank, np.nan, x)), {}
        labelled = as_csv(x, lambda row, text: b'"lot %d, new",%s\r' % (row % 7, text))
        yield f"{name}, quoted text column, CRLF", labelled, {}
    short = forms["3 decimals"]
    quoted = as_csv(short, lambda _, text: b'"%s"' % text.replace(b",", b'","'))
    yield "3 decimals, all quoted", quoted, {}
    european = as_csv(short).replace(b",", b";").replace(b".", b",")
    yield "3 decimals, decimal commas", european, {"sep": ";", "decimal": ","}
    yield "1,000 × 20,000, 6 decimals", as_csv(rng.random((1000, 20_000)).round(6)), {}


def peak_megabytes(work: Callable[[], object]) -> float:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def file_rows() -> Iterator[list[str]]:
    for name, content, settings in files():
        ours = median_seconds(partial(read_table, content), 3)
        peer = median_seconds(lambda: pd.read_csv(io.BytesIO(content), **settings), 3)  # noqa: B023
        memory = peak_megabytes(partial(read_table, content))
        sizes = [f"{len(content) / 1e6:.0f} MB", f"{memory:.0f} MB"]
        yield [name, duration(ours), duration(peer), f"{ours / peer:.2f}", *sizes]


def memory_rows() -> Iterator[list[str]]:
    rng = np.random.default_rng(2)
    for shape in (SHAPE, (12, 12)):
        x = rng.random(shape)
        names = [*(f"x{column}" for column in range(1, shape[1])), "y"]
        forms = {
            "mapping of arrays": dict(zip(names, x.T.copy(), strict=True)),
            "mapping of a matrix's columns": dict(zip(names, x.T, strict=True)),
            "pandas frame": pd.DataFrame(x, columns=names),
        }
        for name, data in forms.items():
            seconds = median_seconds(partial(_take_in, data), 15)
            yield [f"{shape[0]:,} × {shape[1]:,}", name, duration(seconds)]


def _take_in(data: Any) -> object:
    return select_samples(load_table(data), Roles(response="y"))[0]


def main() -> None:
    header = ["CSV", "vitalfew", "pandas", "Ratio", "File", "Peak memory"]
    print_table("Reading 3,562 × 1,264 cells, unless stated", header, file_rows())
    print_table("From memory to a checked sample", ["Size", "Form", "Time"], memory_rows())


if __name__ == "__main__":
    main()
