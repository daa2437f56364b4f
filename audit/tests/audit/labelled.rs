//! The model-labelled set in `tests/labelled/`: hollow tests, and sound ones that look like them.

use std::fs;

use itertools::Itertools;

use crate::sample::{Sample, findings, unread};

pub fn sets() -> Vec<String> {
    let files = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/labelled")).unwrap();
    let paths = files.map(|file| file.unwrap().path()).sorted();
    paths
        .map(|path| fs::read_to_string(path).unwrap())
        .collect()
}

#[test]
fn every_finding_is_labelled_and_every_label_is_found() {
    let as_on_windows =
        |file: String| format!("\u{feff}{}", file.replace('\n', "\r\n")).into_bytes();
    assert!(sets().len() >= 8);
    for sample in sets()
        .iter()
        .flat_map(|set| [Sample::new(set), Sample::saved_as(set, as_on_windows)])
    {
        let audit = sample.audit("");
        let found = findings(&audit);
        let (sound, labels): (Vec<_>, Vec<_>) = sample
            .marks
            .iter()
            .partition(|mark| mark.ends_with(" sound"));
        let missed: Vec<_> = labels
            .iter()
            .filter(|label| !found.contains(label))
            .collect();
        let false_alarms: Vec<_> = found
            .iter()
            .filter(|finding| !labels.contains(finding))
            .collect();
        let unread = unread(&audit);
        assert!(
            missed.is_empty() && false_alarms.is_empty() && unread.is_empty(),
            "missed: {missed:#?}\nfalse alarms: {false_alarms:#?}\nunread: {unread:#?}"
        );
        // Silence about a test that was never found would prove nothing.
        assert_eq!(
            audit.can_fail,
            sound.len(),
            "tests that can fail, among {sound:#?}"
        );
    }
}
