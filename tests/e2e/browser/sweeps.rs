//! `[[site]]` on a site that only looks broken, and on the same site with faults planted.

use super::run_in;
use crate::{
    claims::website::{ALL_FAULTS, SWEEP, website},
    support::{Mock, Reply},
};

in_every_browser!(every_planted_fault_is_one_bug_and_a_tricky_site_has_none);

fn every_planted_fault_is_one_bug_and_a_tricky_site_has_none(browser: &str) {
    // Firefox cannot stand in for a phone.
    let spec = match browser {
        "firefox" => format!("{SWEEP}devices = ['desktop']"),
        _ => SWEEP.to_owned(),
    };
    let healthy = website(&[]);
    let run = run_in(browser, &healthy.url(), &spec, &["--strict"]);
    run.exits(0).probe("it").passes().says("visited 4 of ");
    run.prints("links to other hosts were not followed: https://elsewhere.invalid/");
    for request in healthy.requests() {
        assert_eq!(request.method, "GET");
        assert!(!["/logout", "/search"].contains(&request.path()));
    }

    let run = run_in(browser, &website(ALL_FAULTS).url(), &spec, &[]);
    run.exits(1)
        .prints("the link to /gone answers 404, on / and 3 more pages")
        .prints("the link to /guide#nowhere leads to no element of that page")
        .prints("h2#setup is under header")
        .prints("uncaught ReferenceError")
        .prints("table.prices makes the page scroll sideways")
        .prints("the text of button.buy is cut off");
    run.report().has(6, "bugs");
    let files = run.project.files_under("test-results");
    let pictures = files
        .iter()
        .filter(|it| it.to_string_lossy().ends_with("screenshot.png"));
    assert_eq!(pictures.count(), 6);
}

#[test]
#[ignore = "needs Chromium; run scripts/test"]
fn a_page_with_no_viewport_tag_is_a_bug_on_a_phone() {
    let site = Mock::start(|request| match request.path() {
        "/" => Reply::text(200, "<!doctype html><h1>Wide</h1>").header("Content-Type", "text/html"),
        _ => Reply::status(404),
    });
    let run = run_in("cdp", &site.url(), SWEEP, &[]);
    run.exits(1)
        .probe("it")
        .says("no meta[name=viewport]")
        .says("on a phone");
}

#[test]
#[ignore = "needs Chromium; run scripts/test"]
fn a_style_sheet_is_not_blamed_for_what_it_imports() {
    let sweep = |import: &'static str| {
        let page = "<!doctype html><meta name=viewport content='width=device-width'>\
                    <link rel=stylesheet href=/site.css><h1>Hello</h1>";
        let site = Mock::start(move |request| match request.path() {
            "/" => Reply::text(200, page).header("Content-Type", "text/html"),
            "/site.css" => Reply::text(
                200,
                format!("@import 'empty.css'; @import '{import}'; h1 {{ margin: 0 }}"),
            )
            .header("Content-Type", "text/css"),
            "/theme.css" => {
                let imports = "@import 'https://elsewhere.invalid/fonts.css';";
                Reply::text(200, imports).header("Content-Type", "text/css")
            }
            "/empty.css" => {
                Reply::text(200, "/* Yours go here. */").header("Content-Type", "text/css")
            }
            _ => Reply::status(404),
        });
        run_in("cdp", &site.url(), SWEEP, &[])
    };
    sweep("https://elsewhere.invalid/fonts.css").exits(0);
    sweep("theme.css").exits(0);
    let run = sweep("gone.css");
    run.exits(1)
        .prints("the style sheet /gone.css does not load");
    run.report().has(1, "bugs");
}

#[test]
#[ignore = "needs Chromium; run scripts/test"]
fn the_manuals_example_passes() {
    let page = include_str!("../../../docs/reference/site.md");
    let spec = crate::manual::blocks(page, "toml")[0];
    let run = run_in(
        "cdp",
        &crate::support::Server::practice(&[]).url(),
        spec,
        &[],
    );
    run.exits(0).prints(crate::manual::blocks(page, "text")[0]);
}
