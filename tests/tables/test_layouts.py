"""A table is told from what stands above, among, beside and under its rows."""

import io
import itertools

import pandas as pd
import pytest

from tests.tables.reading import columns, read
from vitalfew import InputError
from vitalfew.schema.tables import ReadOptions
from vitalfew.tables.load import load_table

pytestmark = pytest.mark.usefixtures("either_path")

FRAME = pd.DataFrame(itertools.product([10, 20], [1, 3], [-1, 1]), columns=["A", "B", "C"])
FRAME["y"] = [14.76, 15.07, 18.5, 19.2, 21.34, 20.86, 25.13, 25.08]
CLEAN = FRAME.to_csv(index=False)
COLUMNS = FRAME.to_dict("list")
LINES = CLEAN.splitlines()


def among(*inserted, lines=LINES):
    return "\n".join([*lines[:5], *inserted, *lines[5:]]) + "\n"


def beside(*cells, pad=True):
    filler = "," * cells[0].count(",") if pad else None
    pairs = itertools.zip_longest(LINES, cells)
    return "".join(
        ",".join(part for part in (line or ",,,", side or filler) if part is not None) + "\n"
        for line, side in pairs
    )


SURROUNDED = {
    "sums": CLEAN + "120,16,0,159.94\n",
    "one sum": CLEAN + ",,,159.94\n",
    "sum of hidden decimals": CLEAN + ",,,159.95\n",
    "sums after a gap": CLEAN + ",,,\n120,16,0,159.94\n",
    "sums in another language": CLEAN + "Summe,16,0,159.94\n",
    "one mean": CLEAN + ",,,19.99\n",
    "means": CLEAN + "15,2,0,19.9925\n",
    "sum, mean and deviation": CLEAN + ",,,159.94\n,,,19.99\n,,,3.97\n",
    "named statistics": CLEAN + "Mean,2,0,19.99\nMin,1,-1,14.76\nMax,3,1,25.13\n",
    "label next to the sum": CLEAN + ",,Total,159.94\n",
    "legend": CLEAN + "\nFactor,Low,High\nA,cold,hot\nB,slow,fast\n",
    "legend without a gap": CLEAN + "Factor,Low,High,\nA,cold,hot,\nB,slow,fast,\n",
    "legend of numbers": CLEAN + "\nFactor,Low,High\nA,10,20\nB,1,3\nC,-1,1\n",
    "legend without names": CLEAN + "\nA,10,20\nB,1,3\n",
    "legend of codes": CLEAN + "\n-1,low\n1,high\n",
    "wide legend": CLEAN + "\nLegend\nFactor,Name,Unit,Low,High,Note\nA,heat,K,10,20,new\n",
    "long legend": CLEAN + "\nKey\n" + "".join(f"term {n},is this; or so\n" for n in range(40)),
    "analysis under it": CLEAN + "\nANOVA\nSource,df,SS,F\nModel,2,109,310\nError,5,0.9,\n",
    "prose under it": CLEAN + "\nMeasured by Ann, in May, on line 2, after lunch, twice.\n",
    "legend above": "Factor,Low,High\nA,10,20\nB,1,3\n\n" + CLEAN,
    "summary beside": beside(",,", ",Mean,19.99", ",SD,3.97"),
    "summary in the header's row": beside(",Mean,19.99", ",SD,3.97"),
    "legend beside": beside(",Factor,Low,High", ",A,10,20", ",B,1,3", ",C,-1,1"),
    "tall list beside": beside(",Term,Effect", *(f",t{n},{n}.5" for n in range(12))),
    "summary touching it": beside(",", "Mean,19.99", "SD,3.97"),
    "summary on some lines": beside(",,", ",Mean,19.99", pad=False).replace("y,,,", "y"),
    "beside and under": beside(",,", ",Mean,19.99") + "120,16,0,159.94,,,\n",
    "comments": among("#", "# restarted, at 10, with 4, 5, 6", "% note", "// note"),
    "comment as wide as a run": among("# one, two, three, four"),
    "comment under the names": CLEAN.replace("y\n", "y\n# heat, time, side, yield\n"),
    "run that is commented out": among("#10,1,1,99"),
    "many comments above": "".join(f"# setting {n} = {n}\n" for n in range(90)) + CLEAN,
    "commented names": "% Model,demo\n% Version,6.1\n% " + CLEAN,
    "names again": among(LINES[0]),
    "names again after a gap": among("", LINES[0]),
    "gap": among("", ",,,"),
    "double spacing": CLEAN.replace("\n", "\n\n"),
    "subtotals": among("10 Total,8,0,67.53") + "20 Total,8,0,92.41\nGrand Total,16,0,159.94\n",
    "Markdown": "".join(
        f"| {line.replace(',', ' | ')} |\n" for line in [LINES[0], "---,:--,--:,---", *LINES[1:]]
    ),
    "ruled": "=====\n" + CLEAN.replace(",", "  ").replace("y\n", "y\n--- --- ---\n") + "=====\n",
}


@pytest.mark.parametrize("form", SURROUNDED)
def test_reads_as_the_bare_table(form):
    assert columns(SURROUNDED[form]) == COLUMNS


@pytest.mark.parametrize(
    ("form", "note"),
    [("sums", "line 10"), ("summary beside", "'Mean'"), ("comments", "line 6, 7, 8, 9")],
)
def test_says_what_it_left_out(form, note):
    assert note in " ".join(read(SURROUNDED[form]).notes)


@pytest.mark.parametrize(
    "last", ["15,2,0,19.99", "15,2,0,", "\n15,2,0,20.4\n15,2,0,19.1", "15,2,0,159.94", "0,0,0,0"]
)
def test_a_last_run_is_no_summary(last):
    assert read(f"{CLEAN}{last}\n").n_rows == 8 + len(last.split())


def test_runs_with_labels_of_their_own_stay():
    lines = [f"#{number},{line}" for number, line in enumerate(LINES)]
    content = among("# restarted", lines=["id," + LINES[0], *lines[1:]]) + "\nextra,15,2,0,\n"
    assert columns(content)["y"] == [*COLUMNS["y"], None]


LABELLED = "gas,lot,side,y\n" + "".join(
    f"{gas},{lot},{side},{y}\n"
    for (gas, lot, side), y in zip(
        itertools.product(["air", "argon"], ["old", "new"], ["left", "right"]), FRAME.y, strict=True
    )
)


@pytest.mark.parametrize(
    "footer",
    [
        "\nFactor,Low,High,\ngas,cheap,dear,\n",
        "Factor,Low,High,\ngas,1,2,\n",
        "\nMittelwert,,,19.99\n",
        "Min,,,14.76\nMax,,,25.13\n",
        "\nNotes,,,\nOperator:,Ann,,\nalpha,0.05,,\n",
    ],
)
def test_a_footer_under_labels_makes_no_new_levels(footer):
    assert columns(LABELLED + footer) == columns(LABELLED)


def test_a_last_run_at_a_new_level_stays():
    assert read(LABELLED + "\nxenon,old,left,25.13\n").n_rows == 9


def test_aligned_labels_under_names_that_one_space_sets_apart():
    content = LABELLED.replace("gas,lot,side", "gas in use,lot of seed,side up")
    assert columns(pd.read_csv(io.StringIO(content)).to_string(index=False)) == columns(content)


def test_responses_past_an_empty_column_stay():
    content = beside(",z", *(f",{n}" for n in range(7)))
    assert columns(content) == COLUMNS | {"z": [*range(7), None]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN + "\n1O,1,1,20.5\n", "'1O' is not a number"),
        (CLEAN + "\n10,1,1,failed\n", "'failed' is not a number"),
        (CLEAN + "#DIV/0!,1,1,20.5\n", "'#DIV/0!' is not a number"),
        (CLEAN + "10,1\n", "has 2 cells"),
        (among("", "Second day"), "has 1 cells"),
        (among("", "A,B,C,z"), "'A' is not a number"),
    ],
)
def test_what_may_be_a_run_is_refused_and_not_dropped(content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_the_last_row_can_be_given():
    assert read(SURROUNDED["sums"], last_row=10).n_rows == 9
    assert columns(CLEAN + "Effect,6.2,4.1,0.1\n", last_row=9) == COLUMNS
    with pytest.raises(InputError, match="`last_row`"):
        read("Title\n" + CLEAN, header_row=2, last_row=1)
    assert columns(CLEAN + "# done\n", last_row=9) == COLUMNS


SPACED = pd.DataFrame(
    {
        "gas type": ["dry air", "argon", "dry air", "wet air", "argon"],
        "w (mm)": [1.5, 20.25, None, 3.0, 4.0],
        "Stress (MPa)": [10, 200, 3000, 4, 50],
    }
)
LEFT_ALIGNED = """% Model:    demo.mph
% Table:    Global Evaluation 1
% w (mm)         h (mm)           Stress (MPa)
-1               0.5              14.76
1                0.25             15.07
1                0.5              18.5
"""


@pytest.mark.parametrize("index", [False, True])
@pytest.mark.parametrize("names", [list(SPACED), ["w (mm)", "Stress (MPa)"], ["Stress (MPa)"]])
def test_aligned_text_may_have_spaces_in_cells_and_empty_cells(index, names):
    frame = SPACED[names].assign(y=range(5))
    found = columns(f"Trial of 3 May\n\n{frame.to_string(index=index, na_rep='')}\n")
    assert found.pop("row", None) == ([0, 1, 2, 3, 4] if index else None)
    assert found == columns(frame.to_csv(index=False))


def test_aligned_text_under_commented_names():
    expected = {"w (mm)": [-1, 1, 1], "h (mm)": [0.5, 0.25, 0.5]}
    assert columns(LEFT_ALIGNED) == expected | {"Stress (MPa)": [14.76, 15.07, 18.5]}


def test_a_name_may_start_like_a_comment():
    assert read("% solids,# of coats,y\n1,2,3\n4,5,6\n").names == ["% solids", "# of coats", "y"]


@pytest.mark.parametrize("form", ["text", "frame"])
def test_variables_in_rows(form):
    frame = FRAME.assign(gas=["air", "argon"] * 4)
    turned = frame.rename(index="s{}".format).T.reset_index(names="sample")
    options = ReadOptions(transpose=True, text=["B"])
    table = (
        load_table(turned, options=options)
        if form == "frame"
        else read("Trial\n" + turned.to_csv(index=False), **dict(options))
    )
    assert table.names == ["sample", *frame]
    assert table.values[4].tolist() == COLUMNS["y"]
    assert (table.levels["gas"], table.levels["B"]) == (["air", "argon"], ["1", "3"])


@pytest.mark.parametrize("content", ["{}", "[]", '{"a": []}', "a\nb\n"])
def test_a_table_with_nothing_to_turn_is_refused(content):
    with pytest.raises(InputError, match=r"no (columns|rows)"):
        read(content, transpose=True)


def test_variables_in_rows_need_no_names_for_the_runs():
    assert columns(FRAME.T.to_csv(header=False), transpose=True) == COLUMNS
    assert read(FRAME.T.to_csv(header=False), transpose=True).row_names is None


def test_runs_pasted_with_another_delimiter_are_refused_and_not_skipped():
    rows = "".join(f"{at};0,5;{at},25\n" for at in range(8))
    with pytest.raises(InputError, match="line 10"):
        read(f"a;b;y\n{rows}1.0,0.5,2.25\n2.0,0.5,3.25\n")
