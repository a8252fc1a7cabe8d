"""Each way of saving the same small table reads as the clean file does."""

import numpy as np
import pytest

from tests.tables.reading import columns, read
from vitalfew import InputError
from vitalfew.tables import delimited
from vitalfew.tables.load import describe_columns

pytestmark = pytest.mark.usefixtures("either_path")

CLEAN = "Año,µm,gas,y\n-1,0.5,air,10.25\n1,1.5,None,\n-1,2.5,air,-3\n1,1200,argon,7.5\n"
COLUMNS = {
    "Año": [-1, 1, -1, 1],
    "µm": [0.5, 1.5, 2.5, 1200],
    "gas": ["air", "None", "air", "argon"],
    "y": [10.25, None, -3, 7.5],
}
HEADER, BODY = CLEAN.split("\n", 1)
WITH_NA = CLEAN.replace(",\n", ",NA\n")

FORMS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "spaces": WITH_NA.replace(",", " "),
    "aligned": "  " + WITH_NA.replace(",", " \t  ").replace("\n", " \n  "),
    "spaces, decimal commas": WITH_NA.replace(",", " ").replace(".", ","),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "declared separator": "sep=;\n" + CLEAN.replace(",", ";"),
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "split accents": CLEAN.replace("ñ", "n\u0303"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.rstrip(),
    "end-of-file mark": CLEAN + "\x1a",
    "titles": "Trial of 3 May\nOperator:,Ann\n\n" + CLEAN,
    "padded titles": "Trial,,,\nYear,2024,,\n,,,\n" + CLEAN,
    "comments": "# made by a simulator\n# " + CLEAN,
    "units": f"{HEADER}\n,mm,,%\n{BODY}",
    "units in words": f"{HEADER}\ncoded,microns,kind,percent\n{BODY}",
    "comment among the runs": CLEAN.replace("\n1,1200", "\n# restarted\n1,1200"),
    "title and units": f"Trial\n{HEADER}\n[-],[mm],[-],[kg/h]\n{BODY}",
    "empty rows": "\n\n" + CLEAN.replace("\n", "\n,,,\n\n"),
    "empty columns": "".join(f",{line.replace(',', ',,', 1)},\n" for line in CLEAN.splitlines()),
    "separator ends the data lines": f"{HEADER}\n" + BODY.replace("\n", ",\n"),
    "separator ends the header": f"{HEADER},\n{BODY}",
    "padding": CLEAN.replace(",", " , "),
    "no-break spaces": CLEAN.replace(",", "\xa0,"),
    "all quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
    "full stop after a label": CLEAN.replace("air", "air.", 1),
    "full-width letters": CLEAN.replace("air", "ａｉｒ", 1).replace("10.25", "１０．２５０"),
    "Unicode minus": CLEAN.replace("-", "−"),
    "plus signs": CLEAN.replace("\n1,", "\n+1,"),
    "no leading zero": CLEAN.replace("0.5", ".5"),
    "exponents": CLEAN.replace("1200", "1.2E+03").replace("7.5", "0.75D+01"),
    "thousands": CLEAN.replace("1200", '"1,200.0"'),
    "spaced thousands": CLEAN.replace("1200", "1\u202f200"),
    "percent": CLEAN.replace("10.25", "10.25%").replace("-3", "-3%").replace("7.5", "7.5%"),
    "total": CLEAN + "Total,1204.5,,14.75\n",
    "footnote": CLEAN + "\nMeasured in the new lab\n",
    **{mark: CLEAN.replace(",\n", f",{mark}\n") for mark in ("NA", "n/a", "#N/A", "NaN", "*")},
}


@pytest.mark.parametrize("form", FORMS)
def test_reads_as_the_clean_file(form):
    assert columns(FORMS[form]) == COLUMNS
    values = read(FORMS[form]).values
    assert values.flags.c_contiguous
    assert values.flags.writeable


def test_says_what_it_skipped_and_keeps_units():
    table = read(FORMS["title and units"])
    assert "'Trial'" in table.notes[0]
    described = describe_columns(table)
    assert (described[1].unit, described[1].minimum, described[1].maximum) == ("[mm]", 0.5, 1200)
    assert (described[2].type, described[2].levels) == ("text", ["None", "air", "argon"])
    assert described[3].missing == 1


@pytest.mark.parametrize(
    "content",
    ['"","a","y"\n"1",5,1.5\n"2",6,2.5\n"3",7,4\n', '"a" "y"\n"p" 5 1.5\n"q" 6 2.5\n"r" 7 4\n'],
)
def test_row_names_from_r(content):
    table = read(content)
    assert (table.names, table.row_names) == (["row", "a", "y"], "row")
    assert table.values[1:].tolist() == [[5, 6, 7], [1.5, 2.5, 4]]


def test_dakota_header():
    content = (
        "%eval_id interface    x1   f\n1        NO_ID     0.5   2\n2        NO_ID    -0.5   3\n"
    )
    assert list(columns(content)) == ["eval_id", "interface", "x1", "f"]


def test_names_may_differ_in_case_or_be_wavelengths():
    assert columns("l,L\n1,2\n3,4\n") == {"l": [1, 3], "L": [2, 4]}
    assert columns("900,902,904,y\n1,2,3,4\n5,6,7,8\n")["902"] == [2, 6]


def test_quotes_hold_separators_and_line_breaks():
    content = 'a,"b\n(mm)",y\n"x, ""big""",1,2\n"two\nlines",3,4\n'
    assert columns(content) == {"a": ['x, "big"', "two lines"], "b (mm)": [1, 3], "y": [2, 4]}
    assert columns('a,y\n5" pipe,1\n6" pipe,2\nnone,3\n')["a"] == ['5" pipe', '6" pipe', "none"]


@pytest.mark.parametrize(
    "labels",
    [
        ["-", "+"],
        ["low", "high"],
        ["Low", "Medium", "High"],
        ["off", "on"],
        ["F", "T"],
        ["None", "Cl", "Na"],
        ["lot2", "lot10"],
        ["1a", "2a"],
    ],
)
def test_levels_have_their_natural_order(labels):
    content = "a,y\n" + "".join(f"{label},1\n" for label in labels[::-1] * 2)
    assert read(content).levels == {"a": labels}


def test_a_slip_of_case_makes_no_new_level():
    content = "a,gene,y\nlow,AA,1\nLow,Aa,2\nhigh,aa,3\nlow,AA,4\n"
    assert read(content).levels == {"a": ["low", "high"], "gene": ["AA", "Aa", "aa"]}
    assert read(content, text=["a"]).levels["a"] == ["Low", "low", "high"]


def test_truth_values_and_centre_points_are_numbers():
    read_as = columns("a,b,y\nTRUE,-,1\nfalse,+,2\nTrue,0,3\n")
    assert (read_as["a"], read_as["b"]) == ([1, 0, 1], [-1, 1, 0])


def test_dates_and_times_stay_text():
    table = read("a,b,y\n1/03/2020,1:30,1\n2/03/2020,2:30,2\n3/03/2020,3:30,3\n")
    assert list(table.levels) == ["a", "b"]


def test_a_failed_first_run_is_no_row_of_units():
    assert columns("gas,y,z\nair,NA,NA\nargon,1,2\nair,3,4\nair,5,6\n")["y"] == [None, 1, 3, 5]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,y\n1,2\n\n3,4.o\n5,6\n", r"'y', row 2 \(line 4\): '4.o' is not a number.*`text`"),
        ("a,y\r\n1,2\r\n3,4\r\n5,1O\r\n", r"'y', row 3 \(line 4\): '1O'"),
        ("a,y\n1,oops\n3,4\n5,6\n7,8\n", "'y', row 1 .*'oops'"),
        ("gas,y\nair,oops\nair,4\nargon,6\nair,8\n", "'y', row 1 .*'oops'"),
        ("a;y\n1;2,5\n2;3.5\n3;4,5\n", "'y', row 2 .*'3.5'"),
        ("a,y\n1,2\n3,#DIV/0!\n5,6\n", "#DIV/0!.*`missing`"),
        ("a,y\n1,2\n3,inf\n5,6\n", "'y', row 2 .*too large"),
        ("a,y\n1,2\n3,1e999\n5,6\n", "'y', row 2 .*too large"),
        ("a,y,a\n1,2,3\n", "Duplicate column name 'a', in columns 1 and 3"),
        ("a,b,y\n1,2,3\n4,5\n6,7,8\n", r"row 2 \(line 3\) has 2 cells.* 3 columns"),
        ("a,b,y\n1,2,3\n4,5,6,7\n6,7,8\n", r"row 2 \(line 3\) has 4 cells"),
        ("a,y\n1,2,5\n2,3,5\n3,4,5\n", "3 cells"),
        ('a,y\n1,"1,200"\n2,900\n', "row 1 .*'1,200' is ambiguous.*`decimal`"),
        ("a;y\n1;1.200\n2;900\n", "'1.200' is ambiguous"),
        ("1,2\n3,4\n5,6\n", "no header.*`header`"),
        ("air,2\nargon,4\nair,6\n", "no header"),
        ('a,y\n1,"2\n3,4\n', "line 2 never ends"),
        ("a,y\n", "no rows"),
        ("a,b,y1,1,21,1,3", "one line only.*--data-binary"),
        ("", "empty"),
        (" \n\n", "empty"),
        ("a,y\n1,2\n".encode("utf-16-le"), "`encoding`"),
        (b"\xd0\xcf\x11\xe0", "workbook is damaged"),
    ],
)
def test_refusals_name_the_cause(content, message):
    with pytest.raises(InputError, match=message):
        read(content)


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ("1 2\n3 4\n", {"header": False}, {"x1": [1, 3], "x2": [2, 4]}),
        ("t\n0,1\n3,4\n5,6\n", {"header_row": 2}, {"0": [3, 5], "1": [4, 6]}),
        ("a,y\n007,1\nNA,2\n,3\n", {"text": ["a"]}, {"a": ["007", "NA", None], "y": [1, 2, 3]}),
        ("y\n-999.0\nlost\n3\n4\n", {"missing": ["-999", "lost"]}, {"y": [None, None, 3, 4]}),
        ("a\ty\n1\t1,200\n", {"decimal": "point"}, {"a": [1], "y": [1200]}),
        ("a\ty\n1.200\t1,200\n", {"decimal": "comma"}, {"a": [1200], "y": [1.2]}),
        ("a;b,y\n1;2,3\n", {"delimiter": "comma"}, {"a;b": ["1;2"], "y": [3]}),
        ("温度,y\n1,2\n".encode("shift_jis"), {"encoding": "shift_jis"}, {"温度": [1], "y": [2]}),
    ],
)
def test_options_settle_what_is_ambiguous(content, options, expected):
    assert columns(content, **options) == expected


def test_unknown_encoding_or_text_column_is_refused():
    with pytest.raises(InputError, match="'klingon'"):
        read(CLEAN, encoding="klingon")
    with pytest.raises(InputError, match="Did you mean 'gas'"):
        read(CLEAN, text=["gass"])


@pytest.mark.parametrize("spelling", ["{!r}", "{:.3f}", "{:.0f}", "{:.7g}", "{:+.4e}", "{:08.2f}"])
@pytest.mark.parametrize("scale", [1, 1e4])
def test_numbers_are_rounded_as_float_does(spelling, scale, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 3000)
    rng = np.random.default_rng(1)
    x = rng.normal(size=(200, 9)) * scale
    cells = [[spelling.format(value) for value in row] for row in x.tolist()]
    for row, column in rng.integers(9, size=(20, 2)) * (20, 1):
        cells[row][column] = ""
    content = "a,b,c,d,e,f,g,h,i\n" + "\n".join(map(",".join, cells))
    expected = np.array([[float(cell or "nan") for cell in row] for row in cells]).T
    np.testing.assert_array_equal(read(content).values, expected)
    european = content.replace(",", ";").replace(".", ",")
    np.testing.assert_array_equal(read(european).values, expected)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"header_row": 99}, "ends before row 99.*`header_row`"),
        ({"encoding": "foo"}, "Unknown `encoding` 'foo'"),
        ({"encoding": "hex"}, "Unknown `encoding` 'hex'"),
    ],
)
def test_a_wrong_option_is_not_blamed_on_the_file(options, message):
    with pytest.raises(InputError, match=message):
        read(CLEAN, **options)


@pytest.mark.parametrize("name", ["β", "Δp", "Ω", "año Δ"])
def test_utf8_is_never_taken_for_windows_1252(name):
    assert read(f"A,y,{name}\n1.5,2,3\n-4,5.25,6\n").names == ["A", "y", name]
