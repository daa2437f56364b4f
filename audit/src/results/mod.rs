//! Restates a runner's pass rate in the light of an audit.

mod case;
mod dart;
mod junit;
mod matching;

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::report::{Audit, Standing};
use case::{CaseOutcome, RecordedResult};
use matching::ResultMatcher;

const LARGEST_MIB: u64 = 256;

/// What one or more runs of a suite reported.
pub struct Results {
    cases: Vec<RecordedResult>,
}

/// Why a file of results was refused.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ResultsError {
    /// The file is missing or closed.
    #[error("cannot read the results in {}", .0.display())]
    Open(PathBuf, #[source] io::Error),
    /// The file is over the limit.
    #[error("{} is larger than {LARGEST_MIB} MiB; give the results in several files", .0.display())]
    TooLarge(PathBuf),
    /// The file starts as XML, and the text says where it stops being that.
    #[error("{} is not well-formed XML: {}", .0.display(), .1)]
    Xml(PathBuf, String),
    /// The file is in neither format.
    #[error("{} is neither JUnit XML nor the JSON lines of `flutter test --machine`", .0.display())]
    Format(PathBuf),
}

/// The counts of a run. Each result counts once, so a test with ten sets of parameters counts ten times.
#[derive(Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct PassRate {
    /// Passes, without those of measurements.
    pub passed: usize,
    /// Those of the passes whose test can fail.
    pub can_fail: usize,
    /// Those of the passes whose test was not found in the source, and so was not judged.
    pub unmatched: usize,
    /// Failures and errors.
    pub failed: usize,
    /// Skips, with those that the runner left out of its results.
    pub skipped: usize,
    /// Tests in the source that have no result.
    pub never_ran: usize,
    /// Passes of tests that are tagged as measurements.
    pub measurements: usize,
}

impl Results {
    /// Reads JUnit XML, or the JSON lines of Dart's runner.
    pub fn read(paths: &[PathBuf]) -> Result<Self, ResultsError> {
        let files = paths
            .iter()
            .map(|path| read(path))
            .collect::<Result<Vec<_>, _>>()?;
        Ok(Self {
            cases: files.into_iter().flatten().collect(),
        })
    }

    /// Sets each result beside what the audit says of its test.
    pub fn pass_rate(&self, audit: &Audit) -> PassRate {
        let mut rate = PassRate::default();
        let mut matcher = ResultMatcher::new(&audit.records);
        for case in &self.cases {
            match (case.outcome, matcher.find(case).map(|test| test.standing)) {
                (CaseOutcome::Failed, _) => rate.failed += 1,
                (CaseOutcome::Skipped, _) => rate.skipped += 1,
                (CaseOutcome::Passed, Some(Standing::Measurement)) => rate.measurements += 1,
                (CaseOutcome::Passed, standing) => {
                    rate.passed += 1;
                    rate.can_fail += usize::from(standing == Some(Standing::CanFail));
                    rate.unmatched += usize::from(standing.is_none());
                }
            }
        }
        for (test, _) in audit
            .records
            .iter()
            .zip(matcher.is_matched)
            .filter(|(_, is_matched)| !is_matched)
        {
            match test.standing {
                Standing::Skipped => rate.skipped += 1,
                _ => rate.never_ran += 1,
            }
        }
        rate
    }
}

fn read(path: &Path) -> Result<Vec<RecordedResult>, ResultsError> {
    let mut bytes = Vec::new();
    let read = File::open(path)
        .and_then(|file| file.take((LARGEST_MIB << 20) + 1).read_to_end(&mut bytes));
    if read.map_err(|error| ResultsError::Open(path.to_owned(), error))? as u64 > LARGEST_MIB << 20
    {
        return Err(ResultsError::TooLarge(path.to_owned()));
    }
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    let cases = match text.trim_start() {
        xml if xml.starts_with('<') => junit::cases(xml)
            .map_err(|error| ResultsError::Xml(path.to_owned(), error.to_string()))?,
        lines => dart::cases(lines),
    };
    cases.ok_or_else(|| ResultsError::Format(path.to_owned()))
}
