//! The script that comes with an HTTP bug, run after fencepost has cleaned up.

use std::process::{Command, Output};

use serde_json::json;

use crate::support::{Mock, NOTES, Project, Reply, Run, Server, output_of, repository, run_spec};

fn script(run: &Run) -> String {
    run.exits(1).report().read("bugs/1.sh")
}

fn execute(run: &Run, env: &[(&str, &str)]) -> Output {
    let mut command = Command::new("sh");
    command.arg(run.exits(1).report().folder.join("bugs/1.sh"));
    command.envs(env.iter().copied()).output().unwrap()
}

/// Runs the script to its end, and gives what it printed.
#[track_caller]
fn replay(run: &Run, env: &[(&str, &str)]) -> String {
    let output = execute(run, env);
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{printed}\n{}", script(run));
    printed
}

#[test]
#[ignore = "needs curl, perl and shellcheck; run scripts/test"]
fn it_makes_its_own_user_shows_the_bug_and_removes_the_user() {
    for (fault, probe, status) in [
        ("notes-one-less", "notes", 422),
        ("events-one-more", "events", 201),
        ("upload-trusts-length", "upload", 201),
        ("password-one-less", "password", 201),
        ("password-cut", "whole password", 204),
    ] {
        let app = Server::practice(&["--fault", fault, "--max-upload", "2MB"]);
        let spec = repository("specs/examples/team/limits.toml");
        let flags = [
            "--url",
            &app.url(),
            "--only",
            probe,
            "--var",
            "max_upload=2MB",
        ];
        let run = Project::new().run(&[&["run", &spec], &flags[..]].concat());
        let printed = replay(&run, &[]);
        assert!(
            printed.contains(&format!("now:        status {status}")),
            "{fault}: {printed}"
        );
        assert_eq!(users(&app), 1, "{fault}: only the admin should be left");
        assert!(
            script(&run).len() < 30_000 && !script(&run).contains("eyJ"),
            "{}",
            script(&run)
        );
        let file = run.report().folder.join("bugs/1.sh");
        output_of(Command::new("shellcheck").arg("--severity=error").arg(file));
    }
}

fn users(app: &Server) -> usize {
    let admin = r#"{"email":"admin@example.com","password":"keeper-of-the-diary"}"#;
    let get = |path: &str, args: &[&str]| -> serde_json::Value {
        let mut curl = Command::new("curl");
        curl.args(["--disable", "--silent", "--noproxy", "*"])
            .args(args);
        serde_json::from_str(&output_of(curl.arg(app.url() + path))).unwrap()
    };
    let token = get("/auth/login", &["--json", admin])["access_token"].clone();
    let users = get(
        "/admin/users",
        &["--oauth2-bearer", token.as_str().unwrap()],
    );
    users["users"].as_array().unwrap().len()
}

#[test]
#[ignore = "needs curl; run scripts/test"]
fn it_sends_the_same_bytes_and_runs_none_of_them() {
    let mock =
        Mock::start(|request| Reply::status(if request.path() == "/ok" { 200 } else { 500 }));
    let spec = r#"
        [[check]]
        name = "odd $(touch ran)\n`touch ran`"
        vars = { odd = "'\"$(touch ran)`touch ran`\\ %s é😀" }
        expect = { status = 200 }
        control = { send = { get = "/missing" } }
        [check.send]
        put = "/a/{{ '../[b]' | raw }}"
        query = { q = "{{ odd }}" }
        headers = { X-Odd = "{{ odd }}", X-Empty = "" }
        body = "@{{ odd }}\u0000\r\n\u001b\n"
    "#;
    let run = run_spec(&mock.url(), spec);
    let original = mock.requests().pop().unwrap();
    replay(&run, &[]);
    let again = mock.requests().pop().unwrap();
    assert_ne!(again.connection, original.connection);
    assert_eq!(
        (&again.method, &again.target, &again.body),
        (&original.method, &original.target, &original.body)
    );
    for name in ["x-odd", "x-empty", "content-type"] {
        assert_eq!(again.header(name), original.header(name), "{name}");
    }
}

#[test]
#[ignore = "needs curl and perl; run scripts/test"]
fn secrets_come_from_the_environment() {
    let mock = Mock::notes(49);
    let spec = format!(
        "vars.password = 'written-in-vars'\n\
         [[setup]]\npost = '/notes'\nbasic = ['ann', '{{{{ password }}}}']\n\
         query.k = '{{{{ env.SERVICE }}}}'\nheaders.X-Via = '{{{{ env.SERVICE | base64 }}}}'\njson = {{ text = '', api_key = 'k3y', again = '{{{{ password }}}}' }}\n{NOTES}"
    );
    let project = Project::with_spec(&spec).env("SERVICE", "read-from-env");
    let run = project.run(&["run", "spec.toml", "--url", &mock.url()]);
    for secret in [
        "written-in-vars",
        "read-from-env",
        "k3y",
        "YW5uOndyaXR0",
        "cmVhZC1m",
    ] {
        assert!(!script(&run).contains(secret), "{}", script(&run));
    }
    let sent = mock.requests().len();
    let refusal = execute(&run, &[("PASSWORD", "p"), ("API_KEY", "k")]);
    assert_eq!(
        (refusal.status.code(), mock.requests().len()),
        (Some(2), sent)
    );
    assert!(String::from_utf8_lossy(&refusal.stderr).contains("set SERVICE"));

    replay(
        &run,
        &[("PASSWORD", "a\"b"), ("SERVICE", "c&d"), ("API_KEY", "e")],
    );
    let set_up = &mock.requests()[sent];
    assert_eq!(
        set_up.json(),
        json!({ "text": "", "api_key": "e", "again": "a\"b" })
    );
    assert_eq!(set_up.query("k").unwrap(), "c&d");
    assert_eq!(set_up.header("x-via"), Some("YyZk"));
    assert_eq!(set_up.header("authorization"), Some("Basic YW5uOmEiYg=="));
}

#[test]
#[ignore = "needs curl and perl; run scripts/test"]
fn every_kind_of_capture_is_taken_from_the_new_answers() {
    let mut visits = 0;
    let mock = Mock::stateful(move |request| match request.path() {
        "/form" => {
            visits += 1;
            let page = format!(
                "<input name=a value='0'><input name=b value='field{visits}'> no. {visits}{visits}"
            );
            Reply::text(200, page)
                .header("Set-Cookie", &format!("sid=cookie{visits}"))
                .header("Location", &format!("/things/{visits}"))
        }
        "/list" => Reply::json(200, json!([{ "id": 0 }, { "own-id": visits }])),
        _ => Reply::status(500),
    });
    let spec = r#"
        [[setup]]
        get = "/form"
        capture.field = { css = "[name=b]", attr = "value" }
        capture.number = { regex = 'no\. (\d+)' }
        capture.place = { header = "location" }
        capture.sid = { cookie = "sid" }
        [[check]]
        name = "thing"
        before = { get = "/list", capture.id = "$[1]['own-id']" }
        send = { post = "{{ place }}", json = ["{{ field }}", "{{ number }}", "{{ sid }}", "{{ id }}", 1] }
        expect = { status = 200 }
        control = { send = { get = "/missing" } }
    "#;
    replay(&run_spec(&mock.url(), spec), &[]);
    let last = mock.requests().pop().unwrap();
    assert_eq!(
        (last.path(), last.header("cookie")),
        ("/things/2", Some("sid=cookie2"))
    );
    assert_eq!(last.json(), json!(["field2", "22", "cookie2", 2, 1]));
}

#[test]
#[ignore = "needs curl and perl; run scripts/test"]
fn an_undo_is_not_sent_without_its_id() {
    let mut ids = [json!({ "id": 7 })].into_iter();
    let mock = Mock::stateful(move |request| match request.route() {
        ("POST", "/things") => Reply::json(201, ids.next().unwrap_or(json!({}))),
        ("POST", _) => Reply::accept_if(request.note_length() <= 49),
        _ => Reply::status(204),
    });
    let set_up =
        "[[setup]]\npost = '/things'\ncapture.id = '$.id'\nundo.delete = '/things/{{ id }}'";
    let run = run_spec(&mock.url(), &format!("{set_up}{NOTES}"));
    assert_eq!(execute(&run, &[]).status.code(), Some(2));
    let deleted = mock
        .requests()
        .into_iter()
        .filter(|it| it.method == "DELETE");
    assert_eq!(
        deleted.map(|it| it.target).collect::<Vec<_>>(),
        ["/things/7"]
    );
}

#[test]
#[ignore = "needs curl and perl; run scripts/test"]
fn it_spends_a_whole_budget_and_leaves_a_forgery_to_fencepost() {
    let spec = repository("specs/examples/team/security.toml");
    let app = Server::practice(&["--fault", "quota-one-less", "--fault", "token-unsigned"]);
    let run = |probe| Project::new().run(&["run", &spec, "--url", &app.url(), "--only", probe]);
    assert!(replay(&run("quota"), &[]).contains("now:        status 429"));
    let rerun = format!(
        "fencepost run {spec} --only 'forged tokens' --url {}",
        app.url()
    );
    gives_up(&run("forged tokens"), &rerun);
    assert_eq!(users(&app), 1, "only the admin should be left");
}

/// Requires the script to stop, and to say `advice`.
#[track_caller]
fn gives_up(run: &Run, advice: &str) {
    let output = execute(run, &[]);
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.code() == Some(2) && said.contains(advice),
        "{said}"
    );
}

#[test]
#[ignore = "needs curl and perl; run scripts/test"]
fn an_undo_gets_every_digit_of_its_id_and_follows_a_303_with_a_get() {
    let mock = Mock::start(|request| match request.route() {
        ("POST", "/things") => Reply::text(201, r#"{"id": 1234567890123456789}"#),
        ("POST", _) => Reply::accept_if(request.note_length() <= 49),
        ("DELETE", _) => Reply::status(303).header("Location", "/things"),
        _ => Reply::status(200),
    });
    let set_up = "[[setup]]\npost = '/things'\ncapture.id = '$.id'\n\
                  undo = { delete = '/things/{{ id }}', follow = true }";
    let run = run_spec(&mock.url(), &format!("{set_up}{NOTES}"));
    let in_the_run = mock.requests().len();
    replay(&run, &[]);
    let sent = mock.requests().split_off(in_the_run);
    assert_eq!(
        Vec::from_iter(sent.iter().map(|it| it.route()).skip(2)),
        [
            ("DELETE", "/things/1234567890123456789"),
            ("GET", "/things")
        ]
    );
}

#[test]
#[ignore = "needs curl and perl; run scripts/test"]
fn it_takes_no_credential_to_another_origin() {
    let other = Mock::start(|_| Reply::status(200));
    for step in ["get = '/away', follow = true", "get = '{{ link }}'"] {
        let (elsewhere, mut links) = (other.url() + "/page", 0);
        let mock = Mock::stateful(move |request| match request.path() {
            "/link" => {
                links += 1;
                Reply::text(
                    200,
                    if links == 1 {
                        "/own/page"
                    } else {
                        "@localhost:1/page"
                    },
                )
            }
            "/away" => Reply::status(302).header("Location", &elsewhere),
            "/notes" => Reply::accept_if(request.note_length() <= 49),
            _ => Reply::status(200),
        });
        let spec = format!(
            "target.headers.X-Tenant = 'ours'\n\
             setup = [{{ get = '/link', capture.link.regex = '.+' }}, {{ {step} }}]{NOTES}"
        );
        gives_up(
            &run_spec(&mock.url(), &spec),
            "fencepost run spec.toml --only",
        );
    }
    assert!(
        other
            .requests()
            .iter()
            .all(|it| it.header("x-tenant").is_none())
    );
}

/// A spec with a bug, whose set-up finds its own record in `/list` with `capture`, and deletes it.
fn finding_its_own(capture: &str) -> String {
    format!(
        "[[setup]]\nget = '/list'\ncapture.id = {capture}\nundo.delete = \
             '/things/{{{{ id }}}}'{NOTES}"
    )
}

fn listing(mut lists: Vec<&'static str>) -> Mock {
    Mock::stateful(move |request| match request.route() {
        ("GET", "/list") => Reply::text(200, lists.remove(0)),
        ("POST", _) => Reply::accept_if(request.note_length() <= 49),
        _ => Reply::status(204),
    })
}

#[test]
fn a_record_that_was_searched_for_is_not_taken_by_its_position() {
    let mock = listing(vec![r#"[{"id": 1}, {"id": 2, "own": true}]"#]);
    let run = run_spec(&mock.url(), &finding_its_own("'$[?@.own].id'"));
    gives_up(&run, "a capture in it cannot be made in a shell");
}

#[test]
#[ignore = "needs curl and perl; run scripts/test"]
fn a_record_that_has_got_a_lookalike_is_left_alone() {
    let mock = listing(vec![
        "<a id='7' class=own></a>",
        "<a id='8'></a><a id='9' class=own></a>",
    ]);
    let run = run_spec(
        &mock.url(),
        &finding_its_own("{ css = '.own', attr = 'id' }"),
    );
    assert_eq!(execute(&run, &[]).status.code(), Some(2));
    assert!(mock.requests_to("/things/8").is_empty());
}

#[test]
#[ignore = "needs curl; run scripts/test"]
fn it_reads_back_what_was_cut() {
    let mut kept = String::new();
    let mock = Mock::stateful(move |request| match request.route() {
        ("GET", _) => Reply::text(200, kept.clone()),
        _ => {
            kept = request.text().chars().take(3).collect();
            Reply::accept_if(request.text().chars().count() <= 5)
        }
    });
    let spec = "[[limit]]\nname = 'word'\nmax = 5\nunit = 'chars'\ngood = 1\n\
                send = { put = '/word', body = '{{ value }}' }\nstored.get = '/word'";
    let printed = replay(&run_spec(&mock.url(), spec), &[]);
    let (_, now) = printed.split_once("now:        status 200\n").unwrap();
    assert_eq!(now.lines().next().unwrap().len(), 3, "{printed}");
}

#[test]
fn it_waits_for_a_budget_to_come_back() {
    let mut used = 0;
    let mock = Mock::stateful(move |_| {
        used += 1;
        Reply::status(if used <= 2 { 200 } else { 429 })
    });
    let spec = "[[budget]]\nname = 'quota'\nmax = 2\nresets = '1s'\nsend.post = '/use'";
    assert!(script(&run_spec(&mock.url(), spec)).contains("\nsleep 2\n"));
}
