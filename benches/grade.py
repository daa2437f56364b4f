"""Times the grading of 30 submissions of one limit: grade.py [FENCEPOST]. Exits 1 past the goal of 2 minutes."""

import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

COURSE = Path(__file__).resolve().parent.parent / "docs/examples/course"
SUBMISSIONS = 30
GOAL_SECONDS = 120


def main() -> int:
    fencepost = Path(
        sys.argv[1] if sys.argv[1:] else "target/release/fencepost"
    ).resolve()
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "class").mkdir()
        # A good script costs the most, as it is run under every fault.
        for number in range(SUBMISSIONS):
            shutil.copy(
                COURSE / "submissions/good.py", Path(scratch, "class", f"{number}.py")
            )
        grade = [
            str(fencepost),
            "grade",
            str(COURSE / "assignment/noticeboard.toml"),
            "--only",
            "title",
        ]
        options = ["--each", "class", "--format", "csv", "--", "python3", "{file}"]
        started = time.monotonic()
        table = subprocess.run(
            [*grade, *options],
            cwd=scratch,
            stdout=subprocess.PIPE,
            text=True,
            check=True,
        ).stdout
        seconds = time.monotonic() - started
    full_marks = table.count(".py,10,10,")
    print(
        f"{full_marks} of {SUBMISSIONS} submissions got full marks, in {seconds:.1f} s"
    )
    return int(full_marks != SUBMISSIONS or seconds > GOAL_SECONDS)


if __name__ == "__main__":
    sys.exit(main())
