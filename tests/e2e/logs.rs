//! `[[log]]`, and the log's lines on every bug.

use std::{fs, io::Write, path::PathBuf};

use crate::support::{Compose, Mock, Project, Reply, Run, Stack};

/// Runs `probes` against an app whose log is a file. `answer` can add to it, or replace it.
fn run_logging(probes: &str, answer: fn(&str, &PathBuf) -> u16) -> Run {
    let spec = format!("target.logs.file = 'app.log'\n{probes}");
    let project = Project::with_spec(&spec).file("app.log", "an old Traceback\n");
    let log = project.path("app.log");
    let mock = Mock::start(move |request| {
        let status = answer(request.path(), &log);
        append(&log, &format!("{} {status}\n", request.target));
        Reply::status(status)
    });
    project.run(&["run", "spec.toml", "--url", &mock.url()])
}

fn append(log: &PathBuf, text: &str) {
    let mut file = fs::File::options()
        .create(true)
        .append(true)
        .open(log)
        .unwrap();
    file.write_all(text.as_bytes()).unwrap();
}

const LOG: &str = "[[log]]\nname = 'log'\nlacks = 'Traceback'\n";

#[test]
fn only_what_was_logged_during_the_run_counts() {
    run_logging(LOG, |_, _| 404).exits(0);
}

#[test]
fn a_log_that_is_emptied_or_rotated_keeps_what_it_had() {
    let spec = format!(
        "setup = [{{ get = '/crash' }}, {{ wait = '200ms' }}, {{ get = '/empty' }}]\n{LOG}"
    );
    let run = run_logging(&spec, |path, log| {
        match path {
            "/crash" => append(log, "Traceback\n"),
            "/empty" => fs::write(
                log,
                "a new start, which is longer than all that was there\n",
            )
            .unwrap(),
            _ => {}
        }
        200
    });
    run.exits(1).probe("log").says("first in line 1");

    let run = run_logging(&format!("setup.get = '/rotate'\n{LOG}"), |path, log| {
        if path == "/rotate" {
            append(log, "Traceback\n");
            fs::rename(log, log.with_extension("1")).unwrap();
        }
        200
    });
    run.exits(1).probe("log").has_claim("marker", "proved");
}

#[test]
fn the_wrong_log_is_no_pass() {
    let mock = Mock::start(|_| Reply::status(404));
    for (target, reason) in [
        ("target.logs.file = 'other.log'", "does not show the marker"),
        ("target.logs.file = 'missing.log'", "cannot be read"),
        ("", "does not know the target's log"),
    ] {
        let project = Project::with_spec(&format!("{target}\n{LOG}")).file("other.log", "");
        let run = project.run(&["run", "spec.toml", "--url", &mock.url()]);
        run.exits(3).probe("log").is_not_tested().says(reason);
    }
}

#[test]
fn it_runs_last_and_knows_the_secrets_of_every_tester() {
    let project =
        Project::with_spec("target.logs.file = 'app.log'\n[[log]]\nname = 'log'\nsecrets = true");
    let other = "[[check]]\nname = 'late'\nphase = 'last'\nexpect = 200\ncontrol.send.get = '/no'\n\
                 send = { get = '/in', query = { password = 'tulip-4711', user = '{{ env.WHO }}' } }";
    let project = project
        .file("zed.toml", other)
        .env("WHO", "someone-1234567890");
    for (logs_all, result) in [(true, "fail"), (false, "pass")] {
        let log = project.path("app.log");
        let mock = Mock::start(move |request| {
            let line = format!("{} {:?}\n", request.path(), request.query("user"));
            append(&log, if logs_all { &request.target } else { &line });
            Reply::status(if request.path() == "/in" { 200 } else { 404 })
        });
        let run = project.run(&["run", "spec.toml", "zed.toml", "--url", &mock.url()]);
        assert_eq!(run.never_prints("tulip-4711").probe("log").result(), result);
    }
}

#[test]
fn a_bug_gets_the_lines_of_its_own_case_with_the_end_of_a_long_traceback() {
    let spec =
        "[[check]]\nname = 'it'\nsend.get = '/crash'\nexpect = 200\ncontrol.send.get = '/other'";
    let run = run_logging(spec, |path, log| match path {
        "/crash" => {
            append(
                log,
                &format!(
                    "Traceback\n{}KeyError: \x1b[2Jmood\n",
                    "  in a frame\n".repeat(5000)
                ),
            );
            500
        }
        _ => 404,
    });
    for file in ["bugs/1.txt", "bugs/1-target.log"] {
        let text = run.exits(1).report().read(file);
        assert!(
            text.contains("Traceback\n") && text.contains(r"KeyError: \u{1b}[2Jmood"),
            "{text}"
        );
        assert!(text.len() < 5000 && !text.contains("/other"), "{text}");
    }
}

#[test]
#[ignore = "needs Docker; run scripts/test"]
fn a_services_log_outlasts_its_container_and_the_next_probe_waits_for_the_database() {
    let stack = Stack::up(Compose::Plugin, "FAULT=500");
    let spec = r#"
        include = ["stack.toml"]
        target = { compose = "compose.yaml", logs.service = "api" }

        [[check]]
        name = "no database"
        before = { docker = "stop", service = "db" }
        send.get = "/notes"
        expect = 503
        control.before = []

        [[check]]
        name = "afterwards"
        phase = "robustness"
        send.get = "/notes"
        expect = 200
        control.send.get = "/nowhere"

        [[log]]
        name = "log"
        before = [{ docker = "down" }, { docker = "up" }, { use = "api_ready" }]
        lacks = ["Traceback", "no such text"]
    "#;
    let project = stack.project.clone().file("spec.toml", spec);
    let only = [
        "--only",
        "no database",
        "--only",
        "afterwards",
        "--only",
        "log",
    ];
    let run = project.run(&[&["run", "spec.toml", "--url", &stack.url()][..], &only].concat());
    run.probe("no database").fails();
    assert!(
        run.report()
            .read("bugs/1-target.log")
            .contains("OperationalError")
    );
    run.probe("afterwards").passes();
    let log = run.probe("log").has_claim("lacks:Traceback", "broken");
    log.has_claim("lacks:no such text", "proved");
}
