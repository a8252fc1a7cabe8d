import httpx2
import numpy as np
import orjson
import pytest

from tests.calls import experiment, job, long_request, refusal, run, submit, upload

CSV = b"A,kind,y\n-1,x,1.5\n1,None,\n1,x,2.5\n"
COLUMNS = {"A": [-1, 1, 1], "kind": ["x", "None", "x"], "y": [1.5, None, 2.5]}


@pytest.mark.parametrize(
    "body",
    [
        {"content": CSV},
        {"content": CSV, "headers": {"Content-Type": "application/x-www-form-urlencoded"}},
        {"content": iter([CSV[:9], CSV[9:]])},
        {"files": {"file": ("runs.csv", CSV)}},
        {"json": COLUMNS},
    ],
    ids=["bytes", "curl", "chunked", "form", "json"],
)
def test_every_way_of_uploading_gives_the_same_table(http, body):
    answer = http.post("/v1/datasets", **body)
    dataset = answer.json()
    assert (answer.status_code, dataset["rows"]) == (201, 3)
    assert [(c["name"], c["type"], c["missing"]) for c in dataset["columns"]] == [
        ("A", "number", 0),
        ("kind", "text", 0),
        ("y", "number", 1),
    ]
    assert http.get(answer.headers["location"]).json() == dataset
    assert http.get(f"/v1/datasets/{dataset['id']}/data").json() == COLUMNS


def test_a_table_of_many_chunks_comes_back_bit_for_bit(http):
    values = np.random.default_rng(0).normal(size=(400, 1000))
    values[:270] = values[:270].round()
    values[:140] = abs(values[:140])
    columns = {f"x{index}": column.tolist() for index, column in enumerate(values)}
    assert http.get(f"/v1/datasets/{upload(http, columns)}/data").json() == columns


def test_reading_options_go_in_the_query(http):
    query = {"header": False, "decimal": "comma", "name": "pilot"}
    dataset = http.post("/v1/datasets", content=b"1,500;2\n3;4\n", params=query).json()
    assert dataset["name"] == "pilot"
    assert http.get(f"/v1/datasets/{dataset['id']}/data").json() == {"x1": [1.5, 3], "x2": [2, 4]}
    assert "heder" in refusal(http.post("/v1/datasets?heder=false", content=CSV), 422)


def test_text_in_a_number_column_is_refused_with_its_place(http):
    content = "speed,y\n" + "".join(f"{n}.5,{n}\n" for n in range(9)) + "1.2.3,4\n"
    detail = refusal(http.post("/v1/datasets", content=content), 422)
    assert "'speed'" in detail
    assert "1.2.3" in detail


@pytest.mark.parametrize("content_type", ["multipart/form-data", "multipart/form-data; boundary=x"])
def test_a_broken_form_is_refused(http, content_type):
    answer = http.post("/v1/datasets", content=CSV, headers={"Content-Type": content_type})
    assert "form" in refusal(answer, 422)


def test_deleting_one_of_two_equal_data_sets_keeps_the_other(http):
    first, second = upload(http), upload(http)
    assert http.delete(f"/v1/datasets/{first}").status_code == 204
    assert first in refusal(http.get(f"/v1/datasets/{first}"), 404)
    assert http.get(f"/v1/datasets/{second}/data").json() == experiment()


def test_a_data_set_in_use_stays_and_a_result_outlives_its_data_set(http):
    dataset = upload(http, long_request()["data"])
    body = long_request(60) | {"data": None, "dataset": dataset}
    finished = run(http, body | {"method": {"name": "sams"}})
    running = submit(http, body)
    assert running in refusal(http.delete(f"/v1/datasets/{dataset}"), 409)
    http.post(f"/v1/jobs/{running}/cancel")
    assert http.delete(f"/v1/datasets/{dataset}").status_code == 204
    assert job(http, finished["id"]) == finished


def test_pages_miss_and_repeat_nothing_while_items_are_deleted(http):
    ids = [upload(http) for _ in range(5)]
    first = http.get("/v1/datasets", params={"limit": 2}).json()
    http.delete(f"/v1/datasets/{first['items'][-1]['id']}")
    second = http.get("/v1/datasets", params={"limit": 3, "after": first["next"]}).json()
    assert [item["id"] for item in first["items"] + second["items"]] == ids[::-1]


def test_a_retried_upload_makes_one_data_set(http):
    key = {"Idempotency-Key": "upload-once"}
    assert upload(http, headers=key) == upload(http, headers=key)
    other = http.post("/v1/datasets", content=orjson.dumps(COLUMNS), headers=key)
    assert "Idempotency-Key" in refusal(other, 422)


def test_an_upload_cut_short_stores_nothing(http):
    def broken():
        yield CSV
        raise httpx2.WriteError("cut")

    before = http.get("/v1/datasets").json()
    with pytest.raises(httpx2.WriteError):
        http.post("/v1/datasets", content=broken())
    assert http.get("/v1/datasets").json() == before
