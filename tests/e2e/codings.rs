//! Replies that the real compressors have packed are read, and only if they are whole.

use std::io::{Read, Write};
use std::process::{Command, Stdio};

use flate2::{Compression, read};

use crate::support::{Mock, Reply, Run, run_spec};

const SPEC: &str = r#"
    [[check]]
    name = "has the last row"
    send = { get = "/packed" }
    expect = { contains = "row 2999" }
    control = { send = { get = "/other" } }

    [[check]]
    name = "hides the salary"
    send = { get = "/packed" }
    expect = { status = [200, 403], lacks = "salary" }
    control = { send = { get = "/other" } }
"#;

fn piped(program: &str, input: &[u8]) -> Vec<u8> {
    let mut command = Command::new(program);
    command
        .arg("-c")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped());
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(input).unwrap();
    child.wait_with_output().unwrap().stdout
}

fn all_of(mut reader: impl Read) -> Vec<u8> {
    let mut bytes = Vec::new();
    reader.read_to_end(&mut bytes).unwrap();
    bytes
}

/// One text under each `Content-Encoding`.
fn samples() -> Vec<(&'static str, Vec<u8>)> {
    let rows: String = (0..3000).map(|n| format!("row {n}\n")).collect();
    let (plain, level) = (rows.as_bytes(), Compression::default());
    let in_two = |program| {
        [&plain[..99], &plain[99..]]
            .map(|half| piped(program, half))
            .concat()
    };
    vec![
        ("GZip", piped("gzip", plain)),
        ("x-gzip", in_two("gzip")),
        ("deflate", all_of(read::ZlibEncoder::new(plain, level))),
        ("deflate", all_of(read::DeflateEncoder::new(plain, level))),
        ("br", piped("brotli", plain)),
        ("zstd", in_two("zstd")),
        ("gzip, identity, br", piped("brotli", &piped("gzip", plain))),
    ]
}

fn run(status: u16, coding: &'static str, body: Vec<u8>) -> Run {
    let mock = Mock::start(move |request| match request.path() {
        "/packed" => Reply::text(status, body.clone()).header("Content-Encoding", coding),
        _ => Reply::text(200, "salary"),
    });
    run_spec(&mock.url(), SPEC)
}

#[test]
#[ignore = "needs brotli and zstd; run scripts/test"]
fn every_coding_is_unpacked() {
    for (coding, body) in samples() {
        run(200, coding, body).exits(0);
    }
}

#[test]
#[ignore = "needs brotli and zstd; run scripts/test"]
fn a_reply_that_breaks_off_proves_no_absence() {
    let mut damaged = samples();
    damaged
        .iter_mut()
        .for_each(|(_, body)| body.truncate(body.len() * 3 / 4));
    damaged.push(("compress", b"unreadable".into()));
    for (coding, body) in damaged {
        for status in [200, 403] {
            let run = run(status, coding, body.clone());
            let hides = run.probe("hides the salary");
            hides.require(hides.result() != "pass", &format!("not pass in {coding}"));
        }
    }
}
