//! WebSocket steps, against Python's `websockets`.

use crate::support::{Mock, Reply, Run, Server, python, repository, run_spec};

/// A server that closes with 1009 on a message of more than `cap` bytes.
pub fn live(cap: u64) -> Server {
    Server::start(|port, _| {
        let mut command = python();
        command.arg(repository("tests/apps/live.py"));
        command.args([port.to_string(), cap.to_string()]);
        command
    })
}

pub fn limit(address: &str, max: u64) -> String {
    let send = format!("{{ websocket = '{address}', message = '{{{{ value }}}}' }}");
    format!("[[limit]]\nname = 'message'\nunit = 'bytes'\nmax = {max}\nsend = {send}\n")
}

fn run_limit(server: &Server, address: &str, max: u64) -> Run {
    run_spec(&server.url(), &limit(address, max))
}

#[test]
#[ignore = "needs Python's websockets; run scripts/test"]
fn a_cap_holds_whole_and_fragmented_and_what_comes_back_is_what_was_sent() {
    let server = live(70_000);
    let address = format!("ws://127.0.0.1:{}/echo", server.port());
    let run = run_spec(
        &server.url(),
        &(limit(&address, 70_000) + "accepted = { text = '{{ value }}' }"),
    );
    let message = run.exits(0).probe("message").passes();
    for case in ["at", "above", "fragmented at", "fragmented above"] {
        message.has_case(case, "pass");
    }
}

#[test]
#[ignore = "needs Python's websockets; run scripts/test"]
fn a_wrong_cap_is_searched_out() {
    let server = live(1000);
    for max in [900, 5_000_000] {
        run_limit(&server, "/echo", max)
            .exits(1)
            .probe("message")
            .fails()
            .has_edge(1000);
    }
}

#[test]
#[ignore = "needs Python's websockets; run scripts/test"]
fn a_cap_on_each_frame_is_found_by_fragments() {
    let run = run_limit(&live(10_000), "/cap_each_frame", 100);
    let message = run.exits(1).probe("message").fails();
    message
        .has_case("above", "pass")
        .has_case("fragmented above", "fail");
}

#[test]
#[ignore = "needs Python's websockets; run scripts/test"]
fn a_greeting_is_no_yes_and_1011_is_a_crash() {
    let server = live(1000);
    run_limit(&server, "/greet", 1000)
        .exits(0)
        .probe("message")
        .passes();
    run_limit(&server, "/crash", 100).exits(1).prints("1011");
}

#[test]
#[ignore = "needs Python's websockets; run scripts/test"]
fn a_message_of_200_mib_takes_40_mib() {
    let server = live(200 << 20);
    let spec = limit("/measure", 200 << 20).replace(" }\n", ", binary = true }\n");
    let run = run_spec(&server.url(), &(spec + "skip = ['fragmented']"));
    run.exits(0).holds_at_most(40).probe("message").passes();
}

#[test]
#[ignore = "needs Python's websockets; run scripts/test"]
fn a_connection_lasts_for_its_case_and_has_the_testers_credentials() {
    let spec = r#"
        target.bearer = "open-sesame"
        setup = { get = "/sign-in" }

        [[check]]
        name = "lasts"
        before = { websocket = "/count", message = "first" }
        send = { websocket = "/count", message = { n = 2 } }
        expect = { json = { "$.seen" = 2 } }
        control = { before = { wait = "1ms" } }

        [[check]]
        name = "cookies"
        send = { websocket = "/whoami" }
        expect = { text = "member=ada" }
        control = { send = { websocket = "/whoami", session = false } }

        [[check]]
        name = "no token"
        send = { websocket = "/whoami", bearer = false }
        expect = { status = 401 }
        control = { send = { websocket = "/whoami" } }

        [[check]]
        name = "pings"
        before = { websocket = "/ping" }
        send = { websocket = "/ping" }
        expect = { text = "answered" }
        control = { before = { wait = "1ms" } }

        [[budget]]
        name = "rate"
        max = 3
        send = { websocket = "/count", message = "again" }
    "#;
    let run = run_spec(&live(1000).url(), spec);
    for name in ["lasts", "cookies", "no token", "pings", "rate"] {
        run.exits(0).probe(name).passes();
    }
}

#[test]
fn a_refused_handshake_is_not_tested() {
    let check = r#"
        [[check]]
        name = "says hello"
        send = { websocket = "/live", message = "hello" }
        expect = { contains = "hello" }
        control = { send = { get = "/other" } }
    "#;
    for status in [101, 200, 302, 400, 401, 403, 404, 426, 500] {
        let mock = Mock::start(move |request| {
            Reply::status(if request.path() == "/live" {
                status
            } else {
                200
            })
        });
        let run = run_spec(&mock.url(), &(limit("/live", 10) + check));
        run.exits(3)
            .probe("message")
            .is_not_tested()
            .says("handshake");
        run.probe("says hello").is_not_tested();
    }
}

#[test]
#[ignore = "needs Python's websockets; run scripts/test"]
fn the_manuals_example_passes() {
    let page = std::fs::read_to_string(repository("docs/reference/websocket.md")).unwrap();
    run_spec(
        &live(1000).url(),
        &crate::manual::blocks(&page, "toml").concat(),
    )
    .exits(0);
}
