//! Apps that do next to nothing. No spec may pass against one.

use serde_json::json;

use super::{
    app::{Bug, app},
    table::{LOGINS, NICKNAME, SALARY, SPECS, STRANGER, TITLE, run_strictly, side_by_side},
};
use crate::support::{Mock, Reply, Request};

fn no_spec_passes(answer: fn(&Request) -> Reply) {
    side_by_side(SPECS, |spec| {
        let run = run_strictly(&Mock::start(answer).url(), spec);
        let entry = run.probe("it");
        entry.require(
            entry.result() != "pass" && matches!(run.code, Some(1 | 3)),
            "not pass",
        );
    });
}

#[test]
fn always_200() {
    no_spec_passes(|_| Reply::status(200));
}

#[test]
fn one_page_for_every_path() {
    no_spec_passes(|_| Reply::text(200, "<h1>Welcome</h1>").header("Content-Type", "text/html"));
}

#[test]
fn one_json_reply_whatever_the_body() {
    no_spec_passes(|_| {
        Reply::json(
            200,
            json!({ "title": "title", "nickname": "nick", "ok": true }),
        )
    });
}

#[test]
fn graphql_errors_for_everything() {
    no_spec_passes(|_| {
        Reply::json(
            200,
            json!({ "data": null, "errors": [{ "message": "no role" }] }),
        )
    });
}

#[test]
fn always_refusing_or_crashing() {
    no_spec_passes(|_| Reply::status(401));
    no_spec_passes(|_| Reply::status(404));
    no_spec_passes(|_| Reply::status(429));
    no_spec_passes(|_| Reply::status(500));
}

#[test]
fn lazy_in_one_place() {
    let rows = [
        (Bug::KeepsThePreviousValue, TITLE),
        (Bug::KeepsThePreviousValue, NICKNAME),
        (Bug::LocksForOneRequest, LOGINS),
        (Bug::CrashesForStaff, SALARY),
        (Bug::CrashesForStaff, STRANGER),
    ];
    side_by_side(&rows, |(bug, spec)| {
        let run = run_strictly(&app(*bug).url(), spec);
        let entry = run.probe("it");
        entry.require(entry.result() != "pass", "not pass");
    });
}
