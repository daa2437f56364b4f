//! Files of format 1, kept as they were written, which every later version must load.

use std::fs;

use serde_json::json;

use crate::support::{Mock, Project, Reply, repository};

const PROBES: [&str; 8] = [
    "notes",
    "hours",
    "file names",
    "no token",
    "quota",
    "enumeration",
    "crash",
    "expired token",
];

fn fixture(name: &str) -> String {
    repository(&format!("tests/fixtures/format-1/{name}"))
}

#[test]
fn a_spec_loads() {
    let plan = Project::new().run(&["plan", &fixture("diary.toml")]);
    for probe in PROBES {
        plan.exits(0).prints(probe);
    }
}

#[test]
fn an_evidence_folder_is_reported_and_compared() {
    let (project, evidence) = (Project::new(), fixture("evidence"));
    let report = project.run(&["report", &evidence, "--format", "json"]);
    let tester = &report.exits(1).json()["testers"][0];
    let counts = json!({ "pass": 6, "fail": 1, "not_tested": 1, "total": 8 });
    assert_eq!(tester["counts"], counts);
    let entries = tester["tested"].as_array().unwrap();
    let notes = entries.iter().find(|entry| entry["what"] == "notes");
    assert_eq!(notes.unwrap()["edge"], 4999);
    assert_eq!(tester["outages"][0]["what"], "crash");
    let proof = tester["bugs"][0]["evidence"][0].as_str().unwrap();
    let proof = project.read(&format!("team-report/{proof}"));
    assert!(proof.contains("POST"), "{proof}");

    project.run(&["compare", &evidence, &evidence]).exits(0);
}

#[test]
fn a_journal_is_settled() {
    let mock = Mock::start(|request| match request.route() {
        ("DELETE", "/me") => Reply::status(204),
        _ => Reply::status(401),
    });
    let journal = fs::read_to_string(fixture("journal.jsonl")).unwrap();
    let journal = journal.replace("http://127.0.0.1:8000", &mock.url());
    let project = Project::new().file("test-results/diary/old/journal.jsonl", journal);
    project.run(&["clean"]).exits(0);

    let requests = mock.requests();
    let routes: Vec<_> = requests.iter().map(|request| request.route()).collect();
    assert_eq!(routes, [("DELETE", "/me"), ("GET", "/me")]);
    assert_eq!(
        requests[0].header("authorization"),
        Some("Bearer old-token")
    );
    assert_eq!(requests[0].string("password"), "old-password");
    assert!(project.files_under("test-results").is_empty());
}
