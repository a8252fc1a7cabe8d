"""A method that is written as docs/architecture.md says needs nothing more."""

from dataclasses import replace
from typing import Literal

import numpy as np
import pytest

from vitalfew import InputError
from vitalfew.data.empty_cells import settle_empty_cells
from vitalfew.data.sample import select_samples
from vitalfew.model.encoding import Encoding
from vitalfew.model.fit import FittedModel
from vitalfew.model.rivals import predictive_model
from vitalfew.model.term import main_effect
from vitalfew.plan import SILENT, Plan, Task, make_plan
from vitalfew.report.export import result_csv
from vitalfew.report.page import render_report
from vitalfew.schema.analysis import Roles
from vitalfew.schema.base import Method, MethodSpec
from vitalfew.schema.result import Selection
from vitalfew.tables.load import load_table

NO_PLOTS = []


class TopSpec(MethodSpec):
    """Keeps the variables that correlate most."""

    method = Method("Top variables", plan=f"{__name__}:TopPlan", verdict=f"{__name__}:verdict")

    name: Literal["top"] = "top"
    count: int = 1


class TopResult(Selection):
    method: Literal["top"] = "top"
    settings: TopSpec


def verdict(result):
    return [f"Keep {', '.join(result.selected) or 'nothing'}."]


class TopPlan(Plan[TopSpec, TopResult]):
    @property
    def seconds(self):
        return 0.01

    def run(self, reporter=SILENT):
        sample = settle_empty_cells(self.task.sample)
        strengths = np.abs(np.corrcoef(sample.y, sample.x)[0, 1:])
        best = sorted(np.argsort(-strengths)[: self.spec.count].tolist())
        fitted = FittedModel(Encoding(sample), list(map(main_effect, best)))
        names = [sample.names[at] for at in best]
        return TopResult(
            settings=self.spec,
            selected=names,
            selected_variables=names,
            groups=[],
            fit=fitted.report(),
            model=predictive_model(fitted),
            **sample.account(self.task.seed, []),
        )


def top(count):
    x = np.random.default_rng(0).choice([-1.0, 1], (12, 40))
    table = load_table(dict(zip("ABCDEFGHIJKL", x, strict=True)) | {"y": 1 + 2 * x[1]})
    [sample] = select_samples(table, Roles(response="y"))
    return make_plan(Task(sample, 0), TopSpec(count=count)).run()


def test_it_has_a_table_a_summary_plots_and_predictions():
    result = top(1)
    assert result.records() == [{"term": "B", "coded_coefficient": pytest.approx(2)}]
    assert result.summary().startswith("Keep B.")
    assert result.plot().axes
    assert result.predict({"B": 1}).values == pytest.approx([3])


def test_an_empty_selection_has_a_header():
    assert result_csv(top(0)).split() == ['"term","coded_coefficient"']


def test_it_may_have_no_plots(monkeypatch):
    monkeypatch.setattr(TopSpec, "method", replace(TopSpec.method, plots=f"{__name__}:NO_PLOTS"))
    assert "Keep B." in render_report(top(1))
    with pytest.raises(InputError, match="has no plots"):
        top(1).plot()


def test_the_repr_of_a_long_selection_counts_the_rest():
    assert repr(top(12)).endswith("'G', 'H', ... 4 more])")
