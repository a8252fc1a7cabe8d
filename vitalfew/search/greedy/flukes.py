"""Removes terms whose F-test passed only because they single out a few extreme responses."""

from collections.abc import Iterator

from vitalfew.linear.tails import calibrated_tail
from vitalfew.linear.tolerances import RSS_FLOOR
from vitalfew.search.greedy.criterion import Visit
from vitalfew.search.greedy.model import Model
from vitalfew.search.greedy.moves import Stepper


def drop_flukes(stepper: Stepper, start: Visit, alpha: float) -> list[Visit]:
    """The models after `start`, each without the term that reshuffled residuals support least."""
    model, path = Model(stepper.space, start.blocks), []
    while model.fit.rss > RSS_FLOOR * model.fit.total:
        stepper.check()
        p_value, block = max(_p_values(model), default=(0, 0))
        if p_value * (len(stepper.space.blocks) - len(model.ranks) + 1) <= alpha:
            break
        model.drop(block)
        path.append(stepper.criterion.visit(model))
    return path


def _p_values(model: Model) -> Iterator[tuple[float, int]]:
    """Of each block that heredity lets go."""
    fit = model.fit
    for block, part in model.unique_parts().items():
        if model.space.allows(model.ranks.keys() - {block}):
            effect, gain = part @ fit.basis[1:], float(part @ part)
            test = gain / (gain + fit.rss), model.ranks[block], len(effect) - fit.size
            yield calibrated_tail(*test, effect, fit.residual + effect), block
