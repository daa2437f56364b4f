//! `[[alike]]`: a known and an unknown account must get the same answer.

use std::thread::sleep;
use std::time::Duration;

use serde_json::json;

use crate::support::{Mock, Reply, Request, Run, run_spec};

const RESET: &str = r#"
[[alike]]
name = "reset"
a = { post = "/known" }
b = { post = "/unknown" }
control = { post = "/malformed" }
"#;

/// Wide enough that no machine is too busy to rule out such a gap.
const STATUS_AND_BODY_ONLY: &str = "tolerance = '5s'\n";

fn compare(keys: &str, answer: fn(&Request) -> Reply) -> Run {
    let mock = Mock::start(move |request| match request.path() {
        "/malformed" => Reply::text(422, "no"),
        _ => answer(request),
    });
    run_spec(&mock.url(), &[RESET, keys].concat())
}

#[test]
fn equal_answers_pass() {
    let run = compare(STATUS_AND_BODY_ONLY, |_| Reply::text(202, "sent"));
    run.exits(0).probe("reset").passes();
}

#[test]
fn a_different_status_fails() {
    let run = compare("", |r| {
        Reply::status(if r.path() == "/known" { 202 } else { 200 })
    });
    run.exits(1).probe("reset").fails();
}

#[test]
fn a_different_body_fails_unless_that_part_is_ignored() {
    let answer = |r: &Request| Reply::json(202, json!({ "sent": true, "echo": r.path() }));
    compare("", answer).exits(1).probe("reset").fails();
    let ignoring = format!("{STATUS_AND_BODY_ONLY}ignore = ['$.echo']");
    compare(&ignoring, answer).exits(0);
}

#[test]
fn a_slower_answer_for_a_known_account_fails() {
    let run = compare("", |request| {
        if request.path() == "/known" {
            sleep(Duration::from_millis(120));
        }
        Reply::text(202, "sent")
    });
    run.exits(1).report().has(1, "bugs");
}

#[test]
fn a_control_that_cannot_be_told_apart_proves_nothing() {
    let run = run_spec(&Mock::start(|_| Reply::status(202)).url(), RESET);
    run.exits(3).probe("reset").is_not_tested();
}

#[test]
fn noise_that_could_hide_a_gap_is_its_own_entry() {
    // Both sides take the same eight delays, so there is no gap to find.
    let mut served = [0, 0];
    let mock = Mock::stateful(move |request| {
        if request.path() == "/malformed" {
            return Reply::status(422);
        }
        let served = &mut served[usize::from(request.path() == "/known")];
        *served += 1;
        sleep(Duration::from_millis(*served * 3 % 8 * 20));
        Reply::status(202)
    });
    let run = run_spec(
        &mock.url(),
        &format!("{RESET}samples = 16\ntolerance = '2ms'"),
    );
    run.exits(3).probe("reset").passes();
    run.probe("reset (timing)").is_not_tested();
}
