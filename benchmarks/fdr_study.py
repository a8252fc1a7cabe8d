"""How often FDR screening is wrong, and how much it finds, beside SelectFdr and D0CRT.

python -m benchmarks.fdr_study [noise] [power] [d0crt] [--share 0.1]
"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy.stats import false_discovery_control
from sklearn.feature_selection import SelectFdr, f_regression

import vitalfew
from benchmarks import scenarios
from benchmarks.scenarios import Scenario
from benchmarks.timing import duration, print_table, run_peer

ALPHA = 0.05
SMALL_GROUP = 20

Discoveries = list[set[str]]
"""Each is a variable, or a group that was selected as one."""
Screen = Callable[[Scenario], Discoveries]

SCENARIOS: dict[str, Callable[[int], Scenario]] = {
    "air, 150 rows": scenarios.air,
    "air, 500 rows": partial(scenarios.air, n=500),
    "concave": scenarios.concave,
    "correlated": scenarios.correlated,
    "hard": scenarios.hard,
    "interaction only": scenarios.interaction_only,
    "fleet": scenarios.fleet,
    "air, log-normal noise": partial(scenarios.air, law="log-normal"),
    "air, no noise": partial(scenarios.air, noise=0),
    "concave, no noise": partial(scenarios.concave, noise=0),
    "correlated, no noise": partial(scenarios.correlated, noise=0),
    "fleet, no noise": partial(scenarios.fleet, noise=0),
}


def discoveries(scenario: Scenario, **settings: Any) -> Discoveries:
    result = vitalfew.analyze(scenario.table, "y", {"name": "fdr", "alpha": ALPHA, **settings})
    assert result.method == "fdr"
    selected = set(result.selected)
    groups = [set(group) for group in result.groups if selected.issuperset(group)]
    return groups + [{name} for name in selected.difference(*groups)]


def select_fdr(scenario: Scenario) -> Discoveries:
    support = SelectFdr(f_regression, alpha=ALPHA).fit(scenario.x.T, scenario.y).get_support()
    return [{name} for name, kept in zip(scenario.names, support, strict=True) if kept]


def false_share(scenario: Scenario, found: Discoveries) -> float:
    return sum(group.isdisjoint(scenario.active) for group in found) / max(len(found), 1)


def power(scenario: Scenario, found: Discoveries) -> float:
    """The share of active variables that were found alone or in a small group."""
    small = [group for group in found if len(group) <= SMALL_GROUP]
    return len(scenario.active & set().union(*small)) / len(scenario.active)


def noise_study(sets: int) -> None:
    screens: dict[str, Screen] = {
        test: partial(discoveries, test=test)
        for test in ("conditional", "inverse", "response_split", "tree_groups", "coefficients")
    }
    screens["tree_groups, textbook"] = partial(discoveries, test="tree_groups", p_values="textbook")
    screens["SelectFdr"] = select_fdr
    designs = {
        "Latin hypercube, 150 × 211": (150, 211, scenarios.latin_hypercube),
        "sparse 0/1, 141 × 1264": (141, 1264, scenarios.sparse_binary),
    }

    def rows() -> Iterator[list[str]]:
        for design, (n, p, columns) in designs.items():
            for law in scenarios.NOISE_LAWS:
                alarms = dict.fromkeys(screens, 0)
                for seed in range(sets):
                    wide, narrow = (
                        scenarios.pure_noise(seed, n, width, columns, law) for width in (p, 100)
                    )
                    for name, screen in screens.items():
                        alarms[name] += bool(screen(narrow if name == "coefficients" else wide))
                yield [design, law, *(f"{count / sets:.1%}" for count in alarms.values())]

    title = f"Pure noise: share of {sets:,} data sets with a discovery (coefficients: 100 columns)"
    print_table(title, ["Design", "Response", *screens], rows())


def power_study(sets: int) -> None:
    paper = partial(discoveries, p_values="textbook")
    screens: dict[str, Screen] = {
        "conditional": discoveries,
        "median split": partial(paper, test="response_split"),
        "inverse": partial(paper, test="inverse"),
        "3 tree groups": partial(paper, test="tree_groups", n_groups=3),
        "4 tree groups": partial(paper, test="tree_groups", n_groups=4),
        "SelectFdr": select_fdr,
    }

    def rows() -> Iterator[list[str]]:
        for name, make in SCENARIOS.items():
            cases = [make(seed) for seed in range(sets)]
            yield [name, *(_cell(cases, [*map(screen, cases)]) for screen in screens.values())]

    title = f"Share of active variables found (and FDR ± its standard error), {sets} data sets"
    print_table(title, ["Scenario", *screens], rows())


def d0crt_study(sets: int) -> None:
    def rows() -> Iterator[list[str]]:
        # D0CRT needs many minutes for each concave data set.
        for name, count in (("air, 150 rows", sets), ("concave", max(sets // 4, 1))):
            cases = [SCENARIOS[name](seed) for seed in range(count)]
            discoveries(cases[0])
            start = time.process_time()
            ours = [discoveries(case) for case in cases]
            seconds = (time.process_time() - start) / count
            theirs, their_seconds = _d0crt(cases)
            times = duration(seconds), duration(their_seconds), f"{their_seconds / seconds:.0f}"
            yield [name, str(count), _cell(cases, ours), _cell(cases, theirs), *times]

    header = ["Scenario", "Data sets", "conditional", "D0CRT", "CPU time", "D0CRT's", "Ratio"]
    print_table("Beside hidimstat's D0CRT", header, rows())


def _d0crt(cases: Sequence[Scenario]) -> tuple[list[Discoveries], float]:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "cases.npz"
        np.savez(file, x=[case.x for case in cases], y=[case.y for case in cases])
        peer = run_peer("run_hidimstat.py", file)
    found = [
        [{cases[0].names[j]} for j in np.flatnonzero(false_discovery_control(p_values) <= ALPHA)]
        for p_values in peer["p_values"]
    ]
    return found, statistics.mean(peer["seconds"])


def _cell(cases: Sequence[Scenario], found: Sequence[Discoveries]) -> str:
    false = [*map(false_share, cases, found)]
    error = statistics.pstdev(false) / max(len(false) - 1, 1) ** 0.5
    found_share = statistics.mean(map(power, cases, found))
    return f"{found_share:.2f} ({statistics.mean(false):.3f} ± {error:.3f})"


def main() -> None:
    studies = {"noise": (noise_study, 1000), "power": (power_study, 200), "d0crt": (d0crt_study, 4)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", help="default: all")
    parser.add_argument("--share", type=float, default=1.0, help="of the usual number of data sets")
    arguments = parser.parse_args()
    for name in arguments.studies or studies:
        study, sets = studies[name]
        study(max(2, round(sets * arguments.share)))


if __name__ == "__main__":
    main()
