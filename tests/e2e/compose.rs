//! Outages of a real Compose stack: Flask and a connection pool in front of PostgreSQL.

use std::fs;

use crate::manual::blocks;
use crate::support::{Compose, Run, Stack, curl, eventually, repository, state_of};

const DB: &str = r#"compose = "compose.yaml", service = "db""#;

/// The figure `field` of the outage called `what`.
fn figure(run: &Run, what: &str, field: &str) -> u64 {
    let outages = run.report().list("outages");
    let outage = outages.iter().find(|outage| outage["what"] == what);
    outage.unwrap()[field].as_u64().unwrap()
}

/// The one log of `service` in the evidence.
fn log_of(run: &Run, service: &str) -> String {
    let files = run.report().list("files_added").iter();
    let mut logs = files.filter_map(|file| file.as_str());
    let log = logs.find(|file| file.starts_with("logs/") && file.contains(service));
    run.report().read(log.unwrap())
}

#[test]
#[ignore = "needs Docker; run scripts/test"]
fn the_api_and_the_database_come_back_from_a_restart() {
    let stack = Stack::up(Compose::Older, "");
    let run = stack.run_example(&["*restart"], &[]);
    run.exits(0).report().has(3, "tested").has(2, "outages");
    for what in ["api restart", "database restart"] {
        run.probe(what).passes();
        assert!(figure(&run, what, "failed") > 0, "{}", run.transcript);
    }
    run.probe("first request after a quiet restart").passes();
}

#[test]
#[ignore = "needs Docker; run scripts/test"]
fn the_api_answers_503_while_the_database_is_away_for_15_seconds() {
    let stack = Stack::up(Compose::Plugin, "");
    let run = stack.run_example(&["database away"], &[]);
    run.exits(0)
        .probe("database away")
        .passes()
        .has_case("during", "pass");
    assert!(figure(&run, "database away", "down_ms") > 14_000);
    assert!(
        run.report()
            .list("tools_used")
            .contains(&"docker compose".into())
    );

    assert!(log_of(&run, "db").contains("database system is shut down"));
    let api_log = log_of(&run, "api");
    assert!(api_log.contains("no database at postgresql"), "{api_log}");
    assert!(!api_log.contains("only-an-example"), "{api_log}");
}

fn data_outlasts_down_and_up(compose: Compose) {
    let stack = Stack::up(compose, "");
    let before = stack.container("db");
    let run = stack.run_example(&["down and up"], &[]);
    run.exits(0)
        .probe("down and up")
        .passes()
        .has_case("writes", "pass");
    assert_ne!(stack.container("db"), before);
    let log = log_of(&run, "db");
    assert!(
        log.contains("shut down") && log.contains("ready to accept"),
        "{log}"
    );
}

#[test]
#[ignore = "needs Docker; run scripts/test"]
fn data_outlasts_down_and_up_with_the_older_compose() {
    data_outlasts_down_and_up(Compose::Older);
}

#[test]
#[ignore = "needs Docker; run scripts/test"]
fn data_outlasts_down_and_up_with_the_newer_compose() {
    data_outlasts_down_and_up(Compose::Newer);
}

fn breaks_the_promise_of_a_503(fault: &str, symptom: &str) {
    let stack = Stack::up(Compose::Plugin, &format!("FAULT={fault}"));
    let run = stack.run_example(&["database away"], &["--var", "away=3s"]);
    let probe = run.exits(1).probe("database away");
    probe.fails().has_case("during", "fail").says(symptom);
    assert_eq!(state_of(&stack.container("db")), "running");
}

#[test]
#[ignore = "needs Docker; run scripts/test"]
fn an_api_that_hangs_without_its_database_fails() {
    breaks_the_promise_of_a_503("hangs", "hung for");
}

#[test]
#[ignore = "needs Docker; run scripts/test"]
fn an_api_that_crashes_without_its_database_fails() {
    breaks_the_promise_of_a_503("500", "500");
}

#[test]
#[ignore = "needs Docker; run scripts/test"]
fn a_pool_that_is_stale_once_fails_a_quiet_apps_first_request() {
    let stack = Stack::up(Compose::Plugin, "FAULT=stale-once");
    let run = stack.run_example(&["database restart", "first request*"], &[]);
    run.exits(1).probe("database restart").passes();
    run.probe("first request after a quiet restart")
        .fails()
        .says("503");
}

#[test]
#[ignore = "needs Docker; run scripts/test"]
fn a_pool_that_stays_stale_fails_and_later_probes_are_not_blamed() {
    let stack = Stack::up(Compose::Plugin, "FAULT=stale-forever");
    let probes = format!(
        r#"
        [[outage]]
        name = "restart"
        watch = {{ use = "count_notes" }}
        disturb = {{ docker = "restart", {DB} }}
        patience = "5s"

        [[check]]
        name = "later"
        phase = "last"
        send = {{ get = "/notes" }}
        expect = {{ status = 200 }}
        control = {{ send = {{ get = "/nowhere" }} }}
        "#
    );
    let run = stack.spawn(&probes).wait();
    run.exits(1)
        .probe("restart")
        .fails()
        .says("did not come back");
    run.probe("later").is_not_tested().says("`restart`");
    run.report().has(1, "bugs");
}

#[test]
#[ignore = "needs Docker; run scripts/test"]
fn a_kill_loses_writes_with_synchronous_commit_off() {
    // The longer delay keeps a timer from saving the last writes by chance.
    let flags = "POSTGRES_FLAGS=-c synchronous_commit=off -c wal_writer_delay=10s";
    let run = Stack::up(Compose::Plugin, flags).run_example(&["database killed"], &[]);
    let probe = run.exits(1).probe("database killed");
    probe.fails().has_case("writes", "fail").says("lost");
}

#[test]
#[ignore = "needs Docker; run scripts/test"]
fn a_kill_loses_none_with_it_on() {
    let flags = "POSTGRES_FLAGS=-c synchronous_commit=on -c wal_writer_delay=10s";
    let run = Stack::up(Compose::Plugin, flags).run_example(&["database killed"], &[]);
    let probe = run.exits(0).probe("database killed");
    probe.passes().has_case("writes", "pass");
}

#[test]
#[ignore = "needs Docker; run scripts/test"]
fn the_examples_in_the_manual_pass() {
    let stack = Stack::up(Compose::Plugin, "");
    let db = format!(r#"container = "{}""#, stack.container("db"));
    let pages = ["docs/reference/outage.md", "docs/reference/services.md"]
        .map(|page| fs::read_to_string(repository(page)).unwrap())
        .concat();
    let mut examples = blocks(&pages, "toml");
    examples.sort_by_key(|example| example.contains(r#"docker = "down""#));
    assert_eq!(examples.len(), 6);
    for example in examples {
        // An earlier example may have left a dead connection in each worker's pool.
        let answers = |_| curl(&format!("{}/notes", stack.url()), &[], "") == 200;
        eventually("the API answers", || (0..10).all(answers));
        let spec = example
            .replace("http://127.0.0.1:8000", &stack.url())
            .replace(r#"container = "db""#, &db)
            .replace(
                r#"container = "api""#,
                &format!("container = {:?}", stack.container("api")),
            )
            .replace("/export", "/slow")
            .replace("15s", "1s");
        let project = stack.project.clone().file("spec.toml", spec);
        project.run(&["run", "spec.toml"]).exits(0);
    }
}

#[test]
#[ignore = "needs Docker; run scripts/test"]
fn gunicorn_drains_when_it_is_stopped_and_not_when_it_is_killed() {
    let stack = Stack::up(Compose::Plugin, "");
    let outage = |verb| {
        format!(
            "[[outage]]\nname = '{verb}'\nwatch.get = '/slow'\nevery = '150ms'\ndrains = true\n\
             disturb = [{{ docker = '{verb}', compose = 'compose.yaml', service = 'api' }}, \
                        {{ docker = 'start', compose = 'compose.yaml', service = 'api' }}]\n"
        )
    };
    let run = stack.spawn(&(outage("stop") + &outage("kill"))).wait();
    run.probe("stop").has_claim("drains", "proved");
    run.probe("kill").has_claim("drains", "broken");
}
