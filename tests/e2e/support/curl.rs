//! A second opinion on where a real server's edges are.

use std::fs;
use std::process::Command;

use tempfile::NamedTempFile;

/// The status that curl gets. A body that is not empty makes it a POST, unless `args` say otherwise.
pub fn curl(url: &str, args: &[&str], body: &str) -> u16 {
    let upload = NamedTempFile::new().unwrap();
    let mut command = Command::new("curl");
    command.args([
        "--disable",
        "--silent",
        "--noproxy",
        "*",
        "--max-time",
        "60",
    ]);
    command.args(["--output", "/dev/null", "--write-out", "%{http_code}"]);
    if !body.is_empty() {
        fs::write(&upload, body).unwrap();
        command.args(["--data-binary", &format!("@{}", upload.path().display())]);
    }
    let output = command.args(args).arg(url).output().unwrap();
    String::from_utf8(output.stdout).unwrap().parse().unwrap()
}

/// The status that curl gets for posting `json`, byte for byte.
pub fn curl_json(url: &str, json: &str) -> u16 {
    curl(url, &["--header", "Content-Type: application/json"], json)
}

/// The last size from `low` to `high` whose status is a success, by bisection.
#[track_caller]
pub fn last_accepted(mut low: u32, mut high: u32, status: impl Fn(usize) -> u16) -> u32 {
    let accepts = |size: u32| (200..300).contains(&status(size as usize));
    assert!(accepts(low) && !accepts(high), "no edge in {low}..{high}");
    while high - low > 1 {
        let middle = low.midpoint(high);
        *(if accepts(middle) { &mut low } else { &mut high }) = middle;
    }
    low
}
