import json
import subprocess
import sys
from pathlib import Path

from benchmarks.running import Service
from tests.calls import run

COMMITTED = Path(__file__).parents[2] / "openapi" / "openapi.json"


def test_the_committed_document_is_current(http):
    served = http.get("/openapi.json").json()
    assert json.loads(COMMITTED.read_text()) == served, "Run scripts/openapi"


def test_the_examples_run(http):
    examples = json.loads(COMMITTED.read_text())["components"]["schemas"]["JobRequest"]["examples"]
    assert [run(http, example)["method"] for example in examples] == ["sams", "fdr"]


def test_generated_requests_find_no_crash_and_no_breach_of_the_schema(tmp_path):
    checks = "not_a_server_error,status_code_conformance,content_type_conformance"
    with Service(tmp_path) as service:
        command = [Path(sys.executable).with_name("schemathesis"), "run", COMMITTED]
        command += ["--url", service.url, "--checks", f"{checks},response_schema_conformance"]
        command += ["--seed", "1", "--max-examples", "15", "--phases", "examples,fuzzing,stateful"]
        ended = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert ended.returncode == 0, ended.stdout[-6000:]
        assert [line for line in service.log() if line["level"] == "error"] == []
