import json
import subprocess
import sys
from pathlib import Path

from benchmarks.running import Service
from tests.calls import run, upload

COMMITTED = Path(__file__).parents[2] / "openapi" / "openapi.json"


def test_the_committed_document_is_current(http):
    served = http.get("/openapi.json").json()
    assert json.loads(COMMITTED.read_text()) == served, "Run scripts/openapi"


def test_the_examples_run(http):
    document = http.get("/openapi.json").json()
    schemas, paths = document["components"]["schemas"], document["paths"]
    bodies = paths["/v1/datasets"]["post"]["requestBody"]["content"]
    assert upload(http, next(iter(bodies.values()))["example"])
    jobs = [run(http, example) for example in schemas["JobRequest"]["examples"]]
    assert [job["method"] for job in jobs] == ["sams", "fdr"]
    [runs] = schemas["PredictRequest"]["examples"]
    assert all(http.post(f"/v1/jobs/{job['id']}/predict", json=runs).is_success for job in jobs)
    kind = paths["/v1/jobs/{id}/plots/{kind}.{format}"]["get"]["parameters"][1]
    assert {"raster", "p_values", "relative_error"} <= set(kind["schema"]["enum"])


def test_generated_requests_find_no_crash_and_no_breach_of_the_schema(tmp_path):
    checks = "not_a_server_error,status_code_conformance,content_type_conformance"
    with Service(tmp_path) as service:
        command = [Path(sys.executable).with_name("schemathesis"), "run", COMMITTED]
        command += ["--url", service.url, "--checks", f"{checks},response_schema_conformance"]
        command += ["--seed", "1", "--max-examples", "10", "--phases", "examples,fuzzing,stateful"]
        ended = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert ended.returncode == 0, ended.stdout[-6000:]
        assert [line for line in service.log() if line["level"] == "error"] == []
