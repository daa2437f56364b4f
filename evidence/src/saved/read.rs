//! Finds and parses saved reports. They may come from anywhere, so nothing in them is trusted.

use std::{
    collections::HashSet,
    fs::File,
    io::{self, Read},
    path::{Component, Path, PathBuf},
};

use serde::Deserialize;
use walkdir::WalkDir;

use super::{SavedRun, Testers};
use crate::{
    Counts, Report,
    folder::{LOG, REPORT},
};

const LARGEST_REPORT: u64 = 256 << 20;

/// Saved runs that could not be read.
#[derive(Debug, thiserror::Error)]
#[error("cannot read {}: {why}", path.display())]
pub struct ReadError {
    path: PathBuf,
    why: Unreadable,
}

/// What is wrong with a saved report.
#[derive(Debug, thiserror::Error)]
pub enum Unreadable {
    /// The file system refused.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// There is nothing to read.
    #[error("there is no saved run in it; `fencepost run` writes them under test-results/")]
    NoRuns,
    /// It is past the size that is read.
    #[error("a report can be at most {} MiB", LARGEST_REPORT >> 20)]
    TooLarge,
    /// It is some other JSON, or none.
    #[error("it is not a fencepost report: {0}")]
    Malformed(#[from] serde_json::Error),
    /// Another version of fencepost wrote it.
    #[error("it has format {0}, and this fencepost reads format {known}; open it with the \
        version that wrote it", known = Report::FORMAT)]
    OtherFormat(u32),
    /// A name in it would lead out of a folder.
    #[error("{0:?} is not a name within the run's folder")]
    StrayName(String),
}

/// What has to be known of a document before the rest of it can be understood.
#[derive(Deserialize)]
struct DocumentHead {
    format: Option<u32>,
    testers: Option<Vec<DocumentHead>>,
}

/// The reports in a `report.json`, a `team.json` or the output of `--format json`.
pub fn parse_reports(json: &[u8]) -> Result<Vec<Report>, Unreadable> {
    let outline: DocumentHead = serde_json::from_slice(json)?;
    let mut formats = (outline.testers.iter().flatten())
        .chain([&outline])
        .filter_map(|outline| outline.format);
    if let Some(other) = formats.find(|format| *format != Report::FORMAT) {
        return Err(Unreadable::OtherFormat(other));
    }
    let reports = match outline.testers {
        Some(_) => serde_json::from_slice::<Testers<'_>>(json)?
            .testers
            .into_owned(),
        None => vec![serde_json::from_slice(json)?],
    };
    reports.into_iter().map(checked).collect()
}

fn checked(mut report: Report) -> Result<Report, Unreadable> {
    let leads_out = |name: &&String| {
        let mut parts = Path::new(name).components();
        name.is_empty() || !parts.all(|part| matches!(part, Component::Normal(_)))
    };
    let evidence = report.bugs.iter().flat_map(|bug| &bug.evidence);
    if let Some(name) = evidence
        .chain([&report.tester, &report.run])
        .find(leads_out)
    {
        return Err(Unreadable::StrayName(name.clone()));
    }
    report.counts = Counts::of(&report.tested);
    Ok(report)
}

/// Every run in the file, or below the folder, at `path`.
pub(super) fn runs_in(path: &Path) -> Result<Vec<SavedRun>, ReadError> {
    let at = |path: &Path, why| ReadError {
        path: path.to_owned(),
        why,
    };
    let mut runs = Vec::new();
    for file in report_files(path).map_err(|error| at(path, error.into()))? {
        let reports = read_file(&file).map_err(|why| at(&file, why))?;
        runs.extend(reports.into_iter().map(|report| SavedRun {
            report,
            folder: file.with_file_name(""),
        }));
    }
    if runs.is_empty() {
        return Err(at(path, Unreadable::NoRuns));
    }
    Ok(runs)
}

/// A folder with a log counts as a run even if its report is missing. That is then an error, where
/// passing over it would let an older run stand in for it.
fn report_files(path: &Path) -> io::Result<Vec<PathBuf>> {
    if !path.metadata()?.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let mut seen = HashSet::new();
    let mut files = Vec::new();
    for entry in WalkDir::new(path).sort_by_file_name() {
        let entry = entry?;
        let report = entry.path().with_file_name(REPORT);
        let marks_a_run = entry.file_name() == REPORT || entry.file_name() == LOG;
        if marks_a_run && entry.file_type().is_file() && seen.insert(report.clone()) {
            files.push(report);
        }
    }
    Ok(files)
}

fn read_file(path: &Path) -> Result<Vec<Report>, Unreadable> {
    let mut json = Vec::new();
    let mut file = File::open(path)?.take(LARGEST_REPORT + 1);
    if file.read_to_end(&mut json)? as u64 > LARGEST_REPORT {
        return Err(Unreadable::TooLarge);
    }
    parse_reports(&json)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Verdict, samples};
    use serde_json::json;

    fn parse_edited(pointer: &str, value: serde_json::Value) -> Result<Vec<Report>, Unreadable> {
        let mut json = json!(samples::report(&[("notes", Verdict::Fail)]));
        *json.pointer_mut(pointer).unwrap() = value;
        parse_reports(json.to_string().as_bytes())
    }

    #[test]
    fn counts_are_taken_from_the_entries() {
        let reports = parse_edited("/counts/fail", json!(0)).unwrap();
        assert_eq!(reports[0].counts.fail, 1);
    }

    #[test]
    fn a_later_format_is_named_whatever_its_shape() {
        for json in [r#"{"format":2}"#, r#"{"testers":[{"format":2}]}"#] {
            let error = parse_reports(json.as_bytes()).unwrap_err();
            assert!(matches!(error, Unreadable::OtherFormat(2)), "{error}");
        }
    }

    #[test]
    fn no_name_leads_out_of_its_folder() {
        for pointer in ["/tester", "/run", "/bugs/0/evidence/0"] {
            for name in ["../up", "/etc/hosts", "a/../../up", ""] {
                let error = parse_edited(pointer, json!(name)).unwrap_err();
                assert!(matches!(error, Unreadable::StrayName(_)), "{error}");
            }
        }
    }
}
