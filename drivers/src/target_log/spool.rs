//! A copy of a log, from which any stretch can be read again.

use std::{
    io::{self, Read, Seek, SeekFrom, Write},
    ops::Range,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use fencepost_evidence::Extent;
use tempfile::SpooledTempFile;

use super::LogText;

const IN_MEMORY: usize = 1 << 20;
const MOST_BYTES: u64 = 256 << 20;

/// A clone is the same spool. Past its limit it only counts.
#[derive(Clone, Debug)]
pub(crate) struct Spool(Arc<Mutex<SpooledText>>);

#[derive(Debug)]
struct SpooledText {
    file: SpooledTempFile,
    kept: u64,
    written: u64,
}

impl Spool {
    pub fn new() -> Self {
        Self(Arc::new(Mutex::new(SpooledText {
            file: tempfile::spooled_tempfile(IN_MEMORY),
            kept: 0,
            written: 0,
        })))
    }

    pub fn append(&self, bytes: &[u8]) {
        let mut content = self.lock();
        let is_whole = content.kept == content.written;
        content.written += bytes.len() as u64;
        if is_whole
            && content.written <= MOST_BYTES
            && content.file.seek(SeekFrom::End(0)).is_ok()
            && content.file.write_all(bytes).is_ok()
        {
            content.kept = content.written;
        }
    }

    /// How much has been appended.
    pub fn position(&self) -> u64 {
        self.lock().written
    }

    pub fn read(&self, range: Range<u64>) -> io::Result<LogText> {
        let (mut content, mut bytes) = (self.lock(), Vec::new());
        let end = range.end.min(content.kept);
        content.file.seek(SeekFrom::Start(range.start))?;
        let mut stretch = (&mut content.file).take(end.saturating_sub(range.start));
        stretch.read_to_end(&mut bytes)?;
        let text = String::from_utf8(bytes);
        Ok(LogText {
            text: text.unwrap_or_else(|it| String::from_utf8_lossy(it.as_bytes()).into_owned()),
            extent: if end < range.end {
                Extent::Head
            } else {
                Extent::Whole
            },
        })
    }

    fn lock(&self) -> MutexGuard<'_, SpooledText> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
