"""Bodies and answers on their way through the API, in nameless files that no crash leaves."""

import errno
from collections import Counter
from contextlib import suppress
from tempfile import SpooledTemporaryFile
from typing import Self

from vitalfew_workers.errors import StoreFull, TooBusy

_MEMORY_BYTES, _TENANT_MEMORY_BYTES = 1 << 20, 16 << 20
"""Small ones stay in memory, so that they pass while the disk is full."""


class Transit:
    """How many bytes each tenant has in spools."""

    def __init__(self, max_bytes: int) -> None:
        self.max_bytes = max_bytes
        self.held = Counter[str]()


class Spool:
    def __init__(self, transit: Transit, tenant: str) -> None:
        self._transit, self._tenant = transit, tenant
        self._file = SpooledTemporaryFile()  # noqa: SIM115
        self.size, self.in_memory = 0, True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._transit.held[self._tenant] -= self.size
        with suppress(OSError):  # What a full disk refused is still in its buffer.
            self._file.close()

    def check_room(self) -> None:
        if self._transit.held[self._tenant] - self.size > (most := self._transit.max_bytes):
            raise TooBusy(
                f"Your other requests have over {most:,} bytes on their way, the most that "
                "VITALFEW_MAX_TRANSIT_BYTES allows. Wait for them."
            )

    def write(self, piece: bytes) -> None:
        held = self._transit.held
        self.size += len(piece)
        held[self._tenant] += len(piece)
        try:
            if self.size > _MEMORY_BYTES or held[self._tenant] > _TENANT_MEMORY_BYTES:
                self._file.rollover()
                self.in_memory = False
            self._file.write(piece)
            self._file.flush()
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT):
                raise
            raise StoreFull(
                "The API's temporary folder is full. Ask the operator for room."
            ) from None

    def read(self, start: int, count: int) -> bytes:
        self._file.seek(start)
        return self._file.read(count)

    def descriptor(self) -> int:
        return self._file.fileno()
