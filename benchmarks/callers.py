"""The same work through the library, HTTP, the client and the command line, timed."""

import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import httpx2
import orjson
import pandas as pd

from benchmarks.running import VITALFEW, finish
from benchmarks.timing import duration, median_seconds
from vitalfew import analyze
from vitalfew.client import Client, result_of
from vitalfew.report.page import render_report
from vitalfew.schema.analysis import AnyResult
from vitalfew.schema.base import as_list

COLUMNS = ["Library", "HTTP", "Client", "Command line", "Peak memory"]
# A small launcher keeps this process's own size out of the peak.
_LAUNCHER = (
    "import resource, subprocess, sys, time; start = time.perf_counter();"
    "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
    "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)

Fields = dict[str, Any]
"""Those of a job, besides its data."""


@dataclass(frozen=True)
class Timing:
    library_seconds: float
    cells: list[str]
    """One for each of `COLUMNS`."""


@dataclass(frozen=True)
class Callers:
    """HTTP and the client work on what the service already holds; the command line reads files."""

    http: httpx2.Client
    client: Client
    folder: Path

    def analysis(self, frames: Sequence[pd.DataFrame], fields: Fields) -> Timing:
        """Several frames are stacked."""
        files = self.files(frames)
        datasets = [self.client.upload(file) for file in files]
        return _timing(
            library=partial(analyze, frames, **fields),
            http=partial(finish, self.http, {"dataset": [each.id for each in datasets], **fields}),
            client=partial(self.client.analyze, datasets, **fields),
            command=["analyze", *files, *_options(fields), "--json"],
        )

    def prediction(self, frame: pd.DataFrame, fields: Fields, runs: pd.DataFrame) -> Timing:
        job_id, result = self._finished(frame, fields)
        saved = self.folder / "result.json"
        saved.write_text(result.model_dump_json())
        path, body = f"/v1/jobs/{job_id}/predict", orjson.dumps({"data": runs.to_dict("list")})
        return _timing(
            library=partial(result.predict, runs),
            http=lambda: orjson.loads(self.http.post(path, content=body).raise_for_status().read()),
            client=partial(self.client.predict, job_id, runs),
            command=["predict", saved, *self.files([runs]), "--json"],
        )

    def report(self, frame: pd.DataFrame, fields: Fields) -> Timing:
        """The command line makes a report only together with its analysis."""
        job_id, result = self._finished(frame, fields)
        page = self.folder / "report.html"
        return _timing(
            library=partial(render_report, result),
            http=lambda: self.http.get(f"/v1/jobs/{job_id}/report").raise_for_status(),
            client=partial(self.client.report, job_id),
            command=["analyze", *self.files([frame]), *_options(fields), f"--report={page}"],
        )

    def files(self, frames: Sequence[pd.DataFrame]) -> list[Path]:
        files = [self.folder / f"table{number}.csv" for number in range(len(frames))]
        for frame, file in zip(frames, files, strict=True):
            frame.to_csv(file, index=False)
        return files

    def _finished(self, frame: pd.DataFrame, fields: Fields) -> tuple[str, AnyResult]:
        job = self.client.submit(frame, **fields, wait=600)
        return job.id, result_of(job)


def _options(fields: Fields) -> list[str]:
    texts = fields | {"method": orjson.dumps(fields["method"]).decode()}
    return [f"--{name.replace('_', '-')}={text}" for name in texts for text in as_list(texts[name])]


def _timing(
    *,
    library: Callable[[], object],
    http: Callable[[], object],
    client: Callable[[], object],
    command: Sequence[object],
) -> Timing:
    library()  # The first call may load code.
    start = time.perf_counter()
    library()
    repeats = 7 if time.perf_counter() - start < 0.5 else 1
    times = [median_seconds(work, repeats) for work in (library, http, client)]
    launch = [sys.executable, "-c", _LAUNCHER, VITALFEW, *map(str, command)]
    seconds, peak = subprocess.check_output(launch).split()
    megabytes = int(peak) * (1 if sys.platform == "darwin" else 1024) / 1e6
    return Timing(times[0], [*map(duration, [*times, float(seconds)]), f"{megabytes:.0f} MB"])
