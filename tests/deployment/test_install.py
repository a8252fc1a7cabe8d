import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.running import Service
from tests.calls import request, run, upload

ROOT = Path(__file__).parents[2]
UV = Path(sys.executable).with_name("uv")


@pytest.mark.slow
@pytest.mark.timeout(900)
@pytest.mark.parametrize("source", ["wheel", "git", "oldest dependencies"])
def test_an_install_in_an_empty_environment_serves_without_redis(tmp_path, source):
    target = f"git+file://{ROOT}"
    if source != "git":
        subprocess.run([UV, "build", "--quiet", "--wheel", "--out-dir", tmp_path, ROOT], check=True)
        target = next(tmp_path.glob("*.whl"))
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "env"], check=True)
    install = [tmp_path / "env/bin/pip", "install", "--quiet", target]
    if source == "oldest dependencies":
        install = [UV, "pip", "install", "--quiet", "--python", tmp_path / "env", target]
        install += ["--resolution", "lowest-direct", "--requirements", ROOT / "pyproject.toml"]
    subprocess.run(install, check=True)

    service = Service(tmp_path, str(tmp_path / "env/bin/vitalfew"), cache_dir=tmp_path / "cache")
    service.env["PATH"] = str(tmp_path / "env/bin")
    assert not shutil.which("redis-server", path=service.env["PATH"])
    with service, service.http() as http:
        assert run(http, request("sams"))["result"]["selected"] == ["A", "B", "A:C"]
        done = run(http, request("fdr"))
        assert "A" in done["result"]["selected"]
        pages = ("/", "/docs", "/openapi.json", "/swagger/swagger-ui.css", "/metrics")
        assert all(http.get(page).is_success for page in (*pages, f"/v1/jobs/{done['id']}/report"))
        assert upload(http)
        large = {"file": ("runs.csv", "a,b\n" + "1.5,x\n" * 500_000)}
        assert http.post("/v1/datasets", files=large).json()["rows"] == 500_000
    assert [line for line in service.log() if line["level"] != "info"] == []
    assert "Compiling" in service.log_file.read_text()
