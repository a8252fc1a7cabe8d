"""Files as their authors saved them."""

import numpy as np
import pytest

from vitalfew import InputError
from vitalfew.data.sample import select_samples
from vitalfew.schema.analysis import Roles
from vitalfew.tables.load import load_table

RAW = [
    ("r_write_csv_ccd_two_responses.csv", "conversion", 20, 1546, "activity"),
    ("excel_units_row_solar_cells.csv", "PCE", 16, 43.2867, "std of PCE"),
    ("unicode_minus_pot.txt", "Cracked", 16, 282, None),
    ("excel_es_bom_semicolon_paint.csv", "DUREZA", 22, 288.2, None),
    ("trailing_semicolon_crack_growth.csv", "Crack_Growth", 36, 154.62, None),
]


@pytest.mark.parametrize(("file", "response", "n_rows", "total", "measured"), RAW)
def test_raw_files(published, file, response, n_rows, total, measured):
    table = load_table(published / "raw" / file)
    assert table.n_rows == n_rows
    assert np.nansum(table.values[table.names.index(response)]) == pytest.approx(total, abs=1e-4)
    if measured:
        with pytest.raises(InputError, match=measured):
            select_samples(table, Roles(response=response))[0]
    else:
        assert "StdOrder" not in select_samples(table, Roles(response=response))[0].names


def test_row_names_and_counters_of_the_composite_design(published):
    table = load_table(published / "raw" / RAW[0][0])
    sample = select_samples(table, Roles(response="conversion", ignore=["activity"]))[0]
    assert sample.names == ["time", "temp", "catalyst", "Block"]


def test_simulator_runs_that_crashed(published):
    table = load_table(published / "raw" / "space_delimited_jules_wave0.csv")
    assert table.values.shape == (65, 499)
    with pytest.raises(InputError, match=r"^'Y_factor' tells exactly which runs failed"):
        select_samples(table, Roles(response="npp_nlim_lnd_sum"))
    [sample] = select_samples(table, Roles(response="npp_nlim_lnd_sum", ignore=["Y_factor"]))
    assert sample.names == table.names[:32]  # The other outputs are empty where a run crashed.
    assert len(sample.dropped_rows[0].rows) == 24


def test_clean_files_keep_every_column(published):
    for path in published.glob("*.csv"):
        table = load_table(path)
        assert np.array_equal(table.values, np.loadtxt(path, delimiter=",", skiprows=1).T), path
        assert select_samples(table, Roles(response=table.names[-1]))[0].names == table.names[:-1]
