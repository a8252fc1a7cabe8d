import pytest

import vitalfew

both = pytest.mark.parametrize("name", ["sams", "exhaustive"])


@pytest.fixture
def analyze(published):
    def run(dataset, **method):
        path = published / f"{dataset}.csv"
        return vitalfew.analyze(path, path.read_text().split()[0].split(",")[-1], method)

    return run


def leading(result, count):
    return [" ".join(model.terms) for model in result.models[:count]]


@both
@pytest.mark.parametrize(
    ("dataset", "model", "r2"),
    [
        ("cast_fatigue", "F F:G", 0.8925),
        ("reactor_full32", "B D E B:D D:E", 0.9584),
        ("compound_extraction", "C D A:D", 0.9272),
        ("isatin_yield", "", 0),
    ],
)
def test_known_models_are_selected(analyze, name, dataset, model, r2):
    result = analyze(dataset, name=name)
    assert result.selected == model.split()
    assert result.fit.r2 == pytest.approx(r2, abs=1e-4)


def test_entropy_on_cast_fatigue(analyze):
    fit = analyze("cast_fatigue", name="sams", criterion="entropy").fit
    assert fit.coefficients == pytest.approx({"F": 0.4576, "F:G": -0.4588}, abs=1e-4)


@both
def test_twelve_of_the_reactor_runs(analyze, name):
    assert "B D E B:D D:E" in leading(analyze("reactor_pb12", name=name), 3)


@both
def test_aliases_of_a_regular_fraction(analyze, name):
    result = analyze("injection_moulding16", name=name)
    assert result.groups == [["A:E", "C:H"]]
    assert result.selected_variables == ["A", "C", "E", "H"]


@both
def test_blood_glucose_shows_both_families(analyze, name):
    result = analyze("blood_glucose", name=name, terms="factorial")
    assert result.n_terms == 113
    assert "B B:H B:H^2 B^2:H^2" in leading(result, 3)
    assert any("E:F" in model for model in leading(result, 3))


def test_definitive_screening_design(analyze):
    assert leading(analyze("tio2_dsd", name="sams"), 1) == ["H"]
    by_rss = analyze("tio2_dsd", name="exhaustive", criterion="rss", max_size=3)
    assert by_rss.selected == ["B", "H", "B^2"]
    assert by_rss.fit.r2 == pytest.approx(0.8004, abs=1e-4)


def test_ozone(analyze):
    result = analyze("ozone", name="sams", model_size=13, criterion="entropy")
    assert result.n_terms == 44
    assert {"RH", "T", "iT"} <= set(result.selected)


@pytest.mark.parametrize(
    ("dataset", "terms", "rss", "tolerance"),
    [
        ("nist_longley", "main", 836424.055505915, 1e-11),
        ("nist_filip", [f"x^{power}" for power in range(1, 11)], 0.000795851382172941, 1e-9),
    ],
)
def test_certified_values(analyze, dataset, terms, rss, tolerance):
    size = 6 if terms == "main" else 10
    result = analyze(dataset, name="exhaustive", terms=terms, max_size=size, criterion="rss")
    assert [result.models[0].rss, result.fit.rss] == pytest.approx([rss, rss], rel=tolerance)
