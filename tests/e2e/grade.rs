//! `fencepost grade`: sound work is accepted, and each bad habit is rejected for its own reason.

use std::fs;

use crate::manual::blocks;
use crate::support::{Project, Run, eventually, is_alive, repository};

const FENCEPOST: &str = env!("CARGO_BIN_EXE_fencepost");
const CRITERIA: [&str; 6] = [
    "healthy", "stable", "cases", "verdicts", "cleanup", "faults",
];
const EXERCISES: [(&str, &str); 4] = [
    ("notes", "5000"),
    ("events", "500"),
    ("upload", "100000"),
    ("logins", "10"),
];

fn grade(exercise: &str, command: &[&str]) -> Run {
    let options = [
        "--max-upload",
        "100000",
        "--timeout",
        "2m",
        "--format",
        "json",
        "--",
    ];
    Project::new().run(&[&["grade", exercise], &options[..], command].concat())
}

fn python() -> String {
    repository("target/test-tools/venv/bin/python")
}

fn grade_script(arguments: &[&str]) -> Run {
    let (python, script) = (python(), repository("tests/apps/students/script.py"));
    grade(
        arguments[0],
        &[&[python.as_str(), &script], arguments].concat(),
    )
}

/// Asserts which criteria were not met.
#[track_caller]
pub fn misses<'r>(run: &'r Run, expected: &[&str]) -> &'r Run {
    let json = run.exits(i32::from(!expected.is_empty())).json();
    let criteria = json["grade"]["criteria"].as_array().unwrap().iter();
    let missed = criteria.filter(|criterion| criterion["result"] != "pass");
    let missed: Vec<_> = missed
        .map(|criterion| criterion["id"].as_str().unwrap())
        .collect();
    assert_eq!(missed, expected, "{}", run.transcript);
    run
}

#[test]
fn with_no_argument_it_lists_the_exercises() {
    let run = Project::new().run(&["grade"]);
    for (exercise, _) in EXERCISES {
        run.exits(0).prints(exercise);
    }
    run.prints("200000000 bytes");
}

#[test]
fn bad_usage_and_a_command_that_cannot_start_exit_2() {
    Project::new().run(&["grade", "notes"]).exits(2);
    grade("nights", &["true"]).exits(2).prints("notes");
    let run = grade("notes", &["./absent"]);
    assert!(run.exits(2).prints("./absent").reports.is_empty());
}

#[test]
fn a_sound_spec_is_accepted_for_each_exercise() {
    for (exercise, _) in EXERCISES {
        let spec = repository(&format!("docs/examples/exercises/team/{exercise}.toml"));
        let run = grade(
            exercise,
            &[
                FENCEPOST,
                "run",
                &spec,
                "--url",
                "{url}",
                "--var",
                "max_upload=100000",
            ],
        );
        let report = misses(&run, &[])
            .never_prints("prefix")
            .tester(&format!("grade-{exercise}"));
        assert!(
            report
                .read(&format!("{exercise}-one-more.log"))
                .contains("FAIL")
        );
    }
}

#[test]
#[ignore = "needs httpx; run scripts/test"]
fn a_sound_script_is_accepted_for_each_exercise() {
    for (exercise, limit) in EXERCISES {
        misses(&grade_script(&[exercise, limit]), &[]);
    }
}

#[test]
#[ignore = "needs httpx; run scripts/test"]
fn the_manuals_script_is_accepted_with_advice() {
    let script = repository("docs/examples/exercises/notes.py");
    let run = Project::new().run(&["grade", "notes", "--", &python(), &script]);
    run.exits(0).prints(shown_in_the_manual(0).trim_end());
}

fn shown_in_the_manual(block: usize) -> String {
    let page = fs::read_to_string(repository("docs/teaching/exercises.md")).unwrap();
    blocks(&page, "text")[block].to_owned()
}

#[test]
fn printing_pass_earns_nothing() {
    let run = grade(
        "notes",
        &["echo", "below pass, at pass, above pass, control pass"],
    );
    misses(&run, &CRITERIA).prints("sent nothing to the app");
    assert_eq!(run.json()["grade"]["score"], 0);
}

#[test]
#[ignore = "needs httpx; run scripts/test"]
fn each_bad_habit_is_rejected_for_its_own_reason() {
    for (habit, missed, feedback) in [
        (
            "ignores-answers",
            &["verdicts", "faults"][..],
            "refused 500 events",
        ),
        ("any-error", &["faults"], "answered 500"),
        (
            "far-above",
            &["cases", "faults"],
            "never got above (501 events)",
        ),
        (
            "always-fails",
            &["healthy", "verdicts", "faults"],
            "nothing was wrong with the app",
        ),
        ("leaves-user", &["cleanup"], "still has bo-"),
    ] {
        misses(&grade_script(&["events", "500", habit]), missed).prints(feedback);
    }
}

#[test]
fn verdicts_that_change_between_healthy_runs_get_no_credit() {
    let run = grade(
        "notes",
        &[
            "sh",
            "-c",
            "curl -s $BASE_URL >/dev/null; if mkdir once; then echo at pass; else echo at fail; fi",
        ],
    );
    misses(&run, &CRITERIA).prints("unstable");
}

#[test]
fn emails_with_no_common_prefix_are_advised_against() {
    let script = r#"mkdir once && name=ann || name=bob
        curl -s "$BASE_URL/auth/register" --json "{\"email\": \"$name@example.com\", \"password\": \"long enough\"}""#;
    let run = grade("events", &["sh", "-c", script]);
    assert!(
        run.json()["grade"]["advice"]
            .to_string()
            .contains("no common prefix"),
        "{}",
        run.transcript
    );
    let log = run.report().read("healthy-1.log");
    assert!(
        log.contains("ann@example.com") && !log.contains("eyJ"),
        "{log}"
    );
}

#[test]
fn a_script_that_hangs_is_stopped_with_its_children() {
    let script = "sleep 600 & echo $$ $! >ids; wait";
    let run = Project::new().run(&[
        "grade",
        "notes",
        "--timeout",
        "3s",
        "--",
        "sh",
        "-c",
        script,
    ]);
    for id in run
        .exits(1)
        .prints("was stopped")
        .project
        .read("ids")
        .split_whitespace()
    {
        eventually("the script has ended", || !is_alive(id.parse().unwrap()));
    }
}

#[test]
fn the_manuals_team_plans_the_lockout_after_the_harmless_probes() {
    let run = Project::new().run(&["plan", &repository("docs/examples/exercises/team")]);
    run.exits(0).prints(&shown_in_the_manual(1));

    let shared = ["account", "events", "logins", "notes", "upload"]
        .into_iter()
        .fold(Project::new(), |project, name| {
            let spec = fs::read_to_string(repository(&format!(
                "docs/examples/exercises/team/{name}.toml"
            )))
            .unwrap();
            project.file(
                &format!("team/{name}.toml"),
                spec.replace("{{ prefix }}", "me"),
            )
        });
    shared
        .run(&["plan", "team"])
        .exits(0)
        .prints(&shown_in_the_manual(2));
}
