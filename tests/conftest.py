import os
from pathlib import Path

import pytest
from hypothesis import settings

from benchmarks.running import Service

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def published():
    """Folder of published data sets. Their licences differ, so the project ships none."""
    folder = os.environ.get("VITALFEW_PUBLISHED_DATA")
    if not folder:
        pytest.skip("VITALFEW_PUBLISHED_DATA is not set")
    return Path(folder)


@pytest.fixture(scope="session")
def service(tmp_path_factory):
    """A real `vitalfew serve`, for tests that do it no harm."""
    with Service(tmp_path_factory.mktemp("service"), workers=2) as running:
        yield running
    assert [line for line in running.log() if line["level"] == "error"] == []


@pytest.fixture
def http(service):
    with service.http() as client:
        yield client
