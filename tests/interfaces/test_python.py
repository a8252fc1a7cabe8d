"""The library as a scientist meets it."""

import doctest
import io
from importlib.metadata import version

import numpy as np
import pytest
from matplotlib.image import imread

import vitalfew
from benchmarks.designs import demo1
from vitalfew import analysis
from vitalfew.schema.analysis import METHODS


def test_the_top_level_has_the_version_and_every_spec():
    assert vitalfew.__version__ == version("vitalfew")
    assert all(getattr(vitalfew, spec.__name__) is spec for spec in METHODS.values())
    assert all(hasattr(vitalfew, name) for name in dir(vitalfew))


def test_the_docstrings_example_runs():
    assert doctest.testmod(analysis) == (0, 4)


def test_a_result_shows_itself_briefly():
    result = vitalfew.analyze(demo1(), "y", vitalfew.SamsSpec(max_size=4))
    assert repr(result) == "SamsResult(response='y', selected=['B', 'E', 'B:G', 'E:I'])"
    assert "B:G" in result.summary().splitlines()[0]


@pytest.mark.parametrize("kind", [None, "link", "residuals"])
def test_a_plot_holds_all_its_labels(kind):
    vitalfew.analyze(demo1(), "y").plot(kind).savefig(picture := io.BytesIO(), format="png")
    picture.seek(0)
    pixels = imread(picture)
    assert pixels.min() < 0.5
    assert (pixels[[0, -1]] == 1).all()
    assert (pixels[:, [0, -1]] == 1).all()


@pytest.mark.parametrize("n_factors", [3, 11])
def test_the_method_is_chosen_from_the_design_and_not_its_width(n_factors):
    random = np.random.default_rng(0)
    designed = dict(list(demo1().items())[:n_factors])
    sampled = {name: random.uniform(size=60) for name in designed}
    assert vitalfew.analyze(designed | {"y": demo1()["y"]}, "y").method == "sams"
    assert vitalfew.analyze(sampled | {"y": random.normal(size=60)}, "y").method == "fdr"


@pytest.mark.parametrize("method", [*METHODS, {"name": "sams", "chains": 2}])
def test_several_responses_give_what_each_gives_alone(method):
    random = np.random.default_rng(0)
    a, b, c = random.uniform(size=(3, 40))
    runs = {"a": a, "b": b, "c": c, "y": random.normal(9 * a, 0.1), "z": random.normal(9 * c, 0.1)}
    both = vitalfew.analyze(runs, ["y", "z"], method)
    alone = vitalfew.analyze(runs, "z", method, ignore=["y"])
    assert both.responses["z"].model_dump(exclude={"columns"}) == alone.model_dump(
        exclude={"columns"}
    )
    if method != "evaluate":
        assert {"a", "c"} <= set(both.selected_variables)
        assert both.predict(runs, "z") == alone.predict(runs)
