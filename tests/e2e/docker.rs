//! The Docker driver: what it refuses, what it proves, and that it leaves nothing down.

use crate::support::{
    Compose, Mock, Project, Reply, Run, Signal, Stack, docker, eventually, state_of,
};

/// An outage called `name` that watches `url`.
fn outage(name: &str, url: &str, disturb: &str, more: &str) -> String {
    format!(
        r#"
        [[outage]]
        name = "{name}"
        watch = {{ get = "{url}", expect = {{ status = 200 }} }}
        disturb = {{ {disturb} }}
        max_down = "60s"
        {more}
        "#
    )
}

/// Runs one outage of a service that Docker has nothing to do with.
fn run_in(project: Project, disturb: &str) -> Run {
    let mock = Mock::start(|_| Reply::status(200));
    let project = project.file("spec.toml", outage("it", &mock.url(), disturb, ""));
    project.run(&["run", "spec.toml"])
}

#[test]
fn without_docker_an_outage_is_not_tested() {
    let project = Project::new().env("PATH", "/nonexistent");
    let run = run_in(project, r#"docker = "restart", container = "db""#);
    run.exits(3)
        .probe("it")
        .is_not_tested()
        .says("install Docker");
    run.report().has(0, "outages").has(0, "left_behind");
}

#[test]
fn a_step_that_names_no_clear_set_of_containers_is_refused_at_load() {
    for (disturb, complaint) in [
        (r#"docker = "restart""#, "needs `container` or `compose`"),
        (
            r#"docker = "stop", service = "db""#,
            "needs `container` or `compose`",
        ),
        (
            r#"docker = "stop", container = "a", compose = "b""#,
            "does not go with",
        ),
        (
            r#"docker = "down", compose = "c", service = "db""#,
            "whole Compose file",
        ),
        (r#"docker = "up", container = "db""#, "whole Compose file"),
        (r#"docker = "stop", container = "--help""#, "not a name"),
        (r#"docker = "rm", container = "db""#, "not a choice"),
    ] {
        run_in(Project::new(), disturb).exits(2).prints(complaint);
    }
}

#[test]
fn no_commands_refuses_docker() {
    let spec = outage("it", "/", r#"docker = "stop", container = "db""#, "");
    let mock = Mock::start(|_| Reply::status(200));
    let args = ["run", "spec.toml", "--url", &mock.url(), "--no-commands"];
    Project::with_spec(&spec)
        .run(&args)
        .exits(2)
        .prints("--no-commands");
    assert_eq!(mock.connections(), 0);
}

#[test]
#[ignore = "needs Docker; run scripts/test"]
fn docker_host_and_contexts_choose_the_daemon() {
    let project = Project::new().file("compose.yaml", "services: {}");
    let socket = format!("unix://{}", project.path("absent.sock").display());
    let config = project.path("docker").display().to_string();
    let endpoint = format!("--docker=host={socket}");
    docker(&[
        "--config",
        &config,
        "context",
        "create",
        "elsewhere",
        &endpoint,
    ]);
    let by_context = project
        .clone()
        .env("DOCKER_CONFIG", &config)
        .env("DOCKER_HOST", "");
    for project in [
        project.env("DOCKER_HOST", &socket),
        by_context.env("DOCKER_CONTEXT", "elsewhere"),
    ] {
        let run = run_in(project, r#"docker = "restart", compose = "compose.yaml""#);
        run.exits(3)
            .probe("it")
            .is_not_tested()
            .says("absent.sock")
            .says("start Docker");
    }
}

#[test]
#[ignore = "needs Docker; run scripts/test"]
fn what_docker_cannot_do_is_not_tested() {
    let stack = Stack::up(Compose::Plugin, "");
    let db = stack.container("db");
    docker(&["stop", &db]);
    let cases = [
        (
            format!(r#"docker = "stop", container = "no-{db}""#),
            "docker ps",
        ),
        (
            r#"docker = "stop", compose = "compose.yaml", service = "bd""#.into(),
            "api, db",
        ),
        (
            r#"docker = "stop", compose = "absent.yaml""#.into(),
            "no file",
        ),
        (
            format!(r#"docker = "stop", compose = "compose.yaml", project = "no-{db}""#),
            "bring it up",
        ),
        (
            format!(r#"docker = "kill", container = "{db}""#),
            "not running",
        ),
    ];
    for (disturb, reason) in cases {
        let run = run_in(stack.project.clone(), &disturb);
        run.exits(3).probe("it").is_not_tested().says(reason);
        run.report().has(0, "outages").has(0, "left_behind");
    }
    assert_eq!(
        state_of(&db),
        "exited",
        "it was not fencepost that stopped it"
    );
}

#[test]
#[ignore = "needs Docker; run scripts/test"]
fn a_container_that_a_stop_would_delete_is_left_alone() {
    let id = docker(&[
        "run",
        "--rm",
        "--detach",
        "--network=none",
        "--pull=never",
        "fencepost-example-db",
    ]);
    let run = run_in(
        Project::new(),
        &format!(r#"docker = "stop", container = "{id}""#),
    );
    docker(&["kill", &id]);
    run.exits(3).probe("it").is_not_tested().says("--rm");
}

#[test]
#[ignore = "needs Docker; run scripts/test"]
fn only_a_container_that_really_changed_shows_that_a_disturbance_arrived() {
    let stack = Stack::up(Compose::Plugin, "");
    let step = |verb| format!(r#"docker = "{verb}", compose = "compose.yaml", service = "db""#);

    let idle = run_in(stack.project.clone(), &step("start"));
    idle.exits(3)
        .probe("it")
        .is_not_tested()
        .says("nothing shows");
    idle.report().has(0, "outages");

    let unseen = run_in(stack.project.clone(), &step("restart"));
    unseen
        .exits(0)
        .probe("it")
        .passes()
        .has_claim("max_down", "assumed");
}

#[test]
#[ignore = "needs Docker; run scripts/test"]
fn a_pause_is_downtime_though_no_request_fails() {
    let stack = Stack::up(Compose::Plugin, "");
    let api = format!(r#"container = "{}""#, stack.container("api"));
    let disturb = format!(r#"docker = "pause", {api}, undo = {{ docker = "unpause", {api} }}"#);
    let run = stack
        .spawn(&outage("pause", "/notes", &disturb, r#"hold = "3s""#))
        .wait();
    run.exits(0).probe("pause").passes();
    let outage = &run.report().list("outages")[0];
    assert_eq!(outage["failed"], 0);
    assert!(outage["down_ms"].as_u64() > Some(2500), "{outage}");
}

#[test]
#[ignore = "needs Docker; run scripts/test"]
fn a_service_runs_again_after_a_fail_an_interrupt_or_a_kill() {
    let stack = Stack::up(Compose::Plugin, "");
    let db = stack.container("db");
    let step = |verb| format!(r#"docker = "{verb}", compose = "compose.yaml", service = "db""#);

    // No undo is written, so nothing starts it while it is watched.
    let failed = stack
        .spawn(&outage("it", "/notes", &step("stop"), r#"patience = "1s""#))
        .wait();
    failed.exits(1).report().has(0, "left_behind");
    assert_eq!(state_of(&db), "running");

    let mut running = stack.spawn(&outage("it", "/notes", &step("pause"), ""));
    eventually("the database is paused", || state_of(&db) == "paused");
    running.signal(Signal::INT);
    running.wait().exits(130);
    assert_eq!(state_of(&db), "running");

    let mut running = stack.spawn(&outage("it", "/notes", &step("stop"), ""));
    eventually("the database is stopped", || state_of(&db) == "exited");
    running.signal(Signal::KILL);
    running.wait();
    assert_eq!(state_of(&db), "exited");
    stack.project.run(&["clean"]).exits(0);
    assert_eq!(state_of(&db), "running");
}

#[test]
#[ignore = "needs Docker; run scripts/test"]
fn clean_sees_a_stop_through_that_the_dead_run_had_asked_for() {
    let stubborn = "trap 'echo asked' INT; echo ready; while :; do read -r _; done";
    let options = [
        "create",
        "--interactive",
        "--network=none",
        "--pull=never",
        "--stop-timeout=5",
    ];
    let container = Container(docker(
        &[
            &options[..],
            &["fencepost-example-db", "sh", "-c", stubborn],
        ]
        .concat(),
    ));
    let id = &container.0;
    docker(&["start", id]);
    let has_said = |word| docker(&["logs", id]).contains(word);
    eventually("the container is ready", || has_said("ready"));

    let mock = Mock::start(|_| Reply::status(200));
    let disturb = format!(r#"docker = "stop", container = "{id}""#);
    let project = Project::with_spec(&outage("it", &mock.url(), &disturb, ""));
    let mut running = project.spawn(&["run", "spec.toml"]);
    eventually("the container is asked to stop", || has_said("asked"));
    running.signal(Signal::KILL);
    running.wait();
    project.run(&["clean"]).exits(0);
    eventually("it has started again", || {
        docker(&["logs", id]).matches("ready").count() == 2
    });
    assert_eq!(state_of(id), "running");
}

/// A container that is removed when this is dropped.
struct Container(String);

impl Drop for Container {
    fn drop(&mut self) {
        docker(&["rm", "--force", &self.0]);
    }
}

#[test]
#[ignore = "needs Docker; run scripts/test"]
fn a_service_that_cannot_be_restored_is_the_first_thing_reported() {
    let stack = Stack::up(Compose::Plugin, "");
    let db = stack.container("db");
    let probes = format!(
        r#"
        [[outage]]
        name = "removed"
        watch = {{ use = "count_notes" }}
        disturb = [
          {{ docker = "stop", container = "{db}", undo = {{ docker = "start", container = "{db}" }} }},
          {{ run = ["docker", "rm", "{db}"] }},
        ]
        max_down = "1s"
        {}
        "#,
        outage("later", "/notes", r#"wait = "1ms""#, "")
    );
    let run = stack.spawn(&probes).wait();
    run.exits(3).probe("removed").is_not_tested().says("undo");
    run.probe("later").is_not_tested().says("`removed`");
    let report = run.report();
    assert!(report.json["still_down"].is_string(), "{}", report.json);
    assert_eq!(report.list("left_behind")[0], report.json["still_down"]);
}
