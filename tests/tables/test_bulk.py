"""The quick reader of large files agrees with the plain one, on good and bad files alike."""

from unittest.mock import patch

from hypothesis import given, settings
from hypothesis import strategies as st

from vitalfew import InputError
from vitalfew.tables import bulk, delimited
from vitalfew.tables.load import columns_json, read_table

ODD = ["", " ", "NA", " 2 ", '"3"', '"a,b"', '""', '"a""1"', "1.2.3", "-.5", "007", "1-1", "--1"]
ODD += [
    "1,5",
    '"1,5"',
    "x1",
    "1e5",
    "1 2",
    "[1",
    "true",
    "−1",
    "5.",
    "-",
    '"\n"',
    "12345678",
    "1:2",
]
NUMBERS = st.integers(-9, 9).map(str) | st.floats(-1e9, 1e9).map(repr) | st.just("-12.625")
ROWS = st.lists(st.lists(NUMBERS | st.sampled_from(ODD), min_size=3, max_size=3), max_size=4)


def outcome(content, smallest_block):
    with patch.object(delimited, "SMALLEST_BLOCK", smallest_block):
        try:
            return columns_json(read_table(content)).replace(b"-0.0", b"0.0")
        except InputError as error:
            return str(error)


@settings(max_examples=400)
@given(ROWS, st.sampled_from(",;\t "), st.sampled_from(["\n", "\r\n", "\r", "\n\n"]))
def test_blocks_and_rows_agree(rows, delimiter, newline):
    lines = [["a", "b", "c"], *[["1", "2", "3"]] * 3, *rows]
    content = newline.join(map(delimiter.join, lines)).encode()
    assert outcome(content, 1) == outcome(content, 10**9)


def test_empty_lines_in_a_wide_table_take_no_memory():
    names, run = (",".join(f"{start}{at}" for at in range(500)) for start in ("x", ""))
    content = f"{names}\n{run}\n".encode() + b"\n" * 200_000 + run.encode()
    with patch.object(bulk.csv, "read_csv") as parse:
        assert read_table(content).n_rows == 2
    parse.assert_not_called()
