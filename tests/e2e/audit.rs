//! `fencepost audit`: its output, its exit codes, real runners' results, and this repository's own tests.

use std::fs;
use std::process::Command;

use serde_json::json;

use crate::support::{Project, output_of, python, repository};

const SOUND: &str = "import shop\ndef test_total(): assert shop.total() == 0\n";

fn shop(tests: &str) -> Project {
    Project::new()
        .file("shop.py", "def total(): return 0\n")
        .file("test_shop.py", tests)
}

/// The manual's first block in `language`.
fn example(language: &str) -> String {
    let page = fs::read_to_string(repository("docs/reference/audit.md")).unwrap();
    let mut blocks = page.split("```").skip(1).step_by(2);
    blocks
        .find_map(|block| block.strip_prefix(&format!("{language}\n")))
        .unwrap()
        .to_owned()
}

fn manuals_project() -> Project {
    Project::new()
        .file("shop.py", "def total(prices): return sum(prices)\n")
        .file("tests/test_total.py", example("python"))
}

#[test]
fn the_manuals_example_prints_what_it_shows() {
    let run = manuals_project().run(&["audit"]);
    assert_eq!(
        format!("$ fencepost audit\n{}", run.exits(1).stdout),
        example("console")
    );
}

#[test]
#[ignore = "needs pytest; run scripts/test"]
fn the_manuals_example_restates_pytests_pass_rate() {
    let project = manuals_project();
    output_of(
        python()
            .args(["-m", "pytest", "--junitxml=results.xml"])
            .current_dir(project.path("")),
    );
    project
        .run(&["audit", "--results", "results.xml"])
        .exits(1)
        .prints(&example("text"));
    let run = project.run(&["audit", "--results", "results.xml", "--format", "json"]);
    assert_eq!(
        run.json(),
        serde_json::from_str::<serde_json::Value>(&example("json")).unwrap()
    );
}

#[test]
#[ignore = "needs node; run scripts/test"]
fn nodes_pass_rate_is_restated() {
    let tests = "const test = require('node:test'), assert = require('node:assert'), shop = require('./shop');\n\
        test('<a> & \"b\"', () => assert.equal(shop.total, 0));\ntest('loads', () => {});";
    let project = Project::new()
        .file("shop.js", "exports.total = 0;")
        .file("shop.test.js", tests);
    let results = output_of(
        Command::new("node")
            .args(["--test", "--test-reporter=junit"])
            .current_dir(project.path("")),
    );
    let run = project
        .file("results.xml", results)
        .run(&["audit", "--results", "results.xml"]);
    run.exits(1)
        .prints("2 passed, of which 1 can fail; 0 skipped; 0 never ran\n");
}

#[test]
fn the_exit_code_tells_findings_from_what_could_not_be_judged() {
    let skipped = |reason| format!("{SOUND}@pytest.mark.skip({reason})\ndef test_later(): pass\n");
    let broken = |project: Project| project.file("test_broken.py", "def test_a(:");
    shop(SOUND)
        .run(&["audit"])
        .exits(0)
        .prints("1 of 1 tests in 1 file can fail\n");
    shop(&skipped("'needs a relay'"))
        .run(&["audit"])
        .exits(0)
        .prints("it is skipped: needs a relay");
    shop(&skipped(""))
        .run(&["audit"])
        .exits(1)
        .prints("gives no reason");
    broken(shop(SOUND))
        .run(&["audit"])
        .exits(3)
        .prints("test_broken.py")
        .prints("; 1 unread file\n");
    broken(shop(&skipped(""))).run(&["audit"]).exits(1);
    Project::new()
        .run(&["audit"])
        .exits(3)
        .prints("No test was found");
    shop(SOUND)
        .run(&["audit", "missing"])
        .exits(2)
        .prints("cannot open missing");
    shop(SOUND)
        .run(&["audit", "--results", "shop.py"])
        .exits(2)
        .prints("shop.py is neither JUnit XML nor");
}

#[test]
fn a_whole_file_has_no_test_in_its_finding_and_an_unread_one_has_a_reason() {
    let project = shop("print(1)\n").file("test_binary.py", [0]);
    let audit = project.run(&["audit", "--format", "json"]).exits(1).json();
    let finding = &audit["findings"][0];
    assert_eq!(
        [&finding["rule"], &finding["test"]],
        [&json!("no-tests"), &json!(null)]
    );
    assert_eq!(
        audit["unread"],
        json!([{ "file": "test_binary.py", "reason": "it is not text, or not in UTF-8" }])
    );
}

#[test]
fn a_title_cannot_steer_the_terminal() {
    let project = Project::new().file("a.test.js", "it('\x1b[2Jwiped', () => {});");
    project
        .run(&["audit"])
        .exits(1)
        .prints(r"\u{1b}[2Jwiped")
        .never_prints("\x1b");
}

#[test]
#[ignore = "needs Python's jsonschema and the SARIF schema; run scripts/test"]
fn sarif_fits_its_schema_and_a_damaged_log_does_not() {
    const COUNT_ERRORS: &str = "import json, sys, jsonschema
schema, log = (json.load(open(name)) for name in sys.argv[1:])
print(len(list(jsonschema.validators.validator_for(schema)(schema).iter_errors(log))))";
    let project = manuals_project()
        .file("my tests/test_é.py", "print(1)")
        .file("test_binary.py", [0]);
    let mut log = project.run(&["audit", "--format", "sarif"]).exits(1).json();
    let errors = |log: &serde_json::Value| {
        let path = project
            .clone()
            .file("log.sarif", log.to_string())
            .path("log.sarif");
        let schema = repository("target/test-tools/sarif-schema.json");
        output_of(
            Command::new("/usr/bin/python3")
                .args(["-c", COUNT_ERRORS, &schema])
                .arg(path),
        )
    };
    assert_eq!(errors(&log).trim(), "0");

    let run = &mut log["runs"][0];
    let results = run["results"].as_array().unwrap();
    let levels: Vec<_> = results.iter().map(|result| &result["level"]).collect();
    assert_eq!(levels, ["error", "error", "error", "note"]);
    for result in results {
        let index = result["ruleIndex"].as_u64().unwrap() as usize;
        assert_eq!(
            run["tool"]["driver"]["rules"][index]["id"],
            result["ruleId"]
        );
    }
    let place = &results[0]["locations"][0]["physicalLocation"];
    assert_eq!(
        place["artifactLocation"]["uri"],
        "my%20tests/test_%C3%A9.py"
    );
    assert_eq!(
        run["invocations"][0]["toolExecutionNotifications"]
            .as_array()
            .unwrap()
            .len(),
        1
    );

    run["results"][0]["level"] = json!("fatal");
    assert_eq!(errors(&log).trim(), "1");
}

#[test]
fn every_test_of_fencepost_itself_can_fail() {
    let run = Project::new().run(&["audit", &repository(""), "--format", "json"]);
    assert!(run.exits(0).json()["can_fail"].as_u64().unwrap() > 500);
}
