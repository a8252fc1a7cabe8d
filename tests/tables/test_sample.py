"""Which columns become predictors, and the account of those that do not."""

import itertools

import numpy as np
import pytest

from vitalfew import InputError
from vitalfew.data.empty_cells import settle_empty_cells
from vitalfew.data.row_keys import row_labels
from vitalfew.data.sample import select_samples
from vitalfew.schema.analysis import Roles
from vitalfew.tables.load import load_table

CUBE = np.array(list(itertools.product([-1, 1], repeat=4)), dtype=float)
STAR = np.vstack([CUBE, 2 * np.eye(4), -2 * np.eye(4), np.zeros((5, 4))])


def sample(data, response="y", **roles):
    return select_samples(load_table(data), Roles(response=response, **roles))[0]


def named(x, rng):
    return {f"x{at}": column for at, column in enumerate(x.T)} | {"y": rng.normal(size=len(x))}


def hypercube(rng, n, p):
    return (np.argsort(rng.random((n, p)), axis=0) + rng.random((n, p))) / n


@pytest.fixture
def design():
    return named(CUBE, np.random.default_rng(0))


def test_every_column_and_row_is_accounted_for(design):
    design["y"][2] = np.nan
    extra = {
        "StdOrder": np.arange(16)[::-1] + 1,
        "note": [f"r{row}" for row in range(16)],
        "day": [f"2024-03-{row + 1:02}" for row in range(16)],
        "fixed": [1, 1, 2] + [1] * 13,
        "blank": [None] * 16,
    }
    account = sample({"": range(16)} | extra | design, ignore=["x3"]).account(0, [])
    fates = {column["name"]: column["reason"] or column["role"] for column in account["columns"]}
    assert fates == {
        "row": "row names",
        "StdOrder": "run counter",
        "note": "identifier: most rows have a label of their own",
        "day": "dates or times",
        "fixed": "constant",
        "blank": "empty",
        **dict.fromkeys(["x0", "x1", "x2"], "predictor"),
        "x3": "ignored",
        "y": "response",
    }
    assert [(gone.reason, gone.rows) for gone in account["rows"]["dropped"]] == [
        ("no response", [3])
    ]
    assert any("'StdOrder'" in note for note in account["notes"])


def test_a_counter_needs_both_name_and_values(design):
    order = np.random.default_rng(0).permutation(16) + 1
    extra = {"RunOrder": order, "runtime": order, "order": [1, 2] * 8, "Run": [0.5, 1.5] * 8}
    assert sample(design | extra).dropped_columns == {"RunOrder": "run counter"}
    assert sample(design | extra, predictors=["RunOrder", "x0"]).names == ["x0", "RunOrder"]


def test_dakota_columns():
    rng = np.random.default_rng(0)
    data = {"eval_id": range(1, 21), "interface": ["A", "B"] * 10} | named(rng.random((20, 2)), rng)
    assert sample(data).names == ["x0", "x1"]
    assert sample(data | {"f2": rng.random(20)}).names == ["x0", "x1"]


def test_categorical_numbers_become_labels_and_leave_the_table_alone(design):
    table = load_table(design | {"x0": [10, 2.5, None, 1234567] * 4})
    chosen = select_samples(table, Roles(response="y", categorical=["x0"]))[0]
    assert chosen.levels == {"x0": ["2.5", "10", "1234567"]}
    np.testing.assert_array_equal(chosen.x[0, :4], [1, 0, np.nan, 2])
    assert table.values[0, 0] == 10


def test_neighbouring_predictors_are_not_copied(design):
    table = load_table(design)
    assert np.shares_memory(select_samples(table, Roles(response="y"))[0].x, table.values)


def test_a_column_that_varies_only_late_is_kept():
    data = {"late": [0] * 999 + [1], "flat": [0] * 1000, "y": range(1000)}
    assert sample(data).names == ["late"]


@pytest.mark.parametrize(
    ("change", "roles", "message"),
    [
        ({}, {"response": "Y"}, "`response` names 'Y'.*Did you mean 'y'"),
        ({}, {"predictors": ["x00"]}, "`predictors` names 'x00'.*'x0'"),
        ({}, {"ignore": ["z"]}, "`ignore` names 'z'"),
        ({}, {"categorical": ["z"]}, "`categorical` names 'z'"),
        ({}, {"predictors": ["y"]}, "also in `predictors`"),
        ({}, {"ignore": ["y"]}, "also in `ignore`"),
        ({}, {"predictors": []}, "is empty"),
        ({}, {"predictors": ["x0", "x0"]}, "twice"),
        ({}, {"predictors": ["x0"], "ignore": ["x0"]}, "Both"),
        ({}, {"ignore": ["x0", "x1", "x2", "x3"]}, "No predictor is left"),
        ({"x0": [1] * 16}, {"predictors": ["x0"]}, "No predictor is left"),
        ({"y": ["good", "fair", "poor", "bad"] * 4}, {}, "holds text"),
        ({"y": [2] * 16}, {}, r"constant \(2 in"),
        ({"y": [1, 2] + [None] * 14}, {}, "Too few rows: 2 .* 14 were dropped"),
        ({"y": [None] * 16}, {}, "Too few rows: 0"),
        ({"id": list("abcdefghijklmnop")}, {"predictors": ["id"]}, "different label in every row"),
    ],
)
def test_refusals_name_the_cause(design, change, roles, message):
    with pytest.raises(InputError, match=message):
        sample(design | change, **roles)


def test_hundreds_of_labels_need_the_callers_word():
    data = {"lot": [f"L{row % 200}" for row in range(1000)], "x": range(1000), "y": range(1000)}
    with pytest.raises(InputError, match="200 different labels"):
        sample(data)
    assert len(sample(data, categorical=["lot"]).levels["lot"]) == 200


def test_a_hypercube_of_eight_runs_is_not_refused():
    rng = np.random.default_rng(1)
    for n_continuous in (1, 2, 3):
        x = np.c_[CUBE[:8, 1:], hypercube(rng, 8, n_continuous)]
        assert not sample(named(x, rng)).dropped_columns


def ordinary_inputs(rng, n):
    cube, coded = hypercube(rng, n, 6), np.resize(CUBE, (n, 4))
    yield np.c_[cube, coded[:, 2:]]
    yield np.c_[coded, cube[:, :2]]
    yield np.c_[cube[:, :2], cube[:, 2:] > 0.5]
    yield np.c_[cube[:, :3], np.exp(5 * cube[:, 3:])]
    yield np.c_[cube, cube[:, 0] + rng.normal(0, 0.1, n), cube[:, 1] + cube[:, 2]]
    yield np.c_[rng.random((n, 30)) < 0.1, rng.normal(size=(n, 3))]
    yield np.c_[rng.random((n, 12)) < 0.5, rng.normal(size=(n, 2))]
    yield np.c_[coded, rng.permutation(n)]
    yield np.c_[coded, np.resize(2 ** np.arange(8), n)]
    yield np.c_[rng.random((n, 3)), coded[:, 2:]]
    yield rng.normal(size=(n, 5))
    yield STAR * [5, 0.1, 20, 1] + 100


@pytest.mark.parametrize("n", [16, 48, 160])
def test_ordinary_inputs_are_never_refused(n):
    rng = np.random.default_rng(n)
    for _ in range(10):
        for x in ordinary_inputs(rng, n):
            assert set(sample(named(x, rng)).dropped_columns.values()) <= {"constant"}


def test_rows_lost_to_empty_cells_are_blamed_on_their_columns():
    data = named(np.random.default_rng(0).random((12, 3)), np.random.default_rng(1))
    data["x0"][0] = data["x2"][1:4] = np.nan
    [gone] = settle_empty_cells(sample(data)).dropped_rows
    assert (gone.reason, gone.rows) == ("empty in 'x2', 'x0'", [1, 2, 3, 4])
    assert len(settle_empty_cells(sample(data), {"x0", "x1"}).y) == 11
    data["x2"][4:6] = np.nan
    assert settle_empty_cells(sample(data)).dropped_rows[0].rows == [1]


def test_a_parameter_that_a_setting_turns_off_costs_no_rows():
    columns = {"on": [0, 0, *[1] * 10], "rate": [None, None, *range(10)], "y": np.arange(12.0) ** 2}
    (runs,) = select_samples(load_table(columns), Roles(response="y", predictors=["on", "rate"]))
    assert not settle_empty_cells(runs).dropped_rows


@pytest.mark.parametrize("seed", range(12))
def test_rows_share_a_label_exactly_when_they_are_equal(seed):
    random = np.random.default_rng(seed)
    shape = random.choice([1, 3, 40, 700]), random.choice([2, 30, 1500])
    rare = random.choice([1.0, -0.0, np.nan, 1e-300], shape)
    x = np.where(random.random(shape) < random.choice([0.005, 0.5]), rare, 0.0)
    x = x[:, random.integers(shape[1], size=shape[1])]
    seen = {}
    expected = [seen.setdefault(repr((row + 0.0).tolist()), len(seen)) for row in x.T]
    assert row_labels(x).tolist() == expected


@pytest.mark.parametrize("seed", range(12))
def test_arrays_in_any_layout_become_the_same_table(seed):
    random = np.random.default_rng(seed)
    matrix = random.integers(9, size=(random.choice([3, 700, 30_000]), 40)).astype(float)
    layouts = [matrix, np.asfortranarray(matrix), matrix.astype("i4"), matrix[::-1].copy()[::-1]]
    choices = np.repeat(random.integers(len(layouts) + 1, size=10), 4)
    columns = {
        f"x{at}": layouts[choice][:, at] if choice < len(layouts) else matrix[:, at].tolist()
        for at, choice in enumerate(choices)
    }
    assert np.array_equal(load_table(columns).values, matrix.T)
