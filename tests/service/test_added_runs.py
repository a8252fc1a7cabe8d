"""More runs are stacked under a table, and a job's model predicts new ones, on every interface."""

import csv
import io

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import vitalfew
from tests.calls import experiment, refusal, request, run, upload
from vitalfew import InputError, LimitError
from vitalfew.client import Client
from vitalfew.limits import Limits
from vitalfew.tables.load import columns_json, load_table
from vitalfew.tables.stacking import as_sources, stack_tables
from vitalfew_service.cli import main

WHOLE = experiment(24, 4) | {"lot": ["b", "c"] * 10 + ["a"] * 4}
FIRST = {name: column[:20] for name, column in WHOLE.items()}
MORE = {name: column[20:] for name, column in reversed(WHOLE.items())}


def stacked(*tables):
    return stack_tables(list(map(load_table, tables)))


def test_rows_are_matched_by_name_and_labels_by_text():
    assert columns_json(stacked(FIRST, MORE)) == columns_json(load_table(WHOLE))
    assert stacked(FIRST, MORE).levels == load_table(WHOLE).levels


def test_later_runs_may_hold_only_labels_like_numbers_or_none():
    table = stacked({"lot": ["1", "2", "a", "b", "c"]}, {"lot": [2, 1]}, {"lot": [None]})
    assert columns_json(table) == b'{"lot":["1","2","a","b","c","2","1",null]}'


@pytest.mark.parametrize(
    ("more", "named"),
    [
        ({"t [s]": [1], "Lot": ["a"]}, "Table 2 lacks 'lot'.* has 'Lot'"),
        ({"t [s]": [1], "lot": [7]}, "'lot' holds numbers in table 2"),
        ({"t [s]": ["long"], "lot": ["a"]}, "holds numbers in table 1"),
    ],
)
def test_columns_that_do_not_match_are_refused_by_name(more, named):
    with pytest.raises(InputError, match=named):
        stacked({"t [s]": [1, 2], "lot": ["a", "b"]}, more)


def test_the_stack_is_held_to_the_limit_on_cells():
    with pytest.raises(LimitError, match="max_cells"):
        stack_tables([load_table(FIRST), load_table(MORE)], Limits(max_cells=130))


def test_records_are_one_table():
    for records in ([{"a": 1}, {"a": 2}], [["a"], [1]], []):
        assert as_sources(records) == [records]


def test_every_interface_stacks_and_predicts_alike(service, http, tmp_path):
    files = [tmp_path / "first.csv", tmp_path / "more.csv"]
    for file, columns in zip(files, (FIRST, MORE), strict=True):
        pd.DataFrame(columns).to_csv(file, index=False)
    expected = vitalfew.analyze([FIRST, pd.DataFrame(MORE)], "y", "sams")
    assert expected.fit == vitalfew.analyze(WHOLE, "y", "sams").fit
    prediction = expected.predict(MORE)

    ids = [upload(http, FIRST), upload(http, MORE)]
    done = run(http, request() | {"data": None, "dataset": ids})
    assert (done["dataset"], done["result"]) == (ids, expected.model_dump(mode="json"))
    answer = http.post(f"/v1/jobs/{done['id']}/predict", json={"data": MORE})
    assert answer.json() == prediction.model_dump()
    with Client(service.url) as client:
        assert client.analyze([client.dataset(ids[0]), files[1]], "y", "sams") == expected
        assert client.predict(done["id"], files[1]) == prediction
        assert [each.id for each in client.jobs("succeeded", dataset=ids[1])] == [done["id"]]

    def command(*words):
        ended = CliRunner().invoke(main, list(map(str, words)), env={"VITALFEW_URL": None})
        assert ended.exit_code == 0, ended.output
        return ended.stdout

    analyze, saved = (
        ["analyze", *files, "--response", "y", "--method", "sams", "--json"],
        tmp_path / "r",
    )
    saved.write_text(command(*analyze))
    assert saved.read_text() == command(*analyze, "--url", service.url)
    assert saved.read_text().strip() == expected.model_dump_json()
    table = command("predict", saved, files[1])
    assert table == command("predict", done["id"], files[1], "--url", service.url)
    assert [float(row["high"]) for row in csv.DictReader(io.StringIO(table))] == prediction.high


def test_a_stack_that_cannot_work_is_refused_at_once(http):
    first, other = upload(http, FIRST), upload(http)

    def refused(ids, status):
        return refusal(http.post("/v1/jobs", json={"dataset": ids, "response": "y"}), status)

    assert "'lot'" in refused([first, other], 422)
    assert "twice" in refused([first, first], 422)
    assert "gone" in refused([first, "gone"], 404)
    assert "dataset" in refused([], 422)


def test_prediction_refuses_by_name_and_past_its_limit(http):
    data = experiment(24, 3)
    data["A"] = ["on" if value > 0 else "off" for value in data["A"]]
    data["z"] = (np.array(data["y"]) + 100).tolist()
    job_id = run(http, request(data=data) | {"response": ["y", "z"]})["id"]

    def predict(data, **more):
        return http.post(f"/v1/jobs/{job_id}/predict", json={"data": data, **more})

    one = {"A": "on", "B": 2, "C": 1}
    assert predict(one).json()["outside"] == [True]
    assert predict([one], response="z").json()["values"] == [pytest.approx(109, abs=1)]
    assert "'warm'" in refusal(predict(one | {"A": "warm"}), 422)
    assert "'C'" in refusal(predict({"A": "on", "B": 1}), 422)
    assert "'w'" in refusal(predict(one, response="w"), 422)
    assert "'data'" in refusal(predict("runs.csv"), 422)
    assert "100,000" in refusal(predict({"B": [1] * 100_001}), 413)
    assert refusal(http.post("/v1/jobs/nope/predict", json={"data": one}), 404)
