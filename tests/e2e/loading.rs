//! Specs that are refused before anything is sent, and oddly saved ones that are not.

use crate::support::{Mock, NOTES, Project, Run, run_spec};

/// Asserts that a spec is refused and that the line holding `culprit` is shown.
#[track_caller]
fn refused(spec: &str, culprit: &str) -> Run {
    let mock = Mock::notes(50);
    let run = run_spec(&mock.url(), spec);
    let line = spec.lines().find(|line| line.contains(culprit)).unwrap();
    run.exits(2).prints("spec.toml").prints(line.trim());
    assert_eq!(mock.connections(), 0, "{}", run.transcript);
    run
}

fn check(keys: &str) -> String {
    format!("[[check]]\nname = 'private'\nsend = {{ get = '/theirs' }}\n{keys}")
}

#[test]
fn an_unknown_key_is_shown_with_the_nearest_valid_one() {
    refused(&format!("{NOTES}alphabit = 'x'"), "alphabit").prints("alphabet");
    refused(&NOTES.replace("json", "jsno"), "jsno").prints("json");
    refused(&format!("[target]\ntimout = '1s'\n{NOTES}"), "timout").prints("timeout");
    refused(&NOTES.replace("[[limit]]", "[[limits]]"), "limits");
}

#[test]
fn a_name_that_nothing_defines() {
    refused(&NOTES.replace("/notes", "/{{ nobody }}"), "nobody");
}

#[test]
fn a_capture_that_is_used_before_it_is_made() {
    let setup = "[[setup]]\nget = '/{{ id }}'\n\n[[setup]]\nget = '/'\ncapture = { id = '$.id' }";
    refused(&[setup, NOTES].concat(), "{{ id }}");
}

#[test]
fn a_send_that_never_uses_the_value() {
    refused(&NOTES.replace("{{ value }}", "value"), "send");
}

#[test]
fn an_empty_expectation() {
    let spec = check("expect = {}\ncontrol = { send = { get = '/mine' } }");
    refused(&spec, "expect");
    refused(&format!("{NOTES}refused = []"), "refused");
}

#[test]
fn a_check_without_a_real_control() {
    let expect = "expect = { status = 404 }\n";
    refused(&check(expect), "name").prints("control");
    for control in [
        "control = {}",
        "control = { send = { get = '/theirs' } }",
        "control = { expect = { status = 200 } }",
    ] {
        refused(&check(&[expect, control].concat()), "control");
    }
}

#[test]
fn a_minimum_over_the_maximum() {
    refused(&NOTES.replace("max = 50", "min = 51\nmax = 50"), "min");
}

#[test]
fn a_tester_name_that_is_not_a_plain_file_name() {
    for name in ["../up", "a/b", "..", ""] {
        refused(&format!("tester = '{name}'\n{NOTES}"), "tester");
    }
}

#[test]
fn a_value_past_the_caps() {
    for bound in [
        "max = '17 GiB'\nunit = 'bytes'",
        "max = 10_000_001\nunit = 'items'\nitem = 'x'",
        "max = 100_001\nunit = 'depth'",
    ] {
        refused(&NOTES.replace("max = 50\nunit = \"chars\"", bound), "max");
    }
    let budget = "[[budget]]\nname = 'b'\nmax = 100_001\nsend = { get = '/' }";
    refused(budget, "max");
}

#[test]
fn a_clamp_without_stored() {
    let run = run_spec(&Mock::notes(50).url(), &format!("{NOTES}over = 'clamp'"));
    run.exits(2).prints("stored");
}

#[test]
fn broken_syntax_of_each_kind() {
    refused(&NOTES.replace("= 50", "= = 50"), "max");
    refused(&NOTES.replace("/notes", "/{{ 1 + }}"), "send");
    refused(&format!("{NOTES}refused = {{ matches = '(' }}"), "matches");
    refused(&format!("{NOTES}stored = {{ pick = '$[' }}"), "pick");
    refused(&format!("[target]\ntimeout = 'soon'\n{NOTES}"), "soon");
    refused(&format!("format = 2\n{NOTES}"), "format");
}

#[test]
fn every_problem_is_reported_in_one_go() {
    let second = NOTES
        .replace("notes", "{{ nobody }}")
        .replacen("{{ nobody }}", "other", 1);
    let spec = format!("{NOTES}alphabit = 'x'\n{second}\n\n\ncolour = 'red'");
    let run = refused(&spec, "alphabit");
    run.prints("nobody").prints("colour");
}

#[test]
fn an_include_that_is_missing_or_circular() {
    refused(&format!("include = ['absent.toml']\n{NOTES}"), "include");
    refused(&format!("include = ['spec.toml']\n{NOTES}"), "include");
}

#[test]
fn a_file_that_is_not_text() {
    let project = Project::new().file("spec.toml", [0xff, 0xfe, 0x00, 0x80]);
    let run = project.run(&["run", "spec.toml"]);
    run.exits(2).prints("spec.toml");
}

#[test]
fn no_commands_refuses_every_way_to_run_one() {
    let mock = Mock::notes(50);
    let touch = r#"["touch", "ran"]"#;
    for commands in [
        format!("[[setup]]\nrun = {touch}"),
        format!("[[setup]]\nget = '/'\nundo = {{ run = {touch} }}"),
        format!("[[steps.hidden]]\nrun = {touch}\n[[setup]]\nuse = 'hidden'"),
        format!("[target]\nstart = {touch}\nready = {{ get = '/' }}"),
    ] {
        let project = Project::with_spec(&(commands + NOTES));
        let run = project.run(&["run", "spec.toml", "--no-commands", "--url", &mock.url()]);
        run.exits(2).prints("--no-commands");
        assert!(!project.path("ran").exists());
    }
    assert_eq!(mock.connections(), 0);
}

#[test]
fn a_byte_order_mark_and_crlf_are_fine() {
    let saved_on_windows = |spec: &str| format!("\u{feff}{}", spec.replace('\n', "\r\n"));
    let run = run_spec(&Mock::notes(50).url(), &saved_on_windows(NOTES));
    run.exits(0).probe("notes").passes();

    let misspelt = saved_on_windows(&format!("{NOTES}alphabit = 'x'\n"));
    refused(&misspelt, "alphabit").prints("spec.toml:7");
}

#[test]
fn what_pasting_does_to_a_spec_is_named() {
    for (spec, cause) in [
        ("tester\u{a0}= 'a'", "non-breaking"),
        ("tester = “a”", "curly quotes"),
        ("```toml\ntester = 'a'\n```", "remove the ```"),
        ("tester = 'a'\rformat = 1", "carriage return"),
    ] {
        Project::with_spec(spec)
            .run(&["plan", "spec.toml"])
            .exits(2)
            .prints(cause);
    }
}

#[test]
fn a_variable_that_no_spec_uses_is_pointed_out() {
    let spec = "vars.size = 5\n[[check]]\nname = 'c'\nexpect = 0\n\
                send.run = ['test', '{{ size }}']\ncontrol.send.run = ['false']";
    Project::with_spec(spec)
        .run(&["plan", "spec.toml", "--var", "size=6", "--var", "szie=7"])
        .exits(0)
        .prints("no spec uses `szie`")
        .never_prints("`size`");
}

#[test]
fn the_habits_of_other_tools_get_their_own_hints() {
    let as_in_other_tools = NOTES.replace("post =", "method = 'POST', url =");
    refused(&as_in_other_tools, "method").prints(r#"write post = "/notes""#);
    refused(&format!("{NOTES}expect = 422"), "expect").prints("to a bad one in `refused`");
    refused(&NOTES.replace("= 50", "= 5,000"), "max").prints("without commas");
    let unquoted = NOTES.replace(r#""{{ value }}""#, "{{ value }}");
    refused(&unquoted, "send").prints("put it in quotes");
    let run = Project::with_spec(NOTES).run(&["spec.toml"]);
    run.exits(2).prints("`fencepost run spec.toml`");
}

#[test]
fn a_bearer_with_its_scheme_gets_a_warning_that_keeps_the_token_secret() {
    let plan = |bearer: &str| {
        let target = format!("target = {{ url = 'http://127.0.0.1:1', bearer = '{bearer}' }}");
        let project = Project::with_spec(&format!("{target}\n{NOTES}"));
        project
            .env("TOKEN", "Bearer s3cret-token")
            .run(&["plan", "spec.toml"])
    };
    for bearer in ["Bearer s3cret-token", "{{ env.TOKEN }}"] {
        plan(bearer)
            .exits(0)
            .prints("spec.toml:1: `bearer` starts with")
            .never_prints("s3cret");
    }
    plan("s3cret-token").exits(0).never_prints("warning");
}
