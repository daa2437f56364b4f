"""Times fencepost beside its peers, and exits 1 if it misses a goal. `benches/run` starts this."""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from measure import in_turn
from server import nginx
from work import FORM_LIMIT, Work

MIB = 1 << 20
THOUSAND = range(100, 1100)
UPLOAD = 200 * MIB
HUGE_UPLOAD = 2048 * MIB


class Figure(NamedTuple):
    """A measured number, and the most that it should be."""

    name: str
    value: float
    goal: float | None = None


def limits(work: Work, rounds: int) -> Iterator[Figure]:
    """1,000 byte limits, five requests each"""
    jobs = [work.hurl(THOUSAND), work.k6(THOUSAND), work.floor(THOUSAND)]
    ours, hurl, k6, floor = in_turn(
        work.server, rounds, work.fencepost_limits("fencepost", THOUSAND), *jobs
    )
    yield Figure("time / Hurl's", ours.seconds / hurl.seconds, 0.45)
    yield Figure("time / k6's", ours.seconds / k6.seconds, 1)
    yield Figure("time / a bare socket's", ours.seconds / floor.seconds)


def upload(work: Work, rounds: int) -> Iterator[Figure]:
    """One limit of 200 MiB"""
    jobs = [work.fencepost_upload("fencepost", UPLOAD), work.curl(UPLOAD)]
    ours, curl = in_turn(work.server, rounds, *jobs)
    yield Figure("time / curl's", ours.seconds / curl.seconds, 1.5)
    yield Figure("MiB of memory", ours.mebibytes, 40)


def form(work: Work, rounds: int) -> Iterator[Figure]:
    """One form's limit in Chromium, five page loads"""
    ours, playwright = in_turn(
        work.server, rounds, work.fencepost_form(), work.playwright()
    )
    yield Figure("time / Playwright's", ours.seconds / playwright.seconds, 1)


def many_limits(work: Work, rounds: int) -> Iterator[Figure]:
    """10,000 limits, and a tenth of that"""
    # Both span the same sizes, so that a request costs the same in each.
    whole = work.fencepost_limits("10,000 limits", range(100, 10_100))
    tenth = work.fencepost_limits("1,000 limits", range(100, 10_100, 10))
    large, small = in_turn(work.server, rounds, whole, tenth)
    yield Figure("time / a tenth's", large.seconds / small.seconds, 12)


def many_testers(work: Work, rounds: int) -> Iterator[Figure]:
    """100 testers of 20 limits each, and a tenth of that"""
    jobs = [
        work.fencepost_limits(f"{n} testers", THOUSAND[:20], testers=n)
        for n in (100, 10)
    ]
    large, small = in_turn(work.server, rounds, *jobs)
    yield Figure("time / a tenth's", large.seconds / small.seconds, 12)


def huge_upload(work: Work, rounds: int) -> Iterator[Figure]:
    """One limit of 2 GiB, and a tenth of that"""
    whole = work.fencepost_upload("2 GiB", HUGE_UPLOAD)
    tenth = work.fencepost_upload("205 MiB", HUGE_UPLOAD // 10)
    large, small = in_turn(work.server, rounds, whole, tenth)
    yield Figure("time / a tenth's", large.seconds / small.seconds, 12)
    yield Figure("memory / a tenth's", large.mebibytes / small.mebibytes, 1.1)


ROWS: dict[str, Callable[[Work, int], Iterator[Figure]]] = {
    row.__name__: row
    for row in (limits, upload, form, many_limits, many_testers, huge_upload)
}


def print_versions() -> None:
    for tool in ("fencepost", "hurl", "k6", "curl", "playwright", "chromium"):
        version = subprocess.run(
            [tool, "--version"], capture_output=True, text=True, check=True
        )
        print(f"{tool}: {version.stdout.splitlines()[0][:60]}")


def main() -> int:
    parser = argparse.ArgumentParser(prog="benches/run", description=__doc__)
    parser.add_argument(
        "rows", nargs="*", help=f"any of {', '.join(ROWS)} (default: all)"
    )
    parser.add_argument("--rounds", type=int, default=5, help="timed runs of each tool")
    arguments = parser.parse_args()
    if unknown := set(arguments.rows) - set(ROWS):
        parser.error(f"there is no row called {unknown.pop()}")
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")

    print_versions()
    missed = 0
    with tempfile.TemporaryDirectory(prefix="fencepost-bench-") as scratch:
        posts = {*range(100, 10_100), FORM_LIMIT}
        puts = (UPLOAD, HUGE_UPLOAD, HUGE_UPLOAD // 10)
        with nginx(Path(scratch, "nginx"), posts, puts) as server:
            for name in arguments.rows or ROWS:
                print(
                    f"\n{ROWS[name].__doc__} (load {os.getloadavg()[0]:.1f})",
                    flush=True,
                )
                for figure in ROWS[name](
                    Work(server, Path(scratch, name)), arguments.rounds
                ):
                    is_missed = figure.goal is not None and figure.value > figure.goal
                    goal = (
                        "" if figure.goal is None else f" (goal: at most {figure.goal})"
                    )
                    print(
                        f"  {figure.name}: {figure.value:.2f}{goal}{' MISSED' * is_missed}"
                    )
                    missed += is_missed
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
