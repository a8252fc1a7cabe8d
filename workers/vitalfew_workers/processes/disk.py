"""Keeps the private Redis from filling its disk, and able to delete when something else has."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from vitalfew_workers.store.connection import Redis
from vitalfew_workers.store.erasure import is_rewriting, start_rewrite

_RESERVE_BYTES = 8 << 20
_SLICES = 8
"""The reserve is given up a slice at a time, since whatever filled the disk may take each."""
_HEADROOM = 1.2
"""On a tight disk: enough for running jobs to go on, and too little for new ones to be admitted."""


def keep_reserve(folder: Path) -> int:
    """Sets aside a file, or gives up some of it. Returns the free bytes beyond the reserve."""
    disk, file = shutil.disk_usage(folder), folder / "reserve"
    wanted = min(_RESERVE_BYTES, disk.total // 16)
    piece, held = wanted // _SLICES, file.stat().st_size if file.exists() else 0
    room = disk.free - (wanted - held) - piece
    with suppress(OSError):  # The disk has filled meanwhile.
        if disk.free < piece // 2 and held:
            os.truncate(file, max(held - piece, 0))
        elif room > 0 and held < wanted:
            with file.open("ab") as reserve:
                reserve.write(os.urandom(wanted - held))  # Zeros could be compressed away.
    return room


def fit_to_disk(store: Redis, room: int) -> None:
    """Sets `maxmemory` by the disk, which every API then sees without a write to that disk.

    New data needs its size twice, and old data once: a rewrite makes a second copy.
    """
    facts = store.info("memory", "persistence")
    used = facts["used_memory"]
    limit = int(max((room + used) / 2, min(_HEADROOM * used, used + room / 2))) if room > 0 else 1
    if abs(limit - facts["maxmemory"]) > limit / 100:
        store.config_set("maxmemory", limit)
    dead_bytes, live_bytes = facts["aof_current_size"] - used, used - facts["used_memory_startup"]
    if dead_bytes > room / 4 and room > live_bytes and not is_rewriting(facts):
        start_rewrite(store)
