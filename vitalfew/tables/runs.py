"""The rows that a caller wants predicted."""

from collections.abc import Mapping

import numpy as np

from vitalfew.tables.load import Data, load_table
from vitalfew.tables.table import Table


def load_runs(data: Data | Table) -> Table:
    """Also takes one run's settings, as a mapping from column to value."""
    if isinstance(data, Table):
        return data
    if isinstance(data, Mapping):
        data = {name: [v] if v is None or np.isscalar(v) else v for name, v in data.items()}
    return load_table(data)
