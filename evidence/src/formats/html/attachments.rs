//! Brings a bug's screenshots and scripts into the page, so that the one file is enough.

use std::{fs, path::Path};

use base64::{Engine, engine::general_purpose::STANDARD};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;

use crate::folder::file_within;

/// How much the files may add to one page. The rest are only linked.
const ROOM: u64 = 32 << 20;
const LARGEST_TEXT: u64 = 64 << 10;
const NOT_IN_A_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-');

pub(super) struct Attachments<'a> {
    folder: &'a Path,
    room: u64,
}

#[derive(Serialize)]
pub(super) struct ShownFile<'a> {
    name: &'a str,
    /// Starts with `./`, so that no name can make it another scheme or host.
    link: String,
    png: Option<String>,
    text: Option<String>,
}

impl<'a> Attachments<'a> {
    pub fn within(folder: &'a Path) -> Self {
        Self { folder, room: ROOM }
    }

    pub fn get<'n>(&mut self, name: &'n str) -> ShownFile<'n> {
        let mut attachment = ShownFile {
            name,
            link: format!("./{}", utf8_percent_encode(name, NOT_IN_A_PATH)),
            png: None,
            text: None,
        };
        match name.rsplit('.').next() {
            Some("png") => attachment.png = self.read(name, ROOM).map(|png| STANDARD.encode(png)),
            Some("sh" | "log") => {
                let text = self.read(name, LARGEST_TEXT);
                attachment.text = text.map(|text| String::from_utf8_lossy(&text).into_owned());
            }
            _ => {}
        }
        attachment
    }

    fn read(&mut self, name: &str, largest: u64) -> Option<Vec<u8>> {
        let path = file_within(self.folder, name)?;
        let size = Some(path.metadata().ok()?.len()).filter(|size| *size <= largest)?;
        self.room = self.room.checked_sub(size)?;
        fs::read(path).ok()
    }
}
