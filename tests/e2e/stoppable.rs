//! Nothing that a target sends, and no mishap on the tester's machine, makes a run hang or lie.

use std::{fs::File, process::Command};

use crate::support::{Mock, Project, Reply, eventually, is_alive, run_spec};

const FENCEPOST: &str = env!("CARGO_BIN_EXE_fencepost");
const PASSES: &str =
    "[[check]]\nname = 'it'\nsend.run = ['true']\nexpect = 0\ncontrol.send.run = ['false']\n";

fn capturing(reply: String, capture: &str) -> crate::support::Run {
    let mock = Mock::start(move |_| Reply::text(200, reply.clone()));
    let spec = format!("setup = {{ get = '/', timeout = '2s', capture.it = {capture} }}\n{PASSES}");
    run_spec(&mock.url(), &spec)
}

#[test]
fn a_page_that_would_take_minutes_to_parse_is_refused() {
    let attributes: String = (0..400_000).map(|n| format!(" a{n}")).collect();
    let reopened: String = (0..900).map(|n| format!("<b id={n}>")).collect();
    for (page, reason) in [
        ("<div>".repeat(200_000), "elements deep"),
        (format!("<p{attributes}>"), "timeout"),
        (
            format!("<p>{reopened}{}", "<p>x".repeat(200_000)),
            "`regex` instead",
        ),
    ] {
        let run = capturing(page, "{ css = '#total' }");
        run.exits(3).holds_at_most(400).probe("it").says(reason);
    }
    capturing(
        format!("{}<p id=total>7", "<div>".repeat(500)),
        "{ css = '#total' }",
    )
    .exits(0);
}

#[test]
fn a_path_that_would_copy_a_deep_reply_at_every_level_is_refused() {
    let nested =
        |depth, core: &str| format!("{}{core:?}{}", r#"{"a":"#.repeat(depth), "}".repeat(depth));
    for (reply, path) in [
        (nested(4000, "x"), "'$..a'"),
        (nested(4000, "x"), "'$..a..a..a'"),
        (nested(500, &"x".repeat(4 << 20)), "'$..a'"),
    ] {
        let run = capturing(reply, path);
        run.exits(3)
            .holds_at_most(200)
            .probe("it")
            .says("without `..`");
    }
    capturing(nested(100, "x"), "'$..a'").exits(0);
}

#[test]
#[cfg(target_os = "linux")]
fn output_that_could_not_be_written_is_no_success() {
    let project = Project::with_spec(PASSES);
    let mut command = Command::new(FENCEPOST);
    command
        .args(["run", "spec.toml", "--format", "json"])
        .current_dir(project.path(""));
    let output = command
        .stdout(File::create("/dev/full").unwrap())
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(3));
    assert!(String::from_utf8_lossy(&output.stderr).contains("could not be written"));
}

#[test]
fn a_run_under_nohup_outlives_its_terminal() {
    let project = Project::with_spec(&format!(
        "setup.run = ['sh', '-c', 'kill -s HUP $PPID; sleep 0.3']\n{PASSES}"
    ));
    for (wrapper, code) in [("nohup", 0), ("env", 130)] {
        let mut command = Command::new(wrapper);
        command.args((wrapper == "env").then_some("--default-signal=HUP"));
        command
            .args([FENCEPOST, "run", "spec.toml"])
            .current_dir(project.path(""));
        assert_eq!(
            command.output().unwrap().status.code(),
            Some(code),
            "{wrapper}"
        );
    }
}

#[test]
fn a_worker_that_has_left_the_targets_group_ends_with_the_run() {
    let workers =
        "(setsid sleep 600 & echo $! > orphan); setsid env -i sleep 600 & echo $! > bare; wait";
    let ready = "ready.run = ['test', '-s', 'bare']";
    let project = Project::with_spec(&format!(
        "target = {{ start = ['sh', '-c', '{workers}'], {ready} }}\n{PASSES}"
    ));
    project.run(&["run", "spec.toml"]).exits(0);
    for file in ["orphan", "bare"] {
        let id = project.read(file).trim().parse().unwrap();
        eventually(file, || !is_alive(id));
    }
}

#[test]
fn what_clean_could_not_remove_stays_on_record() {
    let set_up = "setup = [{ run = ['true'], undo.run = ['rm', 'thing'] }, { run = ['sh', '-c', 'kill -9 $PPID'] }]";
    let project = Project::with_spec(&format!("{set_up}\n{PASSES}"));
    project.run(&["run", "spec.toml"]);
    for _ in 0..2 {
        project.run(&["clean"]).exits(3).prints("left behind");
    }
    let project = project.file("thing", "");
    project.run(&["clean"]).exits(0).prints("1 undone");
    project.run(&["clean"]).exits(0).prints("No run");
}
