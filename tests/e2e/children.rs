//! Commands and started targets: none outlives the run, and neither do their own children.

use std::fs;

use crate::support::{Mock, Project, Signal, eventually, is_alive};

/// Starts a child of its own, records both process ids, and then becomes its arguments.
const FORK: &str = r#"
sleep 600 &
echo $$ $! >ids.tmp && mv ids.tmp ids
exec "$@"
"#;

const STARTED: &str = r#"
[target]
url = "http://127.0.0.1:{{ port }}"
start = ["sh", "fork.sh", "{{ env.FENCEPOST }}", "practice", "--port", "{{ port }}"]
ready = { get = "/absent", expect = { status = "4xx" } }
"#;

const ANSWERS: &str = r#"
[[check]]
name = "answers"
send = { get = "/absent" }
expect = { status = "4xx" }
control = { send = { run = ["true"] } }
"#;

const STUCK: &str = "[[setup]]\nrun = ['sh', 'fork.sh', 'sleep', '600']\n";

const ECHOES: &str = r#"
[[check]]
name = "echoes"
send = { run = ["echo", "yes"] }
expect = { text = "yes" }
control = { send = { run = ["echo", "no"] } }
"#;

fn project(spec: &[&str]) -> Project {
    Project::with_spec(&spec.concat())
        .file("fork.sh", FORK)
        .env("FENCEPOST", env!("CARGO_BIN_EXE_fencepost"))
}

#[track_caller]
fn assert_no_survivors(project: &Project) {
    for id in project.read("ids").split_whitespace() {
        let id = id.parse().unwrap();
        eventually(&format!("process {id} has ended"), || !is_alive(id));
    }
}

#[test]
fn a_command_that_times_out_is_stopped() {
    let project = project(&[STUCK, "timeout = '2s'", ECHOES]);
    let run = project.run(&["run", "spec.toml"]);
    run.exits(3).probe("echoes").is_not_tested();
    assert_no_survivors(&project);
}

#[test]
fn a_command_that_ignores_sigterm_is_killed() {
    let stubborn = format!("trap '' TERM\n{FORK}");
    let project = project(&[STUCK, "timeout = '2s'", ECHOES]).file("fork.sh", stubborn);
    project.run(&["run", "spec.toml"]).exits(3);
    assert_no_survivors(&project);
}

#[test]
fn a_command_is_stopped_by_an_interruption() {
    for signal in [Signal::INT, Signal::TERM] {
        let project = project(&[STUCK, ECHOES]);
        let mut running = project.spawn(&["run", "spec.toml"]);
        eventually("the command runs", || project.path("ids").exists());
        running.signal(signal);
        running.wait().exits(130);
        assert_no_survivors(&project);
    }
}

#[test]
fn a_started_target_is_stopped_and_its_output_kept() {
    let project = project(&[STARTED, ANSWERS]);
    project.run(&["run", "spec.toml"]).exits(0);
    assert_no_survivors(&project);
    let mut evidence = project.files_under("test-results").into_iter();
    assert!(evidence.any(|file| fs::read_to_string(file).unwrap().contains("listening on")));
}

#[test]
fn a_started_target_is_stopped_by_an_interruption() {
    let wait = "[[setup]]\nrun = ['touch', 'ready']\n[[setup]]\nwait = '10m'";
    let project = project(&[STARTED, wait, ANSWERS]);
    let mut running = project.spawn(&["run", "spec.toml"]);
    eventually("the target is ready", || project.path("ready").exists());
    running.signal(Signal::INT);
    running.wait().exits(130);
    assert_no_survivors(&project);
}

#[test]
fn a_started_target_that_exits_at_once_is_not_tested() {
    let project = project(&[STARTED, ANSWERS]).file("fork.sh", "echo no database >&2; exit 1");
    let run = project.run(&["run", "spec.toml"]);
    run.exits(3).probe("answers").is_not_tested();
}

#[test]
fn a_stranger_on_the_port_is_not_mistaken_for_the_started_target() {
    let stranger = Mock::notes(50);
    let target = format!(
        "[target]\nurl = '{}'\nstart = ['sleep', '600']\nready = {{ get = '/' }}",
        stranger.url()
    );
    let run = project(&[&target, ANSWERS]).run(&["run", "spec.toml"]);
    run.exits(3).prints(&stranger.port().to_string());
    assert_eq!(stranger.requests_to("/absent").len(), 0);
}

#[test]
fn a_value_stays_one_argument_and_meets_no_shell() {
    let spec = r#"
        [vars]
        text = "two words; $(touch ran) *"

        [[check]]
        name = "one argument"
        send = { run = ["printf", "<%s>", "{{ text }}"] }
        expect = { text = "<two words; $(touch ran) *>" }
        control = { vars = { text = "other" } }
    "#;
    let run = Project::with_spec(spec).run(&["run", "spec.toml"]);
    assert!(!run.exits(0).project.path("ran").exists());
}
