//! `fencepost report` and `fencepost compare` on runs that are over.

use std::fs;

use serde_json::json;

use crate::support::{Mock, NOTES, Project, Reply, Run, Signal};

fn save(project: &Project, out: &str, max: usize) -> Run {
    project.run(&[
        "run",
        "spec.toml",
        "--url",
        &Mock::notes(max).url(),
        "--out",
        out,
    ])
}

#[test]
fn the_latest_run_decides_and_its_evidence_comes_along() {
    let project = Project::with_spec(NOTES);
    save(&project, "runs", 50);
    project.run(&["report", "runs"]).exits(0);
    save(&project, "runs", 49);
    let report = project.run(&["report", "runs", "runs", "--format", "json"]);
    let tester = &report.exits(1).json()["testers"][0];
    assert_eq!(tester["counts"]["total"], 1);
    let evidence = tester["bugs"][0]["evidence"][0].as_str().unwrap();
    assert!(
        project
            .read(&format!("team-report/{evidence}"))
            .contains("notes")
    );
    project.run(&["report", "team-report/team.json"]).exits(1);
    assert!(
        project
            .read(&format!("team-report/{evidence}"))
            .contains("notes")
    );
    save(&project, "runs", 50);
    project.run(&["report", "."]).exits(0);
}

#[test]
fn a_killed_run_is_not_covered_up_by_an_earlier_pass() {
    let project = Project::with_spec(NOTES);
    save(&project, "test-results", 50).exits(0);
    let stuck = Mock::start(|_| Reply::Silence);
    let mut running = project.spawn(&["run", "spec.toml", "--url", &stuck.url()]);
    stuck.wait_for("/notes");
    running.signal(Signal::KILL);
    running.wait();
    project.run(&["report", "test-results"]).exits(3);
    assert!(project.read("team-report/report.md").contains("Incomplete"));
}

#[test]
fn what_cannot_be_read_is_an_error_that_names_it() {
    let project = Project::with_spec(NOTES).file("empty/readme", "");
    let file = save(&project, "runs", 50)
        .report()
        .folder
        .join("report.json");
    project
        .run(&["report", "runs", "absent"])
        .exits(2)
        .prints("absent");
    project
        .run(&["compare", "runs", "empty"])
        .exits(2)
        .prints("no saved run");
    for (content, complaint) in [
        ("{\"format\": 1, \"tes", "not a fencepost report"),
        ("{\"format\": 2}", "format 2"),
    ] {
        fs::write(&file, content).unwrap();
        project
            .run(&["report", "runs"])
            .exits(2)
            .prints("report.json")
            .prints(complaint);
    }
    fs::remove_file(&file).unwrap();
    project
        .run(&["report", "runs"])
        .exits(2)
        .prints("report.json");
}

#[test]
fn a_saved_run_reaches_neither_the_terminal_nor_files_outside_it() {
    let project = Project::with_spec(NOTES).file("private.txt", "for my eyes");
    let run = save(&project, "runs", 49);
    let (mut report, folder) = (run.report().json.clone(), &run.report().folder);
    std::os::unix::fs::symlink(project.path("private.txt"), folder.join("link.txt")).unwrap();
    report["bugs"][0]["evidence"] = json!(["link.txt"]);
    report["tested"][0]["what"] = json!("\x1b[2J");
    fs::write(folder.join("report.json"), report.to_string()).unwrap();
    project
        .run(&["report", "runs"])
        .exits(1)
        .never_prints("\x1b");
    project
        .run(&["compare", "runs", "runs"])
        .exits(0)
        .never_prints("\x1b");
    for file in project.files_under("team-report") {
        assert!(!fs::read_to_string(file).unwrap().contains("for my eyes"));
    }
}

#[test]
fn compare_fails_only_on_what_got_worse() {
    let project = Project::with_spec(NOTES);
    for (out, max) in [("right", 50), ("near", 49), ("far", 30)] {
        save(&project, out, max);
    }
    let project = project.file("spec.toml", NOTES.replace("\"notes\"", "'renamed'"));
    save(&project, "renamed", 50);
    for (before, after, code, text) in [
        ("right", "right", 0, "Nothing changed"),
        ("right", "near", 1, "New bugs"),
        ("near", "right", 0, "Fixed"),
        ("near", "near", 0, "Still failing"),
        ("near", "far", 1, "from 49 to 30"),
        ("far", "near", 0, "from 30 to 49"),
        ("near", "renamed", 1, "No longer tested"),
    ] {
        project
            .run(&["compare", before, after])
            .exits(code)
            .prints(text);
    }
    let json = project
        .run(&["compare", "right", "near", "--format", "json"])
        .json();
    assert_eq!(json["changes"][0]["topic"], "new_bug");
}
