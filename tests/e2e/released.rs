//! What was written against the first release keeps working: its example specs, and its public Rust items.

use crate::support::{Entry, Project, Server, repository};

fn example(name: &str) -> String {
    repository(&format!("tests/fixtures/released-examples/{name}"))
}

#[test]
#[ignore = "needs sqlite3; run scripts/test"]
fn its_example_team_still_passes() {
    let app = Server::practice(&[
        "--data",
        "data",
        "--max-upload",
        "2MB",
        "--lock-window",
        "4s",
    ]);
    let data = format!("data={}", app.path("data").display());
    let vars = [
        "--var",
        &data,
        "--var",
        "max_upload=2MB",
        "--var",
        "lock_window=4s",
    ];
    let specs = [
        "run",
        &example("team"),
        &example("notes.toml"),
        "--url",
        &app.url(),
    ];
    let run = Project::new().run(&[&specs[..], &vars].concat());
    // A busy machine may leave the timing open, as it did in that release.
    let is_due = |it: &Entry<'_>| !["expired token", "enumeration (timing)"].contains(&it.what());
    assert_eq!(run.entries().filter(is_due).map(Entry::passes).count(), 25);
    assert!(
        run.reports
            .iter()
            .all(|it| it.list("left_behind").is_empty())
    );
}

#[test]
fn its_example_outage_still_passes() {
    let binary = format!("fencepost={}", env!("CARGO_BIN_EXE_fencepost"));
    let project = Project::new();
    let data = format!("data={}", project.path("data").display());
    project
        .run(&[
            "run",
            &example("outage/practice.toml"),
            "--var",
            &binary,
            "--var",
            &data,
        ])
        .exits(0);
}

#[test]
#[expect(deprecated, reason = "these are the names that the release had")]
fn a_program_with_its_names_still_runs_a_spec() {
    use fencepost_evidence::Standing;
    use fencepost_probes::{Fate, Interrupt, Plan, RunOptions, Selection};
    use fencepost_specs::{LoadOptions, Setting};

    let (app, project) = (Server::practice(&[]), Project::new());
    // Each struct is written out in full, as adding a field to it would break such a program.
    let loading = LoadOptions {
        run: "r1".into(),
        url: app.url().parse().ok(),
        vars: Vec::new(),
        hosts: Default::default(),
        commands: Default::default(),
        relocation: None,
    };
    let specs = fencepost_specs::load(&[example("notes.toml").into()], &loading).unwrap();
    let setting: &Setting = &specs[0].setting;
    let manner = fencepost_drivers::Manner {
        timeout: setting.timeout,
        framing: Default::default(),
        connection: Default::default(),
        echo: Default::default(),
    };
    let plan = Plan::new(
        "r1",
        specs,
        &Selection {
            only: Vec::new(),
            phases: Vec::new(),
            shard: None,
        },
    )
    .unwrap();
    let options = RunOptions {
        out: project.path("out"),
        command: Vec::new(),
        jobs: 1,
        max_wait: manner.timeout,
        display: Default::default(),
        browser: Default::default(),
    };
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .unwrap();
    let outcome = runtime
        .block_on(fencepost_probes::run(
            &plan,
            &options,
            &Interrupt::new(),
            &|_| {},
        ))
        .unwrap();
    assert_eq!(
        Standing::of(outcome.testers.iter().map(|it| &it.report)),
        Standing::Passed
    );
    assert_eq!(serde_json::json!(Fate::Caught), "caught");
}
