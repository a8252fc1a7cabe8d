"""Copies arrays of numbers into a table, at the speed of memory however they are laid out."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import groupby
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided

from vitalfew.arrays import Floats
from vitalfew.threads import parallel_map, thread_count

_TILE = 256
_CELLS_AT_ONCE = 250_000
_WORTH_THREADS = 1_000_000


def copy_columns(arrays: Mapping[int, Any], values: Floats) -> None:
    """Each array becomes the row of `values` that its key names. Keys ascend."""
    copies = list(_copies(arrays, values))
    size = len(copies) // (thread_count() if values.size > _WORTH_THREADS else 1) + 1
    shares = (copies[at : at + size] for at in range(0, len(copies), size))
    list(parallel_map(lambda share: [copy() for copy in share], shares))


def _copies(arrays: Mapping[int, Any], values: Floats) -> Iterator[Callable[[], object]]:
    def layout(item: tuple[int, int]) -> object:
        order, at = item
        if (array := arrays[at]).flags.contiguous:
            return at - order
        origin = array.__array_interface__["data"][0] - at * array.itemsize
        return at - order, origin, array.strides, array.dtype

    for _, neighbours in groupby(enumerate(arrays), layout):
        places = [at for _, at in neighbours]
        part, sources = values[places[0] : places[-1] + 1], [arrays[at] for at in places]
        if sources[1:] and not (first := sources[0]).flags.contiguous:
            # Columns of one matrix go together: singly, each value would miss the cache.
            matrix = as_strided(first, part.shape, (first.itemsize, *first.strides))
            for tile in (np.s_[:, row : row + _TILE] for row in range(0, len(first), _TILE)):
                yield partial(np.copyto, part[tile], matrix[tile])
            continue
        step = _CELLS_AT_ONCE // max(values.shape[1], 1) + 1
        for piece in (slice(start, start + step) for start in range(0, len(part), step)):
            yield partial(np.concatenate, sources[piece], out=part[piece].reshape(-1))
