//! The example spec against the practice app's page, healthy and with each of its faults.

use super::run_in;
use crate::support::{Run, Server};

pub const EXAMPLE: &str = include_str!("../../../specs/examples/browser/diary.toml");
const FIELD: &str = "notes field";
const SERVER: &str = "notes on the server";
const HEADING: &str = "tips clear of the header";

/// The heading check once more, measured while the scroll has only just begun.
const MID_SCROLL: &str = r#"
[[check]]
name = "mid-scroll"
before = { open = "/diary" }
send = { js = "document.querySelector('#to-tips').click(), await new Promise(requestAnimationFrame), tips.getBoundingClientRect()" }
expect = { json = { "$.top" = { min = 64 } } }
control = { send = { js = "({ top: 0 })" } }
"#;

in_every_browser!(
    the_healthy_page_passes,
    a_short_field_a_trusting_server_and_a_hidden_heading_fail,
    a_long_field_and_line_breaks_counted_twice_fail,
    typing_that_never_lands_is_not_tested
);

fn run_with(browser: &str, spec: &str, faults: &[&str]) -> Run {
    let args: Vec<_> = faults.iter().flat_map(|fault| ["--fault", fault]).collect();
    run_in(browser, &Server::practice(&args).url(), spec, &[])
}

/// The example without the variants that a test has no use for, which would double its time.
fn example_without(variants: &str) -> String {
    EXAMPLE.replace("max = 5000", &format!("max = 5000\nskip = [{variants}]"))
}

fn the_healthy_page_passes(browser: &str) {
    let run = run_with(browser, EXAMPLE, &[]);
    run.exits(0).probe(HEADING).passes();
    for limit in [FIELD, SERVER] {
        let entry = run.probe(limit).passes();
        entry
            .has_case("wide at", "pass")
            .has_case("newlines at", "pass");
    }
}

fn a_short_field_a_trusting_server_and_a_hidden_heading_fail(browser: &str) {
    let faults = [
        "form-maxlength-one-less",
        "form-browser-only",
        "heading-under-header",
    ];
    let run = run_with(
        browser,
        &(example_without("'wide', 'newlines', 'far'") + MID_SCROLL),
        &faults,
    );
    run.exits(1).probe(FIELD).fails().has_edge(4999);
    run.probe(SERVER)
        .fails()
        .has_case("above", "fail")
        .has_no_edge();
    run.probe(HEADING).fails();
    run.probe("mid-scroll").passes();

    let report = run.report().has(3, "bugs");
    for bug in report.list("bugs") {
        let mut files = bug["evidence"]
            .as_array()
            .unwrap()
            .iter()
            .filter_map(|file| file.as_str());
        let screenshot = files
            .find(|file| file.ends_with(".png"))
            .expect("a screenshot");
        assert!(
            std::fs::read(report.folder.join(screenshot))
                .unwrap()
                .starts_with(b"\x89PNG")
        );
    }
}

fn a_long_field_and_line_breaks_counted_twice_fail(browser: &str) {
    let run = run_with(
        browser,
        &example_without("'wide', 'far'"),
        &["form-maxlength-one-more", "form-newlines-twice"],
    );
    run.exits(1).probe(FIELD).fails().has_edge(5001);
    run.probe(SERVER)
        .fails()
        .has_case("at", "pass")
        .has_case("newlines at", "fail");
}

fn typing_that_never_lands_is_not_tested(browser: &str) {
    let run = run_with(browser, EXAMPLE, &["form-ignores-typing"]);
    run.exits(3).report().has(0, "bugs");
    for limit in [FIELD, SERVER] {
        run.probe(limit).is_not_tested().says("did not land");
    }
}
