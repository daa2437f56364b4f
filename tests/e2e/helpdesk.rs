//! A security pass over Django with its own sessions and PyJWT: healthy, and with each fault planted.

use crate::support::{Project, Run, python, repository};

/// Runs the probes that `only` picks. fencepost starts the app, so its output is the log.
fn run(fault: &str, only: &[&str]) -> Run {
    let (python, app) = (python(), repository("tests/apps/django/helpdesk.py"));
    let spec = format!(
        "target.start = [{:?}, \"-B\", {app:?}, \"{{{{ port }}}}\", {fault:?}]\n{}",
        python.get_program(),
        std::fs::read_to_string(repository("tests/apps/django/helpdesk.toml")).unwrap()
    );
    let only = only.iter().flat_map(|name| ["--only", name]);
    let args = ["run", "spec.toml", "--strict", "--max-wait", "5s"]
        .into_iter()
        .chain(only);
    Project::with_spec(&spec).run(&args.collect::<Vec<_>>())
}

fn bugs(run: &Run) -> Vec<&str> {
    let bugs = run.exits(1).report().list("bugs").iter();
    bugs.map(|bug| bug["title"].as_str().unwrap()).collect()
}

#[test]
#[ignore = "needs Django; run scripts/test"]
fn the_healthy_app_passes_strictly() {
    let run = run("none", &[]);
    run.exits(0).probe("tickets").says("15 routes by 4 actors");
}

#[test]
#[ignore = "needs Django; run scripts/test"]
fn the_grid_finds_the_edit_page_and_a_check_that_comes_too_late() {
    assert_eq!(
        bugs(&run("edit-page", &["tickets"])),
        [
            "tickets: stranger can GET /tickets/{{ id }}/edit (status 200)",
            "tickets: stranger can POST /tickets/{{ id }}/edit (status 302)"
        ]
    );
    assert_eq!(
        bugs(&run("late-check", &["tickets"])),
        [
            "tickets: stranger gets status 403 for POST /tickets/{{ id }}/close, and it takes effect all the same"
        ]
    );
}

#[test]
#[ignore = "needs Django; run scripts/test"]
fn a_session_in_a_signed_cookie_outlives_its_logout() {
    let run = run("cookie-sessions", &["logout"]);
    run.exits(1)
        .probe("logout")
        .says("still works after `ends`");
}

#[test]
#[ignore = "needs Django; run scripts/test"]
fn a_token_whose_expiry_is_not_checked_is_found() {
    let run = run("no-expiry", &["token"]);
    run.exits(1).probe("token").says("still works after 5 s");
}

#[test]
#[ignore = "needs Django; run scripts/test"]
fn the_log_gives_a_password_away_and_explains_a_crash() {
    let leak = run("log-passwords", &["token", "log"]);
    leak.exits(1).probe("log").fails().says("token request");
    leak.never_prints("correct-horse-battery");

    let crash = run("crash", &["tickets", "log"]);
    crash.probe("log").has_claim("lacks:Traceback", "broken");
    let lines = crash.report().read("bugs/1-target.log");
    assert!(
        lines.contains("LookupError: the history has no reader"),
        "{lines}"
    );
    assert_eq!(lines.matches("Traceback").count(), 1, "{lines}");
}
