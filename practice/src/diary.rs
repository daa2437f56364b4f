//! The state that all requests share.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use parking_lot::Mutex;
use rusqlite::Connection;

use crate::lockout::Lockout;
use crate::log::LogFile;
use crate::refusal::Result;
use crate::rules::{Rules, declared_size};
use crate::token::Signer;
use crate::{Error, Limit, Record, store};

pub(crate) type Shared = axum::extract::State<Arc<Diary>>;

pub(crate) struct Diary {
    pub(crate) rules: Rules,
    /// Queries take well under a millisecond, so they run on the request's own thread.
    pub(crate) db: Mutex<Connection>,
    pub(crate) lockout: Mutex<Lockout>,
    pub(crate) record: Mutex<Record>,
    pub(crate) signer: Signer,
    pub(crate) log: LogFile,
    pub(crate) files: PathBuf,
    pub(crate) started: SystemTime,
}

impl Diary {
    pub(crate) fn open(folder: &Path, rules: Rules) -> Result<Self, Error> {
        let unusable = |source| Error::Folder {
            path: folder.to_owned(),
            source,
        };
        let files = folder.join("files");
        std::fs::create_dir_all(&files).map_err(unusable)?;
        let db = store::open(folder, &rules)?;
        Ok(Self {
            signer: Signer::new(store::signing_key(&db)?),
            log: LogFile::open(folder).map_err(unusable)?,
            db: Mutex::new(db),
            lockout: Mutex::default(),
            record: Mutex::default(),
            started: SystemTime::now(),
            rules,
            files,
        })
    }

    /// Puts a size that a client tried on record.
    pub(crate) fn note(&self, limit: Limit, size: u64) {
        self.record.lock().sent.insert((limit, size));
    }

    /// Notes a size, and refuses it if it is past the limit.
    pub(crate) fn admit(&self, limit: Limit, size: u64) -> Result<()> {
        self.note(limit, size);
        self.rules.check(limit, size)
    }

    /// Notes the size of a text, and refuses it if it is past the limit.
    pub(crate) fn admit_text(&self, limit: Limit, text: &str) -> Result<()> {
        self.note(limit, declared_size(limit, text));
        self.rules.check(limit, self.rules.measure(limit, text))
    }
}
