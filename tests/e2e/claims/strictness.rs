//! Assumptions: how they are shown, and what `strict`, `assume` and `report` make of them.

use std::fs;

use serde_json::json;

use super::{
    app::{Bug, app},
    table::{ANY_LENGTH, RESET, STRANGER, run_strictly},
};
use crate::support::{Project, run_spec};

fn unchecked_undo() -> String {
    ANY_LENGTH.replace("post = ", "undo.delete = '/title', post = ")
}

#[test]
fn an_assumption_is_named_in_every_format_and_keeps_the_exit_code() {
    let run = run_spec(&app(Bug::None).url(), &unchecked_undo());
    run.exits(0)
        .prints("1 passed, 1 of them on an assumption")
        .prints("assumed    undo");
    for file in ["report.html", "report.md", "junit.xml"] {
        let text = run.report().read(file);
        assert!(
            text.contains("nothing checks that the undo"),
            "{file}: {text}"
        );
    }
}

#[test]
fn a_strict_spec_passes_only_on_the_assumptions_that_it_lists() {
    let strict = format!("strict = true\n{}", unchecked_undo());

    run_spec(&app(Bug::None).url(), &strict)
        .exits(3)
        .prints(r#"assume = ["undo"]"#);
    let listed = run_spec(&app(Bug::None).url(), &format!("{strict}assume = ['undo']"));
    listed.exits(0).probe("it").has_claim("undo", "assumed");
}

#[test]
fn assume_never_switches_a_control_off() {
    let url = "http://127.0.0.1:1";
    run_strictly(url, &format!("{STRANGER}assume = ['expect']"))
        .exits(2)
        .prints("always needs its control");
    run_strictly(url, &RESET.replace("differ", "difer"))
        .exits(2)
        .prints("it can assume: differ");
    let run = run_strictly(
        &app(Bug::IgnoresTheBody).url(),
        &format!("{ANY_LENGTH}assume = ['reads']"),
    );
    run.exits(3).probe("it").has_claim("reads", "not tested");
}

#[test]
fn a_strict_run_wants_the_set_up_proved_gone() {
    let spec = format!("[[setup]]\nget = '/title'\nundo.delete = '/title'\n{STRANGER}");
    run_spec(&app(Bug::None).url(), &spec)
        .exits(0)
        .prints("is assumed to be removed");
    run_strictly(&app(Bug::None).url(), &spec)
        .exits(3)
        .report()
        .has(1, "left_behind");
}

#[test]
fn a_saved_pass_with_no_proof_does_not_merge_as_one() {
    let run = run_spec(&app(Bug::None).url(), STRANGER);
    let report = |field: &str, value| {
        let mut json = run.exits(0).report().json.clone();
        json["tested"][0][field] = value;
        let project = Project::new().file("saved/report.json", json.to_string());
        let code = project.run(&["report", "saved"]).code.unwrap();
        (
            code,
            fs::read_to_string(project.path("team-report/junit.xml"))
                .unwrap()
                .contains("<skipped"),
        )
    };
    assert_eq!(report("note", json!("as it was")), (0, false));
    assert_eq!(
        report("claims", json!([])),
        (0, false),
        "a run of the first release has only its control"
    );
    assert_eq!(report("control", json!({ "said_no": false })), (3, true));
    assert_eq!(
        report("claims", json!([{ "id": "expect", "result": "assumed" }])),
        (3, true)
    );
}
