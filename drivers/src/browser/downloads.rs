//! The files that a browser saves. Its folder shows them in the same way whatever drives it.

use std::{
    fs::{self, File},
    io::{self, Read},
    path::{Path, PathBuf},
};

use fencepost_evidence::{Answer, ResponseClass};

use super::error::PageError;
use crate::{Echo, capture::StreamHead};

/// The folder, if the browser runs on this machine.
pub(super) struct Downloads(pub Option<PathBuf>);

impl Downloads {
    fn files(&self) -> Vec<PathBuf> {
        let entries = self.0.iter().flat_map(fs::read_dir).flatten().flatten();
        entries.map(|entry| entry.path()).collect()
    }

    pub fn clear(&self) {
        for file in self.files() {
            fs::remove_file(file).ok();
        }
    }

    pub fn has_begun(&self) -> bool {
        !self.files().is_empty()
    }

    /// A file that has been saved, unless one is still arriving.
    pub fn finished(&self) -> Option<PathBuf> {
        let is_partial = |file: &PathBuf| {
            let name = file.file_name().unwrap_or_default().to_string_lossy();
            name.starts_with(".org.chromium.")
                || name.starts_with(".com.")
                || name.ends_with(".crdownload")
                || name.ends_with(".part")
        };
        let files = self.files();
        files
            .iter()
            .min()
            .filter(|_| !files.iter().any(is_partial))
            .cloned()
    }
}

/// `file` as the reply that it came in. A browser saves only a successful one.
pub(super) fn answer_of(file: &Path) -> Result<Answer, PageError> {
    let unreadable =
        |error: io::Error| PageError::Inconclusive(format!("the download cannot be read: {error}"));
    let (mut file, mut capture) = (
        File::open(file).map_err(unreadable)?,
        StreamHead::new(Echo::None),
    );
    let mut buffer = vec![0; 1 << 16];
    while let Some(chunk @ [_, ..]) = file
        .read(&mut buffer)
        .map(|size| buffer.get(..size))
        .map_err(unreadable)?
    {
        capture
            .push(chunk)
            .map_err(|limit| PageError::Inconclusive(limit.to_string()))?;
    }
    Ok(capture.into_answer(ResponseClass::Succeeded, Some(200), encoding_rs::UTF_8))
}
