"""Names for the array types that the library passes around."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Ids = NDArray[np.int32]
Bits = NDArray[np.uint64]
Flags = NDArray[np.bool_]


def nullable(values: Floats, known: Flags) -> Any:
    """As nested lists for JSON, with None where a value is not known."""
    return np.where(known, values, np.array(None)).tolist()
