"""Mends the two kinds of damage to Redis's append-only file that would keep it from starting."""

import logging
import mmap
import os
import re
import shutil
import time
from collections.abc import Iterator
from pathlib import Path

from vitalfew_workers.logs import log

_BLOCK_BYTES = 1 << 16
_END_OF_GAP = re.compile(rb"\0\*\d+\r\n\$")
_COMMAND = re.compile(rb"(?:#.*\n)*(\0*)\*(\d+)\r\n")
_ARGUMENT = re.compile(rb"\$(\d+)\r\n")
_COMMENT_BYTES = 512
"""Redis reads a comment into a buffer of 1,024."""


def cut_zero_tail(journal: Path) -> None:
    """A power cut can leave a file longer than what reached the disk. No command ends in zeros."""
    with journal.open("rb") as file:
        end = size = file.seek(0, os.SEEK_END)
        while end:
            start = file.seek(max(end - _BLOCK_BYTES, 0))
            end = start + len(file.read(end - start).rstrip(b"\0"))
            if end > start:
                break
    if end < size:
        copy = journal.parents[1] / f"damaged-{time.strftime('%Y%m%d%H%M%S')}-{journal.name}"
        shutil.copy(journal, copy)
        os.truncate(journal, end)
        log("cut zeros from the end of Redis's file", logging.WARNING, copy=str(copy))


def fill_gaps(journal: Path) -> None:
    """Turns zeros between commands into comments, which takes no copy and loses nothing.

    When the disk fills during a write, Redis takes that write back but does not seek back. So once
    there is room again, it goes on after a gap that it cannot itself load.
    """
    if not journal.stat().st_size:
        return
    with journal.open("r+b") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as content:
        for start, end in list(_gaps(content)) if _END_OF_GAP.search(content) else ():
            os.pwrite(file.fileno(), _filler(end - start), start)
            log("mended a gap that a full disk left in Redis's file", bytes=end - start)


def _gaps(content: mmap.mmap) -> Iterator[tuple[int, int]]:
    """Walks command by command, since a stored value may look like anything."""
    at = 0
    while command := _COMMAND.match(content, at):
        if command[1]:
            yield command.span(1)
        at = command.end()
        for _ in range(int(command[2])):
            if not (argument := _ARGUMENT.match(content, at)):
                return
            at = argument.end() + int(argument[1]) + 2


def _filler(size: int) -> bytes:
    if size == 1:
        return b"*0"  # Too short for a comment, so the next command's count gets a leading zero.
    n_whole, rest = divmod(size - 2, _COMMENT_BYTES)
    return b"".join(
        b"#" * (length - 1) + b"\n" for length in [_COMMENT_BYTES] * n_whole + [rest + 2]
    )
