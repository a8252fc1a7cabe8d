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
