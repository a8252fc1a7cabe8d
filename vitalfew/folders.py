"""Where vitalfew keeps what it can make again: compiled kernels and a fetched Redis server."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder() -> Path:
    return Path(os.environ.get("VITALFEW_CACHE_DIR") or user_cache_path("vitalfew"))
