//! What a run writes and prints, and the flags that steer it.

use serde_json::{Value, json};

use crate::support::{Mock, NOTES, Project, Reply, run_spec};

#[test]
fn a_failing_run_fills_every_field() {
    let spec = format!("lessons = ['ask first']\n{NOTES}severity = 'high'");
    let run = run_spec(&Mock::notes(49).url(), &spec);
    let report = run.exits(1).report();
    let json = &report.json;
    assert_eq!(json["format"], 1);
    assert_eq!(json["tester"], "spec");
    assert_eq!(json["complete"], true);
    assert!(json["command"].as_str().unwrap().contains("run spec.toml"));
    assert_eq!(
        json["counts"],
        json!({ "pass": 0, "fail": 1, "not_tested": 0, "total": 1 })
    );
    assert!(report.list("lessons").contains(&json!("ask first")));
    assert!(report.list("tools_used").contains(&json!("http")));
    for empty in ["outages", "measurements", "left_behind"] {
        report.has(0, empty);
    }

    let bug = &report.has(1, "bugs").list("bugs")[0];
    assert_eq!(bug["severity"], "high");
    for text in [
        &bug["title"],
        &bug["expected"],
        &bug["actual"],
        &bug["steps"][0],
    ] {
        assert!(
            text.as_str().is_some_and(|text| !text.is_empty()),
            "{bug:#}"
        );
    }
    for files in [
        bug["evidence"].as_array().unwrap(),
        report.list("files_added"),
    ] {
        assert!(!files.is_empty());
        for file in files.iter().map(|file| file.as_str().unwrap()) {
            assert!(
                !file.starts_with('/') && report.folder.join(file).is_file(),
                "{file}"
            );
        }
    }
}

#[test]
fn the_log_has_a_line_of_json_for_each_request() {
    let mock = Mock::notes(50);
    let log = run_spec(&mock.url(), NOTES)
        .report()
        .read("exchanges.jsonl");
    assert_eq!(log.lines().count(), mock.requests().len());
    for line in log.lines() {
        assert!(serde_json::from_str::<Value>(line).unwrap().is_object());
    }
}

#[test]
fn format_json_prints_the_reports_and_nothing_else() {
    let mock = Mock::notes(49);
    let args = [
        "run",
        "spec.toml",
        "--url",
        &mock.url(),
        "--format",
        "json",
        "-v",
    ];
    let run = Project::with_spec(NOTES).run(&args);
    assert_eq!(
        run.exits(1).json(),
        json!({ "testers": [run.report().json] })
    );
    assert!(!run.stderr.is_empty(), "-v should trace on stderr");
}

#[test]
fn runs_write_only_under_out_and_never_over_each_other() {
    let (mock, project) = (Mock::notes(50), Project::with_spec(NOTES));
    let args = ["run", "spec.toml", "--url", &mock.url(), "--out", "proof"];
    let (first, second) = (project.run(&args), project.run(&args));
    assert_ne!(first.report().folder, second.report().folder);
    first.prints("proof/spec").prints("fencepost run spec.toml");
    let outside = project.files_under("").len() - project.files_under("proof/spec").len();
    assert_eq!(outside, 1, "only the spec should be elsewhere");
}

#[test]
fn flags_override_the_specs_url_and_variables() {
    let (written, given) = (Mock::notes(50), Mock::notes(50));
    let spec = format!(
        "target = {{ url = '{}' }}\nvars = {{ kind = 'old', path = '{{{{ kind }}}}s' }}\n{}",
        written.url(),
        NOTES.replace("/notes", "/{{ path }}")
    );
    let args = [
        "run",
        "spec.toml",
        "--url",
        &given.url(),
        "--var",
        "kind=memo",
    ];
    Project::with_spec(&spec).run(&args).exits(0);
    assert_eq!(written.connections(), 0);
    assert_eq!(given.requests()[0].path(), "/memos");
}

#[test]
fn no_escape_code_reaches_a_pipe_even_from_the_target() {
    let mock = Mock::start(|request| match request.note_length() {
        ..=50 => Reply::status(200),
        _ => Reply::text(500, "\x1b[2J\x1b]0;title\x07"),
    });
    let run = run_spec(&mock.url(), NOTES);
    run.exits(1).never_prints("\x1b").never_prints("\x07");
}

#[test]
fn a_bug_shows_short_bodies_and_both_ends_of_a_long_reply() {
    let traceback = format!(
        "Traceback\n{}token=t0ps3cret\nKeyError: 'hours'",
        "  at a frame\n".repeat(900)
    );
    let mock = Mock::start(move |request| match request.note_length() {
        ..=50 => Reply::status(200),
        _ => Reply::text(500, traceback.clone()),
    });
    let before = "before = { post = '/open', json = { shelf = 'top' } }";
    let run = run_spec(&mock.url(), &format!("{NOTES}{before}"));
    let bug = &run.exits(1).report().list("bugs")[0];
    assert!(
        bug["steps"][0]
            .as_str()
            .unwrap()
            .ends_with(r#"/open with {"shelf":"top"}"#),
        "{bug:#}"
    );
    run.prints("status 500: Traceback at a frame")
        .prints("KeyError: 'hours'")
        .never_prints("t0ps3cret");
    let tail = bug["exchange"]["reply"]["answer"]["body"]["tail"]
        .as_str()
        .unwrap();
    assert!(tail.ends_with("token=***\nKeyError: 'hours'"), "{tail}");
}

#[test]
fn a_teams_run_writes_one_report_with_a_row_for_each_tester() {
    let mock = Mock::notes(50);
    let project = Project::new()
        .file("team/right.toml", NOTES)
        .file("team/wrong.toml", NOTES.replace("50", "51"));
    let run = project.run(&["run", "team", "--url", &mock.url()]);
    let path = run
        .exits(1)
        .stdout
        .lines()
        .find_map(|line| line.strip_prefix("report:"))
        .unwrap()
        .trim();
    let page = project.read(path);
    assert!(
        page.contains("<tr><th>right") && page.contains("<tr><th>wrong"),
        "{page}"
    );
    let page = page.replace("&#x2f;", "/");
    let link = page
        .split("href=\"./")
        .nth(1)
        .and_then(|rest| rest.split('"').next())
        .unwrap();
    assert!(project.path(path).with_file_name(link).exists(), "{link}");
}
