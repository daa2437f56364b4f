//! What a spec says is what the server receives.

use serde_json::json;

use crate::support::{Mock, NOTES, Reply, Request, run_spec};

/// The requests of an input probe that the target answers cleanly.
fn sent(each: &str, send: &str) -> Vec<Request> {
    let mock = Mock::start(|request| Reply::accept_if(!request.text().contains("wrong")));
    let spec = format!("[[input]]\nname = 'odd'\ngood = 'plain'\neach = {each}\nsend = {send}");
    run_spec(&mock.url(), &spec).exits(0);
    mock.requests()
}

#[track_caller]
fn assert_some_body_holds(requests: &[Request], wanted: &str) {
    let bodies: Vec<_> = requests.iter().map(Request::text).collect();
    let found = bodies.iter().any(|body| body.contains(wanted));
    assert!(found, "no {wanted:?} in {bodies:#?}");
}

/// The requests of some set-up steps, which `answer` replies to.
pub fn set_up(steps: &str, answer: fn(&Request) -> Reply) -> Vec<Request> {
    let mock = Mock::start(move |request| match request.path() {
        "/notes" => Reply::accept_if(request.note_length() <= 50),
        _ => answer(request),
    });
    run_spec(&mock.url(), &[steps, NOTES].concat()).exits(0);
    let mut requests = mock.requests();
    requests.retain(|request| request.path() != "/notes");
    requests
}

#[test]
fn odd_numbers_go_into_json_as_raw_tokens() {
    let requests = sent(
        "'{{ odd_numbers() }}'",
        "{ post = '/', json = { n = '{{ value }}' } }",
    );
    let powers = [31, 63, 64].map(|bits| (1_u128 << bits).to_string());
    let tokens = ["NaN", "Infinity", "-Infinity", "1e999", "-0"].map(String::from);
    for token in tokens.iter().chain(&powers) {
        assert_some_body_holds(&requests, &format!(r#"{{"n":{token}}}"#));
    }
}

#[test]
fn nul_and_a_lone_surrogate_go_into_json_as_escapes() {
    let requests = sent(
        "'{{ odd_text() }}'",
        "{ post = '/', json = { t = '{{ value }}' } }",
    );
    assert_some_body_holds(&requests, r#"{"t":""}"#);
    assert_some_body_holds(&requests, r"\u0000");
    // A strict parser turns down a lone surrogate, and nothing else in the list.
    let lone = |r: &Request| r.json().is_null() && r.text().to_lowercase().contains(r"\ud");
    assert!(requests.iter().any(lone));
}

#[test]
fn nul_goes_into_a_body_as_a_byte() {
    let requests = sent(r#"["a\u0000b"]"#, "{ post = '/', body = '{{ value }}' }");
    assert!(requests.iter().any(|request| request.body == b"a\0b"));
}

#[test]
fn file_names_keep_their_dots_and_backslashes() {
    let send = "{ post = '/', files = { file = { name = '{{ value }}', content = 'x' } } }";
    let requests = sent("'{{ traversal_names() }}'", send);
    assert_some_body_holds(&requests, r#"filename="../../etc/passwd""#);
    assert_some_body_holds(&requests, r#"filename="..\..\"#);
}

#[test]
fn a_raw_path_is_not_normalised() {
    let paths = ["../../up", "%2e%2e/up", r"..\up", "./a//b", "%zz"];
    let requests = sent(
        &format!("{paths:?}"),
        "{ get = '/files/{{ value | raw }}' }",
    );
    let targets: Vec<_> = requests.into_iter().map(|request| request.target).collect();
    for path in paths {
        assert!(targets.contains(&format!("/files/{path}")), "{targets:?}");
    }
}

#[test]
fn a_value_in_a_url_is_percent_encoded() {
    let requests = sent(
        "['../a b?c#d&e']",
        "{ get = '/files/{{ value }}?q={{ value }}' }",
    );
    let encoded = "..%2Fa%20b%3Fc%23d%26e";
    assert_eq!(requests[1].target, format!("/files/{encoded}?q={encoded}"));
}

#[test]
fn a_line_break_in_a_value_cannot_add_a_header() {
    let each = r#"["fine", "a\r\nX-Added: 1"]"#;
    let requests = sent(each, "{ get = '/', headers = { x-note = '{{ value }}' } }");
    for request in requests {
        assert!(matches!(request.header("x-note"), Some("plain" | "fine")));
    }
}

#[test]
fn a_capture_keeps_its_type_and_is_never_expanded_again() {
    let steps = r#"
        [[setup]]
        get = "/first"
        capture = { id = "$.id", text = "$.text" }

        [[setup]]
        post = "/second"
        json = { id = "{{ id }}", label = "no. {{ id }}", text = "{{ text }}" }
    "#;
    let requests = set_up(steps, |_| {
        Reply::json(200, json!({ "id": 7, "text": "{{ 6 * 7 }}" }))
    });
    let expected = json!({ "id": 7, "label": "no. 7", "text": "{{ 6 * 7 }}" });
    assert_eq!(requests[1].json(), expected);
}

#[test]
fn the_bearer_is_sent_once_it_exists_unless_a_step_opts_out() {
    let steps = r#"
        target = { bearer = "{{ token }}" }
        setup = [
            { post = "/login", capture = { token = "$.token" } },
            { get = "/with" },
            { get = "/without", bearer = false },
        ]
    "#;
    let requests = set_up(steps, |_| Reply::json(200, json!({ "token": "abc" })));
    let sent: Vec<_> = requests.iter().map(|r| r.header("authorization")).collect();
    assert_eq!(sent, [None, Some("Bearer abc"), None]);
}

#[test]
fn cookies_stay_within_their_session() {
    let steps = r#"
        setup = [
            { get = "/one" },
            { get = "/two", session = "other" },
            { get = "/none", session = false },
            { get = "/three" },
            { get = "/four", session = "other" },
        ]
    "#;
    let requests = set_up(steps, |request| {
        Reply::status(200).header("Set-Cookie", &format!("last={}", &request.path()[1..]))
    });
    let sent: Vec<_> = requests.iter().map(|r| r.header("cookie")).collect();
    assert_eq!(sent, [None, None, None, Some("last=one"), Some("last=two")]);
}

#[test]
fn until_repeats_a_step_only_as_long_as_it_must() {
    let mut polls = 0;
    let mock = Mock::stateful(move |request| {
        polls += 1;
        Reply::accept_if(polls >= 3 && request.note_length() <= 50)
    });
    let setup = "[[setup]]\nget = '/job'\nexpect = { status = 200 }\nuntil = '60s'";
    run_spec(&mock.url(), &[setup, NOTES].concat()).exits(0);
    assert_eq!(mock.requests_to("/job").len(), 3);
}
