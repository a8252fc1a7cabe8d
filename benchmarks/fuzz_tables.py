"""Feeds damaged files to the table reader: `python -m benchmarks.fuzz_tables [SECONDS] [SEED]`.

A file must give a sound table or an InputError. Any other is saved, and the exit status is 1.
"""

import gzip
import io
import random
import sys
import tempfile
import time
import traceback
import warnings
import zipfile
from collections import Counter
from contextlib import suppress
from pathlib import Path

import numpy as np
import orjson
import pandas as pd

from benchmarks.timing import duration, print_table
from vitalfew.data.sample import select_samples
from vitalfew.errors import InputError
from vitalfew.schema.analysis import Roles
from vitalfew.schema.tables import ReadOptions
from vitalfew.tables.load import columns_json, describe_columns, read_table

SLOWEST_SECONDS = 5.0
TOKENS = [
    *(bytes([byte]) for byte in b",;\t |\n\r\"'.-+eE[]{}:#%<>/\\019\x00\x1a\xff"),
    *(word.encode() for word in ("NA", "null", "true", "inf", "1e999", "1,234", "−", "\xa0", "²")),
    *(b"9" * 400, b"\\ud800", b"sep=;\n", b"Total", b"XFD1048576", b"4294967295", b"\n\n", b'""'),
]
OPTIONS = [
    *[ReadOptions()] * 10,
    ReadOptions(header=False),
    ReadOptions(header_row=2),
    ReadOptions(transpose=True),
    ReadOptions(transpose=True, header=False, last_row=4),
    ReadOptions(text=["a"], missing=["1", "low"]),
    ReadOptions(decimal="comma", delimiter="semicolon"),
    ReadOptions(delimiter="space", encoding="latin-1"),
]


def sound_files() -> list[bytes]:
    files = []
    for n_rows in (2, 12, 120):
        rng = np.random.default_rng(n_rows)
        numbers = pd.DataFrame(rng.normal(size=(n_rows, 3)), columns=["a", "b", "y"])
        frame = numbers.round(2).assign(b=rng.choice(["low", "high", ""], n_rows), run=1)
        frame.to_excel(workbook := io.BytesIO(), index=False)
        texts = [
            numbers.to_csv(index=False),
            frame.to_csv(),
            frame.to_csv(sep=";", decimal=",", index=False, lineterminator="\r\n"),
            "Title\n" + frame.to_string(index=False),
            frame.to_json(orient="records"),
            frame.to_json(orient="split"),
            frame.to_json(),
        ]
        files += [*map(str.encode, texts), texts[2].encode("utf-16"), workbook.getvalue()]
        table = numbers.round(1).to_csv(index=False)
        footed = f"# note\n{table}1,2,3\n\nFactor,Low\na,1,,Mean,2\n".encode()
        files += [frame.to_parquet(compression=None), footed, gzip.compress(footed)]
    return files


def damaged(content: bytes, rng: random.Random) -> bytes:
    if content.startswith(b"PK") and rng.random() < 0.9:
        return _with_damaged_member(content, rng)
    data = bytearray(content)
    for _ in range(rng.choice([1, 1, 2, 4, 16])):
        at = rng.randrange(min(len(data), rng.choice([60, len(data)])) + 1)
        source = rng.randrange(len(data) + 1)
        pieces = [rng.choice(TOKENS), rng.randbytes(1), b"", data[source : source + 30]]
        piece = rng.choices(pieces, [6, 2, 1, 1])[0]
        data[at : at + rng.choice([0, len(piece), len(piece), 3, 40])] = piece
    return bytes(data)


def _with_damaged_member(content: bytes, rng: random.Random) -> bytes:
    output = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(output, "w") as new:
        target = rng.choice([*old.namelist(), *["xl/worksheets/sheet1.xml"] * 10])
        for name in old.namelist():
            new.writestr(name, damaged(old.read(name), rng) if name == target else old.read(name))
    return output.getvalue()


def outcome(content: bytes, options: ReadOptions) -> str:
    """Raises if the reader does anything but read soundly or refuse."""
    try:
        table = read_table(content, options=options)
    except InputError as error:
        str(error).encode()
        return "refused"
    assert table.values.flags.c_contiguous and table.values.flags.writeable  # noqa: PT018
    assert not np.isinf(table.values).any()
    assert len(orjson.loads(columns_json(table))) == len(describe_columns(table))
    with suppress(InputError):
        select_samples(table, Roles(response=table.names[-1]))[0]
    return "read"


def main(seconds: float = 600, seed: int = 0) -> None:
    files, rng, counts, slowest = sound_files(), random.Random(seed), Counter[str](), 0.0
    warnings.simplefilter("error")
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline and counts["failed"] < 20:
        content, options = damaged(rng.choice(files), rng), rng.choice(OPTIONS)
        start = time.process_time()
        try:
            result = outcome(content, options)
            slowest = max(slowest, taken := time.process_time() - start)
            assert taken < SLOWEST_SECONDS
        except Exception:
            result, path = "failed", Path(tempfile.mkdtemp(prefix="fuzz-")) / "input"
            path.write_bytes(content)
            print(path, options, traceback.format_exc(limit=-2), file=sys.stderr)
        counts[result] += 1
    row = [counts["read"], counts["refused"], counts["failed"], duration(slowest)]
    print_table("Damaged files", ["Read", "Refused", "Failed", "Slowest"], [row])
    if counts["failed"]:
        sys.exit(1)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
