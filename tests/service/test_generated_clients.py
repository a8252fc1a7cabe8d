"""Clients that public generators make from the OpenAPI document work as they come."""

import importlib
import io
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from openapi_spec_validator import validate

from tests.calls import experiment
from vitalfew.schema.analysis import METHODS
from vitalfew.schema.jobs import EXAMPLE_DATA

TOOLS = Path(sys.executable).parent
TYPESCRIPT = ["openapi-typescript@7.13.0", "typescript@5.9.3"]


@pytest.fixture
def document(http, tmp_path):
    (tmp_path / "openapi.json").write_bytes(http.get("/openapi.json").content)
    return tmp_path / "openapi.json"


def succeed(*command, folder):
    env = os.environ | {"PATH": f"{TOOLS}{os.pathsep}{os.environ['PATH']}"}
    ended = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
    assert ended.returncode == 0, (ended.stdout + ended.stderr)[-4000:]


def test_the_document_is_valid_and_starts_with_the_upload(document):
    parsed = json.loads(document.read_text())
    validate(parsed)
    assert parsed["tags"][0]["name"] == "data sets"
    assert next(iter(next(iter(parsed["paths"].values())).values()))["summary"] == "Upload Dataset"


def test_a_generated_python_client_runs_every_method(service, document, tmp_path, monkeypatch):
    (tmp_path / "config.json").write_text('{"post_hooks": []}')
    options = ["--meta", "none", "--config", "config.json", "--output-path", "generated"]
    generate = ["openapi-python-client", "generate", "--fail-on-warning", "--path", document]
    succeed(*generate, *options, folder=tmp_path)
    monkeypatch.syspath_prepend(tmp_path)

    def load(name):
        return importlib.import_module(f"generated.{name}")

    models, file_type, columns = load("models"), load("types").File, experiment(24, 4)
    rows = [columns, *zip(*columns.values(), strict=True)]
    content = "\n".join(",".join(map(str, row)) for row in rows).encode()
    with load("client").Client(service.url, httpx_args={"trust_env": False}) as client:
        upload = load("api.data_sets.upload_dataset")
        dataset = upload.sync(client=client, body=file_type(io.BytesIO(content)))
        assert (dataset.rows, dataset.n_columns) == (24, 5)

        def finish(method, response="y"):
            body = models.JobRequest(dataset=dataset.id, response=response, method=method)
            return load("api.jobs.submit_job").sync(client=client, body=body, prefer="wait=100")

        for name, spec in METHODS.items():
            job = finish(getattr(models, spec.__name__)(name=name))
            assert type(job.result).__name__ == spec.__name__.replace("Spec", "Result")
            assert job.result.settings.name == name
            parsed = load("api.results.get_result").sync(job.id, client=client)
            assert parsed.to_dict() == job.result.to_dict()
        assert finish(models.FdrSpec(name="fdr", pi0=0.5)).result.settings.pi0 == 0.5
        job = finish(models.SamsSpec(name="sams"), ["y"])
        assert job.result.responses["y"].selected == ["A", "B", "A:C"]
        body = models.PredictRequest.from_dict({"data": {"A": [1], "B": [1], "C": [1]}})
        prediction = load("api.results.predict").sync(job.id, client=client, body=body)
        assert prediction.low[0] < 7 < prediction.high[0]


@pytest.mark.skipif(not shutil.which("npm"), reason="needs npm on PATH")
def test_typescript_types_take_a_minimal_request_of_each_method(document, tmp_path):
    requests = [{"dataset": "id", "response": "y", "method": {"name": name}} for name in METHODS]
    requests += [{"dataset": ["a", "b"], "response": ["y"], "method": "fdr"}]
    requests += [{"data": EXAMPLE_DATA, "response": "y"}]
    (tmp_path / "requests.ts").write_text(
        'import type { paths } from "./api";\n'
        'type Body = paths["/v1/jobs"]["post"]["requestBody"]["content"]["application/json"];\n'
        f"export const requests: Body[] = {json.dumps(requests)};\n"
        "// @ts-expect-error\n"
        'export const wrong: Body = { dataset: "id", response: "y", method: { name: "pca" } };\n'
    )
    npm = ["npm", "install", "--prefix", ".", "--ignore-scripts", "--no-audit", "--prefer-offline"]
    succeed(*npm, *TYPESCRIPT, folder=tmp_path)
    succeed("node_modules/.bin/openapi-typescript", document, "-o", "api.ts", folder=tmp_path)
    succeed(
        "node_modules/.bin/tsc",
        "--strict",
        "--noEmit",
        "--lib",
        "es5",
        "requests.ts",
        folder=tmp_path,
    )
