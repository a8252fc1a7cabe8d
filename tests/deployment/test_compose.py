"""No Docker engine is needed: the file's commands run as separate processes."""

import os
import re
import shutil
import subprocess
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx2
import pytest
import yaml

from benchmarks.running import VITALFEW, Running, environment, eventually, free_port
from tests.calls import long_request, refusal, run
from vitalfew_workers.processes.valkey import fetched_valkey

ROOT = Path(__file__).parents[2]
SECRETS = {"REDIS_PASSWORD": "hunter2", "VITALFEW_API_KEYS": "acme:secret"}


def services():
    text = (ROOT / "docker-compose.yml").read_text()
    return yaml.safe_load(re.sub(r"\$\{(\w+):\?.*?\}", lambda name: SECRETS[name[1]], text))[
        "services"
    ]


def test_redis_is_private_and_keeps_its_data():
    redis = services()["redis"]
    assert "ports" not in redis
    assert redis["volumes"] == ["redis-data:/data"]


@pytest.mark.skipif(not shutil.which("docker-compose"), reason="needs docker-compose on PATH")
def test_compose_accepts_the_file_only_with_its_secrets():
    check = ["docker-compose", "--file", ROOT / "docker-compose.yml", "--env-file", os.devnull]
    check += ["config", "--quiet"]
    assert subprocess.run(check, env=environment() | SECRETS).returncode == 0
    assert subprocess.run(check, env=environment(), capture_output=True).returncode != 0


@pytest.mark.skipif(not shutil.which("docker-compose"), reason="needs docker-compose on PATH")
def test_a_port_in_the_env_file_is_the_published_one(tmp_path):
    shutil.copy(ROOT / "docker-compose.yml", tmp_path)
    lines = [f"{name}={value}" for name, value in (SECRETS | {"VITALFEW_PORT": 9000}).items()]
    (tmp_path / ".env").write_text("\n".join(lines))
    resolved = subprocess.check_output(
        ["docker-compose", "config"], cwd=tmp_path, env=environment()
    )
    api = yaml.safe_load(resolved)["services"]["api"]
    [port] = api["ports"]
    assert (port["published"], str(port["target"])) == ("9000", api["environment"]["VITALFEW_PORT"])


def test_the_commands_make_one_service_whose_workers_share_a_job(tmp_path):
    redis_port, port = free_port(), free_port()
    valkey = shutil.which("valkey-server") or shutil.which("redis-server") or fetched_valkey()

    def container(name, log):
        service = services()[name]
        program, *words = service["command"]
        if name == "redis":
            words += ["--port", str(redis_port), "--bind", "127.0.0.1"]
        env = environment() | {
            variable: value.replace("@redis:6379", f"@127.0.0.1:{redis_port}")
            for variable, value in service["environment"].items()
        }
        env |= {"VITALFEW_HOST": "127.0.0.1", "VITALFEW_PORT": str(port)}
        return Running([VITALFEW if program == "vitalfew" else valkey, *words], tmp_path / log, env)

    with ExitStack() as stack:
        names = ["redis", "api", "worker", "worker"]
        _, *ours = (
            stack.enter_context(container(name, f"{n}.log")) for n, name in enumerate(names)
        )
        http = stack.enter_context(httpx2.Client(base_url=f"http://127.0.0.1:{port}", timeout=120))

        def all_workers_ready():
            with suppress(httpx2.TransportError):
                return http.get("/readyz").json().get("workers") == 6

        eventually(all_workers_ready, 300)
        assert refusal(http.get("/v1/jobs"), 401)
        http.headers["Authorization"] = "Bearer secret"
        assert run(http, long_request(3, chains=4))["result"]["selected"] == ["A", "B", "A:C"]
        for worker in ours[1:]:
            assert "work started" in [line["message"] for line in worker.log()]
        health_check = re.search(r"CMD (\[.*urlopen.*\])", (ROOT / "Dockerfile").read_text())[1]
        python = [str(Path(VITALFEW).with_name("python")), *yaml.safe_load(health_check)[1:]]
        assert subprocess.run(python, env=environment(port=port)).returncode == 0
    assert not any("hunter2" in process.log_file.read_text() for process in ours)
