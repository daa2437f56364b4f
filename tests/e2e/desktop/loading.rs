//! What is said about desktop steps before any display is touched.

use super::stage::project;

fn check(send: &str) -> String {
    format!(
        "[[setup]]
        launch = ['touch', 'ran']

        [[check]]
        name = 'window'
        send = {send}
        expect = {{ text = 'yes' }}
        control = {{ send = {{ press = 'tab' }} }}"
    )
}

#[test]
fn with_no_display_nothing_is_launched_or_tested() {
    let project = project(&check("{ window = 'title' }"));
    let run = project.run(&["run", "spec.toml"]);
    run.exits(3)
        .probe("window")
        .is_not_tested()
        .says("--virtual-display");
    assert!(!project.path("ran").exists());
}

#[test]
fn a_missing_xvfb_is_named() {
    let project = project(&check("{ window = 'title' }")).env("PATH", "/absent");
    let run = project.run(&["run", "spec.toml", "--virtual-display"]);
    run.exits(3)
        .probe("window")
        .is_not_tested()
        .says("apt install xvfb");
}

#[test]
fn no_commands_refuses_desktop_steps() {
    let project = project(&check("{ window = 'title' }"));
    project
        .run(&["run", "spec.toml", "--no-commands"])
        .exits(2)
        .prints("`launch`")
        .prints("`window`");
}

#[test]
fn gestures_on_the_set_ups_window_wait_for_the_desktop_phase() {
    let spec = check("{ type = 'text' }\nphase = 'harmless'");
    project(&spec)
        .run(&["plan", "spec.toml"])
        .exits(2)
        .prints("`desktop`");
}

#[test]
fn a_bad_colour_area_or_fuzz_is_refused() {
    for (send, complaint) in [
        ("{ pixels = 'red' }", "not a colour"),
        ("{ pixels = '#+12345' }", "not a colour"),
        (
            "{ pixels = '#ff0000', area = [0, 0, 0, 5] }",
            "[x, y, width, height]",
        ),
        (
            "{ pixels = '#ff0000', area = [0, 0, 70000, 5] }",
            "[x, y, width, height]",
        ),
        ("{ pixels = '#ff0000', fuzz = 256 }", "0 to 255"),
        ("{ window = 'titel' }", "title"),
    ] {
        project(&check(send))
            .run(&["plan", "spec.toml"])
            .exits(2)
            .prints(complaint);
    }
}

#[test]
fn the_manual_quotes_the_examples_that_are_run() {
    let project = project("");
    let examples = project.read("name-form.toml") + &project.read("live-plot.toml");
    let manual = include_str!("../../../docs/reference/desktop.md");
    let blocks: Vec<_> = manual.split("```toml\n").skip(1).collect();
    assert!(!blocks.is_empty());
    for block in blocks {
        let (quoted, _) = block.split_once("```").unwrap();
        assert!(examples.contains(quoted), "{quoted}");
    }
}
