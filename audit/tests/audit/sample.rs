//! A project written as one text, in which `=== path` starts each file.
//!
//! A line that ends in `<~ RULE` must get that finding. `<~ sound` marks a test that runs and can fail. The marks are
//! removed before the files are written.

use std::fs;

use fencepost_audit::{Audit, audit};
use tempfile::TempDir;

pub struct Sample {
    pub folder: TempDir,
    /// Each as `file:line mark`.
    pub marks: Vec<String>,
}

impl Sample {
    pub fn new(text: &str) -> Self {
        Self::saved_as(text, |file| file.into())
    }

    /// `save` turns the text of each file into its bytes.
    pub fn saved_as(text: &str, save: impl Fn(String) -> Vec<u8>) -> Self {
        let mut sample = Self {
            folder: TempDir::new().unwrap(),
            marks: Vec::new(),
        };
        for file in format!("\n{text}").split("\n=== ").skip(1) {
            let mut lines = file.lines();
            let name = lines.next().unwrap();
            let mut content = String::new();
            for (index, line) in lines.enumerate() {
                let (code, marks) = line.split_once("<~").unwrap_or((line, ""));
                sample.marks.extend(
                    marks
                        .split_whitespace()
                        .map(|mark| format!("{name}:{} {mark}", index + 1)),
                );
                content += code.trim_end();
                content += "\n";
            }
            sample.write(name, save(content));
        }
        sample
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn audit(&self, path: &str) -> Audit {
        audit(&self.folder.path().join(path), &|_, _| {}).unwrap()
    }
}

/// Each finding as `file:line rule`.
pub fn findings(audit: &Audit) -> Vec<String> {
    audit
        .findings
        .iter()
        .map(|it| format!("{}:{} {}", it.file, it.line, it.rule))
        .collect()
}

/// Each file that was not read, as `file: reason`.
pub fn unread(audit: &Audit) -> Vec<String> {
    audit
        .unread
        .iter()
        .map(|it| format!("{}: {}", it.file, it.reason))
        .collect()
}
