//! What people read: snapshots of the terminal's output and of the messages about bad specs.

use crate::support::{Mock, NOTES, Project, Reply, Run, repository, run_spec};

/// Compares the output with its snapshot, with ports and run ids evened out.
#[track_caller]
fn assert_output(name: &str, run: &Run) {
    let mut settings = insta::Settings::clone_current();
    settings.add_filter(r"127\.0\.0\.1:\d+", "127.0.0.1:[port]");
    settings.add_filter(r"spec([/-])[a-z]\d[a-z0-9]{6}", "spec$1[run]");
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    settings.bind(|| insta::assert_snapshot!(name, run.transcript.replace(&repository(""), "")));
}

#[test]
fn a_run_with_every_verdict() {
    let mock = Mock::start(|request| match request.path() {
        "/notes" => Reply::accept_if(request.note_length() <= 49),
        "/titles" => Reply::accept_if(request.note_length() <= 50),
        "/users" => Reply::status(201),
        _ => Reply::text(401, "sign in \x1b[31mfirst"),
    });
    let other = |name: &str| NOTES.replace("notes", name);
    let rest = "[[untested]]\nname = 'backups'\nreason = 'They run at night.'\n\
                [[setup]]\npost = '/users'\nundo = { delete = '/users/1' }";
    let run = run_spec(
        &mock.url(),
        &[&other("titles"), NOTES, &other("drafts"), rest].concat(),
    );
    assert_output("run", run.exits(1));
}

#[test]
fn every_problem_of_a_spec_at_once() {
    let spec = r#"[target]
url = "http://127.0.0.1:1"

[vars]
password = "hunter2-hunter2"
email = "{{ prefx }}@example.com"

[[limit]]
name = "upload"
max = "200M"
unit = "byte"
send = { post = "/files", body = "always the same", timeout = 5 }

[[check]]
name = "profile"
send = { gett = "/me" }
expect = {}

[[budgets]]
name = "logins"
"#;
    let run = Project::with_spec(spec).run(&["run", "spec.toml"]);
    assert_output("problems", run.exits(2).never_prints("hunter2"));
}

#[test]
fn the_plan_of_the_example_team() {
    let run = Project::new().run(&["plan", &repository("specs/examples/team")]);
    assert_output("plan", run.exits(0));
}
