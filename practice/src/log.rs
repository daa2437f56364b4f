//! The app's log file.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::time::SystemTime;

pub(crate) struct LogFile(File);

impl LogFile {
    pub(crate) fn open(folder: &Path) -> io::Result<Self> {
        File::options()
            .create(true)
            .append(true)
            .open(folder.join("app.log"))
            .map(Self)
    }

    /// Unbuffered, so that a line can be read as soon as its request is answered.
    pub(crate) fn line(&self, text: &str) {
        let line = format!(
            "{} {text}\n",
            humantime::format_rfc3339_millis(SystemTime::now())
        );
        // A log that cannot be written is no reason to fail the request.
        let _ = (&self.0).write_all(line.as_bytes());
    }
}
