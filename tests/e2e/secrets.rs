//! No secret reaches a file or the terminal, even from a target that repeats all it is told.

use std::fs;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::json;

use crate::support::{Mock, Project, Reply, Request, Run, run_spec};

/// Every encoding changes the punctuation but leaves the words, so a search for those finds all.
const PASSWORD: &str = r#"Zebra71 "/\é&+%=<'> Fjord93"#;
const PASSWORD_WORDS: [&str; 2] = ["Zebra71", "Fjord93"];

/// A check that fails, so that its reply is shown as a bug.
fn failing(send: &str) -> String {
    format!(
        "\n[[check]]\nname = 'echo'\nsend = {send}\nexpect = {{ text = 'something else' }}\n\
         control = {{ send = {{ get = '/control' }} }}"
    )
}

fn echo(request: &Request) -> Reply {
    let (target, headers, body) = (&request.target, &request.headers, request.text());
    let headers: String = headers.iter().map(|(k, v)| format!("{k}: {v}\n")).collect();
    Reply::text(200, format!("Echoed {target}\n{body}\n{headers}"))
}

/// Asserts that the run failed and kept the reply, but none of `secrets`.
#[track_caller]
fn assert_hidden(run: &Run, secrets: &[&str]) {
    assert!(
        run.exits(1)
            .report()
            .read("exchanges.jsonl")
            .contains("Echoed")
    );
    let files = run.project.files_under("test-results").into_iter();
    let written = files.map(|file| String::from_utf8_lossy(&fs::read(file).unwrap()).into_owned());
    for text in written.chain([run.stdout.clone(), run.stderr.clone()]) {
        for secret in secrets {
            let leak = text
                .lines()
                .find(|line| line.contains(secret))
                .unwrap_or("");
            assert!(leak.is_empty(), "{secret} leaks in {leak:.2000}");
        }
    }
}

fn run_with_password(mock: &Mock, send: &str, flags: &[&str]) -> Run {
    let spec = format!("[vars]\npassword = '{{{{ env.PASS }}}}'{}", failing(send));
    let project = Project::with_spec(&spec).env("PASS", PASSWORD);
    project.run(&[&["run", "spec.toml", "--url", &mock.url()], flags].concat())
}

#[test]
fn a_password_is_masked_however_it_was_sent() {
    let basic = STANDARD.encode(format!("ada:{PASSWORD}"));
    for send in [
        "{ post = '/', body = 'said {{ password }}' }",
        "{ post = '/', json = { said = '{{ password }}' } }",
        "{ post = '/', form = { said = '{{ password }}' } }",
        "{ post = '/', files = { f = { name = 'a', content = '{{ password }}' } } }",
        "{ get = '/', query = { said = '{{ password }}' } }",
        "{ get = '/{{ password }}' }",
        "{ get = '/', basic = ['ada', '{{ password }}'] }",
        "{ run = ['echo', 'Echoed', '{{ password }}'] }",
    ] {
        let mock = Mock::start(echo);
        for flags in [&["-v"][..], &["--format", "json"]] {
            let run = run_with_password(&mock, send, flags);
            assert_hidden(&run, &PASSWORD_WORDS);
            assert_hidden(&run, &[&basic]);
        }
    }
}

#[test]
fn the_target_still_gets_the_real_password() {
    let mock = Mock::start(echo);
    run_with_password(
        &mock,
        "{ post = '/in', json = { said = '{{ password }}' } }",
        &[],
    );
    assert_eq!(mock.requests_to("/in")[0].string("said"), PASSWORD);
}

#[test]
fn a_password_is_masked_in_the_targets_own_encodings() {
    let json = json!(PASSWORD).to_string();
    let form: String = form_urlencoded::byte_serialize(PASSWORD.as_bytes()).collect();
    for (language, spelling) in [
        ("Python's JSON", json.replace('é', r"\u00e9")),
        (
            "PHP's JSON",
            json.replace('é', r"\u00e9").replace('/', r"\/"),
        ),
        ("JSON in JSON", json!(json).to_string()),
        (
            "Python's quote",
            form.replace('+', "%20").replace("%2F", "/"),
        ),
        (
            "lower-case hex",
            form.replace("%C3%A9", "%c3%a9").replace("%2F", "%2f"),
        ),
    ] {
        println!("{language}");
        let mock = Mock::start(move |_| Reply::text(200, format!("Echoed {spelling}")));
        let run = run_with_password(&mock, "{ post = '/', body = '{{ password }}' }", &[]);
        assert_hidden(&run, &PASSWORD_WORDS);
    }
}

/// Wherever a reply of nothing but passwords is shortened, the cut falls inside one.
#[test]
fn shortening_a_reply_leaves_no_part_of_a_password() {
    for padding in ["", "123456789"] {
        let reply = format!("Echoed {padding}{}", PASSWORD.repeat(20_000));
        let mock = Mock::start(move |_| Reply::text(200, reply.clone()));
        let run = run_with_password(&mock, "{ post = '/', body = '{{ password }}' }", &[]);
        assert_hidden(&run, &PASSWORD_WORDS);
    }
}

#[test]
fn what_a_reply_hands_out_is_masked_from_the_first_moment() {
    let mock = Mock::start(|request| match request.path() {
        "/login" => Reply::json(
            200,
            json!({ "jwt": "Captured55", "refresh_token": "Unused66" }),
        )
        .header("Set-Cookie", "sid=Cookie7777"),
        _ => echo(request),
    });
    let login = r#"
        target = { bearer = "{{ token }}" }
        setup = [{ post = "/login", capture = { token = "$.jwt" } }]
    "#;
    let run = run_spec(&mock.url(), &[login, &failing("{ get = '/' }")].concat());
    assert_hidden(&run, &["Captured55", "Unused66", "Cookie7777"]);
}

#[test]
fn every_source_of_secrets_is_honoured() {
    let send = "{ post = '/', headers = { authorization = 'Token Header444' }, json = { \
                a = '{{ pin }}', b = '{{ env.PLAIN }}', c = '{{ api_key }}', \
                new_password = 'Literal555', colour = 'Visible666' } }";
    let vars = "secrets = ['pin']\nvars = { pin = 'Listed111', api_key = 'unset' }";
    let mock = Mock::start(echo);
    let run = Project::with_spec(&[vars, &failing(send)].concat())
        .env("PLAIN", "Environ222")
        .run(&[
            "run",
            "spec.toml",
            "--url",
            &mock.url(),
            "--var",
            "api_key=Flag3333",
        ]);
    assert_hidden(
        &run,
        &[
            "Listed111",
            "Environ222",
            "Flag3333",
            "Header444",
            "Literal555",
        ],
    );
    assert!(run.report().read("exchanges.jsonl").contains("Visible666"));
}

#[test]
fn judging_sees_what_masking_hides() {
    let spec = r#"
        vars = { password = "Judged777" }

        [[check]]
        name = "not echoed"
        send = { post = "/", body = "{{ password }}" }
        expect = { lacks = "{{ password }}" }
        control = { send = { put = "/", body = "{{ password }}" } }
    "#;
    assert_hidden(&run_spec(&Mock::start(echo).url(), spec), &["Judged777"]);
}

#[test]
fn a_very_short_secret_does_not_blot_out_other_text() {
    let send = "{ post = '/', json = { password = 'e' } }";
    let run = run_spec(&Mock::start(echo).url(), &failing(send));
    assert!(run.report().read("exchanges.jsonl").contains("Echoed"));
    run.probe("echo").fails();
}

#[test]
fn a_credential_is_secret_in_the_reply_that_gave_it_whatever_its_name() {
    const JWT: &str = "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.Signature999";
    let mock = Mock::start(|request| match request.path() {
        "/login" => Reply::json(
            200,
            serde_json::json!({ "access": "Opaque888", "refresh": JWT }),
        ),
        _ => echo(request),
    });
    let setup = "setup = [{ post = '/login', capture.who = '$.access' }]";
    let send = "{ post = '/', bearer = '{{ who }}' }";
    let run = run_spec(&mock.url(), &[setup, &failing(send)].concat());
    assert_hidden(&run, &["Opaque888", "Signature999"]);
}

#[test]
fn a_key_in_the_address_of_a_document_is_not_printed() {
    let mock = Mock::start(|_| Reply::status(404));
    let address = format!("{}/openapi.json?api_key=Query000", mock.url());
    let run = Project::new().run(&["init", "a.toml", "--openapi", &address]);
    run.exits(2).prints("openapi.json").never_prints("Query000");
}
