import io
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from matplotlib.image import imread

from vitalfew import InputError, analyze
from vitalfew.plots.catalog import plot_kinds, render_plot
from vitalfew.plots.fit import MOST_STEPS, draw_path
from vitalfew.plots.lettering import label, labels
from vitalfew.plots.link import draw_link
from vitalfew.plots.p_values import draw_p_values, ranked_tests
from vitalfew.plots.raster import draw_raster

KINDS = {
    "sams": ["raster", "clustered_raster", "link", "models", "importance", "residuals"],
    "exhaustive": ["models", "importance", "residuals"],
    "stepwise": ["path", "importance", "residuals"],
    "lars": ["path", "importance", "residuals"],
    "fdr": ["p_values", "importance", "residuals"],
    "cart": ["importance", "residuals"],
    "evaluate": ["relative_error"],
}


def texts(svg):
    return [node.text for node in ElementTree.fromstring(svg).iterfind(".//{*}text")]


def test_every_plot_shows_names_as_typed(result_of, method, caplog):
    result = result_of(method, "awkward")
    assert plot_kinds(result) == KINDS[method]
    for kind in KINDS[method]:
        shown = texts(render_plot(result, kind, "svg"))
        assert any(text.endswith("<script>$y_$") for text in shown), kind
        if kind not in ("residuals", "relative_error"):
            assert any("<b>$x$</b>" in text for text in shown), kind
    assert not [record for record in caplog.records if record.levelname == "WARNING"]


@pytest.mark.parametrize("case", ["noise", "lone"])
def test_empty_and_exact_results_can_be_drawn(result_of, method, case):
    result = result_of(method, case)
    for kind in plot_kinds(result):
        assert b"nan" not in b" ".join(map(str.encode, texts(render_plot(result, kind, "svg"))))


def test_png_is_small_and_not_blank(result_of):
    png = render_plot(result_of("sams", "awkward"), "raster", "png")
    assert len(png) < 1_000_000
    assert 0.05 < (imread(io.BytesIO(png))[..., :3] < 0.9).mean() < 0.5


def test_true_terms_are_the_stripes_of_the_raster(result_of):
    axes = next(axes for axes in draw_raster(result_of("sams")).axes if axes.images)
    best_rows = np.asarray(axes.images[0].get_array())[:50].astype(int)
    is_blue = (best_rows[..., 2] - best_rows[..., 0] > 80).mean(axis=0) > 0.9
    stripes = [t.get_text() for t in axes.get_xticklabels() if is_blue[int(t.get_position()[0])]]
    assert stripes == ["B", "E", "B:G", "E:I"]


def test_the_heaviest_links_join_the_true_terms(result_of):
    links, points = draw_link(result_of("sams")).axes[0].collections
    largest = np.asarray(points.get_offsets())[np.argsort(points.get_sizes())[-4:]]
    for heavy in np.argsort(links.get_linewidths())[-6:]:
        for end in links.get_segments()[heavy][[0, -1]]:
            assert np.isclose(largest, end).all(axis=1).any()


def test_selected_p_values_lie_under_the_line_and_the_others_above(result_of):
    line, selected, others = draw_p_values(result_of("fdr")).axes[0].lines
    assert len(selected.get_xdata()) == 2
    for points, side in ((selected, -1), (others, 1)):
        gaps = points.get_ydata() - np.interp(points.get_xdata(), *line.get_data())
        assert (np.sign(gaps) == side).all()


def test_a_wrong_kind_lists_the_right_ones(result_of):
    with pytest.raises(InputError, match=r"no plot 'raster'\. It has 'p_values', 'importance'"):
        render_plot(result_of("fdr"), "raster", "svg")


def test_threads_draw_the_same_bytes_and_leave_settings_alone(result_of):
    result, before = result_of("fdr"), dict(matplotlib.rcParams)
    with ThreadPoolExecutor(3) as pool:
        assert len(set(pool.map(lambda _: render_plot(result, "p_values", "svg"), range(3)))) == 1
    assert dict(matplotlib.rcParams) == before


def test_long_names_keep_each_factor_and_stay_distinct():
    assert (
        label("A:" + "temperature of the second reactor in kelvin", 20) == "A:temperature …kelvin"
    )
    names = [f"{'flow rate of feed line ' * 2}{n} at the inlet of the main tank" for n in "12"]
    assert len(set(labels(names))) == 2


@pytest.mark.parametrize("n_active", [2, 45])
def test_a_long_path_names_the_steps_around_the_selected_model(n_active):
    x = np.random.default_rng(0).normal(size=(61, 300))
    data = {f"x{j}": x[j] for j in range(60)} | {"y": x[:n_active].sum(axis=0) + 0.1 * x[60]}
    result = analyze(data, "y", {"name": "lars", "terms": "main", "max_size": 60})
    [axes] = draw_path(result).axes
    names = {tick.get_position()[0]: tick.get_text() for tick in axes.get_xticklabels()}
    [diamond] = axes.lines[1].get_xdata()
    assert len(result.steps) > len(names) == MOST_STEPS
    assert names[diamond].removeprefix("+ ") in result.selected


def test_a_group_is_named_after_its_best_member():
    a, b, noise = np.random.default_rng(0).normal(size=(3, 100))
    data = {"near": a + 0.02 * b, "best": a, "y": a - 0.02 * b + 0.5 * noise}
    result = analyze(data, "y", {"name": "fdr"})
    assert [name for name, _ in ranked_tests(result)] == ["best +1"]
