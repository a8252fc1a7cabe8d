"""Times pyoptex's SAMS on a CSV file, and prints one JSON object.

Usage: run_pyoptex.py FILE RESPONSE MODEL_SIZE [N_MODELS]

The candidates are our `quadratic` terms under weak heredity. MODEL_SIZE leaves out the intercept.
"""

import json
import sys
import time
import warnings

import numpy as np
import pandas as pd
from pyoptex._seed import set_seed
from pyoptex.analysis import SamsRegressor
from pyoptex.utils import Factor
from pyoptex.utils.model import model2Y2X, order_dependencies, partial_rsm_names


def main(path: str, response: str, model_size: str, n_models: str = "10000") -> None:
    set_seed(0)
    warnings.simplefilter("ignore")  # It warns of every rank-deficient proposal.
    table = pd.read_csv(path).astype(float)
    y = table.pop(response)
    orders = {name: "quad" if table[name].nunique() > 2 else "tfi" for name in table}
    # pyoptex wants the factors that have squares first.
    orders = dict(sorted(orders.items(), key=lambda item: item[1]))
    factors = [Factor(name, min=table[name].min(), max=table[name].max()) for name in orders]
    model = partial_rsm_names(orders)
    regressor = SamsRegressor(
        factors,
        model2Y2X(model, factors),
        mode="weak",
        dependencies=order_dependencies(model, factors),
        forced_model=np.array([0], np.int64),
        model_size=int(model_size) + 1,
        nb_models=int(n_models),
        allow_duplicate_sample=True,
        entropy_model_order=orders,
        tqdm=False,
    )
    wall, cpu = time.perf_counter(), time.process_time()
    regressor.fit(table[list(orders)], y)
    seconds, cpu_seconds = time.perf_counter() - wall, time.process_time() - cpu
    selected = [
        ":".join(name if power == 1 else f"{name}^{power}" for name, power in row.items() if power)
        for _, row in model.iloc[regressor.terms_[1:]].iterrows()
    ]
    print(json.dumps({"seconds": seconds, "cpu_seconds": cpu_seconds, "selected": selected}))


if __name__ == "__main__":
    main(*sys.argv[1:])
