//! Programs that start late, crash or hang, and what is left when a run ends.

use std::fs;

use super::stage::{Manager, Stage, assert_ended, launched, log, project, run_virtual};
use crate::support::{Signal, eventually};

const TYPES_TWO: &str = r#"
    [[check]]
    name = "two"
    before = { launch = LAUNCH }
    send = [{ type = "Aé" }, { window = "title" }]
    expect = { text = "length 2" }
    control = { send = { window = "title" } }
"#;

const TYPES_FOR_LONG: &str = r#"
    [[check]]
    name = "long"
    before = { launch = [WINDOW] }
    send = [{ type = "{{ 'AB一' * 30000 }}", timeout = "10m" }, { window = "title" }]
    expect = { text = "length 90000" }
    control = { send = { window = "title" } }
"#;

fn types_two(launch: &str) -> String {
    TYPES_TWO.replace("LAUNCH", launch)
}

/// The running processes whose environment holds `mark`.
fn marked(mark: &str) -> Vec<u32> {
    let processes = fs::read_dir("/proc").unwrap().flatten();
    let marked = processes.filter(|process| {
        let environment = fs::read(process.path().join("environ")).unwrap_or_default();
        String::from_utf8_lossy(&environment).contains(mark)
    });
    marked
        .filter_map(|process| process.file_name().to_str()?.parse().ok())
        .collect()
}

#[test]
#[ignore = "needs Xvfb and Tk; run scripts/test"]
fn the_window_of_a_child_is_found_and_closed() {
    for wrapper in [r#""$@" &"#, r#"setsid "$@" & wait"#] {
        let run = run_virtual(&types_two(&format!(
            "['sh', '-c', '{wrapper}', 'sh', WINDOW]"
        )));
        run.exits(0).probe("two").passes();
        assert_ended(&launched(&run.project));
    }
}

#[test]
#[ignore = "needs Xvfb and Tk; run scripts/test"]
fn a_program_is_closed_after_its_case_and_the_set_ups_window_takes_over() {
    let spec = r#"
        [[setup]]
        launch = [WINDOW, "--title", "lasting"]

        [[check]]
        name = "own"
        before = { launch = [WINDOW, "--title", "passing"] }
        send = { window = "title" }
        expect = { text = "passing" }
        control = { before = { launch = [WINDOW, "--title", "other"] } }

        [[check]]
        name = "set-up's"
        send = [{ press = "end" }, { window = "title" }]
        expect = { text = "lasting" }
        control = { before = { launch = [WINDOW, "--title", "other"] } }
    "#;
    let run = run_virtual(spec);
    run.exits(0).probe("set-up's").passes();
    assert_ended(&launched(&run.project));
}

#[test]
#[ignore = "needs Xvfb and Tk; run scripts/test"]
fn a_crash_is_a_fail_and_a_hang_is_not_tested() {
    let crashed = run_virtual(&types_two("[WINDOW, '--crash-at', '2']"));
    crashed.exits(1).probe("two").fails();
    assert!(
        crashed
            .report()
            .read("exchanges.jsonl")
            .contains("out of room")
    );

    let spec = types_two("[WINDOW, '--hang-at', '2']").replace(r#""Aé""#, "'Aé', timeout = '3s'");
    let hung = run_virtual(&spec);
    hung.exits(3).probe("two").is_not_tested().says("timed out");
    assert_ended(&launched(&hung.project));
}

#[test]
#[ignore = "needs Xvfb; run scripts/test"]
fn a_program_that_shows_no_window_is_not_tested() {
    for (launch, reason) in [
        ("['true']", "without showing a window"),
        ("['sleep', '600'], timeout = '2s'", "no window within 2s"),
        ("['sh', '-c', 'echo no licence >&2; exit 1']", "no licence"),
        ("['./absent']", "cannot run"),
    ] {
        run_virtual(&types_two(launch))
            .exits(3)
            .probe("two")
            .is_not_tested()
            .says(reason);
    }
}

#[test]
#[ignore = "needs Xvfb and Tk; run scripts/test"]
fn neither_the_program_nor_the_virtual_display_outlives_the_run() {
    for signal in [Signal::INT, Signal::KILL] {
        let project = project(TYPES_FOR_LONG);
        let mark = project.path("mark").display().to_string();
        let project = project.env("MARK", &mark);
        let mut running = project.spawn(&["run", "spec.toml", "--virtual-display"]);
        eventually("keys arrive", || log(&project, "window.log").len() > 10);
        let processes = marked(&mark);
        assert!(processes.len() >= 3, "fencepost, Xvfb and the window");
        running.signal(signal);
        running.wait();
        assert_ended(&processes);
    }
}

#[test]
#[ignore = "needs Xvfb and Tk; run scripts/test"]
fn no_key_stays_down_or_borrowed_after_an_interruption_or_a_kill() {
    let stage = Stage::new(Manager::None);
    for signal in [Signal::INT, Signal::KILL] {
        let project = stage.project(TYPES_FOR_LONG);
        let mut running = project.spawn(&["run", "spec.toml"]);
        eventually("keys arrive", || log(&project, "window.log").len() > 10);
        running.signal(signal);
        running.wait();
        assert_eq!(stage.keymap().contains("U4E00"), signal == Signal::KILL);

        let next = stage.project(&types_two("[WINDOW]"));
        next.run(&["run", "spec.toml"]).probe("two").passes();
        let keys: Vec<_> = log(&next, "window.log")
            .into_iter()
            .filter(|line| line.starts_with("key"))
            .collect();
        assert_eq!(keys, ["key Shift_L 0", "key A 1", "key eacute 0"]);
        assert!(!stage.keymap().contains("U4E00"));
    }
}
