"""Timing, peers and tables, shared by the benchmarks."""

import json
import os
import statistics
import subprocess
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

PEER_SCRIPTS = Path(__file__).parent / "peers"


def median_seconds(work: Callable[[], object], repeats: int = 7) -> float:
    """Median wall time, after one untimed call."""
    work()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def run_peer(script: str, *arguments: object) -> dict[str, Any]:
    """Runs a script in `peers/`, and reads the JSON object on its last line of output.

    `run_NAME.py` runs in the environment `$VITALFEW_PEERS/NAME`, since peers pin other versions.
    """
    path = PEER_SCRIPTS / script
    if path.suffix == ".R":
        program = "Rscript"
    else:
        program = f"{os.environ['VITALFEW_PEERS']}/{path.stem.removeprefix('run_')}/bin/python"
    command = [program, str(path), *map(str, arguments)]
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    figures: dict[str, Any] = json.loads(output.splitlines()[-1])
    return figures


def published(name: str) -> Path:
    """A published data set. Their licences differ, so the project ships none."""
    return Path(os.environ["VITALFEW_PUBLISHED_DATA"]) / f"{name}.csv"


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
