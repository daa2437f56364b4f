//! Memory, time and connections stay bounded, whatever is sent or comes back.

use std::fs;
use std::time::Duration;

use crate::support::{Mock, NOTES, Project, Reply, Run, run_spec};

const MIB: u64 = 1 << 20;

/// Could hold only if all of `/big` had been read.
const NO_NEEDLE: &str = r#"
[[check]]
name = "no needle"
send = { get = "/big", timeout = "3s" }
expect = { lacks = "needle" }
control = { send = { get = "/small" } }
"#;

#[track_caller]
fn assert_small_evidence(run: &Run) {
    let files = run.project.files_under("test-results").into_iter();
    let size: u64 = files.map(|file| fs::metadata(file).unwrap().len()).sum();
    assert!(size < 2 * MIB, "{size} bytes of evidence");
}

#[track_caller]
fn assert_bounded_and_no_pass(run: &Run) {
    assert!(matches!(run.code, Some(1 | 3)), "{}", run.transcript);
    run.holds_at_most(160);
    assert_small_evidence(run);
}

fn run_against(big: impl Fn() -> Reply + Send + Sync + 'static) -> Run {
    let mock = Mock::start(move |request| match request.path() {
        "/big" => big(),
        _ => Reply::text(200, "needle"),
    });
    run_spec(&mock.url(), NO_NEEDLE)
}

#[test]
fn a_limit_of_200_mib_is_probed_in_40_mib() {
    let mock = Mock::start(|request| Reply::accept_if(request.size <= 200 * MIB));
    let spec = r#"
        [[limit]]
        name = "upload"
        max = "200 MiB"
        unit = "bytes"
        send = { put = "/file", body = "{{ value }}" }
    "#;
    let run = run_spec(&mock.url(), spec);
    run.exits(0).probe("upload").passes();
    run.holds_at_most(20);
    assert_small_evidence(&run);

    let requests = mock.requests();
    for size in [200 * MIB, 200 * MIB + 1] {
        for chunked in [false, true] {
            let sent = (requests.iter()).any(|r| (r.size, r.is_chunked()) == (size, chunked));
            assert!(sent, "no body of {size} bytes with chunked = {chunked}");
        }
    }
}

#[test]
fn a_big_multipart_upload_and_its_download_are_streamed() {
    const OVERHEAD: u64 = 1000;
    let mock = Mock::start(|request| {
        let size: u64 = request.query("size").unwrap().parse().unwrap();
        match request.method.as_str() {
            "GET" => Reply::text(200, vec![b'a'; size as usize]),
            _ => Reply::accept_if(size <= 64 * MIB && request.size.abs_diff(size) < OVERHEAD),
        }
    });
    let spec = r#"
        [[limit]]
        name = "upload"
        max = "64 MiB"
        unit = "bytes"
        skip = ["chunked", "far", "packed"]
        send = { post = "/file?size={{ n }}", files = { file = { name = "a.bin", content = "{{ value }}" } } }
        stored = { get = "/file?size={{ n }}" }
    "#;
    let run = run_spec(&mock.url(), spec);
    run.exits(0).probe("upload").passes();
    run.holds_at_most(20);
}

/// Closing with the body unread resets the connection, which can destroy the answer in transit.
#[test]
fn a_refusal_followed_by_a_reset_is_never_a_bug() {
    let mock = Mock::screening(
        |request| {
            let length: u64 = request.header("content-length")?.parse().ok()?;
            (length > 8 * MIB).then(|| Reply::status(413))
        },
        |_| Reply::status(201),
    );
    let spec = r#"
        [[limit]]
        name = "upload"
        max = "8 MiB"
        unit = "bytes"
        skip = ["chunked"]
        send = { put = "/file", body = "{{ value }}" }
    "#;
    let run = run_spec(&mock.url(), spec);
    run.exits(0).probe("upload").passes();
}

#[test]
fn a_reply_that_drips_for_ever() {
    assert_bounded_and_no_pass(&run_against(|| Reply::Stream {
        piece: b"hay".to_vec(),
        times: u64::MAX,
        pause: Duration::from_millis(50),
    }));
}

#[test]
fn a_reply_that_floods_for_ever() {
    assert_bounded_and_no_pass(&run_against(|| Reply::Stream {
        piece: b"hay ".repeat(1 << 16),
        times: u64::MAX,
        pause: Duration::ZERO,
    }));
}

#[test]
fn a_huge_reply_with_the_needle_at_its_end() {
    assert_bounded_and_no_pass(&run_against(|| {
        let mut body = vec![b'h'; 200 * MIB as usize];
        body.extend(b"needle");
        Reply::text(200, body)
    }));
}

#[test]
fn a_command_that_prints_for_ever() {
    let spec = NO_NEEDLE
        .replace(r#"get = "/big""#, "run = ['yes']")
        .replace(r#"get = "/small""#, "run = ['echo', 'needle']");
    assert_bounded_and_no_pass(&Project::with_spec(&spec).run(&["run", "spec.toml"]));
}

#[test]
fn one_connection_serves_a_whole_limit() {
    let mock = Mock::notes(50);
    run_spec(&mock.url(), NOTES).exits(0);
    assert_eq!(mock.connections(), 1);
}

#[test]
fn a_connection_is_not_reused_after_a_crash() {
    let mock = Mock::start(|r| Reply::status(if r.note_length() <= 50 { 200 } else { 500 }));
    run_spec(&mock.url(), NOTES).exits(1);
    for pair in mock.requests().windows(2) {
        let crashed = pair[0].note_length() > 50;
        assert!(!crashed || pair[0].connection != pair[1].connection);
    }
}

#[test]
fn nothing_is_retried() {
    let mock = Mock::start(|request| match request.path() {
        "/once" => Reply::HangUp,
        _ => Reply::status(200),
    });
    let setup = "[[setup]]\nget = '/warm'\n[[setup]]\nget = '/once'";
    run_spec(&mock.url(), &[setup, NOTES].concat()).exits(3);
    assert_eq!(mock.requests_to("/once").len(), 1);
}
