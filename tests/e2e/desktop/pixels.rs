//! Counting pixels, and the screenshot that a bug comes with.

use std::fs;

use super::stage::{Manager, Stage, assert_bystander_got_nothing, project, run_virtual};

#[test]
#[ignore = "needs Xvfb and Tk; run scripts/test"]
fn the_exact_colour_passes_on_a_moving_plot_and_a_loose_one_proves_nothing() {
    let run =
        |fuzz| project("").run(&["run", "live-plot.toml", "--virtual-display", "--var", fuzz]);
    run("fuzz=0").exits(0).probe("space adds a trace").passes();
    let loose = run("fuzz=20");
    loose
        .exits(3)
        .probe("space adds a trace")
        .is_not_tested()
        .says("control");
}

#[test]
#[ignore = "needs Xvfb, openbox and Tk; run scripts/test"]
fn an_area_is_exact_and_must_be_in_sight() {
    let check = |name: &str, area: &str| {
        format!(
            "[[check]]
            name = '{name}'
            send = {{ pixels = '#ff0000', area = {area} }}
            expect = {{ json = {{ '$.count' = 200 }} }}
            control = {{ send = {{ pixels = '#ff0000', area = [31, 120, 20, 10] }} }}
            "
        )
    };
    let spec = [
        "[[setup]]\nlaunch = [WINDOW, '--geometry', '1200x200+0+50']\n".to_owned(),
        check("exact", "[30, 120, 20, 10]"),
        check("past the window", "[30, 120, 20, 81]"),
        check("past the screen", "[30, 120, 1100, 10]"),
    ];
    let stage = Stage::new(Manager::Openbox);
    let run = stage.project(&spec.concat()).run(&["run", "spec.toml"]);
    run.probe("exact").passes();
    run.probe("past the window")
        .is_not_tested()
        .says("not within the window");
    run.probe("past the screen")
        .is_not_tested()
        .says("not within the screen");
}

#[test]
#[ignore = "needs Xvfb and Tk; run scripts/test"]
fn a_window_that_stays_on_top_is_neither_counted_nor_clicked() {
    let spec = r##"
        [[setup]]
        launch = [WINDOW, "--geometry", "400x200+0+0"]

        [[check]]
        name = "count"
        send = { pixels = "#ff0000" }
        expect = { json = { "$.count" = 200 } }
        control = { send = { pixels = "#00ff00" } }

        [[check]]
        name = "click"
        send = [{ click = [200, 100] }, { window = "title" }]
        expect = { contains = "click" }
        control = { send = { window = "title" } }
    "##;
    let stage = Stage::new(Manager::Openbox);
    let project = stage.project(spec);
    let _cover = stage.bystander(&project, &["--geometry", "400x200+0+0", "--on-top"]);
    let run = project.run(&["run", "spec.toml"]);
    run.probe("count").is_not_tested().says("covers");
    run.probe("click").is_not_tested().says("covers");
    assert_bystander_got_nothing(&project);
}

#[test]
#[ignore = "needs Xvfb and Tk; run scripts/test"]
fn a_bug_has_a_screenshot_of_the_window() {
    let spec = r##"
        [[check]]
        name = "green"
        before = { launch = [WINDOW] }
        send = { pixels = "#00ff00" }
        expect = { json = { "$.count" = { min = 1 } } }
        control = { send = { pixels = "#0000ff" } }
    "##;
    let run = run_virtual(spec);
    run.exits(1).probe("green").fails();
    let report = run.report();
    let evidence = report.list("bugs")[0]["evidence"].as_array().unwrap();
    let mut files = evidence.iter().map(|file| file.as_str().unwrap());
    let png = files.find(|file| file.ends_with(".png")).unwrap();
    let png = fs::read(report.folder.join(png)).unwrap();
    let size = [400_u32, 200].map(u32::to_be_bytes).concat();
    assert_eq!((&png[1..4], &png[16..24]), (&b"PNG"[..], &size[..]));
}

#[test]
#[ignore = "needs Xvfb and Tk; run scripts/test"]
fn a_box_that_flickers_is_caught_by_watching_it_throughout() {
    let run = |flag: &str| {
        run_virtual(&format!(
            "[[check]]
            name = 'steady'
            vars = {{ colour = '#ff0000' }}
            before = [{{ launch = [WINDOW, {flag}] }}, {{ screenshot = 'at first' }}]
            send = {{ pixels = '{{{{ colour }}}}', throughout = '3s' }}
            expect = {{ json = {{ '$.count' = 200 }} }}
            control = {{ vars = {{ colour = '#00ff00' }} }}"
        ))
    };
    run("").exits(0).probe("steady").passes();
    run("'--flicker'").exits(1).probe("steady").fails();
}
