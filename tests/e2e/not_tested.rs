//! Situations that prove nothing. None may end as a pass, and none as a bug.

use serde_json::json;

use crate::support::{DeadPort, Mock, NOTES, Project, Reply, Run, run_spec};

const PRIVATE: &str = r#"
[[check]]
name = "private"
send = { get = "/theirs" }
expect = { status = 404 }
control = { send = { get = "/mine", timeout = "1s" } }
"#;

#[track_caller]
fn proves_nothing(run: &Run, probe: &str) {
    run.exits(3).probe(probe).is_not_tested();
    run.report().has(0, "bugs");
}

/// Keeps the promise of [`NOTES`] for some requests, then answers everything with `status`.
fn turning_after(mut requests: usize, status: u16) -> Mock {
    Mock::stateful(move |request| match requests.checked_sub(1) {
        None => Reply::status(status),
        Some(left) => {
            requests = left;
            Reply::accept_if(request.note_length() <= 50)
        }
    })
}

#[test]
fn a_token_that_goes_stale() {
    for requests in [0, 1, 3, 4] {
        let run = run_spec(&turning_after(requests, 401).url(), NOTES);
        proves_nothing(&run, "notes");
    }
}

/// A quota that answers 422 looks just like the limit, until the last control.
#[test]
fn a_quota_that_runs_out_half_way() {
    for (requests, status) in [(2, 429), (3, 429), (1, 422), (3, 422)] {
        let run = run_spec(&turning_after(requests, status).url(), NOTES);
        proves_nothing(&run, "notes");
    }
}

#[test]
fn but_a_wrong_acceptance_stands_when_the_last_control_fails() {
    let mut spent = false;
    let mock = Mock::stateful(move |request| {
        let reply = Reply::accept_if(!spent);
        spent |= request.note_length() > 50;
        reply
    });
    run_spec(&mock.url(), NOTES).exits(1).probe("notes").fails();
}

#[test]
fn a_target_that_is_dead_from_the_start() {
    let others = r#"
        [[budget]]
        name = "budget"
        max = 3
        send = { get = "/" }

        [[input]]
        name = "input"
        each = ["x"]
        good = "y"
        send = { post = "/", body = "{{ value }}" }

        [[alike]]
        name = "alike"
        a = { get = "/a" }
        b = { get = "/b" }
        control = { get = "/c" }
    "#;
    let port = DeadPort::reserve();
    let run = run_spec(&port.url(), &[NOTES, PRIVATE, others].concat());
    for probe in ["notes", "private", "budget", "input", "alike"] {
        proves_nothing(&run, probe);
    }
}

#[test]
fn accepted_and_refused_that_overlap() {
    let mock = Mock::start(|request| match request.note_length() {
        ..=50 => Reply::text(200, "saved"),
        _ => Reply::text(200, "too long"),
    });
    let run = |keys| run_spec(&mock.url(), &format!("{NOTES}{keys}"));
    proves_nothing(&run("refused.lacks = 'nonsense'"), "notes");
    proves_nothing(
        &run("refused.contains = 'too long'\naccepted.matches = '.'"),
        "notes",
    );
    // A no that the content shows counts before a yes that only the status does.
    run("refused.contains = 'too long'").exits(0);
}

#[test]
fn a_search_in_a_folder_that_does_not_exist() {
    let spec = r#"
        [[check]]
        name = "no trace"
        vars = { word = "deleted-user" }
        send = { run = ["grep", "-r", "{{ word }}", "logs"] }
        expect = { lacks = "found:" }
        control = { vars = { word = "living-user" } }
    "#;
    let project = Project::with_spec(spec);
    proves_nothing(&project.run(&["run", "spec.toml"]), "no trace");

    let project = project.file("logs/app.log", "found: living-user");
    let run = project.run(&["run", "spec.toml"]);
    run.exits(0).probe("no trace").passes();
}

/// grep's complaint has another status than the one expected, but that is no sign of content.
#[test]
fn a_control_that_says_no_only_by_its_status() {
    let spec = r#"
        [[check]]
        name = "no trace"
        send = { run = ["grep", "-r", "deleted-user", "logs"] }
        expect = { status = 1, lacks = "found:" }
        control = { send = { run = ["grep", "-r", "living-user", "absent"] } }
    "#;
    let project = Project::with_spec(spec).file("logs/app.log", "found: living-user");
    proves_nothing(&project.run(&["run", "spec.toml"]), "no trace");
}

#[test]
fn a_control_that_gets_no_answer() {
    for no_answer in [|| Reply::HangUp, || Reply::Silence] {
        let mock = Mock::start(move |request| match request.path() {
            "/mine" => no_answer(),
            _ => Reply::status(404),
        });
        proves_nothing(&run_spec(&mock.url(), PRIVATE), "private");
    }
}

#[test]
fn a_control_that_gets_the_expected_answer_too() {
    let mock = Mock::start(|_| Reply::status(404));
    proves_nothing(&run_spec(&mock.url(), PRIVATE), "private");
}

#[test]
fn a_control_whose_path_finds_nothing() {
    let mock = Mock::start(|request| match request.path() {
        "/me" => Reply::json(200, json!({ "role": "user" })),
        _ => Reply::json(200, json!({})),
    });
    let spec = r#"
        [[check]]
        name = "role"
        send = { get = "/me" }
        expect = { json = { "$.role" = "user" } }
        control = { send = { get = "/admin" } }
    "#;
    proves_nothing(&run_spec(&mock.url(), spec), "role");
}

#[test]
fn a_case_that_a_live_target_does_not_answer() {
    let mock = Mock::start(|request| match request.note_length() {
        ..=50 => Reply::status(200),
        _ => Reply::HangUp,
    });
    proves_nothing(&run_spec(&mock.url(), NOTES), "notes");
}

#[test]
fn a_set_up_that_fails() {
    let mock = Mock::start(|request| Reply::accept_if(request.path() != "/register"));
    let spec = format!("[[setup]]\npost = '/register'\n{NOTES}");
    proves_nothing(&run_spec(&mock.url(), &spec), "notes");
    assert_eq!(mock.requests_to("/notes").len(), 0);
}

#[test]
fn an_unchanged_that_never_changes() {
    let spec = format!("{NOTES}unchanged = {{ get = '/count' }}");
    proves_nothing(&run_spec(&Mock::notes(50).url(), &spec), "notes");
}

#[test]
fn a_redirect_to_the_login_page() {
    let mock = Mock::start(|request| match request.path() {
        "/login" => Reply::status(200),
        _ => Reply::status(302).header("Location", "/login"),
    });
    proves_nothing(&run_spec(&mock.url(), NOTES), "notes");
    assert_eq!(mock.requests_to("/login").len(), 0);
}

#[test]
fn values_of_which_none_can_be_sent() {
    let spec = r#"
        [[input]]
        name = "header"
        each = ["two\r\nlines"]
        good = "one line"
        send = { get = "/", headers = { x-note = "{{ value }}" } }
    "#;
    proves_nothing(&run_spec(&Mock::notes(50).url(), spec), "header");
}

#[test]
fn a_program_that_is_not_installed() {
    let spec = r#"
        [[check]]
        name = "tool"
        send = { run = ["./absent", "a"] }
        expect = { lacks = "b" }
        control = { send = { run = ["echo", "b"] } }
    "#;
    proves_nothing(&Project::with_spec(spec).run(&["run", "spec.toml"]), "tool");
}
