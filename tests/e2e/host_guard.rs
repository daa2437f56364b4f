//! Hosts other than loopback need `--allow-host`.
//!
//! The other host here is 0.0.0.0 with a mock's port. It is not a loopback address, yet the
//! system delivers it to that mock, so even a broken guard sends nothing anywhere else.

use crate::support::{Mock, NOTES, Project, Reply, run_spec};

const FOLLOW: &str = r#"
[[check]]
name = "moved"
send = { get = "/moved", follow = true }
expect = { status = 200 }
control = { send = { get = "/absent" } }
"#;

fn as_another_host(mock: &Mock) -> String {
    format!("http://0.0.0.0:{}", mock.port())
}

fn redirecting_to(url: String) -> Mock {
    Mock::start(move |request| match request.path() {
        "/moved" => Reply::status(302).header("Location", &url),
        _ => Reply::status(404),
    })
}

#[test]
fn another_host_is_refused_until_it_is_allowed() {
    let mock = Mock::notes(50);
    let (project, url) = (Project::with_spec(NOTES), as_another_host(&mock));
    let args = ["run", "spec.toml", "--url", &url, "--allow-host"];

    project.run(&args[..4]).exits(2).prints("--allow-host");
    project.run(&[&args[..], &["localhost"]].concat()).exits(2);
    assert_eq!(mock.connections(), 0);

    project.run(&[&args[..], &["0.0.0.0"]].concat()).exits(0);
}

#[test]
fn loopback_as_a_user_name_does_not_count() {
    let mock = Mock::notes(50);
    let url = as_another_host(&mock).replace("//", "//127.0.0.1@");
    run_spec(&url, NOTES).exits(2);
    assert_eq!(mock.connections(), 0);
}

#[test]
fn a_full_url_in_a_step_is_guarded() {
    let (target, other) = (Mock::notes(50), Mock::notes(50));
    let spec = NOTES.replace("/notes", &as_another_host(&other));
    let run = run_spec(&target.url(), &spec);
    assert!(matches!(run.code, Some(2 | 3)), "{}", run.transcript);
    assert_eq!(other.connections(), 0);
}

#[test]
fn a_url_that_the_target_supplies_is_guarded() {
    let other = Mock::notes(50);
    let link = as_another_host(&other);
    let target = Mock::start(move |request| match request.path() {
        "/link" => Reply::status(200).header("Link", &link),
        _ => Reply::status(404),
    });
    let setup = "[[setup]]\nget = '/link'\ncapture = { link = { header = 'link' } }";
    let spec = [setup, &NOTES.replace("/notes", "{{ link | raw }}")].concat();
    run_spec(&target.url(), &spec).exits(3);
    assert_eq!(other.connections(), 0);
}

#[test]
fn a_redirect_is_guarded_and_carries_no_credentials() {
    let other = Mock::notes(50);
    let target = redirecting_to(as_another_host(&other));
    let project = Project::with_spec(&format!("[target]\nbearer = 'for-the-target'\n{FOLLOW}"));
    let args = [
        "run",
        "spec.toml",
        "--url",
        &target.url(),
        "--allow-host",
        "0.0.0.0",
    ];

    let guarded = project.run(&args[..4]);
    guarded.exits(3).probe("moved").is_not_tested();
    assert_eq!(other.connections(), 0);

    project.run(&args).exits(0).probe("moved").passes();
    assert_eq!(other.requests()[0].header("authorization"), None);
}

#[test]
fn a_redirect_loop_ends() {
    let run = run_spec(&redirecting_to("/moved".into()).url(), FOLLOW);
    assert!(matches!(run.code, Some(1 | 3)), "{}", run.transcript);
}

#[test]
fn a_proxy_in_the_environment_is_ignored() {
    let (target, proxy) = (Mock::notes(50), Mock::notes(50));
    let project = Project::with_spec(NOTES)
        .env("http_proxy", &proxy.url())
        .env("ALL_PROXY", &proxy.url())
        .env("no_proxy", "")
        .env("NO_PROXY", "");
    let run = project.run(&["run", "spec.toml", "--url", &target.url()]);
    run.exits(0);
    assert_eq!(proxy.connections(), 0);
}
