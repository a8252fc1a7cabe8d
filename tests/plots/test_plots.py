import io
from concurrent.futures import ThreadPoolExecutor

import matplotlib
import numpy as np
import pytest
from matplotlib.image import imread

from tests.plots.pages import Page, pixels_on_a_phone, texts
from vitalfew import InputError, analyze
from vitalfew.plots.catalog import plot_kinds, render_plot
from vitalfew.plots.fit import MOST_STEPS, draw_path
from vitalfew.plots.lettering import label, labels
from vitalfew.plots.link import draw_link
from vitalfew.plots.p_values import draw_p_values, ranked_tests
from vitalfew.plots.raster import draw_raster
from vitalfew.report.page import render_report
from vitalfew.report.verdict import verdict

FIT = ["effects", "interactions", "residuals"]
KINDS = {
    "sams": [*FIT, "importance", "models", "raster", "clustered_raster", "link"],
    "exhaustive": [*FIT, "importance", "models"],
    "stepwise": ["effects", "half_normal", "residuals", "importance", "path"],
    "lars": [*FIT, "importance", "path"],
    "fdr": ["effects", "residuals", "p_values", "importance"],
    "cart": ["effects", "residuals", "importance"],
    "evaluate": ["relative_error"],
}


@pytest.mark.parametrize("case", ["noise", "lone"])
def test_empty_and_exact_results_can_be_drawn(result_of, method, case):
    for shown in Page(render_report(result_of(method, case))).plots.values():
        assert not any("nan" in text for text in texts(shown))


def test_every_plot_shows_names_as_typed(result_of, method, caplog):
    result = result_of(method, "awkward")
    page = Page(render_report(result))
    assert list(page.plots) == plot_kinds(result) == KINDS[method]
    for kind, svg in page.plots.items():
        assert any(text.endswith("<script>$y_$") for text in texts(svg)), kind
        if kind not in ("residuals", "relative_error"):
            assert any("<b>$x$</b>" in text for text in texts(svg)), kind
        assert pixels_on_a_phone(svg) >= 9, kind
    assert not [record for record in caplog.records if record.levelname == "WARNING"]
    assert not {"script", "b", "i", "link"} & set(page.tags)
    assert all(address.startswith("data:") for address in page.addresses)
    assert " ".join(verdict(result).split()) in page.text
    assert "<b>$x$</b>" in page.text


def test_png_is_small_and_not_blank(result_of):
    png = render_plot(result_of("sams", "awkward"), "raster", "png")
    assert len(png) < 1_000_000
    assert 0.05 < (imread(io.BytesIO(png))[..., :3] < 0.9).mean() < 0.5


def test_true_terms_are_the_stripes_of_the_raster(result_of):
    axes = next(axes for axes in draw_raster(result_of("sams")).axes if axes.images)
    best_rows = np.asarray(axes.images[0].get_array())[:50].astype(int)
    is_blue = (best_rows[..., 2] - best_rows[..., 0] > 80).mean(axis=0) > 0.9
    names = [text for text in axes.texts if text.get_rotation() == 90]
    stripes = [t.get_text() for t in names if is_blue[int(t.get_position()[0])]]
    assert stripes == ["B", "E", "B:G", "E:I"]


def test_the_heaviest_links_join_the_true_terms(result_of):
    links, points = draw_link(result_of("sams")).axes[0].collections
    largest = np.asarray(points.get_offsets())[np.argsort(points.get_sizes())[-4:]]
    for heavy in np.argsort(links.get_linewidths())[-6:]:
        for end in links.get_segments()[heavy][[0, -1]]:
            assert np.isclose(largest, end).all(axis=1).any()


def test_selected_p_values_lie_under_the_line_and_the_others_above(result_of):
    line, selected, others = draw_p_values(result_of("fdr")).axes[0].lines[:3]
    assert len(selected.get_xdata()) == 2
    for points, side in ((selected, -1), (others, 1)):
        gaps = points.get_ydata() - np.interp(points.get_xdata(), *line.get_data())
        assert (np.sign(gaps) == side).all()


def test_a_wrong_kind_lists_the_right_ones(result_of):
    with pytest.raises(InputError, match=r"no plot 'raster'\. It has 'effects', 'residuals'"):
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
    assert label("Additive A (ppm):Additive B (ppm)^2", 24) == "Additive A:Additive B^2"
    assert label("Additive_A_(ppm):Additive_B_(ppm)", 24) == "Additive_A:Additive_B"


@pytest.mark.parametrize("n_active", [2, 45])
def test_a_long_path_names_the_steps_around_the_selected_model(n_active):
    x = np.random.default_rng(0).normal(size=(61, 300))
    data = {f"x{j}": x[j] for j in range(60)} | {"y": x[:n_active].sum(axis=0) + 0.1 * x[60]}
    result = analyze(data, "y", {"name": "lars", "terms": "main", "max_size": 60})
    [axes] = draw_path(result).axes
    names = {tick.get_position()[1]: tick.get_text() for tick in axes.get_yticklabels()}
    [diamond] = axes.lines[1].get_ydata()
    assert len(result.steps) > len(names) == MOST_STEPS
    assert names[diamond].removeprefix("+ ") in result.selected


def test_a_group_is_named_after_its_best_member():
    a, b, noise = np.random.default_rng(0).normal(size=(3, 100))
    data = {"near": a + 0.02 * b, "best": a, "y": a - 0.02 * b + 0.5 * noise}
    result = analyze(data, "y", {"name": "fdr"})
    assert [name for name, _ in ranked_tests(result)] == ["best +1"]
