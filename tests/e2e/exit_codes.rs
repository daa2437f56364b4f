//! Each exit code, and which one wins in a mixed run. Interruptions are with the clean-up tests.

use serde_json::json;

use crate::support::{Mock, NOTES, Project, Reply, run_spec};

const UNTESTED: &str = r#"
[[untested]]
name = "expired token"
reason = "needs the server's key"
"#;

/// The mocks here refuse everything on this route, so its control fails.
const UNPROVABLE: &str = r#"
[[limit]]
name = "closed"
max = 5
unit = "chars"
send = { post = "/closed", json = { text = "{{ value }}" } }
"#;

fn notes_and_closed(max: usize) -> Mock {
    Mock::start(move |r| Reply::accept_if(r.path() == "/notes" && r.note_length() <= max))
}

#[test]
fn a_kept_promise_is_0() {
    let run = run_spec(&Mock::notes(50).url(), NOTES);
    run.exits(0).probe("notes").passes();
}

#[test]
fn a_broken_promise_is_1() {
    let run = run_spec(&Mock::notes(49).url(), NOTES);
    run.exits(1).probe("notes").fails();
}

#[test]
fn bad_usage_is_2() {
    let project = Project::with_spec(NOTES);
    project.run(&["run"]).exits(2);
    project.run(&["run", "spec.toml", "--no-such"]).exits(2);
    let missing = project.run(&["run", "absent.toml"]);
    missing.exits(2).prints("absent.toml");
}

#[test]
fn one_bad_spec_stops_the_good_ones_too() {
    let mock = Mock::notes(49);
    let project = Project::with_spec(NOTES).file("zz.toml", "colour = 1");
    let run = project.run(&["run", "spec.toml", "zz.toml", "--url", &mock.url()]);
    run.exits(2);
    assert_eq!(mock.connections(), 0);
}

#[test]
fn a_pass_beside_something_not_tested_is_3() {
    let run = run_spec(&notes_and_closed(50).url(), &[NOTES, UNPROVABLE].concat());
    run.exits(3).probe("notes").passes();
    run.probe("closed").is_not_tested();
}

#[test]
fn a_fail_outranks_something_not_tested() {
    let run = run_spec(&notes_and_closed(49).url(), &[UNPROVABLE, NOTES].concat());
    run.exits(1).probe("closed").is_not_tested();
}

#[test]
fn a_declared_gap_is_counted_but_leaves_0() {
    let run = run_spec(&Mock::notes(50).url(), &[NOTES, UNTESTED].concat());
    let gap = run.exits(0).probe("expired token");
    gap.is_not_tested().says("needs the server's key");
    assert_eq!(
        run.report().json["counts"],
        json!({ "pass": 1, "fail": 0, "not_tested": 1, "total": 2 })
    );
}

#[test]
fn testing_nothing_is_3() {
    run_spec(&Mock::notes(50).url(), UNTESTED).exits(3);
}

#[test]
fn a_filter_that_matches_nothing_is_not_0() {
    let mock = Mock::notes(50);
    let project = Project::with_spec(NOTES);
    for filter in [["--only", "note"], ["--phase", "last"]] {
        let run = project.run(&[&["run", "spec.toml", "--url", &mock.url()], &filter[..]].concat());
        assert!(matches!(run.code, Some(2 | 3)), "{}", run.transcript);
    }
    assert_eq!(mock.connections(), 0);
}
