"""conda-forge's build of Valkey, for a machine with no Redis. Run this module to fetch it."""

import asyncio
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock

from vitalfew.folders import cache_folder
from vitalfew_workers.errors import StartupError
from vitalfew_workers.logs import log

_VERSION = "9.1.0"


def fetched_valkey() -> Path:
    """The server, downloaded on first use."""
    prefix = cache_folder() / f"valkey-{_VERSION}"
    try:
        if not (prefix / "complete").exists():
            _fetch(prefix)
    except OSError as error:
        raise StartupError(
            f"No Redis server is installed, and none can be fetched into {prefix.parent}: "
            f"{error.strerror}. Set VITALFEW_CACHE_DIR, install valkey-server, or pass --redis-url."
        ) from None
    return prefix / "bin" / "valkey-server"


def _fetch(prefix: Path) -> None:
    prefix.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{prefix}.lock"), TemporaryDirectory(dir=prefix.parent) as downloads:
        if not (prefix / "complete").exists():
            log("no Redis server is installed; fetching valkey-server from conda-forge")
            # In a process of its own, since the downloader's threads would not survive our forks.
            with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as downloader:
                downloader.submit(_install, prefix, Path(downloads)).result()
            (prefix / "complete").touch()


def _install(prefix: Path, downloads: Path) -> None:
    import rattler

    async def install() -> None:
        records = await rattler.solve(
            ["conda-forge"],
            [f"valkey-server =={_VERSION}"],
            gateway=rattler.Gateway(cache_dir=downloads),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(records, prefix, cache_dir=downloads, show_progress=False)

    try:
        asyncio.run(install())
    except Exception as error:
        raise StartupError(
            f"Could not fetch valkey-server ({error}). Install it or redis-server, "
            "or pass --redis-url."
        ) from None


if __name__ == "__main__":
    print(fetched_valkey())
