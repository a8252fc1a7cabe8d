"""Rounded sums and means are skipped or noted, and a centre point stays."""

import numpy as np
import pandas as pd
import pytest

from tests.tables.reading import read

FORMATS = ["%.2f", "%.3f", "%.4f", "%.6g"]


def runs(seed, scale=1):
    frame = pd.DataFrame(np.random.default_rng(seed).random((60, 6)), columns=list("abcdef"))
    return scale * frame.assign(y=3 * frame.a + 20 * (frame.b - 0.5) ** 2)


def written(frame, rows, style):
    return read(pd.concat([frame, pd.DataFrame(rows)]).to_csv(index=False, float_format=style))


@pytest.mark.parametrize("style", FORMATS)
@pytest.mark.parametrize("scale", [1, 1e5])
@pytest.mark.parametrize("statistics", [["sum"], ["sum", "mean"], ["mean", "std"]])
def test_rounded_statistics_are_skipped(style, scale, statistics):
    for seed in range(10):
        frame = runs(seed, scale)
        assert written(frame, frame.agg(statistics), style).n_rows == 60


@pytest.mark.parametrize("style", FORMATS)
def test_rounded_means_never_stay_in_silence(style):
    tables = [written(frame, [frame.mean()], style) for frame in map(runs, range(20))]
    kept = [table for table in tables if table.n_rows > 60]
    assert all("set `last_row` to 61" in " ".join(table.notes) for table in kept)
    assert len(kept) <= (20 if style == "%.2f" else 2)


@pytest.mark.parametrize("style", FORMATS)
def test_the_centre_of_a_latin_hypercube_stays_though_the_response_is_linear(style):
    for seed in range(10):
        frame = (runs(seed).drop(columns="y").rank() - 0.5) / 60
        frame["y"] = 3 * frame.a + 2 * frame.b
        table = written(frame, [frame.mean()], style)
        assert table.n_rows == 61
        assert "Kept line 62" in " ".join(table.notes)
