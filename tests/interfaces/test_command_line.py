import json
import os
import pty
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

from benchmarks.running import VITALFEW
from tests.calls import experiment
from vitalfew_service.cli import main


@pytest.fixture
def file(tmp_path):
    frame = pd.DataFrame(experiment()).rename(columns={"B": "[red]B\x1b[2J"})
    frame.to_csv(tmp_path / "runs.csv", index=False)
    return str(tmp_path / "runs.csv")


def analyze(*words):
    return CliRunner().invoke(main, ["analyze", "--response", "y", *words])


def test_the_table_shows_names_as_text_and_the_report_is_written(file, tmp_path):
    ended = analyze(
        file, "--method", "sams", "--ignore", "G,H", "--report", str(tmp_path / "r.html")
    )
    assert ended.exit_code == 0
    assert "[red]B" in ended.stdout
    assert f"{Path(file).name} · " in ended.stdout
    assert f"{Path(file).name} · " in (tmp_path / "r.html").read_text()
    assert "\x1b" not in ended.stdout
    assert "'G', 'H'" in ended.stdout
    assert "A:C" in (tmp_path / "r.html").read_text()


def test_settings_and_reading_options_are_options(file):
    method = '{"name": "sams", "n_models": 300}'
    words = ["--max-size", "3", '--heredity={"forced": ["D"]}', "--delimiter", "comma"]
    settings = json.loads(analyze("--method", method, *words, file, "--json").stdout)["settings"]
    assert (settings["n_models"], settings["max_size"]) == (300, 3)
    assert settings["heredity"]["forced"] == ["D"]


@pytest.mark.parametrize(
    ("words", "named"),
    [
        (["--depth", "3"], "depth"),
        (["--max-size"], "--max-size"),
        (["--heredity", "{oops"], "JSON"),
        (["--ignore", "Z"], "'Z'"),
        (["second.csv"], "second.csv"),
    ],
)
def test_bad_input_exits_with_2_here_and_on_a_service(service, file, words, named):
    for place in ([], ["--url", service.url]):
        ended = analyze(file, "--method", "sams", *place, *words)
        assert (ended.exit_code, ended.stdout) == (2, "")
        assert named in ended.stderr


def test_a_terminal_shows_a_progress_bar(file):
    terminal, screen = pty.openpty()
    command = [VITALFEW, "analyze", file, "--response", "y", "--method", "sams", "--json"]
    output = subprocess.check_output(command, stderr=screen, env=os.environ | {"TERM": "xterm"})
    assert b"Analyzing" in os.read(terminal, 10_000)
    assert json.loads(output)["method"] == "sams"
    os.close(terminal)
    os.close(screen)


def test_help_loads_no_heavy_library():
    code = "import sys, vitalfew_service.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "pydantic", "fastapi", "rich"} & set(loaded)


def test_the_report_overwrites_no_input(file, tmp_path):
    held_out, link = tmp_path / "held-out.csv", tmp_path / "link.html"
    content = (tmp_path / "runs.csv").read_bytes()
    held_out.write_bytes(content)
    link.symlink_to(file)
    for report in (tmp_path / "runs.csv", held_out, link):
        words = ["--validation", str(held_out), "--report", str(report)]
        ended = analyze(file, "--method", "evaluate", *words)
        assert (ended.exit_code, report.read_bytes()) == (2, content)
        assert "overwrite" in ended.stderr
