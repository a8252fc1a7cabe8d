"""Small random problems, and their models found the slow and obvious way."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from vitalfew.analysis import plan_analysis
from vitalfew.schema.analysis import Analysis, parse
from vitalfew.tables.load import load_table

PAIRS = ["A:B", "A:C", "A:D", "B:C", "B:D", "C:D"]
TERMS = ["A", "B", "C", "D", *PAIRS, "C^2"]


def plan(data, seed=0, scale="auto", **method):
    request = {"response": "y", "predictors": list(data)[:-1], "method": method, "seed": seed}
    return plan_analysis(load_table(data), parse(Analysis, request | {"scale": scale}))


@dataclass
class Problem:
    """A and B have two levels, C has three, and D has two or is a category."""

    data: dict
    heredity: dict

    def parents(self, term):
        if term in self.heredity["parents"]:
            return self.heredity["parents"][term]
        natural = term.split(":") if ":" in term else [term[0]] if "^" in term else []
        return [] if self.heredity["rule"] == "none" else natural

    def obeys(self, model):
        model, need = set(model), all if self.heredity["rule"] == "strong" else any
        return (
            all(need(p in model for p in self.parents(t)) for t in model if self.parents(t))
            and model >= set(self.heredity["forced"])
            and all(model >= set(g) or model.isdisjoint(g) for g in self.heredity["together"])
            and all(len(model & set(group)) < 2 for group in self.heredity["exclusive"])
        )

    def columns(self, term):
        if "^" in term:
            return [self.data["C"] ** 2]
        first, *others = (self._contrasts(name) for name in term.split(":"))
        return [a * b for a in first for b in others[0]] if others else first

    def rss(self, model):
        """None if the model is rank-deficient, or leaves nothing for the error."""
        y = self.data["y"]
        x = np.column_stack([np.ones(len(y)), *(c for term in model for c in self.columns(term))])
        if np.linalg.matrix_rank(x) < x.shape[1] or x.shape[1] >= len(y):
            return None
        return float(np.sum((y - x @ np.linalg.lstsq(x, y)[0]) ** 2))

    def hereditary(self, sizes):
        return [m for size in sizes for m in combinations(TERMS, size) if self.obeys(m)]

    def models(self, sizes):
        fits = {frozenset(model): self.rss(model) for model in self.hereditary(sizes)}
        return {model: rss for model, rss in fits.items() if rss is not None}

    def _contrasts(self, name):
        values = np.array(self.data[name])
        if values.dtype.kind != "U":
            return [values]
        return [(values == level) * 1.0 - (values == "r") for level in "pq"]


def random_problem(seed):
    random = np.random.default_rng(seed)

    def some(count):
        return random.choice(TERMS, count, replace=False).tolist()

    def maybe(value, otherwise):
        return value if random.uniform() < 0.4 else otherwise

    # Rows of a full factorial in which D meets every level of the others, so no term is narrowed.
    d_levels = maybe(["p", "q", "r"], [-1.0, 1.0])
    count = len(d_levels)
    rows = [(a, a, c, d) for a, c in [(-1, -1), (1, 0), (1, 1)] for d in range(count)]
    rows += [
        (*random.choice([-1, 1], 2), random.integers(-1, 2), random.integers(count))
        for _ in range(random.integers(2, 9))
    ]
    a, b, c, d = np.array(rows).T
    data = {"A": a * 1.0, "B": b * 1.0, "C": c * 1.0, "D": [d_levels[level] for level in d]}
    data["y"] = 2 * a + a * c + random.normal(size=len(a))
    child, *parents = some(random.integers(1, 5))
    heredity = {
        "rule": str(random.choice(["weak", "strong", "none"])),
        "parents": maybe({child: parents}, {}),
        "forced": maybe(some(random.integers(1, 3)), []),
        "together": maybe([some(2), some(2)], maybe([some(3)], [])),
        "exclusive": maybe([some(random.integers(2, 4))], []),
    }
    return Problem(data, heredity)
