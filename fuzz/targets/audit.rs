//! Any text can be audited as a test file or as a runner's settings, and read as results.

#![no_main]

use std::fs;

use fencepost_audit::{Results, audit};
use tempfile::TempDir;

libfuzzer_sys::fuzz_target!(|project: &str| {
    // As in the labelled set, `=== path` starts each file.
    let folder = TempDir::new().unwrap();
    let mut paths = Vec::new();
    for file in project.split("=== ") {
        let (path, text) = file.split_once('\n').unwrap_or_default();
        let path = folder.path().join(path.rsplit('/').next().unwrap());
        if fs::write(&path, text.replace("<~", "//")).is_ok() {
            paths.push(path);
        }
    }
    let audit = audit(folder.path(), &|_, _| {}).unwrap();
    assert!(audit.can_fail + audit.skipped + audit.measurements <= audit.tests);
    for results in paths.chunks(1).flat_map(Results::read) {
        let rate = results.pass_rate(&audit);
        assert!(rate.can_fail + rate.unmatched <= rate.passed);
    }
});
