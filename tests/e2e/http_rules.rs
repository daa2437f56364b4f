//! Methods, addresses, cookies, redirects and uploads follow their specifications.

use std::io::Read;
use std::net::TcpListener;
use std::time::Duration;

use crate::support::{Mock, NOTES, Project, Reply, Request, run_spec};
use crate::wire::set_up;

fn ok(_: &Request) -> Reply {
    Reply::status(200)
}

#[test]
fn any_method_is_sent_as_written() {
    let steps = r#"
        vars = { verb = "m-search" }
        setup = [{ request = "/a", method = "PROPFIND", body = "x" }, { request = "/b", method = "{{ verb }}" }]
    "#;
    let requests = set_up(steps, ok);
    let sent: Vec<_> = requests.iter().map(|it| it.route()).collect();
    assert_eq!(sent, [("PROPFIND", "/a"), ("m-search", "/b")]);
}

#[test]
fn what_cannot_be_sent_is_refused_at_load() {
    for (step, reason) in [
        ("request = '/'", "needs `method`"),
        ("request = '/', method = 'GET /admin'", "cannot be a method"),
        ("get = '/', method = 'PUT'", "has no key `method`"),
        ("get = 'ws://127.0.0.1/live'", "use a `websocket` step"),
        ("get = 'ftp://127.0.0.1/file'", "does not speak ftp://"),
        ("post = '/', drop_after = '50%'", "this step has none"),
        (
            "post = '/', body = 'ab', drop_after = '100%'",
            "not a part of the body",
        ),
    ] {
        let spec = format!("target.url = 'http://127.0.0.1'\nsetup = {{ {step} }}\n{NOTES}");
        Project::with_spec(&spec)
            .run(&["plan", "spec.toml"])
            .exits(2)
            .prints(reason);
    }
}

#[test]
fn a_user_and_password_in_an_address_are_sent_as_basic() {
    let steps = "setup = { get = 'http://team:let%20me@127.0.0.1:{{ port }}/a' }";
    assert_eq!(
        set_up(steps, ok)[0].header("authorization"),
        Some("Basic dGVhbTpsZXQgbWU=")
    );
}

#[test]
fn drop_after_sends_that_much_and_hangs_up() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    let received = std::thread::spawn(move || {
        let mut text = String::new();
        listener
            .accept()
            .unwrap()
            .0
            .read_to_string(&mut text)
            .map(|_| text)
    });
    set_up(
        &format!(
            "setup = {{ put = 'http://{address}/', body = '0123456789', drop_after = '30%' }}"
        ),
        ok,
    );
    let text = received.join().unwrap().unwrap();
    assert!(text.ends_with("Content-Length: 10\r\n\r\n012"), "{text}");
}

#[test]
fn cookies_go_by_path_and_age_and_end_as_in_a_browser() {
    let steps = "setup = [{ get = '/in' }, { get = '/out' }, { get = '/area/page' }]";
    let requests = set_up(steps, |request| {
        let cookies: &[_] = match request.path() {
            "/in" => &[
                "z=1",
                "a=2",
                "m=3",
                "gone=4",
                "__Host-id=5; Secure; Path=/",
                "z=6; Path=/area",
            ],
            _ => &[
                "gone=; Expires=Thu, 01 Jan 1970 00:00:00 UTC",
                "__Host-id=; Path=/; Max-Age=0",
            ],
        };
        cookies.iter().fold(Reply::status(200), |reply, it| {
            reply.header("Set-Cookie", it)
        })
    });
    assert_eq!(
        requests[2].header("cookie"),
        Some("z=6; z=1; a=2; m=3; __Host-id=5")
    );
}

#[test]
fn an_untidy_redirect_is_followed_unless_it_points_two_ways() {
    let steps = "setup = [{ get = '/same', follow = true }, { get = '/differ', follow = true }]";
    let requests = set_up(steps, |request| {
        let untidy = Reply::status(302)
            .header("Policy", "a;\r\n  b")
            .header("Padded ", "c");
        let untidy = (0..200).fold(untidy, |reply, _| reply.header("Link", "<d>"));
        match request.path() {
            "/same" => untidy.header("Location", "/new").header("Location", "/new"),
            "/differ" => untidy
                .header("Location", "/one")
                .header("Location", "/other"),
            _ => Reply::status(200),
        }
    });
    let paths: Vec<_> = requests.iter().map(|it| it.path()).collect();
    assert_eq!(paths, ["/same", "/new", "/differ"]);
}

#[test]
fn an_upload_names_the_boundary_that_it_has() {
    let steps = r#"
        target.headers = { content-type = "application/json" }
        vars.file = { f = { name = 'a\"b\', content = "x" } }
        setup = [
            { post = "/", files = "{{ file }}" },
            { post = "/", files = "{{ file }}", headers = { content-type = "multipart/related" } },
            { post = "/", files = "{{ file }}", headers = { content-type = "multipart/form-data; boundary=own" } },
        ]
    "#;
    for request in set_up(steps, ok) {
        let (_, boundary) = request
            .header("content-type")
            .unwrap()
            .split_once("boundary=")
            .unwrap();
        let text = request.text();
        assert!(text.starts_with(&format!("--{boundary}\r\n")), "{text}");
        assert!(text.contains(r#"filename="a\\\"b\\""#), "{text}");
    }
}

#[test]
fn a_server_that_hangs_up_just_after_each_reply_is_no_obstacle() {
    let mock = Mock::screening(
        |request| {
            let reply = Reply::accept_if(request.path().len() <= 21);
            Some(reply.then_wait(Duration::from_millis(10)))
        },
        |_| unreachable!(),
    );
    let limit = |number| {
        format!(
            "[[limit]]\nname = '{number}'\nmax = 20\nunit = 'chars'\nskip = ['wide', 'newlines']\nsend.get = '/{{{{ value }}}}'\n"
        )
    };
    let run = run_spec(&mock.url(), &String::from_iter((0..3).map(limit)));
    // On a busy machine the first hang-up may come too late to be waited for.
    for number in ["1", "2"] {
        run.probe(number).passes();
    }
}

#[test]
fn a_connection_that_the_server_has_closed_is_not_used_again() {
    let mock = Mock::screening(
        |request| (request.path() == "/bye").then(|| Reply::status(200)),
        |request| Reply::accept_if(request.note_length() <= 50),
    );
    let steps = "setup = [{ get = '/bye' }, { wait = '300ms' }, { get = '/again' }]\n";
    run_spec(&mock.url(), &[steps, NOTES].concat()).exits(0);
}
