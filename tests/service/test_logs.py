import json
import subprocess
import sys
from types import SimpleNamespace

import pytest

from benchmarks.running import Service, free_port
from tests.calls import refusal, upload
from vitalfew_service import serve
from vitalfew_workers.errors import StartupError
from vitalfew_workers.settings import Settings


def test_an_api_alone_logs_no_warning_and_asks_for_a_worker(tmp_path):
    with Service(tmp_path, workers=0) as service, service.http() as http:
        upload(http)
        assert http.get("/v1/datasets").is_success
        assert "vitalfew worker" in refusal(http.get("/readyz"), 503)
    assert "Warning" not in service.log_file.read_text()


def test_warnings_are_json_lines():
    code = "import warnings, vitalfew_workers.logs as l; l.configure_logs(); warnings.warn('odd')"
    line = json.loads(subprocess.run([sys.executable, "-c", code], capture_output=True).stderr)
    assert line["level"] == "warning"
    assert "odd" in line["message"]


def test_an_absent_redis_is_named_without_its_password(monkeypatch):
    logged, address = [], f"127.0.0.1:{free_port()}"
    monkeypatch.setattr(serve, "_CONNECT_SECONDS", 0)
    monkeypatch.setattr(serve, "log", lambda message, **fields: logged.append((message, fields)))
    settings = Settings(redis_url=f"redis://:hunter2@{address}/0")
    with pytest.raises(StartupError, match=f"at {address}.*VITALFEW_REDIS_URL") as refused:
        serve._await_store(settings, SimpleNamespace(stopping=False), None)
    assert logged == [("waiting for Redis", {"address": address, "seconds": 0})]
    assert "hunter2" not in str(refused.value)
