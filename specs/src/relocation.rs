//! Points a spec at a copy of its app.

use std::path::{Component, MAIN_SEPARATOR, Path, PathBuf};

use crate::Text;

/// Folders that were copied below `root`, each under its whole path, so that the relative paths
/// between them still hold.
#[derive(Clone, Debug)]
pub struct Relocation {
    /// The folder that stands in for `/`.
    pub root: PathBuf,
    /// The originals, as absolute paths.
    pub folders: Vec<PathBuf>,
}

impl Relocation {
    /// Where the copy of `original` is.
    pub fn path(&self, original: &Path) -> PathBuf {
        let mut copy = self.root.clone();
        for part in original.components() {
            match part {
                // A drive would take the place of the root, so it becomes a folder.
                Component::Prefix(drive) => {
                    let drive = drive.as_os_str().to_string_lossy();
                    copy.push(drive.replace(|c: char| !c.is_alphanumeric(), ""));
                }
                Component::RootDir => {}
                part => copy.push(part),
            }
        }
        copy
    }

    /// Whether `path` is in one of the folders.
    pub fn covers(&self, path: &Path) -> bool {
        self.folders.iter().any(|folder| path.starts_with(folder))
    }

    /// An argument or an environment value, with each absolute path into a folder led to its copy.
    pub(crate) fn word(&self, word: Text) -> Text {
        let Some(text) = word.to_unicode() else {
            return word;
        };
        let is_edge = |c: char| c.is_whitespace() || "=:,;'\"".contains(c);
        // On Windows a path may have either slash.
        let with_slashes = |path: &str| path.replace(MAIN_SEPARATOR, "/");
        let even = with_slashes(&text);
        let length_at = |at: usize, folder: &Path| {
            let folder = with_slashes(folder.to_str()?);
            let after = even.get(at..)?.strip_prefix(&folder)?;
            (after.chars().next().is_none_or(|c| c == '/' || is_edge(c))).then_some(folder.len())
        };
        let (mut moved, mut done) = (String::new(), 0);
        let starts = text
            .match_indices(is_edge)
            .map(|(at, edge)| at + edge.len());
        for at in [0].into_iter().chain(starts) {
            let found = (self.folders.iter()).find_map(|it| Some((it, length_at(at, it)?)));
            if let Some(((folder, length), before)) = found.zip(text.get(done..at))
                && length_at(at, &self.root).is_none()
            {
                moved += before;
                moved += &self.path(folder).to_string_lossy();
                done = at + length;
            }
        }
        moved += text.get(done..).unwrap_or_default();
        moved.into()
    }
}

#[cfg(test)]
#[cfg(unix)]
mod tests {
    use super::*;

    #[test]
    fn only_paths_into_a_copied_folder_move() {
        let relocation = Relocation {
            root: "/copy".into(),
            folders: vec!["/my app".into()],
        };
        for (word, expected) in [
            ("/my app", "/copy/my app"),
            (
                "--dir=/my app/a:/my app/b",
                "--dir=/copy/my app/a:/copy/my app/b",
            ),
            ("/my apple /x/my app", "/my apple /x/my app"),
        ] {
            assert_eq!(relocation.word(word.into()).to_string(), expected);
        }
    }
}
