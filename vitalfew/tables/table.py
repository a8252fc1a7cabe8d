"""The typed table that every input becomes."""

from dataclasses import dataclass, field

from vitalfew.arrays import Floats


@dataclass(frozen=True)
class Table:
    """Never changed once made, so its arrays can be shared. All but `values` is plain JSON."""

    names: list[str]
    values: Floats
    """Columns by rows, C-contiguous. NaN is an empty cell; a text cell is its level's index."""
    levels: dict[str, list[str]] = field(default_factory=dict)
    """The labels of each text column."""
    units: dict[str, str] = field(default_factory=dict)
    row_names: str | None = None
    """The column that names the rows, if the file has one."""
    notes: list[str] = field(default_factory=list)
    """What the reader skipped or decided."""

    @property
    def n_rows(self) -> int:
        return int(self.values.shape[1])
