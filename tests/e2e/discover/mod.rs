//! `fencepost discover`: from an address to findings, and a spec that guards them.

mod market;

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use crate::{
    manual::blocks,
    support::{Mock, Project, Reply, Request, Run, Server, Signal, eventually, python, repository},
};
use market::{TOKEN, first_records, market};

fn discover(project: &Project, url: &str, more: &[&str]) -> Run {
    let header = format!("Authorization: {TOKEN}");
    let arguments = [
        "discover", url, "api.toml", "--header", &header, "--upto", "2000",
    ];
    project.run(&[&arguments, more].concat())
}

/// The largest size of `field` in `operation`, and what happens past it.
#[track_caller]
fn found(run: &Run, operation: &str, field: &str) -> Value {
    let is_it = |row: &&Value| row["operation"] == operation && row["field"] == field;
    let row = run.report().list("discovered").iter().find(is_it);
    let row = row.unwrap_or_else(|| panic!("no row for {operation} {field}\n{}", run.stdout));
    json!([row["max"], row["over"]])
}

fn holds_no(secret: &str, project: &Project) {
    let mut files = project.files_under("test-results");
    files.push(project.path("api.toml"));
    for file in files {
        assert!(
            !std::fs::read_to_string(&file).unwrap().contains(secret),
            "{file:?}"
        );
    }
}

#[test]
fn limits_a_cut_and_a_crash_are_found_and_nothing_is_changed() {
    let ((app, records), project) = (market(|_| None), Project::new());
    let run = discover(&project, &app.url(), &["--yes"]);
    run.exits(1).report().has(2, "bugs").has(0, "left_behind");
    let products = "POST /shops/{shop}/products";
    assert_eq!(found(&run, "POST /shops", "name"), json!([40, "refuse"]));
    assert_eq!(
        found(&run, "PATCH /shops/{shop}", "name"),
        json!([40, "refuse"])
    );
    assert_eq!(found(&run, products, "label"), json!([120, "clamp"]));
    assert_eq!(found(&run, products, "note"), json!([1000, "crash"]));
    assert_eq!(
        found(&run, "GET /shops/{shop}/products", "limit"),
        json!([20, "clamp"])
    );
    run.prints(blocks(include_str!("../../../docs/how-to/discover.md"), "text")[0]);
    assert!(run.report().read("report.html").contains("<td>label"));
    assert_eq!(*records.lock().unwrap(), first_records());
    holds_no("7f3a9c1e5b2d4086", &project);

    let project = project.env("FENCEPOST_AUTHORIZATION", TOKEN);
    let again = project.run(&["run", "api.toml"]);
    again
        .probe("POST /shops name")
        .passes()
        .says("accepts 40 and refuses 41");
    again.probe(&format!("{products} label")).fails();
    assert_eq!(*records.lock().unwrap(), first_records());

    discover(&project, &app.url(), &["--yes"])
        .exits(2)
        .prints("never overwrites");
}

#[test]
fn nothing_is_written_without_a_yes_and_only_what_is_chosen_is_probed() {
    let (app, _) = market(|_| None);
    discover(&Project::new(), &app.url(), &[])
        .exits(2)
        .prints("  POST /shops\n")
        .prints("--yes");
    assert!(app.requests().iter().all(|it| it.method == "GET"));

    let chosen = [
        "--yes",
        "--only",
        "P*T /shops*",
        "--skip",
        "* /shops/{shop}/*",
    ];
    let run = discover(&Project::new(), &app.url(), &chosen);
    run.exits(0).report().has(1, "discovered");
    assert!(
        app.requests()
            .iter()
            .all(|it| !it.path().contains("products"))
    );
}

#[test]
fn an_interruption_cleans_up_and_keeps_what_was_found() {
    // Odd text is sent only by a probe, and those of the shops come before those of the products.
    let is_odd_product = |request: &Request| {
        request.path().ends_with("products") && request.text().contains(r"\u0000")
    };
    let (app, records) = market(move |request| {
        if is_odd_product(request) {
            std::thread::sleep(std::time::Duration::from_millis(300));
            return Some(Reply::status(413));
        }
        None
    });
    let (project, header) = (Project::new(), format!("Authorization: {TOKEN}"));
    let mut running = project.spawn(&[
        "discover",
        &app.url(),
        "api.toml",
        "--yes",
        "--header",
        &header,
    ]);
    eventually("an odd product", || {
        app.requests().iter().any(is_odd_product)
    });
    running.signal(Signal::INT);
    let run = running.wait();
    assert_eq!(
        found(run.exits(130), "POST /shops", "name"),
        json!([40, "refuse"])
    );
    assert!(project.read("api.toml").contains("max = 40"));
    assert_eq!(*records.lock().unwrap(), first_records());
}

#[test]
fn throttling_is_waited_out_and_a_dead_token_stops_the_run() {
    let after = |answer: fn(usize) -> Option<Reply>| {
        let count = AtomicUsize::new(0);
        let (app, _) = market(move |_| answer(count.fetch_add(1, Ordering::Relaxed)));
        discover(
            &Project::new(),
            &app.url(),
            &["--yes", "--only", "P* /shops", "--only", "PATCH *"],
        )
    };
    let run = after(|count| (count % 50 == 9).then(|| Reply::status(429)));
    assert_eq!(
        found(run.exits(0), "POST /shops", "name"),
        json!([40, "refuse"])
    );

    let run = after(|count| (count > 60).then(|| Reply::status(401)));
    run.exits(3).report().has(0, "bugs");
}

#[test]
fn with_no_document_it_says_where_it_looked() {
    let run = discover(
        &Project::new(),
        &Mock::start(|_| Reply::status(404)).url(),
        &["--yes"],
    );
    run.exits(2).prints("/v3/api-docs").prints("--har");
}

#[test]
fn a_recording_gives_its_operations_and_keeps_its_credentials_to_itself() {
    let (app, records) = market(|_| None);
    let entry = |method: &str, path: &str, body: Value, status: u16| {
        let content = json!({ "mimeType": "application/json", "text": body.to_string() });
        let headers = json!([
            { "name": "Authorization", "value": TOKEN },
            { "name": "Cookie", "value": "sid=c00k1e5ecret77" },
        ]);
        let mut request = json!({ "method": method, "url": format!("{}/api/v1{path}", app.url()), "headers": headers });
        if method == "POST" {
            request["postData"] = content.clone();
        }
        json!({ "request": request, "response": { "status": status, "content": content } })
    };
    let shop = json!({ "name": "corner", "open": true });
    let entries = [
        entry("POST", "/shops", shop.clone(), 201),
        entry("GET", "/shops/corner", shop, 200),
        entry("DELETE", "/shops/corner", Value::Null, 204),
    ];
    // Browsers save it with a byte order mark.
    let recording = format!("\u{feff}{}", json!({ "log": { "entries": entries } }));
    let project = Project::new().file("shop.har", recording);
    let run = project.run(&[
        "discover",
        &app.url(),
        "api.toml",
        "--yes",
        "--har",
        "shop.har",
    ]);
    assert_eq!(
        found(run.exits(0), "POST /api/v1/shops", "name"),
        json!([40, "refuse"])
    );
    assert_eq!(*records.lock().unwrap(), first_records());
    holds_no("7f3a9c1e5b2d4086", &project);
    holds_no("c00k1e5ecret77", &project);
}

#[test]
#[ignore = "needs FastAPI; run scripts/test"]
fn stock_fastapi_crashes_in_three_ways() {
    let app = Server::start(|port, _| {
        let mut command = python();
        command.args(["-m", "uvicorn", "stock:app", "--port", &port.to_string()]);
        command.args(["--app-dir", &repository("tests/apps/fastapi")]);
        command
    });
    let run = Project::new().run(&["discover", &app.url(), "api.toml", "--yes"]);
    run.exits(1)
        .probe("POST /items price (odd values)")
        .fails()
        .says("NaN");
    run.probe("POST /items name (odd values)")
        .fails()
        .says("\\ud");
    assert_eq!(found(&run, "POST /items", "extra")[1], "crash");
    assert_eq!(found(&run, "POST /items", "name"), json!([null, "none"]));
}

#[test]
#[ignore = "needs FastAPI; run scripts/test"]
fn unique_values_do_not_collide_and_a_short_one_overwrites_nothing() {
    let app = Server::start(|port, _| {
        let mut command = python();
        command.args(["-m", "uvicorn", "projects:app", "--port", &port.to_string()]);
        command.args(["--app-dir", &repository("tests/apps/fastapi")]);
        command
    });
    let run = discover(&Project::new(), &app.url(), &["--yes"]);
    assert_eq!(
        found(&run, "POST /projects", "title"),
        json!([90, "refuse"])
    );
    assert_eq!(found(&run, "POST /projects", "key"), json!([8, "refuse"]));
    assert_eq!(found(&run, "POST /books", "blurb"), json!([70, "refuse"]));
    // This one wants dates in order and in the future, and says no with a 200.
    assert_eq!(found(&run, "POST /visits", "note"), json!([50, "refuse"]));

    let log = run.report().read("exchanges.jsonl");
    assert!(!log.contains(&format!("PUT {}/countries/", app.url())));
    let doubts = run.report().list("lessons").iter();
    let about_estimates = doubts.filter(|it| it.to_string().contains("estimate"));
    assert_eq!(about_estimates.count(), 1);
}
