//! Restating a pass rate. Each project in `tests/runs/` stands beside what its runner wrote: pytest 9.2, Surefire
//! 2.22, nextest 0.9 and node 20. The Dart events follow that runner's documentation.

use std::path::PathBuf;

use fencepost_audit::{Results, ResultsError};
use serde_json::{Value, json};

use crate::sample::Sample;

fn read(sample: &Sample, files: &[&[u8]]) -> Result<Results, ResultsError> {
    let mut paths: Vec<PathBuf> = Vec::new();
    for (index, content) in files.iter().enumerate() {
        sample.write(&format!("results-{index}"), content);
        paths.push(sample.folder.path().join(format!("results-{index}")));
    }
    Results::read(&paths)
}

fn rate(project: &str, files: &[&[u8]]) -> Value {
    let sample = Sample::new(project);
    json!(read(&sample, files).unwrap().pass_rate(&sample.audit("")))
}

#[test]
fn each_runners_results_are_matched_with_their_tests() {
    let runs: [(&str, &[u8]); 5] = [
        (
            include_str!("../runs/pytest.txt"),
            include_bytes!("../runs/pytest.xml"),
        ),
        (
            include_str!("../runs/maven.txt"),
            include_bytes!("../runs/maven.xml"),
        ),
        (
            include_str!("../runs/nextest.txt"),
            include_bytes!("../runs/nextest.xml"),
        ),
        (
            include_str!("../runs/node.txt"),
            include_bytes!("../runs/node.xml"),
        ),
        (
            include_str!("../runs/dart.txt"),
            include_bytes!("../runs/dart.jsonl"),
        ),
    ];
    // Every project has these tests, and some of them share a title.
    let expected = json!({
        "passed": 4, "can_fail": 2, "unmatched": 0, "failed": 1, "skipped": 1, "never_ran": 1, "measurements": 1,
    });
    for (project, results) in runs {
        assert_eq!(rate(project, &[results]), expected, "{project}");
        let from_powershell = format!(
            "\u{feff}{}",
            str::from_utf8(results).unwrap().replace('\n', "\r\n")
        );
        let utf16: Vec<_> = from_powershell
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect();
        assert_eq!(rate(project, &[&utf16]), expected, "{project}");
    }
}

#[test]
fn a_pass_with_no_test_in_the_source_is_not_said_to_be_able_to_fail() {
    let own =
        br#"<testsuite><testcase classname="tests.test_total" name="test_adds[1]"/></testsuite>"#;
    let foreign =
        br#"<testsuite><testcase classname="tests.test_gone" name="test_gone"/></testsuite>"#;
    let rate = rate(include_str!("../runs/pytest.txt"), &[own, foreign]);
    assert_eq!(
        [
            &rate["passed"],
            &rate["can_fail"],
            &rate["unmatched"],
            &rate["never_ran"]
        ],
        [2, 1, 1, 5]
    );
}

#[test]
fn a_dart_test_that_never_ends_has_failed() {
    let events = br#"{"type":"testStart","test":{"id":1,"name":"runs","suiteID":0}}"#;
    let rate = rate(include_str!("../runs/dart.txt"), &[events]);
    assert_eq!([&rate["passed"], &rate["failed"]], [0, 1]);
}

#[test]
fn other_files_are_refused_with_the_cause() {
    let sample = Sample::new("");
    let deep = "<testsuite>".repeat(200_000);
    let refused = [
        ("", "is neither JUnit XML nor"),
        ("{ \"passed\": 3 }", "is neither JUnit XML nor"),
        ("<coverage/>", "is neither JUnit XML nor"),
        (
            "<testsuite>\n<testcase name='a'/>\n",
            "line 3: it ends in the middle",
        ),
        ("<testsuite>\n</testcase>", "is not well-formed XML: line 2"),
        (&deep, "it ends in the middle"),
    ];
    for (content, message) in refused {
        let error = read(&sample, &[content.as_bytes()])
            .err()
            .unwrap()
            .to_string();
        assert!(
            error.contains(message) && error.contains("results-0"),
            "{error}"
        );
    }
}
