"""Times jobs in turn, and refuses a run that did not do its work."""

import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path
from statistics import median
from typing import NamedTuple

from server import Server
from work import Job

LONGEST_RUN = 600


class Cost(NamedTuple):
    """What a run took."""

    seconds: float
    cpu_seconds: float
    mebibytes: float


def in_turn(server: Server, rounds: int, *jobs: Job) -> list[Cost]:
    """Prints and returns each job's median cost. The first round only warms the caches."""
    runs = [[run(server, job) for job in jobs] for _ in range(1 + rounds)][1:]
    medians = []
    for job, costs in zip(jobs, zip(*runs, strict=True), strict=True):
        cost = Cost(*map(median, zip(*costs, strict=True)))
        print(
            f"  {job.name:<14}{cost.seconds:7.3f} s"
            f" ({min(costs).seconds:.3f} to {max(costs).seconds:.3f})"
            f"{cost.cpu_seconds:7.2f} s CPU{cost.mebibytes:7.1f} MiB"
        )
        medians.append(cost)
    return medians


def run(server: Server, job: Job) -> Cost:
    # What a tool wrote stays until the end, so that the next one does not pay for its removal.
    folder = Path(tempfile.mkdtemp(dir=server.folder))
    usage, output = folder / "usage", folder / "output"
    # A child of Python starts out with Python's peak memory, and a child of GNU time does not.
    timed: list[str | Path] = ["time", "--format", "%U %S %M", "--output", usage]
    with output.open("wb") as file:
        started = time.perf_counter()
        # Python's own timeout polls, which would round the time up.
        command = ["timeout", str(LONGEST_RUN), *timed, *job.command]
        status = subprocess.call(command, cwd=folder, stdout=file, stderr=file)
        seconds = time.perf_counter() - started
    if status != 0:
        raise SystemExit(
            f"{job.name} exited with {status}:\n{output.read_text()[-2000:]}"
        )
    require_same_work(server, job, folder)
    user, system, kibibytes = map(float, usage.read_text().split())
    return Cost(seconds, user + system, kibibytes / 1024)


def require_same_work(server: Server, job: Job, folder: Path) -> None:
    seen, expected = Counter(server.take_log()), Counter(job.requests)
    if seen != expected:
        missing, extra = list(expected - seen)[:5], list(seen - expected)[:5]
        raise SystemExit(
            f"{job.name} did other work: it left out {missing} and added {extra}"
        )
    logged = sum(
        log.read_bytes().count(b"\n") for log in folder.rglob("exchanges.jsonl")
    )
    if logged < job.logged:
        raise SystemExit(
            f"{job.name} kept evidence of {logged} steps, not {job.logged}"
        )
