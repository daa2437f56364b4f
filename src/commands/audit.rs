//! `fencepost audit`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use fencepost_audit::{Audit, Finding, PassRate, Results};
use serde::Serialize;

use crate::{exit::Exit, terminal};

#[derive(Args)]
#[command(after_help = "Exit codes:
    0  there is no finding, other than skips with a reason or a condition
    1  there is a finding
    2  bad usage, or a file of results that cannot be read
    3  no test was found, or a test file could not be read")]
pub struct Arguments {
    /// A project, a folder in it, or one test file
    #[arg(default_value = ".")]
    path: PathBuf,
    /// Restate the pass rate of a run, from its JUnit XML or the JSON lines of `flutter test --machine`
    #[arg(long, value_name = "FILE")]
    results: Vec<PathBuf>,
    /// What to print
    #[arg(long, value_enum, default_value_t)]
    format: AuditFormat,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum AuditFormat {
    /// Text for people
    #[default]
    Human,
    /// One JSON document, and nothing else
    Json,
    /// SARIF 2.1.0, for code scanning
    Sarif,
}

#[derive(Serialize)]
struct AuditDocument<'a> {
    #[serde(flatten)]
    audit: &'a Audit,
    #[serde(skip_serializing_if = "Option::is_none")]
    results: Option<PassRate>,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<Exit> {
    // A wrong file is refused before the long part.
    let results = Results::read(&arguments.results)?;
    let audit = {
        let progress = terminal::AuditProgress::new();
        fencepost_audit::audit(&arguments.path, &|done, total| progress.show(done, total))?
    };
    let results = (!arguments.results.is_empty()).then(|| results.pass_rate(&audit));
    match arguments.format {
        AuditFormat::Human => terminal::print(&terminal::audit(&audit, results.as_ref())),
        AuditFormat::Json => terminal::print_json(&AuditDocument {
            audit: &audit,
            results,
        }),
        AuditFormat::Sarif => terminal::print_json(&audit.sarif()),
    }
    Ok(if !audit.findings.iter().all(Finding::is_explained_skip) {
        Exit::Failed
    } else if audit.tests == 0 || !audit.unread.is_empty() {
        Exit::Unproved
    } else {
        Exit::Passed
    })
}
