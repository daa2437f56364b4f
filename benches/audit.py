#!/usr/bin/env python3
"""Times `fencepost audit` on a million lines of tests and on a tenth of that, beside grep.

Usage: benches/audit.py [FENCEPOST]. Without a binary it builds one. It exits with 1 if a goal is missed.
"""

import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
ROUNDS = 5
FILES_PER_LANGUAGE = 600
TESTS_PER_FILE = 30
HOLLOW_EVERY = 10
MOST_SECONDS = 10
MOST_GROWTH = 12


class Language(NamedTuple):
    """The texts of one project. `$n` numbers files and tests, and `$check` is a test's assertion."""

    fixed: dict[str, str]
    path: str
    head: str
    test: str
    checks: tuple[str, str]
    tail: str = ""


STEPS = """
        $let cart = newCart("customer $n", 20);
        cart.add("tea", $n, 2);
        cart.add("milk", 120, 1);
        $let sum = cart.total() - cart.discount("SPRING");
        $check
"""


def steps(let: str) -> str:
    return STEPS.replace("$let", let)


def javascript(ending: str) -> Language:
    return Language(
        {
            "package.json": '{ "devDependencies": { "jest": "29" } }',
            f"test/helpers.{ending}": "export const same = (a, b) => expect(a).toBe(b);",
        },
        f"test/cart$n.test.{ending}",
        'import { newCart } from "../cart";\nimport { same } from "./helpers";\n',
        'it("adds $n", async () => {' + steps("const") + "});\n",
        ("expect(sum).toEqual($n);", "same(sum, $n);"),
    )


LANGUAGES = [
    Language(
        {"pytest.ini": "", "tests/helpers.py": "def same(a, b): assert a == b"},
        "tests/test_cart$n.py",
        "from cart import newCart\nfrom tests.helpers import same\n",
        "def test_adds_$n():" + steps("").replace("         ", "        ") + "\n",
        ("assert sum == $n", "same(sum, $n)"),
    ),
    javascript("js"),
    javascript("ts"),
    Language(
        {
            "pubspec.yaml": "name: cart",
            "test/helpers.dart": "void same(a, b) => expect(a, b);",
        },
        "test/cart$n_test.dart",
        "import 'package:cart/cart.dart';\nimport 'helpers.dart';\nvoid main() {\n",
        "test('adds $n', () async {" + steps("final") + "});\n",
        ("expect(sum, equals($n));", "same(sum, $n);"),
        "}\n",
    ),
    Language(
        {
            "build.gradle.kts": "",
            "src/test/Helpers.kt": "fun same(a: Int, b: Int) = assertEquals(a, b)",
        },
        "src/test/Cart$nTest.kt",
        "import cart.newCart\nclass Cart$nTest {\n",
        "@Test fun `adds $n`() {" + steps("val").replace(";", "") + "}\n",
        ("assertEquals($n, sum)", "same(sum, $n)"),
        "}\n",
    ),
    Language(
        {
            "pom.xml": "<project/>",
            "src/test/Base.java": "class Base { void same(int a, int b) { assert a == b; } }",
        },
        "src/test/Cart$nTest.java",
        "import static cart.Carts.newCart;\nclass Cart$nTest extends Base {\n",
        "@Test void adds$n() {" + steps("var") + "}\n",
        ("assertThat(sum).isEqualTo($n);", "same(sum, $n);"),
        "}\n",
    ),
    Language(
        {
            "go.mod": "module cart",
            "helpers_test.go": "package cart\nfunc same(a, b int) { if a != b { panic(a) } }\n",
        },
        "cart$n_test.go",
        'package cart\nimport "testing"\n',
        "func TestAdds$n(t *testing.T) {" + steps("var") + "}\n",
        ('if sum != $n { t.Errorf("got %d", sum) }', "same(sum, $n)"),
    ),
    Language(
        {
            "Cargo.toml": '[package]\nname = "cart"',
            "tests/common/mod.rs": "pub fn same(a: u32, b: u32) { assert_eq!(a, b) }",
        },
        "tests/cart$n.rs",
        "mod common;\nuse cart::newCart;\n",
        "#[test] fn adds_$n() {" + steps("let") + "}\n",
        ("assert_eq!(sum, $n);", "common::same(sum, $n);"),
    ),
]


def write_suite(folder: Path, files: int) -> int:
    """Returns the number of lines. Of the sound tests, every other one asserts through a helper."""
    lines = 0
    for index, language in enumerate(LANGUAGES):
        texts = dict(language.fixed)
        for file in range(files):
            text = language.head.replace("$n", str(file))
            for test in range(TESTS_PER_FILE):
                check = language.checks[test % 2] if test % HOLLOW_EVERY else ""
                number = str(file * TESTS_PER_FILE + test)
                text += language.test.replace("$check", check).replace("$n", number)
            texts[language.path.replace("$n", str(file))] = text + language.tail
        for name, text in texts.items():
            path = folder / str(index) / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
            lines += text.count("\n")
    return lines


def timed(*command: str | Path) -> tuple[float, bytes]:
    """The median time, and the output. The first round only warms the caches."""
    times = []
    for _ in range(1 + ROUNDS):
        started = time.perf_counter()
        output = subprocess.run(command, capture_output=True, check=False).stdout
        times.append(time.perf_counter() - started)
    return median(times[1:]), output


def measure(fencepost: Path, files: int) -> float:
    with tempfile.TemporaryDirectory() as name:
        lines = write_suite(Path(name), files)
        seconds, output = timed(fencepost, "audit", name, "--format", "json")
        grep_seconds, _ = timed("grep", "-rcE", "assert|expect", name)
    audit = json.loads(output)
    tests = len(LANGUAGES) * files * TESTS_PER_FILE
    found = (audit["tests"], len(audit["findings"]), audit["unread"])
    if found != (tests, tests // HOLLOW_EVERY, []):
        raise SystemExit(f"of {tests} tests, the audit found {found}")
    mebibytes = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
    print(
        f"{lines:>9,} lines, {audit['files']:>5,} files, {tests:>7,} tests:"
        f" {seconds:5.2f} s, {mebibytes:4.0f} MiB; grep {grep_seconds:.2f} s"
    )
    return seconds


def main() -> None:
    if len(sys.argv) == 1:
        # In a process of its own, the compiler's memory is not counted as the audit's.
        subprocess.run(["cargo", "build", "--release"], cwd=ROOT, check=True)
        binary = ROOT / "target/release/fencepost"
        raise SystemExit(subprocess.call([sys.executable, __file__, binary]))
    small = measure(Path(sys.argv[1]), FILES_PER_LANGUAGE // 10)
    large = measure(Path(sys.argv[1]), FILES_PER_LANGUAGE)
    print(f"ten times the files take {large / small:.1f} times as long")
    if large > MOST_SECONDS or large / small > MOST_GROWTH:
        raise SystemExit(f"missed: the goals are {MOST_SECONDS} s and {MOST_GROWTH}")


if __name__ == "__main__":
    main()
