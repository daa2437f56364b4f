//! Reads a test suite, runs nothing, and finds the tests that cannot fail.
//!
//! `walk` lists the files, and `project` reads their manifests. Each of the `languages` translates its grammar
//! into one `syntax`, from which `extract` takes the `facts` of a file. The `rules` see those facts alone.

mod assertion;
mod extract;
mod facts;
mod graph;
mod language;
mod languages;
mod project;
mod report;
mod results;
mod rules;
mod sarif;
mod suite;
mod syntax;
mod text;
mod walk;
mod words;
mod xml;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use project::{FileRole, Project};
use report::Standing;
pub use report::{Audit, Finding, Rule, Unread, UnreadReason};
pub use results::{PassRate, Results, ResultsError};
use suite::{Suite, SuiteFile};
use walk::SourceFile;

/// Room for the deepest syntax tree that is accepted. Only the part that is used takes memory.
const STACK_BYTES: usize = 128 << 20;

/// Why an audit could not start.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum AuditError {
    /// The path is missing or closed.
    #[error("cannot open {}", .0.display())]
    Open(PathBuf, #[source] io::Error),
    /// The system gave no threads.
    #[error("cannot start threads")]
    Threads(#[source] io::Error),
}

/// Audits the tests in a folder or a file. `progress` is told how many files are read, and out of how many.
pub fn audit(path: &Path, progress: &(dyn Fn(usize, usize) + Sync)) -> Result<Audit, AuditError> {
    let path = path
        .canonicalize()
        .map_err(|error| AuditError::Open(path.to_owned(), error))?;
    let threads = rayon::ThreadPoolBuilder::new()
        .stack_size(STACK_BYTES)
        .build();
    let threads = threads.map_err(|error| AuditError::Threads(io::Error::other(error)))?;
    Ok(threads.install(|| {
        let listing = walk::list(&path);
        let (done, total) = (AtomicUsize::new(0), listing.files.len());
        let files: Vec<_> = (listing.files.into_par_iter())
            .map(|source| read(source, &listing.projects))
            .inspect(|_| progress(done.fetch_add(1, Ordering::Relaxed) + 1, total))
            .collect();
        summarise(&Suite::new(&files, &listing.projects), listing.unread)
    }))
}

fn read(source: SourceFile, projects: &[Project]) -> SuiteFile {
    let extracted = text::read(&source.path).and_then(|text| {
        extract::extract(
            &text,
            source.language,
            &projects[source.project],
            source.role,
        )
    });
    match extracted {
        Ok((facts, error)) => SuiteFile {
            source,
            facts,
            problem: error.map(UnreadReason::Syntax),
        },
        Err(problem) => SuiteFile {
            source,
            facts: Default::default(),
            problem: Some(problem),
        },
    }
}

fn summarise<'a>(suite: &'a Suite<'a>, mut unread: Vec<Unread>) -> Audit {
    let has_tests = |file: &&SuiteFile| {
        file.source.role == FileRole::Test
            || file.source.role != FileRole::Data && !file.facts.tests.is_empty()
    };
    unread.extend(suite.files.iter().filter(has_tests).filter_map(|file| {
        Some(Unread {
            file: file.source.shown.clone()?,
            reason: file.problem.clone()?,
        })
    }));

    let mut audit = Audit {
        tests: 0,
        files: 0,
        can_fail: 0,
        skipped: 0,
        measurements: 0,
        allowed: 0,
        unread,
        findings: Vec::new(),
        records: Vec::new(),
    };
    for judged in rules::judge(suite) {
        let count = |standing| {
            judged
                .tests
                .iter()
                .filter(|test| test.standing == standing)
                .count()
        };
        audit.tests += judged.tests.len();
        audit.files += usize::from(!judged.tests.is_empty() || !judged.findings.is_empty());
        audit.can_fail += count(Standing::CanFail);
        audit.skipped += count(Standing::Skipped);
        audit.measurements += count(Standing::Measurement);
        audit.allowed += judged.allowed;
        audit.findings.extend(judged.findings);
        audit.records.extend(judged.tests);
    }
    audit
}
