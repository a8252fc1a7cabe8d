import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import vitalfew
from benchmarks.designs import with_response
from benchmarks.laws import fraction
from benchmarks.running import free_port
from tests.calls import experiment, long_request
from vitalfew import InputError, JobFailed, ServiceError
from vitalfew.client import Client, result_of
from vitalfew.schema.search import SamsSpec


@pytest.fixture
def client(service):
    with Client(service.url) as opened:
        yield opened


def test_importing_the_client_loads_no_heavy_library():
    code = "import sys, vitalfew.client; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numba", "matplotlib", "scipy", "sklearn", "pandas", "redis"} & set(loaded)


def test_arrays_go_in_and_typed_events_come_out(client):
    columns = {name: np.array(column) for name, column in experiment().items()}
    columns["line\u2028break"] = columns.pop("A")
    job = client.submit(columns, "y", SamsSpec(n_models=np.int64(700)))
    stream = list(client.events(job.id))
    assert sum(len(event.models) for event in stream if event.type == "models") == 700
    assert stream[-1].job.result == client.result(job.id)
    assert "line\u2028break" in client.result(job.id).selected_variables
    assert list(client.events(job.id, after=stream[-1].id)) == []


def test_data_sets_are_reused_listed_and_deleted(client):
    dataset, held_out = client.upload(experiment(40), name="pilot"), experiment(40, seed=1)
    method = {"name": "evaluate", "metamodel": "linear"}
    assert client.analyze(dataset, "y", method, validation=held_out) == vitalfew.analyze(
        experiment(40), "y", method, validation=held_out
    )
    assert (next(client.datasets()).name, next(client.jobs()).dataset) == ("pilot", dataset.id)
    client.delete_dataset(dataset.id)
    with pytest.raises(ServiceError, match=dataset.id) as refused:
        client.dataset(dataset.id)
    assert refused.value.status == 404


@pytest.mark.parametrize(
    "labels",
    [[1, 2, 3], ["01", "1", "2"], ["AS", "NA", "EU"], ["false", "true"], ["Low", "low", "high"]],
    ids=str,
)
def test_a_frame_s_category_keeps_its_labels(client, labels):
    frame = pd.DataFrame(experiment()).assign(lot=pd.Categorical(labels * (24 // len(labels))))
    frame["y"] += 9 * (frame["lot"] == labels[1])
    job = client.submit(frame, "y", {"name": "sams"}, wait=60)
    result = vitalfew.analyze(frame, "y", {"name": "sams"})
    assert job.result == result
    assert "lot" in result.selected
    assert client.predict(job, frame) == result.predict(frame)


def test_reading_options_apply_once_to_data_in_memory(client):
    variables = {"name": ["a", "y"], "run 1": [1, 5], "run 2": [2, 7], "run 3": [3, 8]}
    dataset = client.upload(variables, transpose=True, name="turned")
    assert (dataset.name, dataset.rows) == ("turned", 3)
    assert [column.name for column in dataset.columns] == ["name", "a", "y"]


def test_a_key_makes_a_rerun_script_find_its_job(client, tmp_path):
    file = tmp_path / "runs.csv"
    file.write_text("a,y\n" + "".join(f"{n},{n * n}\n" for n in range(12)))
    first, second = (client.submit(file, "y", {"name": "fdr"}, idempotency_key="k") for _ in "12")
    assert first.id == second.id


def test_errors_carry_the_service_s_message(client):
    with pytest.raises(ServiceError, match="'yield'") as refused:
        client.analyze(experiment(), "yield", {"name": "sams"})
    assert refused.value.status == 422
    with pytest.raises(InputError, match="depth"):
        client.analyze(experiment(), "y", {"name": "sams", "depth": 2})
    job = client.submit(**long_request(60))
    with pytest.raises(TimeoutError):
        client.wait(job.id, timeout=0.05)
    with pytest.raises(JobFailed, match="canceled"):
        result_of(client.cancel(job.id))


def test_an_absent_service_is_named():
    address = f"127.0.0.1:{free_port()}"
    with (
        Client(f"http://{address}", patience=0.2) as client,
        pytest.raises(ServiceError, match=address),
    ):
        client.job("any")


def test_a_job_or_data_set_serves_as_its_id(client):
    dataset = client.upload(experiment())
    job = client.submit(client.dataset(dataset), "y", {"name": "fdr"}, metadata={"n": np.int64(3)})
    assert client.wait(job).result == client.result(job)
    assert job.metadata == {"n": 3}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"data": "0123456789abcdef01234567"}, r"client\.dataset\(id\)"),
        ({"validation": "absent.csv"}, "Cannot open 'absent.csv'"),
        ({"data": b"a,y\n1,2\n"}, "path of a file"),
        ({"idempotency_key": "clé"}, "idempotency_key"),
        ({"idempotency_key": "a\nb"}, "idempotency_key"),
        ({"idempotency_key": 7}, "idempotency_key"),
        ({"metadata": {"tags": {1, 2}}}, "metadata.*set"),
        ({"metadata": {"n": 2**64}}, "metadata.*64"),
    ],
)
def test_bad_arguments_are_refused_before_anything_is_sent(change, message):
    arguments = {"data": experiment(), "response": "y", "method": {"name": "fdr"}} | change
    with (
        Client(f"http://127.0.0.1:{free_port()}", patience=0) as client,
        pytest.raises(InputError, match=message),
    ):
        client.submit(**arguments)


def test_a_key_that_no_header_can_hold_is_refused():
    with pytest.raises(InputError, match="api_key"):
        Client(api_key="clé")


def test_the_loop_on_a_fraction_ends_with_the_true_alias(client, tmp_path):
    random, method = np.random.default_rng(0), {"name": "sams", "follow_up": 4}
    effects = {"A": 3, "B": 3, "C": 3, "E": 3}
    first = client.upload(with_response(fraction(), effects | {"A:B": 3}, 0.5, random))
    job = client.wait(client.submit(first, "y", method))
    assert job.result.groups == [["A:B", "C:E"]]
    # In the first runs the two are the same, so the one that was not picked may be the truth.
    truth = effects | dict.fromkeys({"A:B", "C:E"} - set(job.result.selected), 3)

    runs = pd.read_csv(io.StringIO(client.follow_up(job)))
    assert runs["y"].isna().all()
    runs["y"] = with_response(dict(runs), truth, 0.5, random)["y"]
    runs.to_csv(tmp_path / "more.csv", index=False)
    result = client.analyze([first, client.upload(tmp_path / "more.csv")], "y", "sams")
    assert (result.selected, result.groups, result.rows.used) == (list(truth), [], 20)


def test_the_report_names_the_data_set_and_the_jobs_time(client):
    dataset = client.upload(experiment(), name="<runs>.csv")
    job = client.wait(client.submit(dataset, "y", "stepwise"))
    assert f"&lt;runs&gt;.csv · {job.created_at:%Y-%m-%d %H:%M} UTC" in client.report(job)
    client.delete_dataset(dataset)
    assert f"data set {dataset.id} · " in client.report(job)
