"""JSON, workbooks, Parquet and data in memory."""

import datetime
import gzip
import io
import json
import subprocess
import sys
import zipfile

import numpy as np
import openpyxl
import orjson
import pandas as pd
import pytest

from vitalfew import InputError, LimitError
from vitalfew.limits import Limits
from vitalfew.schema.tables import ReadOptions
from vitalfew.tables.load import columns_json, load_table, parse_json, read_table

COLUMNS = {
    "x": [0.1, 0.333333333333333, -2.5e-07, 12345.678],
    "gas": ["low", "high", None, "low"],
    "on": [True, False, True, True],
    "y": [1, None, 3, 4],
}
VALUES = np.array([COLUMNS["x"], [0, 1, np.nan, 0], [1, 0, 1, 1], [1, np.nan, 3, 4]])
ROWS = [list(COLUMNS), *map(list, zip(*COLUMNS.values(), strict=True))]
RECORDS = [dict(zip(COLUMNS, row, strict=True)) for row in ROWS[1:]]
FRAME = pd.DataFrame(COLUMNS)


def workbook(*sheets, edit=lambda sheet: None):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for number, rows in enumerate(sheets, 1):
        sheet = book.create_sheet(f"S{number}")
        for row in rows:
            sheet.append(row)
    edit(sheet)
    book.save(content := io.BytesIO())
    return content.getvalue()


def with_sheet_xml(rows):
    content = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(workbook(ROWS))) as old, zipfile.ZipFile(content, "w") as new:
        for name in old.namelist():
            sheet = f"<worksheet><sheetData>{rows}</sheetData></worksheet>"
            new.writestr(name, sheet if name.endswith("sheet1.xml") else old.read(name))
    return content.getvalue()


def open_document(rows):
    kinds = ("table", "office")
    spaces = " ".join(f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in kinds)
    body = f'<table:table table:name="S">{rows}</table:table>'
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr("content.xml", f"<office:body {spaces}>{body}</office:body>")
    return content.getvalue()


def open_row(cells, repeats=1, each=1):
    def typed(cell):
        kind = {str: "string", bool: "boolean"}.get(type(cell), "float")
        value = "value" if kind == "float" else f"{kind}-value"
        text = str(cell).lower() if kind == "boolean" else cell
        return "" if cell is None else f'office:value-type="{kind}" office:{value}="{text}"'

    start = f'<table:table-cell table:number-columns-repeated="{each}"'
    inner = "".join(f"{start} {typed(cell)}></table:table-cell>" for cell in cells)
    return f'<table:table-row table:number-rows-repeated="{repeats}">{inner}</table:table-row>'


def hide(sheet):
    sheet.sheet_state = "hidden"


FILES = {
    "ods": open_document("".join(map(open_row, ROWS)) + open_row([None], 10**6, 1024)),
    "gzip": gzip.compress(FRAME.to_csv(index=False).encode()),
    "csv": FRAME.to_csv(index=False).encode(),
    "columns": orjson.dumps(COLUMNS),
    "records": orjson.dumps(RECORDS),
    "records without nulls": orjson.dumps(
        [{key: value for key, value in row.items() if value is not None} for row in RECORDS]
    ),
    "wrapped columns": orjson.dumps({"data": COLUMNS}),
    "wrapped records": orjson.dumps({"title": "trial", "data": RECORDS}),
    "split": orjson.dumps({"columns": ROWS[0], "data": ROWS[1:]}),
    "indexed": json.dumps(FRAME.to_dict()).encode(),
    "lines": b"\n".join(map(orjson.dumps, RECORDS)),
    "lines with CR": b"\r".join(map(orjson.dumps, RECORDS)),
    "UTF-16 JSON": json.dumps(COLUMNS).encode("utf-16"),
    "xlsx": workbook(ROWS),
    "empty first sheet": workbook([], ROWS),
    "cover sheet": workbook([["About"], ["Year", 2024]], ROWS),
    "title and margin": workbook([["Trial"], [], *([None, *row] for row in ROWS)]),
    "parquet": FRAME.to_parquet(),
}
OBJECTS = {
    "lists": COLUMNS,
    "arrays": {name: np.array(column) for name, column in COLUMNS.items()},
    "series": dict(FRAME.items()),
    "masked": COLUMNS | {"y": np.ma.masked_equal([1, 2, 3, 4], 2)},
    "records": RECORDS,
    "frame": FRAME,
    "nullable frame": FRAME.convert_dtypes(),
    "categories": FRAME.astype({"gas": "category"}),
}


def assert_is_the_table(table):
    assert (table.names, table.levels) == (list(COLUMNS), {"gas": ["low", "high"]})
    np.testing.assert_array_equal(table.values, VALUES)
    assert table.values.flags.c_contiguous
    assert table.values.flags.writeable
    fields = {name: value for name, value in vars(table).items() if name != "values"}
    assert json.loads(json.dumps(fields)) == fields


@pytest.mark.parametrize("form", FILES)
def test_every_file_gives_the_same_table(form):
    assert_is_the_table(read_table(FILES[form]))


@pytest.mark.parametrize("form", OBJECTS)
def test_every_object_gives_the_same_table(form):
    assert_is_the_table(load_table(OBJECTS[form]))


def test_a_table_survives_its_own_json():
    assert_is_the_table(read_table(columns_json(load_table(COLUMNS))))


@pytest.mark.parametrize("order", [[0, 1, 2, 3], [3, 1, 2, 0], [0, 2], [1, 1]])
@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.int8])
def test_columns_of_one_matrix(order, dtype):
    x = np.random.default_rng(0).integers(100, size=(700, 4)).astype(dtype)
    table = load_table({f"c{at}": x[:, column] for at, column in enumerate(order)})
    np.testing.assert_array_equal(table.values, x.T[order])


def test_a_frame_is_left_as_it_was():
    frame = pd.DataFrame({"a": [1.0, -999.0], "y": [2.0, 3.0]})
    assert load_table(frame).values.flags.writeable
    assert np.isnan(load_table(frame, options=ReadOptions(missing=["-999"])).values[0, 1])
    assert frame["a"].tolist() == [1, -999]


def test_a_column_may_be_called_data():
    assert read_table(b'{"data": [1, 2], "y": [3, 4]}').names == ["data", "y"]


def test_dates_are_text_in_every_form():
    days = [datetime.datetime(2024, 3, 1), datetime.datetime(2024, 3, 2)]
    frame = pd.DataFrame({"day": days, "y": [1, 2]})
    sheet = workbook([["day", "y"], [days[0], 1], [days[1], 2]])
    arrays = {"day": np.array(days, "M8[ns]"), "y": [1, 2]}
    tables = [*map(load_table, (frame, arrays)), *map(read_table, (sheet, frame.to_parquet()))]
    assert [table.levels for table in tables] == [{"day": ["2024-03-01", "2024-03-02"]}] * 4


def test_sheets_can_be_chosen():
    content = workbook(ROWS, [["a", "y"], [1, 2]])
    assert "'S2'" in read_table(content).notes[0]
    assert read_table(content, options=ReadOptions(sheet="S2")).names == ["a", "y"]
    with pytest.raises(InputError, match="'S1', 'S2'"):
        read_table(content, options=ReadOptions(sheet="S3"))


def test_a_hidden_sheet_never_beats_a_visible_one():
    content = workbook([["a", "y"], [1, 2]], ROWS, edit=hide)
    assert read_table(content).names == ["a", "y"]
    assert_is_the_table(read_table(content, options=ReadOptions(sheet="S2")))


def test_the_categories_of_parquet_stay_labels():
    frame = pd.DataFrame({"lot": [3, 1, 3], "code": ["007", "NA", "010"], "y": [1, 2, 3]})
    table = read_table(frame.astype({"lot": "category", "code": "category"}).to_parquet())
    assert table.levels == {"lot": ["1", "3"], "code": ["007", "010", "NA"]}


def test_repeated_cells_are_counted_before_they_are_laid_out():
    with pytest.raises(LimitError, match="max_cells"):
        read_table(open_document(open_row([1.5], repeats=10**6, each=1000)))
    with pytest.raises(LimitError, match="max_expanded_bytes"):
        read_table(open_document(open_row(["x" * 5000], repeats=1000, each=1000)))


def test_a_merged_level_holds_for_each_of_its_runs():
    rows = [["gas", "y"], ["air", 1], [None, 2], ["argon", 3]]
    table = read_table(workbook(rows, edit=lambda sheet: sheet.merge_cells("A2:A3")))
    assert table.values[0].tolist() == [0, 0, 1]
    spanned = "".join(map(open_row, rows)).replace('"air"', '"air" table:number-rows-spanned="2"')
    assert read_table(open_document(spanned)).values[0].tolist() == [0, 0, 1]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"a": [1, 2, "x"], "y": [1, 2, 3]}, "'a', row 3: 'x' is not a number"),
        ({"a": [1, 2], "y": [1, 2, 3]}, "'y' has 3 values, but 'a' has 2"),
        ({"a": [1, [2]]}, "'a': A cell holds a list"),
        ({"a": np.array([1, -np.inf])}, "'a', row 2: -inf"),
        ({"a": [1, 10**400]}, "'a', row 2"),
        ({"a": 1}, "'a' must be a list"),
        ({"a": np.ones((2, 2))}, "'a' must be a list"),
        ({"a": []}, "no rows"),
        ({}, "no columns"),
        ({"\ud800": [1]}, "Unicode"),
        ([{"a": 1}, 2], "Record 2"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), "Duplicate"),
        (3, "Cannot read a table from int"),
        ("no/such/file.csv", "Cannot open"),
    ],
)
def test_bad_objects_are_refused(data, message):
    with pytest.raises(InputError, match=message):
        load_table(data)


BAD_FILES = {
    "Duplicate name 'a'": b'{"a": [1], "a": [2]}',
    "Duplicate name 'b'": b'{"data": [{"b": 1}, {"b": 1, "b": 2}]}',
    "not valid at line 1": b'{"a": [1, 2',
    "not valid at line 1, column 1": b'/* runs */ {"a": [1, 2],\n"y": [3, 4]}',
    "not valid at line 2": b"{\n a: [1, 2],\n y: [3, 4]\n}",
    "Record 1 is not an object": b"[1,\n2,\n3]",
    "is a picture": b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR",
    "a picture. Save": b"\xff\xd8\xff\xe0\0\x10JFIF",
    r"JMP data table \(.jmp\)": b"\xff\xff\0\0\x07\0\0\0\x04\0\0\0",
    "web page": b"<html>\n<table><tr><td>1</td></tr></table>\n</html>",
    "gzip file is damaged": FILES["gzip"][:-10],
    "not once with gzip": gzip.compress(FILES["gzip"]),
    "workbook is damaged": FILES["xlsx"][:-40],
    "Parquet file is damaged": FILES["parquet"][:-40],
    "'a' is of type": pd.DataFrame({"a": [[1], [2]]}).to_parquet(),
    r"row 2 \(sheet row 3\): '#DIV/0!'": workbook([["y"], [1], ["#DIV/0!"], [3], [4]]),
}


@pytest.mark.parametrize("message", BAD_FILES)
def test_bad_files_are_refused(message):
    with pytest.raises(InputError, match=message):
        read_table(BAD_FILES[message])


@pytest.mark.parametrize("form", FILES)
@pytest.mark.parametrize(("limit", "enough"), [("max_cells", 40), ("max_columns", 5)])
def test_size_limits_hold_in_every_format(form, limit, enough):
    assert_is_the_table(read_table(FILES[form], Limits(**{limit: enough})))
    with pytest.raises(LimitError, match=limit):
        read_table(FILES[form], Limits(**{limit: 3}))


@pytest.mark.parametrize("form", ["xlsx", "ods", "gzip", "parquet"])
def test_expansion_limit(form):
    with pytest.raises(LimitError, match="max_expanded_bytes"):
        read_table(FILES[form], Limits(max_expanded_bytes=50))


@pytest.mark.parametrize(
    "rows",
    [
        '<row><c r="A1"><v>1</v></c><c r="XFD1048576"><v>1</v></c></row>',
        "<row><c r='A1'><v>1</v></c><x:c s='0' r = 'xfd1048576'><v>1</v></x:c></row>",
        f'<row>{"<c><v>1</v></c>" * 9000}</row><row r="1000000"><c><v>1</v></c></row>',
    ],
    ids=["plain", "respelled", "unplaced"],
)
def test_a_far_cell_is_refused_before_the_sheet_is_laid_out(rows):
    with pytest.raises(LimitError, match="stray cells"):
        read_table(with_sheet_xml(rows))


def test_a_far_cell_that_is_only_formatted_is_harmless():
    content = workbook(ROWS, edit=lambda sheet: setattr(sheet["XFD9000"], "number_format", "0.0"))
    assert_is_the_table(read_table(content))


def test_json_depth_counts_brackets_outside_strings():
    limits = Limits(max_json_depth=2)
    assert parse_json(rb'{"a[[\\": ["[[\"[[", 1]}', limits) == {"a[[\\": ['[["[[', 1]}
    for content in (b'{"a": [[1]]}', b"[" * 3_000_000):
        with pytest.raises(LimitError, match="max_json_depth"):
            parse_json(content, limits)


def test_reading_imports_nothing_heavy():
    code = (
        "import sys; from vitalfew.tables.load import *; read_table(b'a,y\\n1,2'); "
        "load_table({'a': ['x']}); print({'numba', 'pandas', 'pyarrow'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
