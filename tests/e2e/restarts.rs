//! `target` steps, and outages of the practice app when fencepost has started it.

use std::fs;

use crate::support::{Project, Run, repository};

const FENCEPOST: &str = env!("CARGO_BIN_EXE_fencepost");

/// Runs the example, with `flags` for the app and `more` probes after its own.
fn run_example(flags: &str, more: &str) -> Run {
    let example = fs::read_to_string(repository("specs/examples/outage/practice.toml")).unwrap();
    let spec = example.replace(r#""practice","#, &format!(r#""practice", {flags}"#)) + more;
    let program = format!("fencepost={FENCEPOST}");
    Project::with_spec(&spec).run(&["run", "spec.toml", "--var", &program, "--var", "data=data"])
}

fn run_probes(probes: &str) -> Run {
    let target = format!(
        r#"target = {{ start = ["{FENCEPOST}", "practice", "--port", "{{{{ port }}}}", "--data", "data"] }}"#
    );
    Project::with_spec(&format!("{target}\n{probes}")).run(&["run", "spec.toml"])
}

const LATER: &str = r#"
[[check]]
name = "later"
phase = "last"
send = { get = "/health" }
expect = { status = 200 }
control = { send = { get = "/nowhere" } }
"#;

#[test]
fn the_practice_app_keeps_its_promises_through_a_crash() {
    let run = run_example("", LATER);
    let crash = run.exits(0).probe("crash").passes();
    for case in ["recovery", "max_down", "during", "writes"] {
        crash.has_case(case, "pass");
    }
    run.probe("later").passes();
}

#[test]
fn the_demo_draws_an_outage_with_nothing_on_the_path() {
    let run = Project::new().env("PATH", "/nonexistent").run(&["demo"]);
    run.prints("█").prints("disturbed, then undone");
    run.probe("crash").passes();
}

#[test]
fn writes_lost_at_a_restart_are_counted() {
    let run = run_example(r#""--fault", "restart-loses-writes","#, "");
    let crash = run.exits(1).probe("crash").fails();
    crash.has_case("writes", "fail").has_case("during", "pass");
}

#[test]
fn a_hang_in_place_of_an_error_breaks_during() {
    let run = run_example(r#""--fault", "restart-hangs","#, "");
    let crash = run.exits(1).probe("crash").fails().says("hung for");
    crash.has_case("during", "fail").has_case("writes", "pass");
}

#[test]
fn an_app_that_never_returns_fails_once() {
    let run = run_example(r#""--fault", "restart-never-returns","#, LATER);
    run.exits(1)
        .probe("crash")
        .fails()
        .says("did not come back");
    run.probe("later").is_not_tested().says("`crash`");
    assert!(run.report().has(1, "bugs").json["still_down"].is_string());
}

#[test]
fn a_restart_waits_for_the_target_and_a_stop_is_undone_with_its_case() {
    let run = run_probes(&format!(
        r#"
        [[check]]
        name = "new start"
        before = [{{ get = "/health", capture = {{ was = "$.started" }} }}, {{ target = "restart" }}]
        send = {{ get = "/health" }}
        expect = {{ status = 200, lacks = "{{{{ was }}}}" }}
        control = {{ before = {{ get = "/health", capture = {{ was = "$.started" }} }} }}

        [[outage]]
        name = "no undo"
        watch = {{ get = "/health", expect = {{ status = 200 }} }}
        disturb = {{ target = "stop" }}
        patience = "1s"
        {LATER}
        "#
    ));
    run.exits(1).probe("new start").passes();
    run.probe("no undo").fails().says("`undo`");
    run.probe("later").passes();
    run.report().has(0, "left_behind");
}

#[test]
fn a_target_step_needs_a_target_that_fencepost_starts() {
    let spec = r#"outage = { name = "it", watch = { get = "/" }, disturb = { target = "stop" } }"#;
    let spec = format!("{spec}\ntarget = {{ url = \"http://127.0.0.1:1\" }}");
    let run = Project::with_spec(&spec).run(&["plan", "spec.toml"]);
    run.exits(2).prints("add `start`");
}

const SIGN_UP: &str = r#"
[[steps.sign_up]]
post = "/auth/register"
json = { email = "{{ unique }}@example.com", password = "a long password" }
capture = { token = "$.access_token" }
"#;

/// Runs `probes` against a started practice app with `fault`, or with none.
fn run_with(fault: Option<&str>, probes: &str) -> Run {
    let fault = fault.map_or(String::new(), |it| format!(", '--fault', '{it}'"));
    let start =
        format!("'{FENCEPOST}', 'practice', '--port', '{{{{ port }}}}', '--data', 'data'{fault}");
    Project::with_spec(&format!("target.start = [{start}]\n{SIGN_UP}{probes}"))
        .run(&["run", "spec.toml"])
}

#[test]
fn a_stop_must_let_the_requests_under_way_finish() {
    let drains = |path: &str| {
        format!(
            "[[outage]]\nname = 'it'\nbefore.use = 'sign_up'\ndrains = true\nevery = '100ms'\n\
             watch = {{ get = '{path}', bearer = '{{{{ token }}}}' }}\ndisturb.target = 'restart'"
        )
    };
    let gentle = run_with(None, &drains("/export"));
    gentle.exits(0).probe("it").has_claim("drains", "proved");
    let rough = run_with(Some("stop-drops-requests"), &drains("/export"));
    rough.exits(1).probe("it").says("does not drain");
    let quick = run_with(Some("stop-drops-requests"), &drains("/health"));
    quick.probe("it").has_claim("drains", "not tested");
}

#[test]
fn a_request_that_is_signed_out_by_a_restart_is_a_bug_unless_that_is_expected() {
    let probes = r#"
        [steps.me]
        get = "/me"
        bearer = "{{ token }}"

        [[check]]
        name = "in a case"
        before = [{ use = "sign_up" }, { use = "me" }, { target = "restart" }]
        send.use = "me"
        expect = 200
        control.send = { get = "/nowhere" }
        control.before = []

        [[outage]]
        name = "in a watch"
        before.use = "sign_up"
        watch.use = "me"
        disturb.target = "restart"
        patience = "3s"
        max_down = "3s"

        [[lifetime]]
        name = "expected"
        before.use = "sign_up"
        send.use = "me"
        ends.target = "restart"
    "#;
    let run = run_with(Some("restart-signs-out"), probes);
    run.probe("in a case").fails().says("signed out ever after");
    run.probe("in a watch")
        .fails()
        .says("signed out ever after");
    run.probe("expected").passes();
    let healthy = run_with(None, probes);
    healthy.probe("in a case").passes();
    healthy.probe("in a watch").passes();
}
