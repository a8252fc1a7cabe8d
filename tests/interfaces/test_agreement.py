import csv
import html
import json
import subprocess

import pandas as pd
import pytest

import vitalfew
from benchmarks.running import VITALFEW
from tests.calls import experiment, run
from vitalfew.client import Client
from vitalfew.report.export import result_csv
from vitalfew.report.page import render_report
from vitalfew.schema.analysis import METHODS


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    path = tmp_path_factory.mktemp("agreement") / "runs.csv"
    frame = pd.DataFrame(experiment(40, 6))
    frame["F"] = frame["F"].map({-1: "low", 1: "high"})
    frame.round(4).to_csv(path, index=False)
    return path


@pytest.mark.parametrize("name", METHODS)
def test_every_interface_gives_the_same_result(service, http, file, name):
    fields = {"response": "y", "method": {"name": name}, "seed": 5}
    expected = vitalfew.analyze(file, **fields)
    as_json = expected.model_dump(mode="json")

    dataset = http.post("/v1/datasets", content=file.read_bytes()).json()["id"]
    assert run(http, {"dataset": dataset, **fields})["result"] == as_json
    with Client(service.url) as client:
        assert client.analyze(file, **fields) == expected
        assert client.analyze(pd.read_csv(file), **fields) == expected
    command = [
        VITALFEW,
        "analyze",
        file,
        "--response",
        "y",
        "--method",
        name,
        "--seed",
        "5",
        "--json",
    ]
    for place in ([], ["--url", service.url]):
        assert json.loads(subprocess.check_output(command + place)) == as_json


@pytest.mark.parametrize("name", METHODS)
def test_every_result_can_be_shown_and_can_predict(file, name):
    result = vitalfew.analyze(file, "y", name)
    assert result.settings.method.title in result.summary()
    assert result.settings.method.title in html.unescape(render_report(result))
    assert list(result.records()[0]) == result.record_fields()
    assert next(csv.reader(result_csv(result).splitlines())) == result.record_fields()
    assert result.plot().axes
    assert len(result.predict(file).values) == 40
