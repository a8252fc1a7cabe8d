"""Tests again with a Gaussian process, where the splines leave more than noise.

In a simulator, what splines leave is a smooth function of the active inputs. Unless the inputs
were drawn independently, an inert one predicts some of it. The process explains that away, and
finds the inputs that act only through interactions of a high order.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from vitalfew.arrays import Floats, Ints
from vitalfew.metamodels.axes import Axis
from vitalfew.metamodels.process import predictive_scores
from vitalfew.metamodels.relevance import MOST_RUNS, Runs, Subset, clustered_rows
from vitalfew.plan import Reporter
from vitalfew.screening.conditional.expansion import Expansion
from vitalfew.screening.conditional.neighbours import local_whitening
from vitalfew.screening.conditional.p_values import best_shape
from vitalfew.screening.conditional.process_search import ProcessSearch
from vitalfew.screening.conditional.scales import Response, candidate_scales
from vitalfew.screening.conditional.scan import spread_signs
from vitalfew.screening.conditional.search import Search
from vitalfew.screening.conditional.stepwise import model_cost
from vitalfew.screening.conditional.substitutes import find_correlates
from vitalfew.screening.dependence import is_evener_than_chance

_FEWEST_RUNS = 20
_MOST_AT_START = 40
_OUTSIDERS = 60
_SPREADING = 4
_LARGE_TABLE, _RUNS_OF_A_LARGE_TABLE = 3_000_000, 270
"""There the first stage has spent most of the time that a screening should take."""
_OPTIMISM = 2.0
"""What a variable's three parameters add to the score of left-out runs, since all runs set them."""
_HOPELESS = -20.0
"""A first process that is this far behind the splines is not searched further."""


@dataclass(frozen=True)
class Retest:
    p_values: Floats
    sets: list[list[int]]
    """Each variable that has substitutes, followed by them."""
    scale: Response


def retest(
    expansion: Expansion, search: Search, p_values: Floats, alpha: float, reporter: Reporter
) -> Retest | None:
    """None if the first stage's model predicts left-out runs as well, so that its tests stand."""
    model = search.model
    # Few distinct responses, as along one-at-a-time paths, are easy to fit exactly.
    exact = model.rss <= model.floor and 2 * len(model.basis) < expansion.n * (1 - model.ties.share)
    if expansion.n < _FEWEST_RUNS or exact:
        return None
    stage = _Stage(expansion, search, p_values, alpha, reporter)
    scale, first = stage.first_process()
    # On an even sample, aliases of a true variable can give the splines a lead that is not theirs.
    if stage.advantage(scale, first) < _HOPELESS and not is_evener_than_chance(expansion.sample.x):
        return None
    subset, members = stage.processes.settled(stage.processes.restarted(first, stage.spreading))
    if not members or stage.advantage(scale, subset) <= 0 or stage.is_degenerate(subset):
        return None
    retested = np.ones(len(p_values))
    retested[stage.candidates] = stage.outsiders(scale, subset, p_values[stage.candidates])
    retested[stage.candidates[list(members)]] = list(members.values())
    return Retest(retested, stage.confidence_sets(subset, members), scale)


class _Stage:
    """Works on `candidates`: the variables of a `Subset` are positions in that list."""

    def __init__(
        self,
        expansion: Expansion,
        search: Search,
        p_values: Floats,
        alpha: float,
        reporter: Reporter,
    ) -> None:
        self.expansion, self.search, self.alpha, self.reporter = expansion, search, alpha, reporter
        model, variables, sample = search.model, expansion.variables, expansion.sample
        # False variables in the model can hide a spread that the response itself shows.
        signs = spread_signs([model, model.without(model.effects)], expansion, reporter)
        spreading = variables[np.argsort(-signs, kind="stable")[:_SPREADING]].tolist()
        promising = variables[np.argsort(-search.scan.merits, kind="stable")[:_OUTSIDERS]].tolist()
        ranked = list(
            dict.fromkeys(
                [*sorted(model.variables, key=p_values.__getitem__), *spreading, *promising]
            )
        )
        self.candidates: Ints = np.array(ranked)
        self.spreading = [ranked.index(variable) for variable in spreading]
        most = MOST_RUNS if sample.x.size < _LARGE_TABLE else _RUNS_OF_A_LARGE_TABLE
        self.rows = clustered_rows(expansion.lines(self.candidates[:_OUTSIDERS]), most)
        self.precisions = expansion.intercept[0] ** 2 * expansion.n
        part = replace(
            sample,
            x=sample.x[np.ix_(self.candidates, self.rows)],
            y=sample.y[self.rows],
            names=[sample.names[variable] for variable in ranked],
        )
        self.processes = ProcessSearch(part, alpha / len(variables), reporter)

    def first_process(self) -> tuple[Response, Subset]:
        """On the first stage's variables, and on the scale that suits it."""
        x, n = self.processes.sample.x, self.expansion.n
        axes = list(map(Axis.of, x, self.expansion.categorical[self.candidates]))
        modelled = range(min(len(self.search.model.variables), _MOST_AT_START))
        start = list(dict.fromkeys([*modelled, *self.spreading]))
        fits = []
        for scale in candidate_scales(self.expansion.sample, robust=True):
            runs = Runs(x, axes, scale.y[self.rows] * math.sqrt(n), self.precisions[self.rows])
            fits.append((scale, Subset.start(runs, start).fitted(self.reporter)))
        scale, best = max(fits, key=lambda fit: fit[1].log_likelihood + self._jacobian(fit[0]))
        return scale, self.processes.thinned(best)

    def advantage(self, scale: Response, subset: Subset) -> float:
        """How much better than the first stage's model the process predicts left-out runs."""
        model, rows, n = self.search.model, self.rows, self.expansion.n
        errors, deviations = model.left_out()
        factors = np.sqrt(n / self.precisions[rows])
        theirs = predictive_scores(errors[rows] * factors, deviations[rows] * factors).sum()
        theirs += self._jacobian(self.search.scale)
        theirs -= model_cost(model, len(self.expansion.variables)) * len(rows) / n
        ours = predictive_scores(*subset.process.left_out()).sum() + self._jacobian(scale)
        ours -= _OPTIMISM * len(subset.variables)
        return float(ours - self.processes.cost(subset) * len(rows) / n - theirs)

    def is_degenerate(self, subset: Subset) -> bool:
        """A few switches can part a rare event from the tied runs, for a likelihood without end."""
        settings = replace(self.processes.sample, x=subset.runs.x[subset.variables]).settings
        return self.search.model.ties.commonest > 0.25 and settings.max() < len(settings) / 2

    def outsiders(self, scale: Response, subset: Subset, first: Floats) -> Floats:
        """The p-values of the candidates outside the process. `first` are the first stage's."""
        others = [j for j in range(len(self.candidates)) if j not in subset.variables]
        expansion, p_values = self.expansion, first.copy()
        if len(self.rows) == expansion.n:
            p_values[others] = self.processes.shape_p_values(subset, others)
            return p_values
        # Weak effects show only on all rows, where one stands unless the process explains it away.
        if standing := [j for j in others if first[j] < self.alpha]:
            x = expansion.sample.x[self.candidates[subset.variables]]
            whiten = local_whitening(subset.process, x, self.precisions, self.reporter)
            whitened = Expansion(expansion.sample, expansion.variables, whiten)
            model = whitened.empty_model(scale.y, robust=True)
            for j in standing:
                self.reporter.check()
                p_values[j] = max(first[j], best_shape(model, whitened, self.candidates[j])[0])
        return p_values

    def confidence_sets(self, subset: Subset, p_values: dict[int, float]) -> list[list[int]]:
        """Each variable of the process, and the correlates that do nearly as well in its place."""
        position = {variable: at for at, variable in enumerate(self.candidates.tolist())}
        members = self.candidates[subset.variables].tolist()
        related = find_correlates(self.expansion, members, self.reporter)
        sets = []
        for member, correlates in zip(members, related, strict=True):
            tolerated = max(self.alpha, math.sqrt(p_values[position[member]]))
            sets.append([member])
            for other in [j for j in correlates.tolist() if j in position and j not in members]:
                self.reporter.check()
                swapped = subset.swapped(position[member], position[other])
                if swapped.log_likelihood < subset.log_likelihood + math.log(tolerated):
                    break
                sets[-1].append(other)
        return sets

    def _jacobian(self, scale: Response) -> float:
        return float(scale.log_slopes[self.rows].sum())
