"""Files as other programs export them, from the bytes to the answer."""

from pathlib import Path

import pytest

from tests.tables.reading import read
from vitalfew import InputError, analyze
from vitalfew.data.bookkeeping import bookkeeping_columns
from vitalfew.schema.tables import ReadOptions
from vitalfew.tables.load import load_table

FILES = Path(__file__).parents[1] / "failing"


@pytest.mark.parametrize(
    ("file", "response", "n_rows", "active"),
    [
        ("std-column.csv", "Yield", 16, ["A:Temp", "B:Time", "C:Speed", "D:Feed"]),
        ("unlabelled-sum.csv", "y", 8, ["A", "B"]),
        ("legend-below.csv", "y", 8, ["A", "B"]),
        ("ansys-log.csv", "P4", 16, ["P1", "P2"]),
        ("comsol.csv", "Stress (MPa)", 16, ["w (mm)", "h (mm)"]),
        ("table.xls", "y", 8, ["A", "B"]),
    ],
)
def test_the_answer(file, response, n_rows, active):
    result = analyze(FILES / file, response, "sams")
    assert (result.rows.total, result.selected_variables) == (n_rows, active)
    assert len(result.selected) == len(active)


def test_variables_in_rows_are_read_with_the_option_that_the_refusal_names():
    with pytest.raises(InputError, match="`transpose`"):
        load_table(FILES / "genes-in-rows.csv")
    table = load_table(FILES / "genes-in-rows.csv", options=ReadOptions(transpose=True))
    assert table.values[-1].tolist() == [21, 25, 19, 30, 27, 22]
    result = analyze(table, "weight", "fdr")
    predictors = [column.name for column in result.columns if column.role == "predictor"]
    assert predictors == [f"g{number}" for number in range(1, 21)]


def test_a_response_that_names_a_row_points_to_the_option():
    with pytest.raises(InputError, match=r"'y' names a row.*`transpose`"):
        analyze(read("gene,s1,s2,s3\ng1,1,2,3\ng2,4,6,5\ny,7,9,8\n"), "y")


def test_json_with_a_comment_is_refused_as_json():
    with pytest.raises(InputError, match="JSON is not valid at line 1"):
        load_table(FILES / "json-comment.json")


NETLOGO = """"BehaviorSpace results (NetLogo 6.4.0)","Table version 2.0"
"Fire.nlogo"
"experiment"
"01/02/2027 10:00:00:000 +0100"
"min-pxcor","max-pxcor","min-pycor","max-pycor"
"-125","125","-125","125"
"[run number]","density","wind","[step]","burned"
"2","50","true","31","410"
"1","40","false","17","220"
"3","60","true","90","1900"
"4","70","false","77","2400"
"""
EXPORTS = {
    "Minitab": (
        "C1\tC2\tC3\tC4\tC5-T\tC6\nStdOrder\tRunOrder\tCenterPt\tPtType\tgas\ty\n"
        "3\t1\t1\t1\tair\t5\n1\t2\t0\t0\targon\t6\n4\t3\t1\t-1\tair\t*\n2\t4\t1\t1\targon\t8\n",
        ["gas", "y"],
    ),
    "Design-Expert": (
        ",,,Factor 1,Response 1\nStd,Run,Space Type,A:Temp,R1\n,,,deg C,\n"
        "3,1,Factorial,20,5\n1,2,Center,30,6\n4,3,Axial,44,7\n2,4,Factorial,40,8\n",
        ["A:Temp", "R1"],
    ),
    "JMP": ("Pattern,A,B,Y\n" + "−+,-1,1,5\n00,0,0,6\n+−,1,-1,8\n" * 3, ["A", "B", "Y"]),
    "a spreadsheet's serial dates": (
        "Test date,rpm,y\n" + "".join(f"{45352 + n},{45000 + n},{n % 3}\n" for n in range(8)),
        ["rpm", "y"],
    ),
    "NetLogo": (NETLOGO, ["density", "wind", "burned"]),
    "measurements with such names": (
        "Std,step,Pattern,y\n0.2,1,dots,5\n0.4,2,dots,6\n0.1,3,bars,7\n0.3,4,bars,9\n",
        ["Std", "step", "Pattern", "y"],
    ),
}


@pytest.mark.parametrize("program", EXPORTS)
def test_counters_and_markers_are_no_predictors(program):
    content, variables = EXPORTS[program]
    table = read(content)
    assert [name for name in table.names if name not in bookkeeping_columns(table)] == variables
