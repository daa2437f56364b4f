//! Saved runs: reading them back, and putting them together as a team's report.

mod merge;
mod read;

use std::{
    borrow::Cow,
    collections::BTreeMap,
    fs, io,
    path::{Path, PathBuf},
};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Findings, FolderError, Format, Report, Shard,
    folder::{file_within, replace},
};
pub use read::{ReadError, Unreadable, parse_reports};

/// Not `report.json`, or a later search for runs would take it for one.
const TEAM_JSON: &str = "team.json";

/// The latest results of every tester, one report each.
#[derive(Debug, Default)]
pub struct Team {
    /// One report for each tester.
    pub reports: Vec<Report>,
    /// The bugs' evidence: each file's new name, its run's folder, and its name there.
    files: BTreeMap<String, (PathBuf, String)>,
}

/// A run that went into a team report.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Origin {
    /// The run's id.
    pub run: String,
    /// Its shard.
    pub shard: Option<Shard>,
    /// Its command line.
    pub command: String,
    /// When it started (RFC 3339).
    pub started: String,
    /// Whether it ran to its end.
    pub complete: bool,
}

/// The reports of several testers.
#[derive(Serialize, Deserialize, JsonSchema)]
struct Testers<'a> {
    /// One report for each.
    testers: Cow<'a, [Report]>,
}

/// One tester's report, or several together.
#[derive(JsonSchema)]
#[schemars(untagged, title = "fencepost report")]
#[expect(dead_code, reason = "only its schema is used")]
enum SavedDocument {
    One(Box<Report>),
    Several(Testers<'static>),
}

/// A report, and the folder that its paths start from.
#[derive(Debug)]
struct SavedRun {
    report: Report,
    folder: PathBuf,
}

impl Team {
    /// Merges the runs in `paths`, which are folders to search or JSON reports.
    pub fn read(paths: &[PathBuf]) -> Result<Self, ReadError> {
        let mut runs = Vec::new();
        for path in paths {
            runs.append(&mut read::runs_in(path)?);
        }
        Ok(merge::merge(runs))
    }

    /// Merges `reports`, without looking at any file.
    pub fn of(reports: Vec<Report>) -> Self {
        let runs = reports.into_iter().map(|report| SavedRun {
            report,
            folder: PathBuf::new(),
        });
        Self {
            files: BTreeMap::new(),
            ..merge::merge(runs.collect())
        }
    }

    /// The reports of one run, each with the folder that its paths start from.
    pub fn of_run(testers: impl IntoIterator<Item = (Report, PathBuf)>) -> Self {
        let mut team = Self::default();
        for (report, folder) in testers {
            let report = team.adopt_evidence(SavedRun { report, folder });
            team.reports.push(report);
        }
        team
    }

    /// The reports as `{"testers": […]}`.
    pub fn to_json(&self) -> serde_json::Result<String> {
        serde_json::to_string_pretty(&Testers {
            testers: Cow::Borrowed(&self.reports),
        })
    }

    /// The JSON Schema of `report.json`, and of what [`Self::to_json`] gives.
    pub fn schema() -> serde_json::Value {
        schemars::schema_for!(SavedDocument).to_value()
    }

    /// Writes every format into `folder`, with copies of the bugs' evidence.
    pub fn write(&self, folder: &Path) -> Result<(), FolderError> {
        for (copy, (run, name)) in &self.files {
            // People often pass on a report without the files beside it.
            if let Some(source) = file_within(run, name) {
                let copy = folder.join(copy);
                fs::create_dir_all(copy.with_file_name(""))
                    .and_then(|()| fs::copy(source, &copy))
                    .map_err(FolderError::at(&copy))?;
            }
        }
        let findings = Findings {
            reports: &self.reports,
            folder,
        };
        Format::ALL
            .iter()
            .try_for_each(|format| format.write(&findings))?;
        let path = folder.join(TEAM_JSON);
        let json = self.to_json().map_err(io::Error::from);
        replace(&path, json.map_err(FolderError::at(&path))?.as_bytes())
    }
}
