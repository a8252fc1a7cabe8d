"""The limits on a table's size, checked before its cells take up memory."""

from vitalfew.errors import LimitError
from vitalfew.limits import Limits


def check_shape(n_rows: int, n_columns: int, limits: Limits, cure: str = "Send fewer.") -> None:
    if n_columns > limits.max_columns:
        raise LimitError(
            f"The table has {n_columns:,} columns, over the limit of {limits.max_columns:,} "
            f"(max_columns). {cure}"
        )
    if n_rows * n_columns > limits.max_cells:
        raise LimitError(
            f"The table has {n_rows:,} rows of {n_columns:,} columns, over the limit of "
            f"{limits.max_cells:,} cells (max_cells). {cure}"
        )


def check_expansion(n_bytes: int, limits: Limits) -> None:
    if n_bytes > limits.max_expanded_bytes:
        raise LimitError(
            f"The file unpacks to {n_bytes:,} bytes or more, over the limit of "
            f"{limits.max_expanded_bytes:,} (max_expanded_bytes). Send only the table, or a CSV."
        )
