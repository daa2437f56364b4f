//! Which files are read, and what becomes of those that cannot be.

use std::sync::Mutex;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::labelled::sets;
use crate::sample::{Sample, findings, unread};

const HOLLOW: &str = "import shop\ndef test_runs(): shop.run()\n";
const SHOP: &str = "=== pyproject.toml\n=== shop.py\n\
    === tests/helpers.py\ndef is_one(value): assert value == 1\n\
    === tests/unit/test_shop.py\nimport shop\nfrom tests.helpers import is_one\n\
    def test_helper(): is_one(shop.run())\ndef test_runs(): shop.run()";

#[test]
fn a_folder_or_a_file_is_judged_with_the_helpers_of_its_whole_project() {
    let sample = Sample::new(SHOP);
    sample.write("tests/test_elsewhere.py", HOLLOW);
    for path in [
        "tests/unit",
        "tests/unit/test_shop.py",
        "tests/../tests/unit",
    ] {
        let audit = sample.audit(path);
        assert_eq!(findings(&audit), ["test_shop.py:4 no-assertion"]);
        assert_eq!((audit.tests, audit.files, audit.can_fail), (2, 1, 1));
    }
}

#[test]
fn ignored_and_foreign_folders_are_passed_over() {
    let sample =
        Sample::new("=== package.json\n{}\n=== .gitignore\n/generated\n=== env/pyvenv.cfg");
    for folder in [
        "generated",
        "node_modules/a",
        "env/lib",
        ".tox",
        "build",
        "tests/build",
    ] {
        sample.write(&format!("{folder}/test_a.py"), HOLLOW);
    }
    assert_eq!(
        findings(&sample.audit("")),
        ["tests/build/test_a.py:2 no-assertion"]
    );
}

#[cfg(unix)]
#[test]
fn links_that_loop_or_dangle_do_no_harm() {
    let sample = Sample::new(SHOP);
    for (target, link) in [
        ("..", "tests/up"),
        ("test_self.py", "tests/test_self.py"),
        ("gone", "tests/test_gone.py"),
    ] {
        std::os::unix::fs::symlink(target, sample.folder.path().join(link)).unwrap();
    }
    assert_eq!(
        findings(&sample.audit("")),
        ["tests/unit/test_shop.py:4 no-assertion"]
    );
}

#[test]
fn a_test_file_that_cannot_be_read_is_listed_and_not_judged() {
    let sample = Sample::new(
        "=== broken_app.py\ndef run(:\n=== test_broken.py\ndef test_a(): pass\ndef test_b(:",
    );
    sample.write("test_binary.py", b"\x89PNG\0\0");
    sample.write(
        "test_deep.py",
        format!("x = {}{}", "(".repeat(50_000), ")".repeat(50_000)),
    );
    sample.write("test_large.py", "#".repeat((4 << 20) + 1));
    let audit = sample.audit("");
    let expected = [
        "test_binary.py: it is not text, or not in UTF-8",
        "test_broken.py: it does not parse, from line 2 on",
        "test_deep.py: it is nested more than 2000 levels deep",
        "test_large.py: it is larger than 4 MiB",
    ];
    assert_eq!(unread(&audit), expected);
    assert_eq!((audit.tests, audit.findings.len()), (0, 0));
}

#[test]
fn an_old_encoding_in_a_comment_is_read() {
    let sample = Sample::new("");
    sample.write("test_a.py", [b"# caf\xe9\n", HOLLOW.as_bytes()].concat());
    assert_eq!(findings(&sample.audit("")), ["test_a.py:3 no-assertion"]);
}

#[test]
fn code_that_is_nested_almost_to_the_limit_is_judged() {
    let sample = Sample::new("");
    let nested = |open: &str, close: &str, depth| {
        format!("{}run(){}", open.repeat(depth), close.repeat(depth))
    };
    let bodies = [
        nested("f(", ")", 950),
        nested("f(() => {", "})", 350),
        nested("", ".a()", 950),
        nested("if (a) ", "", 1900),
    ];
    sample.write(
        "a.test.js",
        bodies
            .map(|body| format!("it('a', () => {{ {body} }});\n"))
            .concat(),
    );
    assert_eq!(
        findings(&sample.audit("")),
        [1, 2, 3, 4].map(|line| format!("a.test.js:{line} no-assertion"))
    );
}

#[test]
fn long_chains_of_helpers_and_names_are_followed_or_given_up() {
    let sample = Sample::new("");
    let helpers: String = (0..5000)
        .map(|n| format!("def h{n}(x): h{}(x)\n", n + 1))
        .collect();
    let names: String = (0..60)
        .map(|n| format!("N{n} = N{0} + N{0}\n", n + 1))
        .collect();
    let tests = "def h5000(x): assert x\nN60 = 1\nA = B\nB = A\n\
        def test_helpers(): h0(run())\ndef test_names(): assert N0 == 1\ndef test_circle(): assert A == 1";
    sample.write("test_a.py", helpers + &names + tests);
    assert_eq!(sample.audit("").can_fail, 3);
}

#[test]
fn progress_counts_each_file_once() {
    let (sample, steps) = (Sample::new(SHOP), Mutex::new(Vec::new()));
    fencepost_audit::audit(sample.folder.path(), &|done, total| {
        steps.lock().unwrap().push((done, total))
    })
    .unwrap();
    let mut steps = steps.into_inner().unwrap();
    steps.sort();
    assert_eq!(steps, [(1, 3), (2, 3), (3, 3)]);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]
    #[test]
    fn damaged_files_give_counts_that_add_up(set in select(sets()), start: usize, length in 1..40usize) {
        let sample = Sample::saved_as(&set, |file| {
            let (bytes, start) = (file.as_bytes(), start % file.len().max(1));
            [&bytes[..start], bytes.get(start + length..).unwrap_or_default()].concat()
        });
        let audit = sample.audit("");
        prop_assert!(audit.can_fail + audit.skipped + audit.measurements <= audit.tests);
        prop_assert!(audit.findings.iter().all(|finding| audit.unread.iter().all(|it| it.file != finding.file)));
    }
}
