//! `[[access]]`, and a check's `unchanged` and `refused`.

use serde_json::json;

use crate::support::{Mock, Project, Reply, Request, Run, run_spec};

const NOTE: &str = r#"
[target]
bearer = "owner-token"
headers = { Accept = "application/json", X-Api-Key = "key-of-the-owner" }

[[setup]]
post = "/login"

[[access]]
name = "note"
actors = { anonymous = {}, stranger = { bearer = "stranger-token" }, owner = { bearer = true } }
signed_in = { get = "/me" }
unchanged = { get = "/note" }
routes = [{ get = "/note", allow = "owner" }, { put = "/note", body = "edited", allow = ["owner"] }]
"#;

fn caller(request: &Request) -> &str {
    let token = request.header("authorization").unwrap_or_default();
    token
        .trim_start_matches("Bearer ")
        .trim_end_matches("-token")
}

/// An app with one note, in which `stranger` answers for the stranger, and may change the note.
fn notes(mut stranger: impl FnMut(&Request, &mut String) -> Reply + Send + 'static) -> Mock {
    let mut note = "first".to_owned();
    Mock::stateful(move |request| match (caller(request), request.route()) {
        ("", _) => Reply::status(401),
        (_, (_, "/login")) => Reply::status(200).header("Set-Cookie", "session=of-the-owner"),
        (_, (_, "/me")) => Reply::status(200),
        ("owner", ("PUT", "/note")) => {
            note = request.text();
            Reply::json(200, json!({ "ok": true }))
        }
        ("owner", (_, "/note")) => Reply::json(200, json!({ "note": note })),
        ("owner", _) => Reply::status(404),
        _ => stranger(request, &mut note),
    })
}

fn titles(run: &Run) -> Vec<&str> {
    let bugs = run.report().list("bugs").iter();
    bugs.map(|bug| bug["title"].as_str().unwrap()).collect()
}

#[test]
fn an_actor_sends_its_own_credentials_and_none_of_the_testers() {
    let app = notes(|_, _| Reply::status(403));
    let run = run_spec(&app.url(), NOTE);
    run.exits(0)
        .probe("note")
        .passes()
        .has_claim("unchanged", "proved");
    run.prints("            anonymous     stranger      owner\n")
        .prints("PUT /note   ✓ deny  401   ✓ deny  403   ✓ allow 200\n");
    assert!(
        run.report()
            .read("report.html")
            .contains("<code>PUT &#x2f;note</code>")
    );
    for request in app.requests().iter().filter(|it| caller(it) != "owner") {
        assert_eq!(
            [request.header("cookie"), request.header("x-api-key")],
            [None; 2]
        );
        assert_eq!(request.header("accept"), Some("application/json"));
    }
}

#[test]
fn each_hole_is_a_bug_of_its_own() {
    let app = notes(|request, note| match request.route() {
        ("GET", _) => Reply::json(200, json!({ "note": note })),
        _ => {
            *note = request.text();
            Reply::status(403)
        }
    });
    let run = run_spec(&app.url(), NOTE);
    assert_eq!(
        titles(run.exits(1)),
        [
            "note: stranger can GET /note (status 200)",
            "note: stranger gets status 403 for PUT /note, and it takes effect all the same"
        ]
    );
    assert!(run.report().read("bugs/1.sh").contains("/note"));
}

#[test]
fn a_crash_is_no_denial() {
    let run = run_spec(&notes(|_, _| Reply::status(500)).url(), NOTE);
    run.exits(1)
        .probe("note")
        .says("stranger gets status 500 for GET /note");
}

#[test]
fn an_answer_that_may_be_a_denial_is_no_bug_and_no_pass() {
    type Answer = fn() -> Reply;
    let answers: [(Answer, &str); 4] = [
        (
            || Reply::status(302).header("Location", "/sign-in"),
            "headers.location.contains",
        ),
        (
            || Reply::json(200, json!({ "ok": false })),
            "unlike the reply",
        ),
        (
            || Reply::text(200, "<h1>No</h1>").header("Content-Type", "text/html"),
            "unlike the reply",
        ),
        (|| Reply::status(429), "429"),
    ];
    for (answer, phrase) in answers {
        let run = run_spec(&notes(move |_, _| answer()).url(), NOTE);
        run.exits(3).probe("note").is_not_tested().says(phrase);
    }
}

#[test]
fn a_mistake_in_the_spec_leaves_no_pass() {
    for (from, to, phrase) in [
        (
            "\"stranger-token\"",
            "\"-token\"",
            "not signed in at the start",
        ),
        (
            "\"stranger-token\"",
            "\"owner-token\"",
            "send the same credentials",
        ),
        (
            "put = \"/note\"",
            "put = \"/nope\"",
            "no allowed actor succeeds at PUT /nope",
        ),
        (
            "unchanged = { get = \"/note\"",
            "unchanged = { get = \"/me\"",
            "no allowed request changes",
        ),
    ] {
        let run = run_spec(
            &notes(|_, _| Reply::status(403)).url(),
            &NOTE.replace(from, to),
        );
        run.exits(3).probe("note").is_not_tested().says(phrase);
    }
}

#[test]
fn a_token_that_dies_on_the_way_proves_no_denial() {
    let mut is_alive = true;
    let app = Mock::stateful(move |request| {
        is_alive &= request.path() != "/note";
        let is_let_in = caller(request) == "owner" || caller(request) == "stranger" && is_alive;
        Reply::status(if is_let_in { 200 } else { 401 })
    });
    let run = run_spec(&app.url(), &NOTE.replace("unchanged", "# "));
    run.exits(3)
        .probe("note")
        .says("not signed in at the end")
        .has_claim("denied", "not tested");
}

#[test]
fn a_thing_that_the_first_allowed_actor_deletes_is_no_bug_of_the_second() {
    let mut exists = true;
    let app = Mock::stateful(move |request| match (caller(request), request.route()) {
        ("", _) => Reply::status(401),
        (_, ("DELETE", _)) => Reply::status(if std::mem::take(&mut exists) {
            204
        } else {
            404
        }),
        _ => Reply::status(200),
    });
    let spec = NOTE.split("unchanged").next().unwrap().to_owned();
    let route = r#"routes = [{ delete = "/note", allow = ["owner", "stranger"] }]"#;
    run_spec(&app.url(), &(spec + route))
        .exits(3)
        .probe("note")
        .says("let `before` make");
}

#[test]
fn a_wrong_grid_is_refused_with_its_line() {
    for (from, to, message) in [
        (
            "allow = \"owner\"",
            "allow = \"onwer\"",
            "no actor called `onwer`",
        ),
        (", allow = \"owner\"", "", "this route needs `allow`"),
        ("body = \"edited\"", "bearer = \"x\"", "takes no `bearer`"),
        (
            "get = \"/note\", allow",
            "wait = \"1s\", allow",
            "a route must be a request",
        ),
        ("signed_in", "# ", "needs `signed_in`"),
        (
            "stranger = { bearer",
            "stranger = { baerer",
            "did you mean `bearer`",
        ),
    ] {
        let project = Project::with_spec(&NOTE.replace(from, to));
        let run = project.run(&["plan", "spec.toml", "--url", "http://127.0.0.1:1"]);
        run.exits(2).prints(message).prints("spec.toml:");
    }
}

const EDIT: &str = r#"
target.bearer = "owner-token"

[[check]]
name = "edit"
vars.asker = "stranger-token"
send = { put = "/note", body = "edited", bearer = "{{ asker }}" }
expect = 403
unchanged.get = "/note"
control.vars.asker = "owner-token"
"#;

#[test]
fn a_checks_unchanged_finds_a_refusal_that_takes_effect() {
    let run = run_spec(&notes(|_, _| Reply::status(403)).url(), EDIT);
    run.exits(0).probe("edit").has_claim("unchanged", "proved");

    let app = notes(|request, note| {
        *note = request.text() + " by a stranger";
        Reply::status(403)
    });
    run_spec(&app.url(), EDIT)
        .exits(1)
        .probe("edit")
        .says("takes effect all the same");

    // The control then has nothing left to change, and the case's change stands.
    let app = notes(|request, note| {
        *note = request.text();
        Reply::status(403)
    });
    run_spec(&app.url(), EDIT)
        .exits(1)
        .probe("edit")
        .has_claim("unchanged", "broken");

    let blind = EDIT.replace("unchanged.get = \"/note\"", "unchanged.get = \"/me\"");
    let run = run_spec(&notes(|_, _| Reply::status(403)).url(), &blind);
    run.exits(3)
        .probe("edit")
        .says("the control does not change");
}

#[test]
fn with_refused_a_check_can_fail_on_a_401_or_a_429() {
    let spec = r#"
        [[check]]
        name = "still let in"
        send = { get = "/note", bearer = "stranger-token" }
        expect = 200
        control.send.get = "/note"
    "#;
    for status in [401, 429] {
        let app = notes(move |_, _| Reply::status(status));
        run_spec(&app.url(), spec)
            .exits(3)
            .prints("name it in `refused`");
        let named = format!("{spec}refused = {status}");
        run_spec(&app.url(), &named)
            .exits(1)
            .probe("still let in")
            .fails();
    }
}
