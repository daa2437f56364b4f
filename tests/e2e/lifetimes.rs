//! `[[lifetime]]`: a thing that expires, or that some steps end.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use serde_json::json;

use crate::support::{Mock, Project, Reply, Request, run_spec};

const LINK: &str = r#"
[[lifetime]]
name = "it"
before = { post = "/links", capture.id = "$.id" }
send = { get = "/links/{{ id }}" }
max = "3s"
"#;
const LOGOUT: &str = r#"
[[lifetime]]
name = "it"
before = { post = "/login" }
send = { get = "/me" }
ends = { post = "/logout" }
"#;

/// What else ends a link.
#[derive(Clone, Copy, PartialEq)]
enum Ending {
    Nothing,
    MakingAnother,
    UsingAnother,
}

/// Links that work once, for `seconds`.
fn links(seconds: u64, ending: Ending) -> Mock {
    let (mut links, mut made) = (HashMap::new(), 0);
    Mock::stateful(move |request| {
        if request.path() == "/links" {
            links.retain(|_, _| ending != Ending::MakingAnother);
            made += 1;
            links.insert(format!("/links/{made}"), Instant::now());
            return Reply::json(201, json!({ "id": made }));
        }
        let age = links.remove(request.path()).map(|made| made.elapsed());
        links.retain(|_, _| ending != Ending::UsingAnother);
        let works = age.is_some_and(|age| age < Duration::from_secs(seconds));
        Reply::status(if works { 200 } else { 410 })
    })
}

/// Sessions in a cookie with these `attributes`. `is_over` gets a session's age, and whether it was logged out.
fn sessions(attributes: &'static str, is_over: fn(Duration, bool) -> bool) -> Mock {
    let mut sessions: Vec<(Instant, bool)> = Vec::new();
    let number = |request: &Request| {
        request
            .header("cookie")?
            .strip_prefix("sid=")?
            .parse::<usize>()
            .ok()
    };
    Mock::stateful(move |request| match (request.path(), number(request)) {
        ("/login", _) => {
            sessions.push((Instant::now(), false));
            Reply::status(200).header(
                "Set-Cookie",
                &format!("sid={}{attributes}", sessions.len() - 1),
            )
        }
        ("/logout", Some(number)) => {
            sessions[number].1 = true;
            Reply::status(200).header("Set-Cookie", "sid=; Max-Age=0")
        }
        (_, Some(number)) if !is_over(sessions[number].0.elapsed(), sessions[number].1) => {
            Reply::status(200)
        }
        _ => Reply::status(401),
    })
}

#[test]
fn links_get_their_true_verdict_however_they_affect_each_other() {
    let rows = [
        (
            3,
            Ending::Nothing,
            0,
            "works after 2 s, and is refused after 4 s",
        ),
        (3, Ending::MakingAnother, 0, "is refused after 4 s"),
        (3, Ending::UsingAnother, 0, "is refused after 4 s"),
        (1, Ending::Nothing, 1, "expires after about 1 s, not 3 s"),
        (
            1,
            Ending::MakingAnother,
            1,
            "expires after about 1 s, not 3 s",
        ),
        (6, Ending::Nothing, 1, "expires after about 6 s, not 3 s"),
        (999, Ending::MakingAnother, 1, "still works after 7 s"),
        (999, Ending::UsingAnother, 1, "still works after 7 s"),
    ];
    std::thread::scope(|threads| {
        for (seconds, ending, code, phrase) in rows {
            threads.spawn(move || {
                let app = links(seconds, ending);
                let run = Project::with_spec(LINK).run(&[
                    "run",
                    "spec.toml",
                    "--max-wait",
                    "7s",
                    "--url",
                    &app.url(),
                ]);
                run.exits(code).probe("it").says(phrase);
            });
        }
    });
}

#[test]
fn a_wait_past_max_wait_is_not_made() {
    let run = run_spec(&links(3, Ending::Nothing).url(), &LINK.replace("3s", "15m"));
    run.exits(3)
        .probe("it")
        .is_not_tested()
        .says(r#"pass --max-wait "16m""#);
}

#[test]
fn the_request_after_a_logout_carries_the_old_cookie() {
    run_spec(&sessions("", |_, is_out| is_out).url(), LOGOUT).exits(0);
    let run = run_spec(&sessions("", |_, _| false).url(), LOGOUT);
    run.exits(1).probe("it").says("still works after `ends`");
}

#[test]
fn a_cookie_that_only_the_client_forgets_has_not_expired() {
    let spec = LOGOUT.replace(r#"ends = { post = "/logout" }"#, r#"max = "1s""#);
    let run = run_spec(&sessions("; Max-Age=1", |_, _| false).url(), &spec);
    run.exits(1).probe("it").says("still works after 4 s");
}

#[test]
fn a_thing_that_works_only_once_shows_nothing_about_ends() {
    let spec = LINK.replace(r#"max = "3s""#, r#"ends.wait = "1ms""#);
    let run = run_spec(&links(3, Ending::Nothing).url(), &spec);
    run.exits(3).probe("it").says("even without `ends`");
}

#[test]
fn a_refusal_of_everything_afterwards_proves_nothing() {
    let mut is_broken = false;
    let app = Mock::stateful(move |request| {
        is_broken |= request.path() == "/logout";
        Reply::status(if is_broken && request.path() == "/me" {
            401
        } else {
            200
        })
    });
    run_spec(&app.url(), LOGOUT)
        .exits(3)
        .probe("it")
        .says("afterwards a fresh one got");
}

#[test]
fn the_same_request_keeps_what_a_function_gave_and_what_ends_captures_anew() {
    let app = Mock::start(|_| Reply::json(200, json!({ "id": "other" })));
    let spec = r#"
        [[lifetime]]
        name = "it"
        vars.id = "first"
        send.get = "/use/{{ id }}/{{ random(8) }}"
        ends = { post = "/renew", capture.id = "$.id" }
    "#;
    run_spec(&app.url(), spec).exits(1);
    let paths: Vec<_> = app
        .requests()
        .iter()
        .map(|it| it.path().to_owned())
        .collect();
    let renewal = paths.iter().position(|it| it == "/renew").unwrap();
    assert_eq!(paths[renewal - 1], paths[renewal + 1]);
}
