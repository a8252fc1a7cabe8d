import pytest

from vitalfew.tables import delimited


@pytest.fixture(params=["by rows", "by blocks"])
def either_path(request, monkeypatch):
    monkeypatch.setattr(delimited, "SMALLEST_BLOCK", 1 if request.param == "by blocks" else 10**9)
