//! Follows a log file, also when a restart empties it or a rotation replaces it.

use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom},
    path::PathBuf,
};

use super::Spool;

/// How much of what was read last is compared, to see whether the file is still the same.
const COMPARED_BYTES: usize = 256;

pub(super) struct FollowedFile {
    pub path: PathBuf,
    /// Kept open, since the last lines may be written after the file has been renamed.
    file: Option<File>,
    offset: u64,
    latest: Vec<u8>,
}

impl FollowedFile {
    /// Starts at the end of what is there now.
    pub fn new(path: PathBuf) -> Self {
        let size = path.metadata().map_or(0, |it| it.len());
        let mut followed = Self {
            path,
            file: None,
            offset: size.saturating_sub(COMPARED_BYTES as u64),
            latest: Vec::new(),
        };
        followed.copy_to(&Spool::new()).ok();
        followed
    }

    /// Copies what has been added since the last call.
    pub fn copy_to(&mut self, spool: &Spool) -> io::Result<()> {
        if let Some(mut file) = self.file.take()
            && self.goes_on_in(&mut file)
        {
            self.copy_rest(&mut file, spool)?;
        }
        if !self.path.metadata()?.is_file() {
            return Err(io::Error::other("it is not a plain file"));
        }
        let mut file = File::open(&self.path)?;
        if !self.goes_on_in(&mut file) {
            (self.offset, self.latest) = (0, Vec::new());
        }
        self.copy_rest(&mut file, spool)?;
        self.file = Some(file);
        Ok(())
    }

    fn goes_on_in(&self, file: &mut File) -> bool {
        let mut there = vec![0; self.latest.len()];
        let start = SeekFrom::Start(self.offset - there.len() as u64);
        file.seek(start).is_ok() && file.read_exact(&mut there).is_ok() && there == self.latest
    }

    /// It stops at the size that the file has now, however fast that grows.
    fn copy_rest(&mut self, file: &mut File, spool: &Spool) -> io::Result<()> {
        let size = file.metadata()?.len();
        file.seek(SeekFrom::Start(self.offset))?;
        while self.offset < size {
            let mut part = Vec::new();
            if file.take(1 << 20).read_to_end(&mut part)? == 0 {
                break;
            }
            spool.append(&part);
            self.offset += part.len() as u64;
            self.latest.append(&mut part);
            (self.latest).drain(..self.latest.len().saturating_sub(COMPARED_BYTES));
        }
        Ok(())
    }
}
