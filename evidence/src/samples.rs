//! Reports for the unit tests to start from.

use crate::{Bug, Control, Counts, Report, Tested, Verdict};

/// A complete report with these entries, and a bug for each fail.
pub fn report(entries: &[(&str, Verdict)]) -> Report {
    let entry = |(what, result): &(&str, Verdict)| Tested {
        what: (*what).to_owned(),
        result: *result,
        control: Control {
            said_no: true,
            ..Control::default()
        },
        ..Tested::default()
    };
    let tested: Vec<_> = entries.iter().map(entry).collect();
    let fails = tested.iter().filter(|entry| entry.result == Verdict::Fail);
    let bugs = fails.map(|entry| Bug {
        what: entry.what.clone(),
        title: format!("{} is broken", entry.what),
        evidence: vec!["exchanges.jsonl".to_owned()],
        ..Bug::default()
    });
    Report {
        format: Report::FORMAT,
        tester: "sec".to_owned(),
        run: "r1".to_owned(),
        complete: true,
        counts: Counts::of(&tested),
        bugs: bugs.collect(),
        tested,
        ..Report::default()
    }
}
