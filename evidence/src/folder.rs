//! A tester's own folder for one run. Files in it are appended to or replaced whole, so that a
//! run that is killed leaves nothing half written.

use std::{
    collections::BTreeSet,
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
};

use crate::{Exchange, Findings, Format, Report};

pub(crate) const LOG: &str = "exchanges.jsonl";
pub(crate) const REPORT: &str = "report.json";
const USUAL_LINE_BYTES: usize = 4096;

/// `<out>/<tester>/<run>/`.
#[derive(Debug)]
pub struct Folder {
    path: PathBuf,
    log: File,
    lines: u64,
    files: BTreeSet<String>,
}

/// Evidence that could not be written.
#[derive(Debug, thiserror::Error)]
#[error("cannot write {}: {cause}", path.display())]
pub struct FolderError {
    path: PathBuf,
    cause: io::Error,
}

impl FolderError {
    /// Makes an error about `path` out of its cause.
    pub fn at(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self {
            path: path.to_owned(),
            cause,
        }
    }
}

impl Folder {
    /// Creates the folder, which must not exist yet.
    pub fn create(out: &Path, tester: &str, run: &str) -> Result<Self, FolderError> {
        let parent = out.join(tester);
        let path = parent.join(run);
        let log = fs::create_dir_all(&parent)
            .and_then(|()| fs::create_dir(&path))
            .and_then(|()| File::create_new(path.join(LOG)))
            .map_err(FolderError::at(&path))?;
        Ok(Self {
            path,
            log,
            lines: 0,
            files: [LOG, REPORT].map(str::to_owned).into(),
        })
    }

    /// Opens the folder of a finished run, whose files are those of `report`.
    pub fn reopen(path: &Path, report: &Report) -> Result<Self, FolderError> {
        let log = File::options().append(true).open(path.join(LOG));
        Ok(Self {
            path: path.to_owned(),
            log: log.map_err(FolderError::at(path))?,
            lines: 0,
            files: report.files_added.iter().cloned().collect(),
        })
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The line that the next exchange will have.
    pub fn next_line(&self) -> u64 {
        self.lines + 1
    }

    /// Numbers `exchange` and appends it to the log.
    pub fn log(&mut self, exchange: &mut Exchange) -> Result<(), FolderError> {
        self.lines += 1;
        exchange.line = self.lines;
        let mut line = Vec::with_capacity(USUAL_LINE_BYTES);
        let written = serde_json::to_writer(&mut line, exchange).map_err(io::Error::from);
        line.push(b'\n');
        (written.and_then(|()| self.log.write_all(&line))).map_err(|cause| FolderError {
            path: self.path.join(LOG),
            cause,
        })
    }

    /// Writes the file `name`, which the caller has masked.
    pub fn write(&mut self, name: &str, content: &[u8]) -> Result<(), FolderError> {
        replace(&self.path.join(name), content)?;
        self.files.insert(name.to_owned());
        Ok(())
    }

    /// Fills in `files_added` and writes `report`, which the caller has masked.
    pub fn write_report(&mut self, report: &mut Report) -> Result<(), FolderError> {
        report.files_added = self.files.iter().cloned().collect();
        let json = serde_json::to_vec_pretty(&report.written())
            .map_err(io::Error::from)
            .map_err(FolderError::at(&self.path))?;
        self.write(REPORT, &json)
    }

    /// Writes the final `report`, which the caller has masked, in every format.
    pub fn finish(&mut self, report: &mut Report) -> Result<(), FolderError> {
        let findings = Findings {
            reports: std::slice::from_ref(report),
            folder: &self.path,
        };
        let written = Format::ALL.iter().try_for_each(|format| {
            format.write(&findings)?;
            self.files.insert(format.file.to_owned());
            Ok(())
        });
        // The other formats can be made from this one, so it is saved even if they were not.
        self.write_report(report).and(written)
    }
}

/// Puts a file at `path` in one step, making the folders that lead to it.
pub(crate) fn replace(path: &Path, content: &[u8]) -> Result<(), FolderError> {
    let draft = path.with_added_extension("part");
    fs::create_dir_all(path.with_file_name(""))
        .and_then(|()| fs::write(&draft, content))
        .and_then(|()| fs::rename(&draft, path))
        .map_err(FolderError::at(path))
}

/// The file that a report calls `name`, unless that leads out of the report's `folder`.
pub(crate) fn file_within(folder: &Path, name: &str) -> Option<PathBuf> {
    let folder = folder.join(".").canonicalize().ok()?;
    let path = folder.join(name).canonicalize().ok()?;
    (path.starts_with(folder) && path.is_file()).then_some(path)
}
