//! A tester's own folder for one run. Files in it are appended to or replaced whole, so that a
//! run that is killed leaves nothing half written.

use std::{
    collections::BTreeSet,
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
};

use crate::{Exchange, Report};

const LOG: &str = "exchanges.jsonl";
const REPORT: &str = "report.json";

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
        let written = serde_json::to_vec(exchange)
            .map_err(io::Error::from)
            .and_then(|mut line| {
                line.push(b'\n');
                self.log.write_all(&line)
            });
        written.map_err(|cause| FolderError {
            path: self.path.join(LOG),
            cause,
        })
    }

    /// Writes the file `name`, which the caller has masked.
    pub fn write(&mut self, name: &str, content: &[u8]) -> Result<(), FolderError> {
        let path = self.path.join(name);
        let draft = path.with_added_extension("part");
        fs::create_dir_all(path.parent().unwrap_or(&self.path))
            .and_then(|()| fs::write(&draft, content))
            .and_then(|()| fs::rename(&draft, &path))
            .map_err(FolderError::at(&path))?;
        self.files.insert(name.to_owned());
        Ok(())
    }

    /// Fills in `files_added` and writes `report`, which the caller has masked.
    pub fn write_report(&mut self, report: &mut Report) -> Result<(), FolderError> {
        report.files_added = self.files.iter().cloned().collect();
        let json = serde_json::to_vec_pretty(report)
            .map_err(io::Error::from)
            .map_err(FolderError::at(&self.path))?;
        self.write(REPORT, &json)
    }
}
