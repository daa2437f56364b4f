//! Debian's nginx: body size, request line, rate limit and HTTPS, HTTP/2 and client certificates. curl confirms each edge.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::support::{Project, Run, Server, curl, last_accepted, repository, run_spec};

const MIB: u32 = 1 << 20;

fn command(folder: &Path, listen: &str) -> Command {
    let config = folder.join("nginx.conf");
    fs::copy(repository("tests/apps/nginx/nginx.conf"), config).unwrap();
    fs::write(folder.join("listen.conf"), listen).unwrap();
    let mut command = Command::new("/usr/sbin/nginx");
    command.args(["-e", "stderr", "-c", "nginx.conf", "-p"]);
    command.arg(folder);
    command
}

fn nginx() -> Server {
    Server::start(|port, folder| command(folder, &format!("listen 127.0.0.1:{port};")))
}

/// Serves with a certificate that `ca.pem` signed. `stranger.pem` is an authority that did not.
fn nginx_with_tls() -> Server {
    nginx_with_tls_and("", "")
}

/// The same, with more words for `listen` and more directives.
pub fn nginx_with_tls_and(listen: &str, directives: &str) -> Server {
    Server::start(|port, folder| {
        let signed = "-CA ca.pem -CAkey ca.key -addext subjectAltName=IP:127.0.0.1 \
                      -addext basicConstraints=CA:FALSE";
        for (name, extra) in [
            ("ca", ""),
            ("stranger", ""),
            ("site", signed),
            ("client", signed),
        ] {
            let args = format!(
                "req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 \
                 -subj /CN={name} -keyout {name}.key -out {name}.pem {extra}"
            );
            let mut openssl = Command::new("openssl");
            openssl.args(args.split_whitespace()).current_dir(folder);
            let output = openssl.output().unwrap();
            assert!(output.status.success(), "{output:?}");
        }
        let certificate = "ssl_certificate site.pem; ssl_certificate_key site.key;";
        command(
            folder,
            &format!("listen 127.0.0.1:{port} ssl {listen}; {certificate} {directives}"),
        )
    })
}

/// Probes the body size over HTTPS, from a spec that is not in the working folder.
pub fn run_over_tls(server: &Server, trust: &str) -> Run {
    let limit = fs::read_to_string(repository("tests/apps/nginx/body-size.toml")).unwrap();
    let url = format!("https://127.0.0.1:{}", server.port());
    let spec = format!("[target]\nurl = '{url}'\n{trust}\n{limit}");
    let copy = |name| fs::read(server.path(name)).unwrap();
    Project::new()
        .file("specs/tls.toml", spec)
        .file("specs/ca.pem", copy("ca.pem"))
        .file("specs/client.pem", copy("client.pem"))
        .file("specs/client.key", copy("client.key"))
        .file("specs/stranger.key", copy("stranger.key"))
        .file("specs/stranger.pem", copy("stranger.pem"))
        .run(&["run", "specs/tls.toml"])
}

#[test]
#[ignore = "needs nginx; run scripts/test"]
fn the_body_size_holds_with_a_length_and_chunked() {
    let server = nginx();
    let run = server.run("tests/apps/nginx/body-size.toml");
    let upload = run.exits(0).probe("upload").passes();
    for case in ["below", "at", "above", "chunked above", "far"] {
        upload.has_case(case, "pass");
    }
    assert_eq!(fs::read_dir(server.path("www/files")).unwrap().count(), 0);

    let url = server.url() + "/files/curl";
    for args in [&["-XPUT"][..], &["-XPUT", "-HTransfer-Encoding: chunked"]] {
        let edge = last_accepted(MIB - 2, MIB + 2, |n| curl(&url, args, &"a".repeat(n)));
        assert_eq!(edge, MIB);
    }
}

#[test]
#[ignore = "needs nginx; run scripts/test"]
fn a_wrong_body_size_is_searched_out_through_early_refusals() {
    let run = nginx().run("tests/apps/nginx/wrong-body-size.toml");
    run.exits(1).probe("decimal megabyte").fails().has_edge(MIB);
    let video = run.probe("video").fails().has_edge(MIB);
    // The 413 comes long before the 200 MiB have been sent, and still counts as an answer.
    video.has_case("at", "fail").has_case("above", "pass");
}

#[test]
#[ignore = "needs nginx; run scripts/test"]
fn the_longest_request_line_is_found() {
    let server = nginx();
    let url = server.url() + "/pixel?q=";
    let edge = last_accepted(1, 20_000, |n| {
        curl(&format!("{url}{}", "a".repeat(n)), &[], "")
    });
    assert_eq!(edge, 8168);

    let run = server.run("tests/apps/nginx/request-line.toml");
    run.exits(1).probe("declared").passes();
    run.probe("overhead forgotten").fails().has_edge(edge);
    run.probe("discovered").passes().has_edge(edge);
}

#[test]
#[ignore = "needs nginx; run scripts/test"]
fn a_rate_limit_allows_its_burst_and_one_more() {
    let server = nginx();
    let statuses = [(); 6].map(|()| curl(&(server.url() + "/rationed"), &[], ""));
    assert_eq!(statuses, [200, 200, 200, 200, 200, 503]);
    let spent = server.run("tests/apps/nginx/rate.toml");
    spent.exits(3).probe("burst and one").is_not_tested();

    let fresh = nginx().run("tests/apps/nginx/rate.toml");
    fresh.exits(0).probe("burst and one").passes();
    let wrong = nginx().run("tests/apps/nginx/wrong-rate.toml");
    wrong.exits(1).probe("burst").fails().has_edge(5);
}

#[test]
#[ignore = "needs nginx and openssl; run scripts/test"]
fn https_works_with_the_right_authority_or_when_insecure() {
    let server = nginx_with_tls();
    for trust in ["ca = 'ca.pem'", "insecure = true"] {
        let run = run_over_tls(&server, trust);
        run.exits(0).probe("upload").passes();
    }
}

#[test]
#[ignore = "needs nginx and openssl; run scripts/test"]
fn nothing_is_sent_to_a_server_that_is_not_trusted() {
    let server = nginx_with_tls();
    for trust in ["", "ca = 'stranger.pem'", "insecure = false"] {
        let run = run_over_tls(&server, trust);
        let upload = run.exits(3).probe("upload");
        upload.is_not_tested().says("certificate");
    }
    assert_eq!(fs::read_to_string(server.path("access.log")).unwrap(), "");
}

#[test]
#[ignore = "needs nginx and openssl; run scripts/test"]
fn a_raw_path_stays_raw_over_https() {
    let server = nginx_with_tls();
    let spec = r#"
        [target]
        insecure = true

        [[check]]
        name = "dots are resolved"
        vars = { path = "files/../pixel" }
        send = { get = "/{{ path | raw }}" }
        expect = { status = 200 }
        control = { vars = { path = "absent" } }
    "#;
    let url = format!("https://127.0.0.1:{}", server.port());
    let run = Project::with_spec(spec).run(&["run", "spec.toml", "--url", &url]);
    run.exits(0).probe("dots are resolved").passes();
    let log = fs::read_to_string(server.path("access.log")).unwrap();
    assert!(log.contains("GET /files/../pixel "), "{log}");
}

fn access_log(server: &Server) -> String {
    fs::read_to_string(server.path("access.log")).unwrap()
}

fn nginx_with_http2() -> Server {
    Server::start(|port, folder| command(folder, &format!("listen 127.0.0.1:{port} http2;")))
}

fn run_over_http2(server: &Server, spec: &str) -> Run {
    run_spec(&server.url(), &format!("target.http = '2'\n{spec}"))
}

fn nginx_spec(name: &str) -> String {
    fs::read_to_string(repository(&format!("tests/apps/nginx/{name}.toml"))).unwrap()
}

#[test]
#[ignore = "needs nginx and openssl; run scripts/test"]
fn a_limit_over_http2_gets_the_same_cases() {
    let (plain, secure) = (nginx_with_http2(), nginx_with_tls_and("http2", ""));
    let runs = [
        (run_over_http2(&plain, &nginx_spec("body-size")), plain),
        (run_over_tls(&secure, "ca = 'ca.pem'\nhttp = 2"), secure),
    ];
    for (run, server) in runs {
        let upload = run.exits(0).probe("upload").passes();
        upload
            .has_case("at", "pass")
            .has_case("chunked above", "pass");
        let log = access_log(&server);
        assert!(
            log.contains("HTTP/2.0\" 413") && !log.contains("HTTP/1"),
            "{log}"
        );
    }
}

#[test]
#[ignore = "needs nginx; run scripts/test"]
fn a_wrong_limit_is_searched_out_over_http2() {
    let run = run_over_http2(&nginx_with_http2(), &nginx_spec("wrong-body-size"));
    run.exits(1).probe("decimal megabyte").fails().has_edge(MIB);
    run.probe("video").fails().has_edge(MIB);
}

#[test]
#[ignore = "needs nginx; run scripts/test"]
fn a_limit_of_200_mib_takes_40_mib_over_http2() {
    let spec = r#"
        [[limit]]
        name = "video"
        max = "200 MiB"
        skip = ["chunked", "packed"]
        send = { put = "/videos/one", body = "{{ value }}" }
        stored = { get = "/videos/one" }
    "#;
    let run = run_over_http2(&nginx_with_http2(), spec);
    run.exits(0).holds_at_most(40).probe("video").passes();
}

#[test]
#[ignore = "needs nginx and openssl; run scripts/test"]
fn a_server_that_speaks_no_http2_is_not_tested() {
    let runs = [
        run_over_http2(&nginx(), &nginx_spec("body-size")),
        run_over_tls(&nginx_with_tls(), "insecure = true\nhttp = '2'"),
    ];
    for run in runs {
        run.exits(3)
            .probe("upload")
            .is_not_tested()
            .says("does not speak HTTP/2");
    }
}

#[test]
#[ignore = "needs nginx; run scripts/test"]
fn a_dropped_upload_leaves_no_file_in_either_version() {
    let spec = r#"
        [[check]]
        name = "no stump"
        before = { put = "/files/{{ unique }}", body = "{{ 'a' * 100000 }}", drop_after = "50%" }
        send = { get = "/files/{{ unique }}" }
        expect = { status = 404 }
        control = { before = { put = "/files/{{ unique }}", body = "whole" } }
    "#;
    let (one, two) = (nginx(), nginx_with_http2());
    for (run, server) in [
        (run_spec(&one.url(), spec), one),
        (run_over_http2(&two, spec), two),
    ] {
        run.exits(0).probe("no stump").passes();
        assert_eq!(access_log(&server).matches("PUT").count(), 2);
    }
}

#[test]
#[ignore = "needs nginx and openssl; run scripts/test"]
fn a_client_certificate_gets_in_and_a_wrong_one_is_not_tested() {
    let server = nginx_with_tls_and("", "ssl_client_certificate ca.pem; ssl_verify_client on;");
    let run = |cert: &str, key: &str| {
        run_over_tls(
            &server,
            &format!("ca = 'ca.pem'\nidentity = {{ cert = '{cert}', key = '{key}' }}"),
        )
    };
    run("client.pem", "client.key")
        .exits(0)
        .probe("upload")
        .passes();
    run("absent.pem", "client.key")
        .exits(2)
        .prints("cannot read");
    run_over_tls(&server, "ca = 'ca.pem'").exits(3);
    for (cert, key, reason) in [
        ("stranger.pem", "stranger.key", "400"),
        ("client.key", "client.key", "holds no PEM certificate"),
        ("client.pem", "client.pem", "holds no PEM private key"),
        ("client.pem", "stranger.key", "does not work as the key"),
    ] {
        run(cert, key)
            .exits(3)
            .probe("upload")
            .is_not_tested()
            .says(reason);
    }
}
