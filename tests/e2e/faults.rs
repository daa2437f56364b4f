//! The example specs catch every fault of the practice app's API, and leave the healthy app in peace.

use crate::support::{Project, Run, Server, repository};

const UPLOAD: i64 = 2_000_000;
/// Long enough that a busy machine gets through a series within it.
const SHORT_WINDOW: &str = "4s";

/// Runs the example team against an app with `faults`.
fn run_team(faults: &[&str], window: &str, flags: &[&str]) -> (Server, Run) {
    let upload = UPLOAD.to_string();
    let mut arguments = vec![
        "--data",
        "data",
        "--max-upload",
        &upload,
        "--lock-window",
        window,
    ];
    arguments.extend(faults.iter().flat_map(|fault| ["--fault", fault]));
    let app = Server::practice(&arguments);
    let vars = [
        format!("data={}", app.path("data").display()),
        format!("max_upload={upload}"),
        format!("lock_window={window}"),
    ];
    let (team, url) = (repository("specs/examples/team"), app.url());
    let mut arguments = vec!["run", &team, "--url", &url];
    arguments.extend(vars.iter().flat_map(|var| ["--var", var]));
    let run = Project::new().run(&[&arguments, flags].concat());
    (app, run)
}

/// Asserts that `probe` fails on `fault`, at `edge` if there is one, with `phrase` in its note.
#[track_caller]
fn caught(fault: &str, probe: &str, edge: Option<i64>, phrase: &str) {
    let needs_waiting = fault.ends_with("never-lifts") || fault.ends_with("works-once");
    let (_app, run) = run_team(
        &[fault],
        if needs_waiting { SHORT_WINDOW } else { "15m" },
        &["--only", probe],
    );
    let entry = run.exits(1).probe(probe).fails().says(phrase);
    match edge {
        Some(edge) => entry.has_edge(edge as f64),
        None => entry.has_no_edge(),
    };
    run.report().has(0, "left_behind");
}

/// The four faults that every limit has. `unenforced` is the edge that is left without the check.
fn usual_faults_are_caught(limit: &str, declared: i64, unenforced: Option<i64>) {
    let counts_attempts = ["logins", "address", "quota"].contains(&limit);
    let phrase = |size| if counts_attempts { "locks after" } else { size };
    caught(
        &format!("{limit}-one-less"),
        limit,
        Some(declared - 1),
        phrase("one below"),
    );
    caught(
        &format!("{limit}-one-more"),
        limit,
        Some(declared + 1),
        phrase("one above"),
    );
    caught(&format!("{limit}-crash"), limit, Some(declared), "500");
    caught(&format!("{limit}-unenforced"), limit, unenforced, "");
}

#[test]
fn notes() {
    usual_faults_are_caught("notes", 5000, None);
    caught(
        "notes-cut",
        "notes",
        Some(2048),
        "stored text is cut at 2048",
    );
    caught(
        "notes-counts-bytes",
        "notes",
        Some(2500),
        "counts bytes, not characters",
    );
    caught(
        "notes-counts-utf16",
        "notes",
        Some(2500),
        "counts UTF-16 units",
    );
}

#[test]
fn events() {
    usual_faults_are_caught("events", 500, None);
    caught("events-cut", "events", Some(256), "cut at 256");
    caught("events-half-batch", "events", None, "keeps a part");
}

#[test]
fn upload() {
    usual_faults_are_caught("upload", UPLOAD, None);
    caught("upload-cut", "upload", Some(UPLOAD / 2), "cut at");
    caught(
        "upload-counts-mib",
        "upload",
        Some(2 << 20),
        "the edge is 2 MiB, not 2 MB",
    );
    caught("upload-half-file", "upload", None, "keeps a part");
    caught(
        "upload-trusts-length",
        "upload",
        None,
        "without Content-Length",
    );
}

#[test]
fn details() {
    usual_faults_are_caught("details", 10_000, None);
    caught("details-cut", "details", Some(4096), "cut at");
    caught(
        "details-counts-kib",
        "details",
        Some(10_240),
        "the edge is 10 KiB, not 10 kB",
    );
    caught(
        "details-counts-chars",
        "details",
        Some(19_987),
        "counts characters, not bytes",
    );
}

#[test]
fn numbers_and_depth() {
    usual_faults_are_caught("hours", 24, Some(i64::MAX));
    caught("hours-wraps", "hours", None, "wrapped around");
    usual_faults_are_caught("depth", 32, Some(126));
    usual_faults_are_caught("page", 200, Some(250));
    caught("page-cut", "page", Some(100), "the edge is 100");
}

#[test]
fn password() {
    usual_faults_are_caught("password", 10, None);
    caught(
        "password-counts-bytes",
        "password",
        Some(5),
        "counts bytes, not characters",
    );
    caught("password-cut", "whole password", None, "403");
}

#[test]
fn quota() {
    usual_faults_are_caught("quota", 5, None);
    caught("quota-race", "quota", None, "simultaneous");
}

#[test]
fn lockouts() {
    for (budget, max) in [("logins", 10), ("address", 30)] {
        usual_faults_are_caught(budget, max, None);
        caught(
            &format!("{budget}-right-password-passes"),
            budget,
            None,
            "\"right password\" gets past",
        );
    }
    caught(
        "logins-case-sensitive",
        "logins",
        None,
        "\"another letter case\" gets past",
    );
    caught("logins-locks-everybody", "logins", None, "bystander");
}

#[test]
fn lockouts_over_time() {
    std::thread::scope(|threads| {
        for budget in ["logins", "address"] {
            threads.spawn(move || {
                caught(
                    &format!("{budget}-never-lifts"),
                    budget,
                    None,
                    "still locked",
                )
            });
            threads.spawn(move || {
                caught(
                    &format!("{budget}-works-once"),
                    budget,
                    None,
                    "once the lock has lifted",
                )
            });
        }
    });
}

#[test]
fn security() {
    for (fault, probe, phrase) in [
        ("token-unverified", "forged tokens", "cut short"),
        ("token-unsigned", "forged tokens", "alg: none"),
        ("nights-any-owner", "another user's night", "200"),
        ("edit-any-owner", "who may do what", "stranger can PATCH"),
        ("edit-refused-too-late", "who may do what", "takes effect"),
        ("logout-keeps-token", "logout", "still works"),
        ("admin-open", "admin route", "200"),
        ("mass-assignment", "mass assignment", "$.role"),
        ("reset-status", "enumeration", "the status"),
        ("reset-body", "enumeration", "$.message"),
        ("reset-timing", "enumeration", "timing"),
        ("files-traversal", "file names", "../../etc/passwd"),
        ("odd-text-crash", "odd text", "\\u0000"),
        ("odd-numbers-crash", "odd numbers", "500"),
    ] {
        caught(fault, probe, None, phrase);
    }
}

#[test]
#[ignore = "needs sqlite3; run scripts/test"]
fn below_the_api() {
    caught("delete-keeps-rows", "deleted user's rows", None, "");
    caught("delete-keeps-files", "deleted user's files", None, "");
    caught("log-passwords", "passwords in the log", None, "");
    caught("log-tokens", "tokens in the log", None, "");
    caught("log-passwords", "clean log", None, "has a secret");
}

#[test]
#[ignore = "needs sqlite3; run scripts/test"]
fn the_healthy_app_raises_no_alarm_and_keeps_no_user() {
    let (app, run) = run_team(&[], SHORT_WINDOW, &[]);
    // A busy machine may leave the timing open, which is no alarm.
    for entry in run
        .entries()
        .filter(|entry| entry.what() != "enumeration (timing)")
    {
        entry.passes();
    }
    assert!(run.entries().count() >= 25, "{}", run.transcript);
    for report in &run.reports {
        report.has(0, "left_behind");
    }
    let users = std::process::Command::new("sqlite3")
        .arg(app.path("data/diary.db"))
        .arg("SELECT email FROM users")
        .output()
        .unwrap();
    assert_eq!(
        String::from_utf8_lossy(&users.stdout),
        "admin@example.com\n"
    );
}

#[test]
fn both_lockouts_get_their_true_verdict_in_one_run() {
    let (_app, run) = run_team(
        &["logins-one-more", "address-one-less"],
        "15m",
        &["--only", "logins", "--only", "address"],
    );
    run.probe("logins").fails().has_edge(11);
    run.probe("address").fails().has_edge(29);
}

#[test]
fn the_demo_finds_what_it_planted() {
    let run = Project::new().run(&["demo"]);
    run.exits(0)
        .probe("notes")
        .fails()
        .says("counts bytes, not characters");
    run.probe("logins").passes().has_case("resets", "pass");
    run.prints("PATCH /nights/{{ night }}").prints("anonymous");
}
