//! A fail is confirmed before it is reported: ordinary apps draw no false alarm, and broken ones still fail.

use std::{
    collections::HashSet,
    time::{Duration, Instant},
};

use serde_json::json;

use crate::support::{Mock, Project, Reply, Request, Run, Signal, eventually, run_spec};

const TITLE: &str = "[[limit]]\nname = 'it'\nmax = 20\nunit = 'chars'\nsend = { post = '/api/notes', \
     json.title = '{{ value }}' }\n";

fn fits(request: &Request) -> bool {
    request.string("title").chars().count() <= 20
}

fn title(mock: &Mock, keys: &str) -> Run {
    run_spec(&mock.url(), &[TITLE, keys].concat())
}

#[test]
fn a_proxy_error_is_a_bug_only_if_it_repeats() {
    let failing = |times: usize, reply: fn() -> Reply| {
        let mut failed = 0;
        Mock::stateful(move |request| match request.string("title").len() {
            21 if failed < times => {
                failed += 1;
                reply()
            }
            _ => Reply::accept_if(fits(request)),
        })
    };
    title(&failing(1, || Reply::status(502)), "").exits(0);
    title(&failing(99, || Reply::status(502)), "")
        .exits(1)
        .prints("answers 502");
    title(
        &failing(99, || Reply::status(503).header("Retry-After", "9")),
        "",
    )
    .exits(3);
    let once = title(&failing(1, || Reply::status(500)), "");
    once.exits(1).probe("it").says("1 of 3 times").has_no_edge();
}

#[test]
fn a_refusal_that_does_not_repeat_is_not_tested() {
    let mut is_first = true;
    let mock = Mock::stateful(move |request| {
        let is_stray = request.string("title").len() == 19 && std::mem::take(&mut is_first);
        Reply::accept_if(fits(request) && !is_stray)
    });
    title(&mock, "").exits(3).probe("it").says("sent again");
}

#[test]
fn an_edge_that_moves_gets_no_number() {
    // Past 25 characters, each size is accepted the first time only.
    let mut known = HashSet::new();
    let mock = Mock::stateful(move |request| {
        let length = request.string("title").chars().count();
        Reply::accept_if(length <= 25 || length < 30 && known.insert(length))
    });
    title(&mock, "")
        .exits(1)
        .probe("it")
        .says("unstable")
        .has_no_edge();
}

#[test]
fn a_replica_that_lags_is_waited_for_and_a_cut_behind_it_is_still_found() {
    let lagging = |lag: Duration, kept: usize| {
        let mut writes: Vec<(Instant, String)> = Vec::new();
        Mock::stateful(move |request| {
            if request.method == "GET" {
                let seen = writes
                    .iter()
                    .rfind(|(at, _)| at.elapsed() >= lag)
                    .or(writes.first());
                return Reply::json(200, json!({ "title": seen.map(|(_, title)| title) }));
            }
            writes.extend(fits(request).then(|| {
                (
                    Instant::now(),
                    request.string("title").chars().take(kept).collect(),
                )
            }));
            Reply::accept_if(fits(request))
        })
    };
    let stored = "stored = { get = '/', pick = '$.title' }\nskip = ['wide', 'newlines', 'packed']";
    title(&lagging(Duration::from_millis(200), 20), stored).exits(0);
    title(&lagging(Duration::from_millis(200), 12), stored)
        .exits(1)
        .probe("it")
        .has_edge(12);
    title(&lagging(Duration::MAX, 20), stored)
        .exits(3)
        .prints("earlier value");
}

#[test]
fn a_page_that_every_path_gets_is_no_acceptance() {
    let app = |saved: &'static str| {
        let mut nonce = 0;
        Mock::stateful(move |request| {
            nonce += 1;
            let heading = if request.path() == "/api/notes" {
                saved
            } else {
                "App"
            };
            Reply::text(200, format!("<h1>{heading}</h1><script nonce=n{nonce}>"))
                .header("Content-Type", "text/html")
        })
    };
    title(&app("App"), "")
        .exits(3)
        .probe("it")
        .says("made-up path");
    title(&app("Saved"), "")
        .exits(1)
        .probe("it")
        .says("not enforced");
}

#[test]
fn a_200_that_is_unlike_the_good_one_shows_the_accepted_to_write() {
    let mock = Mock::start(|request| Reply::json(200, json!({ "ok": fits(request) })));
    let advice = r#"accepted = { json = { "$.ok" = true } }"#;
    title(&mock, "").exits(3).probe("it").says(advice);
    title(&mock, &format!("{advice}\nrefused.json.'$.ok' = false")).exits(0);
}

#[test]
fn a_202_is_an_acceptance_only_if_the_app_refuses_at_once_elsewhere() {
    title(&Mock::start(|_| Reply::status(202)), "").exits(3);
    title(&Mock::start(|_| Reply::status(202)), "accepted = 202").exits(1);
    let late = Mock::start(|request| {
        Reply::status(if request.string("title").chars().count() <= 30 {
            202
        } else {
            422
        })
    });
    title(&late, "").exits(1).probe("it").has_edge(30);
}

#[test]
fn a_list_is_tried_with_different_items_before_it_is_blamed() {
    let tags = |most: usize| {
        let mock = Mock::start(move |request| {
            let distinct: HashSet<_> = request
                .json()
                .as_array()
                .unwrap()
                .iter()
                .map(|it| it.to_string())
                .collect();
            Reply::accept_if(distinct.len() <= most)
        });
        run_spec(
            &mock.url(),
            "[[limit]]\nname = 'it'\nmax = 5\nunit = 'items'\nsend = { post = '/', \
                 json = '{{ value }}' }",
        )
    };
    tags(5).exits(0);
    tags(7).exits(1).probe("it").has_edge(7);
}

#[test]
fn a_missing_limit_is_told_from_a_silent_cut_and_a_dropped_value() {
    let keeping = |keep: fn(String) -> Option<String>| {
        let mock = Mock::start(move |request| {
            Reply::json(200, json!({ "title": keep(request.string("title")) }))
        });
        title(&mock, "stored.pick = '$.title'\nskip = ['packed']")
    };
    keeping(Some).probe("it").fails().says("not enforced");
    keeping(|it| Some(it.chars().take(30).collect()))
        .probe("it")
        .says("silently cuts")
        .has_edge(30);
    keeping(|it| (it.chars().count() <= 20).then_some(it))
        .probe("it")
        .says("drops the value whole");
}

#[test]
fn the_search_looks_four_times_as_far_and_names_a_round_body() {
    let mock = Mock::start(|request| Reply::accept_if(request.size <= 4 << 20));
    let spec = TITLE.replace("20", "1100000") + "skip = ['far']";
    run_spec(&mock.url(), &spec)
        .probe("it")
        .has_edge((4 << 20) - 12)
        .says("the whole body is 4 MiB");
}

#[test]
fn a_crash_on_the_value_is_a_fail_though_a_poll_follows() {
    let mock = Mock::start(|request| match request.method.as_str() {
        "POST" if !fits(request) => Reply::status(500),
        _ => Reply::status(200),
    });
    let spec = "[[limit]]\nname = 'it'\nmax = 20\nunit = 'chars'\nsend = [{ post = '/', \
         json.title = '{{ value }}' }, { get = '/task' }]";
    run_spec(&mock.url(), spec)
        .exits(1)
        .probe("it")
        .says("answers 500 from 21");
}

#[test]
fn no_search_waits_past_the_longest_wait() {
    let spec = "[[limit]]\nname = 'it'\nmax = 1\nunit = 'number'\ngood = 0\nsend = [{ wait = \
         '{{ value }}s' }, { get = '/' }]";
    let mock = Mock::start(|_| Reply::status(200));
    let run = Project::with_spec(spec).run(&[
        "run",
        "spec.toml",
        "--max-wait",
        "1s",
        "--url",
        &mock.url(),
    ]);
    run.exits(1).probe("it").has_no_edge();
}

#[test]
fn a_fail_stays_in_the_report_when_its_search_is_interrupted() {
    let mock = Mock::start(
        |request| match request.query("size").unwrap().parse().unwrap() {
            ..=40 => Reply::status(200),
            _ => Reply::Silence,
        },
    );
    let spec = TITLE.replace("/api/notes", "/?size={{ n }}");
    let mut running = Project::with_spec(&spec).spawn(&["run", "spec.toml", "--url", &mock.url()]);
    let is_searching = |request: &Request| request.query("size").is_some_and(|it| it.len() > 2);
    eventually("the search begins", || {
        mock.requests().iter().any(is_searching)
    });
    running.signal(Signal::INT);
    running.wait().exits(130).probe("it").fails();
}
