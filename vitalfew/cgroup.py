"""What Linux's control groups, and so a container or a systemd unit, allow this process."""

import math
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path


@cache
def cpu_quota(root: Path = Path("/")) -> float:
    """In cores. Infinite where there is none."""
    quotas = [
        *_numbers(root, "", "cpu.max"),
        *_numbers(root, "cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us"),
    ]
    return min((quota / period for quota, period in quotas if quota > 0), default=math.inf)


def memory_quota(root: Path = Path("/")) -> float:
    """In bytes. Infinite where there is none."""
    quotas = [*_numbers(root, "", "memory.max"), *_numbers(root, "memory", "memory.limit_in_bytes")]
    return min((quota for [quota] in quotas), default=math.inf)


def _numbers(root: Path, controller: str, *files: str) -> Iterator[list[int]]:
    """From this process's group and each one above it. Version 2 has the controller ""."""
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if controller in controllers.split(","):
                group = Path(path.lstrip("/"))
                for level in (group, *group.parents):
                    folder = root / "sys/fs/cgroup" / controller / level
                    with suppress(OSError, ValueError):  # No such file, or "max".
                        words = " ".join((folder / file).read_text() for file in files).split()
                        yield [int(word) for word in words]
