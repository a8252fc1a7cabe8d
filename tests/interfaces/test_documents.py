"""The commands and code in the README, the manual and examples/ run as they are written."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.running import environment

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# These start or install the product, which the fixtures and tests/deployment do.
SET_UP = re.compile(r"scripts/|vitalfew (serve|worker)|valkey-cli|-m benchmarks")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


@pytest.fixture
def run(service, tmp_path):
    for shared in ("examples", ".venv"):
        (tmp_path / shared).symlink_to(ROOT / shared if shared == "examples" else sys.prefix)
    env = environment()
    env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{env['PATH']}"

    def run(*command, **variables):
        words = [
            re.sub(r"(127.0.0.1|localhost):8000", f"127.0.0.1:{service.port}", w) for w in command
        ]
        ended = subprocess.run(
            words, cwd=tmp_path, env=env | variables, capture_output=True, text=True
        )
        assert ended.returncode == 0, ended.stderr
        return ended.stdout

    return run


def test_the_readme_leads_to_the_result_it_shows(run):
    commands = [block for block in blocks(PAGES[0], "sh") if not SET_UP.search(block)]
    output = "".join(run("sh", "-ec", block) for block in commands)
    for shown in blocks(PAGES[0], "text"):
        assert " ".join(shown.split()) in " ".join(output.split())


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_code_on_a_page_runs(run, page):
    if code := blocks(page, "python"):
        run("python", "-c", "\n".join(code))
    for block in blocks(page, "sh") if page != PAGES[0] else ():
        if not SET_UP.search(block):
            run("sh", "-ec", block)


def test_the_curl_example_finds_the_true_model(run, service, tmp_path):
    assert "B + E + B:G + E:I" in run("examples/curl.sh", VITALFEW_URL=service.url)
    assert (tmp_path / "raster.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
