//! Runs split over processes, and the team report that puts them together.

use std::fs;
use std::process::Command;

use serde_json::json;

use crate::support::{Mock, NOTES, Project, Reply, Run, output_of, repository};

/// Two testers with three limits each. One has a budget, which the other's `first` spends.
fn team() -> Project {
    let limits = |names: [&str; 3]| {
        names
            .map(|it| NOTES.replace("\"notes\"", &format!("'{it}'")))
            .concat()
    };
    let budget = "[[budget]]\nname = 'tries'\nmax = 9\nsend = { get = '/try' }\n";
    let spender = "[[check]]\nname = 'first'\nsend = { get = '/try', spends = 'tries' }\n\
                   expect = { status = 200 }\ncontrol = { send = { get = '/missing' } }\n";
    let untested = "[[untested]]\nname = 'mail'\nreason = 'no inbox'\n";
    Project::new()
        .file(
            "specs/ann.toml",
            limits(["a", "b", "c"]) + budget + untested,
        )
        .file("specs/bob.toml", limits(["d", "e", "f"]) + spender)
}

fn target() -> Mock {
    let mut tries = 0;
    Mock::stateful(move |request| match request.path() {
        "/notes" => Reply::accept_if(request.note_length() <= 50),
        "/try" => {
            tries += 1;
            Reply::status(if tries <= 9 { 200 } else { 429 })
        }
        _ => Reply::status(404),
    })
}

fn run(project: &Project, more: &[&str]) -> Run {
    project.run(&[&["run", "specs", "--url", &target().url()], more].concat())
}

fn names(run: &Run) -> Vec<String> {
    let mut names: Vec<_> = run.entries().map(|it| it.what().to_owned()).collect();
    names.sort();
    names
}

#[test]
fn each_probe_is_in_one_shard_and_a_budget_stays_with_its_spender() {
    let project = team();
    let shards = ["1/3", "2/3", "3/3"].map(|it| names(run(&project, &["--shard", it]).exits(0)));
    let mut all = shards.concat();
    all.sort();
    assert_eq!(
        all,
        ["a", "b", "c", "d", "e", "f", "first", "mail", "tries"]
    );
    for shard in &shards {
        let has = |name: &str| shard.iter().any(|it| it == name);
        assert_eq!(has("first"), has("tries"), "{shards:?}");
    }

    let reversed = [
        "run",
        "specs/bob.toml",
        "specs/ann.toml",
        "--shard",
        "2/3",
        "--url",
    ];
    let again = team().run(&[&reversed[..], &[&target().url()]].concat());
    assert_eq!(names(&again), shards[1]);

    let report = project.run(&["report", "test-results", "--format", "json"]);
    let testers = &report.exits(0).json()["testers"];
    assert_eq!(
        testers[0]["counts"],
        json!({ "pass": 4, "fail": 0, "not_tested": 1, "total": 5 })
    );
    assert_eq!(testers[1]["counts"]["pass"], 4);
}

#[test]
fn a_missing_shard_is_no_pass_even_beside_an_older_whole_run() {
    let project = team();
    run(&project, &[]).exits(0);
    run(&project, &["--shard", "1/2"]).exits(0);
    for flags in [&[][..], &["--partial"]] {
        let report = project.run(&[&["report", "test-results"], flags].concat());
        report.exits(3).prints("shard 2/2 is missing");
    }
    run(&project, &["--shard", "2/2", "--out", "elsewhere"]).exits(0);
    project
        .run(&["report", "test-results", "elsewhere"])
        .exits(0);
}

#[test]
fn a_tester_that_is_wholly_in_a_missing_run_is_missed() {
    let budget = "[[budget]]\nname = 'tries'\nmax = 9\nsend = { get = '/try' }\n";
    let project = Project::new()
        .file("specs/ann.toml", NOTES)
        .file("specs/bob.toml", budget);
    run(&project, &["--phase", "harmless"]).exits(0);
    project
        .run(&["report", "test-results"])
        .exits(3)
        .prints("bob");
    project
        .run(&["report", "test-results", "--partial"])
        .exits(0);
    run(&project, &["--phase", "security"]).exits(0);
    project.run(&["report", "test-results"]).exits(0);
}

#[test]
fn an_empty_shard_tests_nothing_and_still_counts_as_there() {
    let project = Project::new().file("specs/ann.toml", NOTES);
    run(&project, &["--shard", "1/2"]).exits(0);
    project.run(&["report", "test-results"]).exits(3);
    run(&project, &["--shard", "2/2"]).exits(3);
    project.run(&["report", "test-results"]).exits(0);
}

#[test]
fn a_shard_that_does_not_exist_is_refused() {
    for shard in ["0/2", "3/2", "1/0", "1", "a/b", "1/99999999999999999999"] {
        run(&team(), &["--shard", shard]).exits(2).prints("shard");
    }
}

fn yaml_in_the_manual(first_word: &str) -> Vec<String> {
    let page = fs::read_to_string(repository("docs/how-to/ci.md")).unwrap();
    let blocks = page.split("```").filter_map(|it| it.strip_prefix("yaml\n"));
    let blocks: Vec<_> = blocks
        .filter(|it| it.starts_with(first_word))
        .map(str::to_owned)
        .collect();
    assert_eq!(blocks.len(), 2);
    blocks
}

#[test]
#[ignore = "needs actionlint; run scripts/test"]
fn the_manuals_workflows_pass_actionlint() {
    for workflow in yaml_in_the_manual("name:") {
        let project = Project::new().file("limits.yml", workflow);
        let actionlint = repository("target/test-tools/actionlint/bin/actionlint");
        assert_eq!(
            output_of(Command::new(actionlint).arg(project.path("limits.yml"))),
            ""
        );
    }
}

/// Runs the fencepost lines of `yaml` in order, each sharded one three times.
fn follow(yaml: &str) -> Project {
    let mock = target();
    let project = team();
    let ann = format!(
        "target.url = '{}'\n{}",
        mock.url(),
        project.read("specs/ann.toml")
    );
    let bob = format!(
        "target.url = '{}'\n{}",
        mock.url(),
        project.read("specs/bob.toml")
    );
    let project = project
        .file("specs/ann.toml", ann)
        .file("specs/bob.toml", bob);
    let commands = yaml
        .lines()
        .filter_map(|line| line.split_once("fencepost r"));
    for (_, rest) in commands {
        for index in 0..if rest.contains("--shard") { 3 } else { 1 } {
            let rest = rest.replace("${{ matrix.shard }}", &(index + 1).to_string());
            output_of(
                Command::new("sh")
                    .args([
                        "-c",
                        &format!("\"$0\" r{rest}"),
                        env!("CARGO_BIN_EXE_fencepost"),
                    ])
                    .envs([("HOST", "127.0.0.1"), ("GITHUB_STEP_SUMMARY", "summary.md")])
                    .envs([
                        ("URL", mock.url()),
                        ("JOB_COMPLETION_INDEX", index.to_string()),
                    ])
                    .current_dir(project.path("")),
            );
        }
    }
    project
}

#[test]
fn the_manuals_commands_test_every_probe_once() {
    for workflow in yaml_in_the_manual("name:") {
        let summary = follow(&workflow).read("summary.md");
        assert!(
            summary.contains("8 pass, 0 fail, 1 not tested"),
            "{summary}"
        );
    }
    let jobs = yaml_in_the_manual("apiVersion:");
    follow(&jobs[0]).run(&["report", "test-results"]).exits(0);
    let shared = jobs.concat().replace("--shard", "--phase harmless --shard");
    let summary = follow(&shared).read("test-results/team/report.md");
    assert!(
        summary.contains("8 pass, 0 fail, 1 not tested"),
        "{summary}"
    );
}
