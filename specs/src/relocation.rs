//! Points a spec at a copy of its app.

use std::path::{Component, Path, PathBuf};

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
        let parts = original
            .components()
            .filter(|part| *part != Component::RootDir);
        self.root.join(parts.collect::<PathBuf>())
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
        let starts_with = |rest: &str, folder: &PathBuf| {
            let after = folder.to_str().and_then(|folder| rest.strip_prefix(folder));
            after.is_some_and(|after| after.chars().next().is_none_or(|c| c == '/' || is_edge(c)))
        };
        let mut moved = String::new();
        for (at, c) in text.char_indices() {
            let (before, rest) = text.split_at(at);
            if before.chars().next_back().is_none_or(is_edge)
                && self.folders.iter().any(|folder| starts_with(rest, folder))
                && !starts_with(rest, &self.root)
            {
                moved += &self.root.to_string_lossy();
            }
            moved.push(c);
        }
        moved.into()
    }
}

#[cfg(test)]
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
