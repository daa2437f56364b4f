//! `[[outage]]` against mocks: its figures, its controls and its writes.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::json;

use crate::support::{Mock, Project, Reply, Request, Run, Signal, run_spec};

/// An outage called `it` that watches `/` and is brought about by a request to `/break`.
fn outage(more: &str) -> String {
    format!(
        r#"
        [[outage]]
        name = "it"
        watch = {{ get = "/", expect = {{ status = 200 }}, timeout = "3s" }}
        disturb = {{ post = "/break" }}
        {more}
        "#
    )
}

/// A service whose next `count` answers after `/break` are `symptom`.
fn failing(count: usize, symptom: fn() -> Reply) -> Mock {
    let mut left = 0;
    Mock::stateful(move |request| match request.path() {
        "/break" => {
            left = count;
            Reply::status(200)
        }
        "/" if left > 0 => {
            left -= 1;
            symptom()
        }
        _ => Reply::status(200),
    })
}

/// A service that is down from `/break` until `/mend`, and can remove things only while it is up.
fn switchable() -> Mock {
    let mut status = 200;
    Mock::stateful(move |request| {
        status = match request.path() {
            "/break" => 503,
            "/mend" => 200,
            _ => return Reply::status(status),
        };
        Reply::status(200)
    })
}

fn held(hold: &str, more: &str) -> String {
    outage(&format!("hold = \"{hold}\"\n{more}"))
        .replace(r#""/break""#, r#""/break", undo = { post = "/mend" }"#)
}

#[test]
fn every_sample_is_kept_and_with_no_promise_it_is_a_measurement() {
    let mock = failing(30, || Reply::status(503));
    let run = run_spec(&mock.url(), &outage(r#"every = "10ms""#));
    let report = run.exits(0).prints("30 requests failed").report();
    report.has(0, "tested").has(1, "measurements");
    let outage = &report.list("outages")[0];
    let samples = outage["samples"].as_array().unwrap();
    assert_eq!(samples.len(), mock.requests_to("/").len());
    assert_eq!(
        samples
            .iter()
            .filter(|it| it["outcome"] == "unhealthy")
            .count(),
        30
    );
    assert_eq!(outage["failed"], 30);
    assert!(outage["down_ms"].as_u64() >= Some(200), "{outage}");
}

#[test]
fn the_watch_goes_on_while_its_requests_hang() {
    let mock = failing(100, || Reply::Silence);
    let run = run_spec(
        &mock.url(),
        &outage("every = \"10ms\"\nmax_down = \"500ms\""),
    );
    run.exits(1).probe("it").fails().says("over the 500 ms");
    assert_eq!(run.report().list("outages")[0]["failed"], 100);
}

#[test]
fn max_down_does_not_count_the_hold() {
    let promises = "max_down = \"3s\"\nduring = { status = 503 }";
    let run = run_spec(&switchable().url(), &held("4s", promises));
    run.exits(0).probe("it").passes().has_case("during", "pass");
    assert!(run.report().list("outages")[0]["down_ms"].as_u64() > Some(3000));
}

#[test]
fn a_disturbance_that_does_nothing_is_not_tested() {
    let run = run_spec(
        &failing(0, || Reply::Die).url(),
        &outage(r#"max_down = "1s""#),
    );
    run.exits(3)
        .probe("it")
        .is_not_tested()
        .says("nothing shows");
    run.report().has(0, "outages").has(0, "measurements");
}

/// A service that never fails, and whose `/started` changes when `changes` says so.
fn witnessed(changes: fn(&Request) -> bool, promise: &str) -> Run {
    let mut started = 0;
    let mock = Mock::stateful(move |request| {
        started += u32::from(changes(request));
        Reply::json(200, json!({ "started": started }))
    });
    let witness = r#"witness = { get = "/started", pick = "$.started" }"#;
    run_spec(&mock.url(), &outage(&format!("{witness}\n{promise}")))
}

#[test]
fn a_witness_shows_a_restart_that_cost_nothing() {
    let run = witnessed(|request| request.path() == "/break", r#"max_down = "10s""#);
    run.exits(0).probe("it").passes();
}

#[test]
fn a_witness_that_changes_by_itself_shows_nothing() {
    let run = witnessed(|_| true, r#"max_down = "10s""#);
    run.exits(3).probe("it").is_not_tested().says("by itself");
}

#[test]
fn during_is_not_tested_unless_a_request_met_the_service_down() {
    let run = witnessed(
        |request| request.path() == "/break",
        "during = { status = 503 }",
    );
    run.exits(3).probe("it").is_not_tested().says("never tried");
}

#[test]
fn a_service_that_is_not_steady_is_not_disturbed() {
    let requests = AtomicUsize::new(0);
    let flaky =
        Mock::start(move |_| Reply::accept_if(requests.fetch_add(1, Ordering::SeqCst) % 3 < 2));
    let run = run_spec(&flaky.url(), &outage(r#"max_down = "10s""#));
    run.exits(3)
        .probe("it")
        .is_not_tested()
        .says("no disturbance");
    assert!(flaky.requests_to("/break").is_empty());
}

#[test]
fn a_rate_limit_is_not_downtime() {
    let run = run_spec(
        &failing(3, || Reply::status(429)).url(),
        &outage(r#"max_down = "1ms""#),
    );
    run.exits(3).probe("it").is_not_tested().says("429");
    run.report().has(0, "left_behind");
}

#[test]
fn after_an_interrupt_or_a_kill_the_service_is_mended_before_anything_is_removed() {
    for signal in [Signal::INT, Signal::KILL] {
        let mock = switchable();
        let writes = r#"
            write = { put = "/{{ index }}", undo = { delete = "/{{ index }}" } }
            survives = { get = "/{{ index }}" }
        "#;
        let project = Project::with_spec(&held("1m", writes));
        let mut running = project.spawn(&["run", "spec.toml", "--url", &mock.url()]);
        mock.wait_for("/break");
        running.signal(signal);
        running.wait();
        project.run(&["clean"]).exits(0);
        let requests = mock.requests();
        let first = requests
            .iter()
            .find(|it| it.path() == "/mend" || it.method == "DELETE");
        assert_eq!(first.unwrap().path(), "/mend");
    }
}

#[test]
fn clean_mends_the_service_before_it_turns_to_another_tester() {
    let mock = switchable();
    let other = r#"
        setup = { post = "/thing", undo = { delete = "/thing" } }
        check = { name = "up", send = { get = "/" }, expect = 200, control = { send = { run = ["false"] } } }
    "#;
    let project = Project::new()
        .file("a.toml", other)
        .file("z.toml", held("1m", ""));
    let mut running = project.spawn(&["run", "a.toml", "z.toml", "--url", &mock.url()]);
    mock.wait_for("/break");
    running.signal(Signal::KILL);
    running.wait();
    project.run(&["clean"]).exits(0);
    assert_eq!(
        mock.requests().last().unwrap().route(),
        ("DELETE", "/thing")
    );
}

#[test]
fn a_service_that_stays_down_is_named_first_and_excuses_other_targets() {
    let dead = failing(usize::MAX, || Reply::status(503));
    let front = Mock::start(|request| Reply::status(if request.path() == "/" { 502 } else { 404 }));
    let spec =
        |mock: &Mock, probe: &str| format!("target = {{ url = \"{}\" }}\n{probe}", mock.url());
    let check = r#"check = { name = "front", phase = "last", send = { get = "/" }, expect = 200, control = { send = { get = "/no" } } }"#;
    let project = Project::new()
        .file("a.toml", spec(&dead, &outage(r#"patience = "1s""#)))
        .file("b.toml", spec(&front, check));
    let run = project.run(&["run", "a.toml", "b.toml"]);
    run.exits(1).probe("it").fails().says("did not come back");
    run.probe("front").is_not_tested().says("which may be why");
    assert!(run.stdout.find("STILL DOWN").unwrap() < run.stdout.find("Bug (").unwrap());
    assert!(
        run.tester("a")
            .read("report.html")
            .contains("<h1>A service was left down")
    );
}

#[test]
fn a_service_that_stays_down_is_not_asked_to_remove_every_write() {
    let mock = switchable();
    let writes = r#"
        patience = "1s"
        write = { put = "/{{ index }}", undo = { delete = "/{{ index }}" } }
        survives = { get = "/{{ index }}" }
    "#;
    let run = run_spec(&mock.url(), &outage(writes));
    run.exits(1).prints("`fencepost clean` tries again");
    let removals = mock
        .requests()
        .into_iter()
        .filter(|it| it.method == "DELETE");
    assert_eq!(removals.count(), 1);
}

/// What a store does besides keeping notes.
#[derive(Clone, Copy, PartialEq)]
enum Store {
    Keeps,
    /// `/break` loses the last three, and their ids are given out again.
    ReusesIds,
    FindsAnything,
    FindsNothing,
    /// After `/break`, lookups get a 500.
    CannotRead,
}

fn write_to(store: Store) -> Run {
    let (mut notes, mut failures, mut is_broken) = (0_usize, 0, false);
    let mock = Mock::stateful(move |request| match request.route() {
        (_, "/break") => {
            notes = notes.saturating_sub(if store == Store::ReusesIds { 3 } else { 0 });
            (failures, is_broken) = (1, true);
            Reply::status(200)
        }
        (_, "/") => Reply::accept_if(std::mem::take(&mut failures) == 0),
        ("POST", _) => {
            notes += 1;
            Reply::json(201, json!({ "id": notes }))
        }
        (_, path) => Reply::status(match store {
            Store::FindsAnything => 200,
            Store::FindsNothing => 404,
            Store::CannotRead if is_broken => 500,
            _ if (1..=notes).contains(&path[1..].parse().unwrap()) => 200,
            _ => 404,
        }),
    });
    let writes = r#"
        write = { post = "/notes", body = "{{ unique }}", capture = { id = "$.id" } }
        survives = { get = "/{{ id }}", expect = { status = 200 } }
    "#;
    run_spec(&mock.url(), &outage(writes))
}

#[test]
fn every_acknowledged_write_is_looked_up() {
    write_to(Store::Keeps)
        .exits(0)
        .probe("it")
        .passes()
        .says("kept");
}

#[test]
fn a_lost_write_does_not_hide_behind_a_later_one_with_its_id() {
    write_to(Store::ReusesIds)
        .exits(1)
        .probe("it")
        .fails()
        .says("3 of ");
}

#[test]
fn a_lookup_that_cannot_tell_proves_neither_a_loss_nor_none() {
    for (store, reason) in [
        (Store::FindsAnything, "never happened"),
        (Store::FindsNothing, "even before"),
        (Store::CannotRead, "could not be looked up"),
    ] {
        write_to(store)
            .exits(3)
            .probe("it")
            .is_not_tested()
            .says(reason);
    }
}

#[test]
fn an_outage_that_could_not_be_measured_is_refused_at_load() {
    for (more, complaint) in [
        (r#"every = "0s""#, "at least a millisecond"),
        ("every = \"1ms\"\npatience = \"1h\"", "100000 samples"),
        (r#"hold = "1s""#, "no step of `disturb`"),
        (r#"write = { post = "/" }"#, "needs `survives`"),
        (r#"survives = { get = "/" }"#, "needs `write`"),
        (r#"witness = { pick = "$.started" }"#, "needs a step"),
        ("during = {}", "empty"),
    ] {
        let mock = switchable();
        run_spec(&mock.url(), &outage(more))
            .exits(2)
            .prints(complaint);
        assert_eq!(mock.connections(), 0);
    }
}

#[test]
fn a_watch_too_slow_to_see_max_down_broken_cannot_pass_it() {
    let promise = "every = '500ms'\nmax_down = '100ms'";
    let run = witnessed(|request| request.path() == "/break", promise);
    run.exits(3).probe("it").is_not_tested().says("could miss");
}

#[test]
fn a_witness_that_ticks_slowly_shows_nothing() {
    // It is the same for the two looks before the disturbance, and moves on at each one after.
    let mut looks = 0_u32;
    let mock = Mock::stateful(move |request| {
        looks += u32::from(request.path() == "/clock");
        Reply::text(200, looks.max(2).to_string())
    });
    let run = run_spec(
        &mock.url(),
        &outage("witness.get = '/clock'\nmax_down = '10s'"),
    );
    run.exits(3).probe("it").is_not_tested().says("by itself");
}

#[test]
fn writes_that_are_acknowledged_with_no_id_are_not_called_kept() {
    let (mut down, mut written) = (0, 0);
    let mock = Mock::stateful(move |request| match request.path() {
        "/break" => {
            down = 3;
            Reply::status(200)
        }
        "/" if down > 0 => {
            down -= 1;
            Reply::status(503)
        }
        "/" => Reply::status(200),
        "/notes" if down > 0 => Reply::json(200, json!({ "queued": true })),
        "/notes" => {
            written += 1;
            Reply::json(200, json!({ "id": written }))
        }
        id => Reply::accept_if(id[1..].parse().is_ok_and(|id: u64| id <= written)),
    });
    let writes = "write = [{ wait = '20ms' }, { post = '/notes', capture.id = '$.id' }]\nsurvives.get = '/{{ id }}'";
    run_spec(&mock.url(), &outage(writes))
        .exits(3)
        .probe("it")
        .is_not_tested()
        .says("cannot be looked up");
}

#[test]
fn a_disturbance_that_fails_half_way_is_undone() {
    let mock = switchable();
    let spec = outage("").replace(r#"post = "/break""#, "run = ['false'], undo.post = '/mend'");
    run_spec(&mock.url(), &spec)
        .exits(3)
        .probe("it")
        .is_not_tested();
    assert_eq!(mock.requests_to("/mend").len(), 1);
}
