"""The rows that a caller wants predicted."""

from collections.abc import Mapping, Sequence

import numpy as np

from vitalfew.schema.model import FactorCode, LabelCode
from vitalfew.schema.tables import ReadOptions
from vitalfew.tables.load import Data, load_table, need_text_option
from vitalfew.tables.spelling import number_label, plain_number
from vitalfew.tables.table import Table


def load_runs(data: Data | Table, factors: Sequence[FactorCode] = ()) -> Table:
    """Also takes one run's settings, as a mapping from column to value.

    In columns or records, a label of the model's `factors` such as 'NA' stays that label.
    """
    if isinstance(data, Mapping):
        data = {name: [v] if v is None or np.isscalar(v) else v for name, v in data.items()}
    records = data if isinstance(data, list) else [data]
    text = [
        code.name
        for code in factors
        if isinstance(code, LabelCode)
        and any(isinstance(record, Mapping) and code.name in record for record in records)
        and not all(map(_is_plain_number, code.labels))
        and need_text_option(code.labels)
    ]
    return load_table(data, options=ReadOptions(text=text))


def _is_plain_number(label: str) -> bool:
    """Such a label is found from its number, however that is written."""
    return (number := plain_number(label, ".")) is not None and number_label(number) == label
