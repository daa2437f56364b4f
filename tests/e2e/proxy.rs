//! Traffic goes through the proxy that is named, here tinyproxy, and its faults are not the target's.

use std::fs;
use std::process::Command;

use crate::support::{DeadPort, Mock, NOTES, Project, Reply, Run, Server, run_spec};
use crate::{nginx, websocket};

const CHECK: &str = r#"
[[check]]
name = "has a title"
send = { get = "/page" }
expect = { status = 200, contains = "title" }
control = { send = { get = "/other" } }
"#;

pub fn tinyproxy(settings: &str) -> Server {
    Server::start(|port, folder| {
        let config = format!("Listen 127.0.0.1\nPort {port}\nLogLevel Connect\n{settings}\n");
        fs::write(folder.join("proxy.conf"), config).unwrap();
        let mut command = Command::new("tinyproxy");
        command.args(["-d", "-c", "proxy.conf"]);
        command
    })
}

fn notes() -> Mock {
    Mock::start(|request| Reply::accept_if(request.note_length() <= 50))
}

fn run_through(proxy: &str, url: &str, spec: &str) -> Run {
    Project::with_spec(spec).run(&["run", "spec.toml", "--url", url, "--proxy", proxy])
}

#[test]
#[ignore = "needs tinyproxy; run scripts/test"]
fn every_request_takes_the_proxy_with_its_password() {
    let (proxy, mock) = (tinyproxy("BasicAuth ada sesame42"), notes());
    let spec = format!(
        "target.proxy = 'http://ada:sesame42@127.0.0.1:{}'\n{NOTES}",
        proxy.port()
    );
    run_spec(&mock.url(), &spec)
        .exits(0)
        .never_prints("sesame42");
    for request in mock.requests() {
        // The proxy would rewrite a chunked body, so that takes a tunnel.
        let way = request
            .header("via")
            .or(request.header("transfer-encoding"));
        assert!(
            way.is_some_and(|it| it.contains("tinyproxy") || it == "chunked"),
            "{:?}",
            request.headers
        );
        assert_eq!(request.header("proxy-authorization"), None);
    }

    let flag = format!("http://ada:sesame42@127.0.0.1:{}", proxy.port());
    let run = run_through(&flag, &mock.url(), NOTES);
    for file in run.exits(0).project.files_under("test-results") {
        let text = fs::read_to_string(&file).unwrap_or_default();
        assert!(!text.contains("sesame42"), "{}", file.display());
    }
    run_through(&proxy.url(), &mock.url(), &spec)
        .exits(3)
        .prints("proxy answered 407");
}

#[test]
#[ignore = "needs tinyproxy, nginx and Python's websockets; run scripts/test"]
fn https_http2_and_websocket_take_a_tunnel() {
    let proxy = tinyproxy("");
    let (secure, live) = (nginx::nginx_with_tls_and("http2", ""), websocket::live(100));
    let target = format!("ca = 'ca.pem'\nhttp = '2'\nproxy = '{}'", proxy.url());
    nginx::run_over_tls(&secure, &target).exits(0);
    run_through(&proxy.url(), &live.url(), &websocket::limit("/echo", 100)).exits(0);
    for port in [secure.port(), live.port()] {
        let log = proxy.output();
        assert!(log.contains(&format!("CONNECT 127.0.0.1:{port}")), "{log}");
    }
}

#[test]
#[ignore = "needs tinyproxy; run scripts/test"]
fn a_limit_of_200_mib_takes_40_mib_through_a_proxy() {
    let (proxy, mock) = (
        tinyproxy(""),
        Mock::start(|it| Reply::accept_if(it.size <= 200 << 20)),
    );
    let spec =
        "[[limit]]\nname = 'upload'\nmax = '200 MiB'\nsend = { put = '/', body = '{{ value }}' }";
    let run = run_through(&proxy.url(), &mock.url(), spec);
    run.exits(0)
        .holds_at_most(40)
        .probe("upload")
        .has_case("chunked above", "pass");
}

#[test]
#[ignore = "needs tinyproxy; run scripts/test"]
fn only_the_targets_own_500_is_a_crash() {
    let (proxy, dead) = (tinyproxy(""), DeadPort::reserve());
    let run = run_through(&proxy.url(), &dead.url(), &[NOTES, CHECK].concat());
    run.exits(3).prints("the proxy cannot reach the target");

    let crashing = Mock::start(|it| Reply::status(if it.note_length() > 50 { 500 } else { 200 }));
    run_through(&proxy.url(), &crashing.url(), NOTES)
        .exits(1)
        .prints("500");
}

#[test]
fn a_dead_proxy_is_not_tested_and_not_bypassed() {
    let (dead, mock) = (DeadPort::reserve(), notes());
    let spec = [NOTES, CHECK, &websocket::limit("/live", 10)].concat();
    let run = run_through(&dead.url(), &mock.url(), &spec);
    for entry in run.exits(3).entries() {
        entry.is_not_tested().says("the proxy at");
    }
    assert_eq!(mock.connections(), 0);
}

#[test]
fn a_proxy_that_dies_halfway_is_not_blamed_on_the_target() {
    let proxy = Mock::start(|it| {
        if it.note_length() > 50 {
            Reply::Die
        } else {
            Reply::status(200)
        }
    });
    run_through(&proxy.url(), &notes().url(), NOTES).exits(3);
}

#[test]
fn a_proxy_is_held_to_the_allowed_hosts() {
    let plan = |proxy: &str, more: &[&str]| {
        let spec = format!("target = {{ url = 'http://127.0.0.1', proxy = '{proxy}' }}\n{NOTES}");
        Project::with_spec(&spec).run(&[&["plan", "spec.toml"], more].concat())
    };
    plan("http://proxy.invalid:3128", &[])
        .exits(2)
        .prints("--allow-host proxy.invalid");
    plan(
        "http://proxy.invalid:3128",
        &["--allow-host", "proxy.invalid"],
    )
    .exits(0);
    plan("127.0.0.1:3128", &["--proxy", "http://proxy.invalid"]).exits(2);
    plan("socks5://127.0.0.1:1080", &[])
        .exits(2)
        .prints("must be an HTTP proxy");
}

#[test]
fn proxy_variables_are_ignored_and_that_is_said_once() {
    let (proxy, mock) = (notes(), notes());
    let project = Project::with_spec(NOTES)
        .env("HTTP_PROXY", &proxy.url())
        .env("all_proxy", &proxy.url());
    let run = project.run(&["run", "spec.toml", "--url", &mock.url()]);
    assert_eq!(run.exits(0).stderr.matches("ignores it").count(), 1);
    assert_eq!(proxy.connections(), 0);
}
