//! The forms in which reports are passed on. A new one is a file here and a line in [`Format::ALL`].

mod html;
mod junit;
mod markdown;
mod overview;
mod text;

use std::{io, path::Path};

use crate::{FolderError, Report, folder::replace};
pub use text::visible;

/// One way to write reports down.
#[derive(Debug)]
pub struct Format {
    /// What `--format` calls it.
    pub name: &'static str,
    /// The name of its file.
    pub file: &'static str,
    render: fn(&Findings<'_>) -> Result<String, minijinja::Error>,
}

/// What a format shows.
#[derive(Clone, Copy, Debug)]
pub struct Findings<'a> {
    /// One report for each tester.
    pub reports: &'a [Report],
    /// The folder that their paths start from.
    pub folder: &'a Path,
}

impl Format {
    /// Every format besides JSON, which the others are made from.
    pub const ALL: &[Self] = &[html::FORMAT, junit::FORMAT, markdown::FORMAT];

    /// `findings` in this format.
    pub fn render(&self, findings: &Findings<'_>) -> io::Result<String> {
        (self.render)(findings).map_err(io::Error::other)
    }

    pub(crate) fn write(&self, findings: &Findings<'_>) -> Result<(), FolderError> {
        let path = findings.folder.join(self.file);
        let text = self.render(findings).map_err(FolderError::at(&path))?;
        replace(&path, text.as_bytes())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Verdict, samples};

    #[test]
    fn every_format_names_every_probe_whatever_its_result() {
        let entries = [
            ("kept", Verdict::Pass),
            ("snapped", Verdict::Fail),
            ("unreached", Verdict::NotTested),
        ];
        let findings = Findings {
            reports: &[samples::report(&entries)],
            folder: Path::new(""),
        };
        for format in Format::ALL {
            let text = format.render(&findings).unwrap();
            for (name, _) in entries {
                assert!(text.contains(name), "no {name} in {}", format.file);
            }
        }
    }
}
