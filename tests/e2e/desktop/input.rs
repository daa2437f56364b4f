//! Keys and clicks arrive whole, at the right window, or the step says that they did not.

use std::fs;

use super::stage::{Manager, Stage, assert_bystander_got_nothing, log, project, run_virtual};
use crate::support::{Mock, Run, eventually};

/// Runs the example's limit of 40 against a form that takes `limit`, beside a twin of that form.
fn beside_a_twin(manager: Manager, limit: u32) -> Run {
    let stage = Stage::new(manager);
    let project = stage.project("");
    let _twin = stage.bystander(&project, &["--title", "Name", "--geometry", "900x700+0+0"]);
    let limit = format!("limit={limit}");
    let run = project.run(&["run", "name-form.toml", "--only", "name", "--var", &limit]);
    assert_bystander_got_nothing(&project);
    run
}

#[test]
#[ignore = "needs Xvfb, openbox and Tk; run scripts/test"]
fn a_limit_holds_beside_a_twin_in_wide_text_too() {
    let run = beside_a_twin(Manager::Openbox, 40);
    run.exits(0)
        .probe("name")
        .passes()
        .has_case("wide at", "pass");
}

#[test]
#[ignore = "needs Xvfb and Tk; run scripts/test"]
fn a_wrong_limit_is_found_beside_a_twin_with_no_window_manager() {
    let run = beside_a_twin(Manager::None, 39);
    run.exits(1).probe("name").fails().has_edge(39);
}

#[test]
#[ignore = "needs Xvfb and Tk; run scripts/test"]
fn a_window_keeps_its_least_size_with_no_window_manager() {
    let args = [
        "run",
        "name-form.toml",
        "--only",
        "narrowest*",
        "--virtual-display",
    ];
    project("")
        .run(&args)
        .exits(0)
        .probe("narrowest window")
        .passes();
}

#[test]
#[ignore = "needs Xvfb, openbox and Tk; run scripts/test"]
fn a_slow_program_gets_every_character_and_the_keyboard_is_put_back() {
    let ascii: String = (' '..='~').collect();
    let more_than_there_are_spare_keys: String = ('一'..).take(20).collect();
    let text = format!("{ascii}éÉßжЖ€😀{more_than_there_are_spare_keys}é");
    let spec = r#"
        [[check]]
        name = "arrives"
        vars = { text = "{{ env.TEXT }}" }
        before = { launch = [WINDOW, "--slow", "0.01"] }
        send = [{ type = "<{{ text }}>", timeout = "2m" }, { press = "ctrl+/" }, { window = "selection" }]
        expect = { text = "<{{ env.TEXT }}>" }
        control = { vars = { text = "other" } }
    "#;
    let stage = Stage::new(Manager::Openbox);
    let project = stage.project(spec).env("TEXT", &text);
    project.run(&["run", "spec.toml"]).probe("arrives").passes();
    assert!(!stage.keymap().contains("U4E"));
}

#[test]
#[ignore = "needs Xvfb and Tk; run scripts/test"]
fn a_long_selection_is_read_whole() {
    let spec = r#"
        [[check]]
        name = "long"
        vars = { size = 5000 }
        before = { launch = [WINDOW, "--text", "{{ 'é' * size }}"] }
        send = [{ press = "ctrl+/" }, { window = "selection" }]
        expect = { text = "{{ 'é' * 5000 }}" }
        control = { vars = { size = 1 } }
    "#;
    run_virtual(spec).probe("long").passes();
}

#[test]
#[ignore = "needs Xvfb, openbox and Tk; run scripts/test"]
fn positions_and_sizes_are_those_of_the_client_area_and_dialogs_take_the_keys() {
    let spec = r#"
        [[setup]]
        launch = [WINDOW, "--geometry", "400x200+130+90"]

        [[check]]
        name = "click"
        send = [{ resize = [500, 300] }, { click = [499, 299] }, { window = "title" }]
        expect = { text = "click 499 299" }
        control = { send = [{ click = [0, 0] }, { window = "title" }] }

        [[check]]
        name = "dialog"
        send = [{ press = "enter" }, { window = "title" }]
        expect = { text = "confirmed" }
        control = { send = [{ press = "f2" }, { window = "title", expect = { text = "Sure?" } }] }

        [[check]]
        name = "outside"
        send = { click = [500, 0] }
        expect = { text = "" }
        control = { send = { window = "title" } }
    "#;
    for manager in [Manager::None, Manager::Openbox] {
        let stage = Stage::new(manager);
        let run = stage.project(spec).run(&["run", "spec.toml"]);
        run.probe("click").passes();
        run.probe("dialog").passes();
        run.probe("outside")
            .is_not_tested()
            .says("not within the window, which is 500×300");
    }
}

#[test]
#[ignore = "needs Xvfb and Tk; run scripts/test"]
fn typing_stops_when_another_window_takes_the_focus() {
    let spec = r#"
        [[check]]
        name = "typed"
        before = { launch = [WINDOW, "--slow", "0.01"] }
        send = [{ type = "{{ 'a' * 9000 }}", timeout = "2m" }, { window = "title" }]
        expect = { text = "length 9000" }
        control = { send = { window = "title" } }
    "#;
    let stage = Stage::new(Manager::None);
    let project = stage.project(spec);
    let _thief = stage.bystander(&project, &["--thief", "now"]);
    let running = project.spawn(&["run", "spec.toml"]);
    eventually("keys arrive", || log(&project, "window.log").len() > 10);
    fs::write(project.path("now"), "").unwrap();
    let run = running.wait();
    run.exits(3)
        .probe("typed")
        .is_not_tested()
        .says("lost the focus");
    assert_bystander_got_nothing(&project);
}

#[test]
#[ignore = "needs Xvfb and Tk; run scripts/test"]
fn a_field_that_ignores_typing_proves_nothing() {
    let spec = r#"
        [[limit]]
        name = "deaf"
        max = 10
        unit = "chars"
        over = "clamp"
        before = { launch = [WINDOW, "--deaf"] }
        send = { type = "{{ value }}" }
        stored = [{ press = "ctrl+/" }, { window = "selection" }]
    "#;
    run_virtual(spec).exits(3).probe("deaf").is_not_tested();
}

#[test]
#[ignore = "needs Xvfb and Tk; run scripts/test"]
fn text_that_no_key_gives_is_not_typed_in_part() {
    let spec = r#"
        [[check]]
        name = "backspace"
        before = { launch = [WINDOW] }
        send = [{ type = "ab\b" }, { window = "title" }]
        expect = { text = "length 1" }
        control = { send = { window = "title" } }
    "#;
    let project = project(spec);
    let run = project.run(&["run", "spec.toml", "--virtual-display"]);
    run.probe("backspace").is_not_tested().says("U+0008");
    assert!(!project.read("window.log").contains("key"));
}

#[test]
#[ignore = "needs Xvfb, openbox and Tk; run scripts/test"]
fn two_runs_on_one_display_take_turns() {
    let spec = r#"
        [[check]]
        name = "typed"
        before = { launch = [WINDOW, "--slow", "0.01"] }
        send = [{ type = "{{ 'a' * 150 }}" }, { window = "title" }]
        expect = { text = "length 150" }
        control = { send = [{ type = "{{ 'a' * 149 }}" }, { window = "title" }] }
    "#;
    let stage = Stage::new(Manager::Openbox);
    // The targets differ, so only the display stands between them. Nothing is sent to either.
    let targets = [(); 2].map(|()| Mock::notes(1));
    let runs = targets.each_ref().map(|target| {
        stage
            .project(spec)
            .spawn(&["run", "spec.toml", "--url", &target.url()])
    });
    for running in runs {
        running.wait().exits(0).probe("typed").passes();
    }
}

#[test]
#[ignore = "needs Xvfb, GTK and xterm; run scripts/test"]
fn other_toolkits_get_their_text_too() {
    let spec = r#"
        [vars]
        text = "Hi éж 一丁丂七丄丅丆万丈三上下丌不与丏丐丑丒专"

        [[check]]
        name = "GTK, which takes pings"
        before = { launch = ["/usr/bin/python3", "gtk_window.py"], env = { NO_AT_BRIDGE = "1" } }
        send = [{ type = "{{ text * 3 }}" }, { press = "ctrl+a" }, { window = "selection" }]
        expect = { text = "{{ (text * 3)[:60] }}" }
        control = { send = { window = "selection" } }

        [[check]]
        name = "xterm, which answers nothing"
        vars = { script = 'read -r line; printf "\033]2;%s\007" "$line"; read -r line' }
        before = { launch = ["xterm", "-e", "sh", "-c", "{{ script }}"], env = { LC_ALL = "C.UTF-8" } }
        send = [{ type = "{{ text }}\n" }, { window = "title", until = "30s" }]
        expect = { text = "{{ text }}" }
        control = { send = { window = "title" } }
    "#;
    run_virtual(spec).exits(0).report().has(2, "tested");
}
