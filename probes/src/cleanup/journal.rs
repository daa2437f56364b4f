//! The clean-up journal: the undos that a run has still to run, kept so that another process can finish.
//!
//! It is a file of JSON lines that is only appended to, so a kill costs at most its last line.
//! The run holds a lock on it for as long as it lives.

use std::{
    collections::BTreeMap,
    fs::{self, File, OpenOptions, TryLockError},
    io::{self, BufRead, BufReader, Write},
    path::{Path, PathBuf},
};

use fencepost_drivers::{BrowserChoice, BrowserKind, Display, Drivers, sys};
use fencepost_evidence::FolderError;
use fencepost_specs::{Names, Spec};
use fencepost_verdicts::cleanup::{Existence, GoneControl};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::running::{RunOptions, UndoPurpose};

pub(super) const FILE_NAME: &str = "journal.jsonl";
const FORMAT: u32 = 1;

/// One line. These shapes are a promise: add to them, and change nothing.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum JournalLine {
    Head(Head),
    /// A pending undo, in place of any earlier record with its id.
    Owed {
        id: u64,
        facts: UndoFacts,
        undo: Json,
    },
    Settled {
        id: u64,
    },
    /// The tester's cookies as they are now.
    Cookies(Json),
}

/// What a journal keeps of a pending undo besides its steps and variables.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct UndoFacts {
    /// The step that made it, in words and masked.
    pub what: String,
    pub existence: Existence,
    pub gone: GoneControl,
    /// The media type of the answer to `gone` while the thing was there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub media_type: Option<String>,
    /// The step's own captures that found nothing. No other value may stand in for them.
    pub unknown: Names,
    /// The cookies as they were when the step ran.
    pub cookies: Json,
    #[serde(default)]
    pub purpose: UndoPurpose,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Head {
    format: u32,
    pub tester: String,
    pub setting: Json,
    pub secrets: Vec<String>,
    #[serde(default)]
    browser: BrowserKind,
    webdriver: Option<String>,
    #[serde(default)]
    display: Display,
}

impl Head {
    pub fn new(spec: &Spec, options: &RunOptions) -> Self {
        Self {
            format: FORMAT,
            tester: spec.tester.clone(),
            setting: spec.setting.to_saved(),
            secrets: spec.secrets.clone(),
            browser: options.browser.kind,
            webdriver: options.browser.remote.clone().map(String::from),
            display: options.display,
        }
    }

    /// `drivers` with the run's own browser and display: there may be no other browser, and a run
    /// that left the user's mouse alone must not take it now.
    pub fn equip(&self, drivers: Drivers) -> Drivers {
        let browser = BrowserChoice {
            kind: self.browser,
            remote: self.webdriver.as_ref().and_then(|url| url.parse().ok()),
            ..BrowserChoice::default()
        };
        drivers.with_browser(&browser).with_display(self.display)
    }
}

/// A journal that is written to. The file appears with the first pending undo.
#[derive(Debug)]
pub(super) struct Journal {
    path: PathBuf,
    head: Option<Head>,
    file: Option<File>,
}

/// What a dead run's journal says.
pub(super) struct Contents {
    pub head: Head,
    pub owed: BTreeMap<u64, (UndoFacts, Json)>,
    pub cookies: Json,
}

impl Journal {
    pub fn new(folder: &Path, head: Head) -> Self {
        Self {
            path: folder.join(FILE_NAME),
            head: Some(head),
            file: None,
        }
    }

    /// Takes over the journal at `path`, unless its run is still alive.
    pub fn take_over(path: &Path) -> io::Result<Option<(Self, Contents)>> {
        let mut file = OpenOptions::new().read(true).append(true).open(path)?;
        match file.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => return Ok(None),
            Err(TryLockError::Error(error)) => return Err(error),
        }
        let contents = Contents::read(BufReader::new(&file))?;
        // Ends a line that the kill may have cut short.
        file.write_all(b"\n")?;
        Ok(Some((
            Self {
                path: path.to_owned(),
                head: None,
                file: Some(file),
            },
            contents,
        )))
    }

    pub fn append(&mut self, record: &JournalLine) -> Result<(), FolderError> {
        self.write(record).map_err(FolderError::at(&self.path))
    }

    fn write(&mut self, record: &JournalLine) -> io::Result<()> {
        let mut lines = Vec::new();
        for record in self
            .head
            .take()
            .map(JournalLine::Head)
            .iter()
            .chain([record])
        {
            serde_json::to_writer(&mut lines, record)?;
            lines.push(b'\n');
        }
        let file = match &mut self.file {
            Some(file) => file,
            None => {
                let file = sys::for_owner_only(&mut OpenOptions::new())
                    .read(true)
                    .append(true)
                    .create_new(true)
                    .open(&self.path)?;
                file.lock()?;
                self.file.insert(file)
            }
        };
        file.write_all(&lines)
    }

    pub fn remove(&mut self) -> Result<(), FolderError> {
        self.file.take().map_or(Ok(()), |_locked| {
            fs::remove_file(&self.path).map_err(FolderError::at(&self.path))
        })
    }
}

impl Contents {
    fn read(lines: impl BufRead) -> io::Result<Self> {
        let mut records = lines
            .split(b'\n')
            .map(|line| line.map(|line| serde_json::from_slice::<JournalLine>(&line)));
        let Some(Ok(JournalLine::Head(head @ Head { format: FORMAT, .. }))) =
            records.next().transpose()?
        else {
            return Err(io::Error::other(format!(
                "this is not a journal of format {FORMAT}; clean up with the \
                    version of fencepost that wrote it"
            )));
        };
        let mut contents = Self {
            head,
            owed: BTreeMap::new(),
            cookies: Json::Null,
        };
        for record in records {
            match record? {
                Ok(JournalLine::Owed { id, facts, undo }) => {
                    drop(contents.owed.insert(id, (facts, undo)))
                }
                Ok(JournalLine::Settled { id }) => drop(contents.owed.remove(&id)),
                Ok(JournalLine::Cookies(cookies)) => contents.cookies = cookies,
                Ok(JournalLine::Head(_)) => {}
                Err(cut_short) if cut_short.is_eof() => {}
                Err(damaged) => return Err(damaged.into()),
            }
        }
        Ok(contents)
    }
}
