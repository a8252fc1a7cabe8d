"""When a column adds nothing, and when a fit is exact: the same for every method."""

SPANNED = 1e-10
"""A column with under this share of its squared length outside the earlier ones adds nothing."""

RSS_FLOOR = 1e-12
"""An RSS under this share of the total sum of squares is an exact fit."""

CONSTANT = 1e-18
"""A column that keeps under this share of its squared length when centred is constant."""
