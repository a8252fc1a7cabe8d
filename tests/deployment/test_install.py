import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.running import Service
from tests.calls import request, run

ROOT = Path(__file__).parents[2]
UV = Path(sys.executable).with_name("uv")


@pytest.mark.slow
@pytest.mark.timeout(900)
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_install_in_an_empty_environment_serves_without_redis(tmp_path, source):
    target = f"git+file://{ROOT}"
    if source == "wheel":
        subprocess.run([UV, "build", "--quiet", "--wheel", "--out-dir", tmp_path, ROOT], check=True)
        target = next(tmp_path.glob("*.whl"))
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "env"], check=True)
    subprocess.run([tmp_path / "env/bin/pip", "install", "--quiet", target], check=True)

    service = Service(tmp_path, str(tmp_path / "env/bin/vitalfew"), cache_dir=tmp_path / "cache")
    service.env["PATH"] = str(tmp_path / "env/bin")
    assert not shutil.which("redis-server", path=service.env["PATH"])
    with service, service.http() as http:
        assert run(http, request("sams"))["result"]["selected"] == ["A", "B", "A:C"]
        done = run(http, request("fdr"))
        assert "A" in done["result"]["selected"]
        assert all(http.get(p).is_success for p in ("/", "/docs", f"/v1/jobs/{done['id']}/report"))
    assert "Compiling" in service.log_file.read_text()
