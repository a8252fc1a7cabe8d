"""Names for the array types that the library passes around."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Ids = NDArray[np.int32]
Bits = NDArray[np.uint64]
Flags = NDArray[np.bool_]
