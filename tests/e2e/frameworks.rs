//! Stock FastAPI, Django REST framework and django-axes. curl confirms each edge.

use crate::support::{Server, curl, curl_json, last_accepted, python, repository};

fn fastapi() -> Server {
    Server::start(|port, _| {
        let mut command = python();
        command.args(["-m", "uvicorn", "app:app", "--host", "127.0.0.1"]);
        command.args(["--port", &port.to_string()]);
        command.args(["--app-dir", &repository("tests/apps/fastapi")]);
        command
    })
}

fn django(script: &str, args: &[&str]) -> Server {
    Server::start(|port, _| {
        let mut command = python();
        command.arg(repository(&format!("tests/apps/django/{script}")));
        command.arg(port.to_string()).args(args);
        command
    })
}

fn rest_framework() -> Server {
    django("rest.py", &[])
}

fn post_entry(server: &Server, field: &str, json: &str) -> u16 {
    let body = format!(r#"{{"{field}":{json}}}"#);
    curl_json(&(server.url() + "/entries"), &body)
}

fn declared_bounds_hold(server: &Server) {
    let title = |n| post_entry(server, "title", &format!(r#""{}""#, "🦀".repeat(n)));
    let tags = |n| post_entry(server, "tags", &format!("{:?}", vec!["t"; n]));
    let stars = |n: usize| post_entry(server, "stars", &n.to_string());
    assert_eq!(last_accepted(98, 102, title), 100);
    assert_eq!(last_accepted(3, 7, tags), 5);
    assert_eq!(last_accepted(8, 12, stars), 10);

    let run = server.run("tests/apps/entries.toml");
    run.exits(0).probe("title").has_case("wide above", "pass");
    for name in ["title", "tags", "stars", "hours"] {
        run.probe(name).passes();
    }
}

/// The depth depends on the interpreter's stack, so only curl can say what to expect.
fn deep_nesting_crashes(server: &Server) {
    let nested = |depth: usize| {
        let (open, close) = (r#"{"a":"#.repeat(depth), "}".repeat(depth));
        let body = format!(r#"{{"content":{open}1{close}}}"#);
        curl_json(&(server.url() + "/documents"), &body)
    };
    let edge = last_accepted(1, 5000, nested);
    assert_eq!(nested(edge as usize + 1), 500);

    let run = server.run("tests/apps/depth.toml");
    let nesting = run.exits(1).probe("nesting").fails().has_edge(edge);
    nesting.says(&format!("answers 500 from depth {}", edge + 1));
}

fn longest_form_field(server: &Server, near: u32) -> u32 {
    let url = server.url() + "/comments";
    last_accepted(near - 8, near + 8, |n| {
        curl(&url, &[], &format!("text={}", "a".repeat(n)))
    })
}

#[test]
#[ignore = "needs FastAPI; run scripts/test"]
fn fastapi_keeps_its_declared_bounds() {
    declared_bounds_hold(&fastapi());
}

#[test]
#[ignore = "needs FastAPI; run scripts/test"]
fn fastapi_crashes_in_a_band_of_depths() {
    deep_nesting_crashes(&fastapi());
}

#[test]
#[ignore = "needs FastAPI; run scripts/test"]
fn fastapi_counts_an_encoded_fields_name_against_its_size() {
    let server = fastapi();
    let edge = longest_form_field(&server, 1 << 20);
    assert_eq!(edge, (1 << 20) - 4);

    let run = server.run("tests/apps/fastapi/form.toml");
    run.exits(1).probe("encoded field").fails().has_edge(edge);
    run.probe("multipart field").passes();
}

/// Its 422 quotes the value that it refuses, and these values cannot be written as JSON.
#[test]
#[ignore = "needs FastAPI; run scripts/test"]
fn fastapi_crashes_on_non_finite_numbers_and_lone_surrogates() {
    let server = fastapi();
    for number in ["NaN", "Infinity", "-Infinity", "1e999"] {
        assert_eq!(post_entry(&server, "hours", number), 500, "{number}");
    }
    assert_eq!(post_entry(&server, "title", r#""\ud800""#), 500);

    let run = server.run("tests/apps/odd-values.toml");
    let hours = run.exits(1).probe("odd hours").fails();
    let titles = run.probe("odd titles").fails();
    for number in ["NaN", "Infinity", "-Infinity", "1e999"] {
        hours.has_case(number, "fail");
    }
    hours.has_case("-0", "pass");
    titles.require(titles.failed_cases() == 1, "fail on one value only");
}

#[test]
#[ignore = "needs Django; run scripts/test"]
fn rest_framework_keeps_its_declared_bounds() {
    declared_bounds_hold(&rest_framework());
}

#[test]
#[ignore = "needs Django; run scripts/test"]
fn rest_framework_crashes_past_a_depth() {
    deep_nesting_crashes(&rest_framework());
}

#[test]
#[ignore = "needs Django; run scripts/test"]
fn rest_framework_answers_odd_values_cleanly() {
    let run = rest_framework().run("tests/apps/odd-values.toml");
    run.exits(0).probe("odd hours").passes();
    run.probe("odd titles").passes();
}

#[test]
#[ignore = "needs Django; run scripts/test"]
fn rest_framework_throttles_after_five() {
    let server = rest_framework();
    let statuses = [(); 6].map(|()| curl(&(server.url() + "/rationed"), &[], ""));
    assert_eq!(statuses, [200, 200, 200, 200, 200, 429]);

    let run = rest_framework().run("tests/apps/django/throttle.toml");
    run.exits(0).probe("throttle").passes();
}

#[test]
#[ignore = "needs Django; run scripts/test"]
fn django_limits_the_whole_form() {
    let server = rest_framework();
    let edge = longest_form_field(&server, 2_621_440);
    assert_eq!(edge, 2_621_435);

    let run = server.run("tests/apps/django/form.toml");
    run.exits(1).probe("one field").fails().has_edge(edge);
    run.probe("whole form").passes();
}

#[test]
#[ignore = "needs Django; run scripts/test"]
fn a_form_login_with_a_csrf_cookie_and_field_opens_a_session() {
    let run = rest_framework().run("tests/apps/django/session.toml");
    run.exits(0).probe("private title").passes();
    run.probe("the token is needed").passes();
    run.probe("the session is needed").passes();
}

#[test]
#[ignore = "needs django-axes; run scripts/test"]
fn axes_locks_one_attempt_sooner_than_its_limit_reads() {
    let server = django("lockout.py", &["username"]);
    let csrf = "a".repeat(32);
    let cookie = format!("csrftoken={csrf}");
    let form = format!("username=eve&password=wrong&csrfmiddlewaretoken={csrf}");
    let statuses = [(); 3].map(|()| curl(&(server.url() + "/login"), &["-b", &cookie], &form));
    assert_eq!(statuses, [200, 200, 429]);

    let run = server.run("tests/apps/django/wrong-lockout.toml");
    run.exits(1).probe("three failures").fails().has_edge(2);
}

#[test]
#[ignore = "needs django-axes; run scripts/test"]
fn axes_spares_a_bystander_only_when_it_locks_by_name() {
    let by_name = django("lockout.py", &["username"]).run("tests/apps/django/lockout.toml");
    by_name.exits(0).probe("two failures").passes();

    let by_address = django("lockout.py", &["ip_address"]).run("tests/apps/django/lockout.toml");
    let lock = by_address.exits(1).probe("two failures").fails();
    lock.has_case("above", "pass");
}
