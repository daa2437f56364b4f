//! Any report that is read can be merged, compared, written in every format and read again.

#![no_main]

use std::sync::LazyLock;

use fencepost_evidence::{Comparison, Findings, Format, Report, Team, parse_reports};
use tempfile::TempDir;

/// The run that the inputs start from, so that they have something to differ from.
static KEPT: LazyLock<Vec<Report>> = LazyLock::new(|| {
    let json = include_bytes!("../../tests/fixtures/format-1/evidence/diary/o0kejtya/report.json");
    parse_reports(json).unwrap()
});
static EMPTY_FOLDER: LazyLock<TempDir> = LazyLock::new(|| TempDir::new().unwrap());

libfuzzer_sys::fuzz_target!(|json: &[u8]| {
    let Ok(reports) = parse_reports(json) else {
        return;
    };
    Comparison::of(&KEPT, &reports);
    Comparison::of(&reports, &KEPT);

    let team = Team::of([KEPT.clone(), reports].concat());
    let findings = Findings {
        reports: &team.reports,
        folder: EMPTY_FOLDER.path(),
    };
    for format in Format::ALL {
        format.render(&findings).unwrap();
    }
    parse_reports(team.to_json().unwrap().as_bytes()).unwrap();
});
