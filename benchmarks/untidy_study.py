"""How often `sams`, with no settings, finds the truth in untidy experiments.

python -m benchmarks.untidy_study [TRUTHS [SEED [PART_OF_A_LAWS_NAME ...]]]
"""

import sys
import time
from zlib import crc32

import numpy as np

import vitalfew
from benchmarks.laws import LAWS
from benchmarks.timing import print_table

_SURE = 0.9


def study(law: str, count: int, seed: int) -> list[object]:
    random = np.random.default_rng([seed, crc32(law.encode())])
    outcomes, sure = [], []
    started = time.process_time()
    for _ in range(count):
        runs, truth, request = LAWS[law](random)
        result = vitalfew.analyze(runs, "y", "sams", **request)
        selected, first = set(result.selected), set(result.models[0].terms)
        disagree = not result.posterior.searches_agree
        outcomes.append([selected == truth, first == truth, selected > truth, disagree])
        sure += [term in truth for term, p in result.posterior.inclusion.items() if p >= _SURE]
    milliseconds = 1000 * (time.process_time() - started) / count
    shares = [f"{100 * share:.1f}" for share in np.mean(outcomes, axis=0)]
    return [
        law,
        *shares,
        len(sure),
        f"{100 * np.mean(sure):.1f}" if sure else "",
        f"{milliseconds:.0f}",
    ]


def main(count: str = "500", seed: str = "2027", *parts: str) -> None:
    laws = [law for law in LAWS if not parts or any(part in law for part in parts)]
    header = ["Law", "`selected`", "First model", "Too many", "Searches differ"]
    header += ["Terms at 90%+", "Of those, active", "CPU ms"]
    rows = (study(law, int(count), int(seed)) for law in laws)
    print_table(f"The truth in {count} experiments each (%)", header, rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
