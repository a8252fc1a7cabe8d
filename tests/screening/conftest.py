import pytest

from vitalfew import analyze


@pytest.fixture
def fdr():
    def run(data, categorical=(), **settings):
        return analyze(data, "y", {"name": "fdr", **settings}, categorical=categorical)

    return run
