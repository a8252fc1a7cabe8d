import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numba
import pytest

from vitalfew import compiled


@pytest.mark.parametrize(
    "statement",
    [
        "from vitalfew.linear.helper import step",
        "from vitalfew.linear import helper",
        "from vitalfew.linear import (\n    other,\n    helper as aid,\n)",
        "import vitalfew.linear.helper",
        "from ..linear.helper import step",
        "from ..linear import helper",
        "from . import relay",
    ],
)
def test_a_kernel_is_stale_once_a_module_that_it_imports_changes(statement, tmp_path, monkeypatch):
    package = tmp_path / "vitalfew"
    sources = {"search/kernel.py": statement, "search/relay.py": "from ..linear import helper"}
    for name, source in (sources | {"linear/helper.py": "", "linear/unused.py": ""}).items():
        (package / name).parent.mkdir(parents=True, exist_ok=True)
        (package / name).write_text(source)
    monkeypatch.setattr(compiled, "_PACKAGE", package)

    def digest_after_editing(name):
        (package / name).write_text("step = 2")
        return compiled._digest.__wrapped__(package / "search/kernel.py")

    before = compiled._digest.__wrapped__(package / "search/kernel.py")
    assert digest_after_editing("linear/unused.py") == before
    assert digest_after_editing("linear/helper.py") != before


def test_kernels_declared_on_several_threads_are_cached_in_our_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("VITALFEW_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    before, interval = numba.config.CACHE_DIR, sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(4) as pool:
            kernels = list(pool.map(compiled.kernel, [lambda: 1] * 200))
    finally:
        sys.setswitchinterval(interval)
    assert all(Path(each.stats.cache_path).is_relative_to(tmp_path / "cache") for each in kernels)
    assert before == numba.config.CACHE_DIR
