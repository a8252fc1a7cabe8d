"""What containers, Kubernetes and macOS put around the service."""

import math
import os
import subprocess
import sys
from unittest.mock import patch

import pytest

from benchmarks.running import environment
from vitalfew import threads
from vitalfew.cgroup import cpu_quota, memory_quota
from vitalfew_workers.settings import load_settings

VERSION_1 = {
    "cpu/cpu.cfs_quota_us": "50000",
    "cpu/cpu.cfs_period_us": "100000",
    "memory/memory.limit_in_bytes": "4096",
}
NESTED = {"pod/cpu.max": "150000 100000", "pod/app/cpu.max": "max 100000", "pod/memory.max": "99"}


@pytest.mark.parametrize(
    ("membership", "files", "cores", "memory"),
    [
        ("0::/pod/app", NESTED, 1.5, 99),
        ("4:memory:/docker/a\n1:cpu,cpuacct:/docker/a", VERSION_1, 0.5, 4096),
        ("1:cpu:/", VERSION_1 | {"cpu/cpu.cfs_quota_us": "-1"}, math.inf, math.inf),
        ("0::/", {"cpu.max": "max 100000", "memory.max": "max"}, math.inf, math.inf),
    ],
)
def test_the_tightest_quota_of_a_control_group_counts(tmp_path, membership, files, cores, memory):
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (files | {"proc/self/cgroup": membership}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert (cpu_quota(tmp_path), memory_quota(tmp_path)) == (cores, memory)


def test_half_a_core_gives_one_worker(monkeypatch):
    monkeypatch.setattr(threads, "cpu_quota", lambda: 0.5)
    assert load_settings({}).workers == 1


def test_the_port_variable_of_a_kubernetes_service_is_ignored(monkeypatch):
    monkeypatch.setenv("VITALFEW_PORT", "tcp://127.0.0.1:80")
    assert load_settings({}).port == 8000


def test_accelerate_is_held_to_one_thread_before_numpy_loads():
    code = """
import os, sys
from vitalfew_service.cli import main
main.callback()
print("numpy" in sys.modules, os.environ["VECLIB_MAXIMUM_THREADS"])
"""
    printed = subprocess.check_output([sys.executable, "-c", code], env=environment(), text=True)
    assert printed.split() == ["False", "1"]


def test_the_helpers_interpreter_gets_the_settings_of_serve(monkeypatch, tmp_path):
    monkeypatch.setenv("VITALFEW_PORT", "no number")
    options = {"port": 8001, "redis_url": "redis://:secret@localhost", "data_dir": tmp_path}
    settings = load_settings(options | {"max_check_seconds": 0.125, "max_cells": 7})
    with patch.dict(os.environ, settings.environment(), clear=True):
        assert load_settings({}) == settings
