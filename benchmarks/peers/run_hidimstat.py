"""Times hidimstat's D0CRT on the data sets in an .npz file, and prints its p-values."""

import json
import sys
import time
import warnings

import numpy as np
from hidimstat import D0CRT
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LassoCV


def main() -> None:
    warnings.simplefilter("ignore", ConvergenceWarning)
    data = np.load(sys.argv[1])
    p_values, seconds = [], []
    for x, y in zip(data["x"], data["y"], strict=True):
        start = time.process_time()
        # Ten penalties, as in its own lasso steps: scikit-learn's hundred would slow it down.
        test = D0CRT(estimator=LassoCV(alphas=10), random_state=0)
        test.fit_importance(x.T, y)
        seconds.append(time.process_time() - start)
        p_values.append(np.nan_to_num(test.pvalues_, nan=1.0).tolist())
    print(json.dumps({"p_values": p_values, "seconds": seconds}))


if __name__ == "__main__":
    main()
