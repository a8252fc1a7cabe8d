"""The chains of SAMS: their sizes and schedule, and the models that they accept."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from vitalfew.errors import InputError
from vitalfew.plan import ModelBatch
from vitalfew.schema.search import LARGEST_MODEL, SamsSpec
from vitalfew.search.cholesky import new_cholesky
from vitalfew.search.draws import new_stream
from vitalfew.search.inquiry import Inquiry
from vitalfew.search.posterior.explore import weighty
from vitalfew.search.regression import effects_and_rss
from vitalfew.search.sams.anneal import Schedule, anneal, new_chain
from vitalfew.search.sizes import example_models, refuse_too_large, usual_size
from vitalfew.search.space import Space

_OVERSIZE = 2
_WIDE_MODEL = 100
"""With categorical factors, the default size keeps a model to about this many columns."""
_FIRST_BATCH, _FULL_BATCH = 250, 5000
_STEP_SECONDS = 0.05


class Walk:
    """Under the posterior, it is on the scale and the reading that the first search found best."""

    def __init__(self, inquiry: Inquiry, spec: SamsSpec, check: Callable[[], None]) -> None:
        self.question, errors = inquiry.given, inquiry.given.error_prior.base
        if inquiry.open:
            self.question, found = inquiry.first_search(check)
            errors = replace(errors, scale=weighty(found)[0].errors.scale)
        self.space = space = self.question.space
        pilot = 0 if bounds(space, spec) else len(inquiry.pilot(check))
        wanted = model_size(space, spec, pilot)
        examples = example_models(space, min(wanted, space.largest))
        self.start = examples[max(examples)]
        if not inquiry.open:
            smallest = min(size for size in examples if size)
            usual = max(min(usual_size(space, pilot), wanted - 1), smallest)
            self.question = inquiry.bounded(min(spec.max_size or usual, len(self.start)))
        self.errors, self.problem = errors, self.question.whole.problem(errors.scale)
        # A chance kick must be rarer than finding a lost term again, which takes longer among many.
        p_min = min(0.01, 2 / space.n_terms) if spec.p_min is None else spec.p_min
        self.schedule = Schedule(float(spec.rho), float(spec.kappa), float(p_min))

    def batches(self, seed: int, chain: int, length: int) -> Iterator[ModelBatch]:
        space, problem, size = self.space, self.problem, len(self.start)
        start_rss = effects_and_rss(problem, self.start[None])[1][0] / problem.total
        state = new_chain(problem, self.start, start_rss, new_stream(seed, chain))
        arguments = problem, new_cholesky(problem), space.heredity.rules, self.schedule, state
        proposals, step = int(_STEP_SECONDS / proposal_seconds(space, size)) + 1, 0
        while step < length:
            room = min(_FULL_BATCH if step else _FIRST_BATCH, length - step)
            models, rss = np.empty((room, size), np.int32), np.empty(room)
            count = anneal(*arguments, proposals, models, rss)
            yield ModelBatch(
                chain=chain,
                step=step,
                terms=models[:count],
                rss=rss[:count] * problem.total,
                term_names=space.heredity.names,
                response=space.sample.response,
                scale=self.errors.scale,
            )
            step += count


def proposal_seconds(space: Space, size: int) -> float:
    return space.fit_seconds(size) + 3e-11 * space.n_terms


def bounds(space: Space, spec: SamsSpec) -> bool:
    """Whether the caller gave a `max_size` that rules any model out."""
    return bool(spec.max_size and (spec.max_size < space.largest or spec.criterion == "entropy"))


def model_size(space: Space, spec: SamsSpec, pilot: int = 0) -> int:
    """As the caller gave it, or else oversized. The space may have no model this large."""
    if spec.model_size:
        return spec.model_size
    if spec.max_size and bounds(space, spec):
        return min(spec.max_size + _OVERSIZE, LARGEST_MODEL)
    size = min(usual_size(space, pilot) + _OVERSIZE, LARGEST_MODEL)
    narrow = len(space.heredity.forced) + max(int(_WIDE_MODEL / space.typical_width), 3)
    return min(size, narrow if spec.criterion == "posterior" else max(narrow, pilot + _OVERSIZE))


def check_sizes(space: Space, spec: SamsSpec) -> None:
    refuse_too_large(space, "model_size", spec.model_size)
    if not spec.model_size:
        return
    if spec.max_size and bounds(space, spec) and spec.max_size > spec.model_size:
        raise InputError(
            f"'max_size' is {spec.max_size} and 'model_size' is {spec.model_size}, but reported "
            "models are parts of the visited ones. Make 'model_size' the larger, best by 2 or 3."
        )
    examples = example_models(space, min(spec.model_size, space.largest))
    if spec.model_size not in examples:
        raise InputError(
            f"'model_size' is {spec.model_size}, but no model of that size obeys 'heredity' and "
            f"can be estimated from these {space.n_runs} rows and {space.n_terms:,} candidate "
            f"terms. Lower it to {max(examples)}."
        )
