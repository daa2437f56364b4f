//! Finds a guard in the user's source, and removes it from a copy.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use fencepost_specs::{Guard, Problem, Relocation};
use itertools::Itertools;

const LARGEST_FILE: u64 = 64 << 20;
const MOST_LISTED: usize = 10;

/// A guard that was found in exactly one place.
pub(crate) struct Edit {
    /// The file as the spec names it.
    pub name: String,
    pub line: usize,
    original: PathBuf,
    /// The file's content without the guard.
    edited: Vec<u8>,
}

impl Edit {
    /// `guard.file` is relative to `source` or else to the spec's `folder`, and lies in `source`.
    pub fn locate(guard: &Guard, source: &Path, folder: &Path) -> Result<Self, Problem> {
        let name = guard.file.display().to_string();
        let refusal = |message: String, help: &str| Problem {
            help: Some(help.to_owned()),
            ..Problem::new(&guard.location, message)
        };
        let whence =
            "name a file inside `source` of [target], which by default is the spec's folder";
        let unreadable = |error: io::Error| refusal(format!("cannot read {name}: {error}"), whence);
        let original = dunce::canonicalize(source.join(&guard.file))
            .or_else(|_| dunce::canonicalize(folder.join(&guard.file)))
            .map_err(unreadable)?;
        if !original.starts_with(source) {
            return Err(refusal(
                format!("{name} is outside the app's source, so it would not be copied"),
                whence,
            ));
        }
        let metadata = original.metadata().map_err(unreadable)?;
        if !metadata.is_file() || metadata.len() > LARGEST_FILE {
            return Err(refusal(
                format!("{name} is not a file of at most {} MiB", LARGEST_FILE >> 20),
                whence,
            ));
        }
        let content = fs::read(&original).map_err(unreadable)?;
        let (line, edited) = remove(guard, &content)
            .map_err(|(fault, help)| refusal(format!("`find` {fault} in {name}"), help))?;
        Ok(Self {
            name,
            line,
            original,
            edited,
        })
    }

    pub fn apply(&self, relocation: &Relocation) -> io::Result<()> {
        // A link in the copy may lead back to the user's own file.
        let copied = dunce::canonicalize(relocation.path(&self.original)).ok();
        let file = copied.filter(|file| file.starts_with(&relocation.root));
        let file = file.ok_or_else(|| io::Error::other("it is in a folder that is not copied"))?;
        // Replaced rather than written to, since it may be read-only.
        let permissions = file.metadata()?.permissions();
        fs::remove_file(&file)?;
        fs::write(&file, &self.edited)?;
        fs::set_permissions(&file, permissions)
    }
}

/// The guard's line and `content` without it, or else what is wrong with `find` and the remedy.
fn remove(guard: &Guard, content: &[u8]) -> Result<(usize, Vec<u8>), (String, &'static str)> {
    let has_crlf = content.windows(2).any(|pair| pair == b"\r\n");
    let [find, replace] = [&guard.find, &guard.replace].map(|text| match has_crlf {
        true => text.replace("\r\n", "\n").replace('\n', "\r\n"),
        false => text.clone(),
    });
    let mut line = 1;
    let mut matches = Vec::new();
    for (at, window) in content.windows(find.len().max(1)).enumerate() {
        if window == find.as_bytes() {
            matches.push((line, at));
        }
        line += usize::from(window.starts_with(b"\n"));
    }
    let lines = matches
        .iter()
        .map(|(line, _)| line)
        .dedup()
        .take(MOST_LISTED)
        .join(", ");
    matches.retain(|(line, _)| guard.line.is_none_or(|wanted| wanted == *line as u64));
    match (&matches[..], guard.line) {
        (&[(line, at)], _) => {
            let (before, rest) = content.split_at(at);
            Ok((
                line,
                [before, replace.as_bytes(), rest.split_at(find.len()).1].concat(),
            ))
        }
        ([], Some(line)) if !lines.is_empty() => Err((
            format!("matches on line {lines} and not on line {line}"),
            "correct `line`",
        )),
        ([], _) => Err((
            "matches nowhere".to_owned(),
            "copy the text exactly, with its spaces",
        )),
        (_, Some(line)) => Err((
            format!("matches more than once on line {line}"),
            "make `find` longer",
        )),
        (several, None) => Err((
            format!("matches in {} places, on lines {lines},", several.len()),
            "pick one with `line`, or make `find` longer",
        )),
    }
}

#[cfg(test)]
mod tests {
    use fencepost_specs::Location;

    use super::*;

    fn removed(find: &str, line: Option<u64>, content: &str) -> Result<(usize, String), String> {
        let guard = Guard {
            file: PathBuf::new(),
            find: find.into(),
            replace: "_".into(),
            line,
            location: Location::default(),
        };
        let (line, edited) = remove(&guard, content.as_bytes()).map_err(|(fault, _)| fault)?;
        Ok((line, String::from_utf8(edited).unwrap()))
    }

    #[test]
    fn exactly_one_place_is_edited() {
        assert_eq!(
            removed("x", Some(3), "x\n\nax\n"),
            Ok((3, "x\n\na_\n".into()))
        );
        assert_eq!(
            removed("b\nc", None, "a\r\nb\r\nc\r\n"),
            Ok((2, "a\r\n_\r\n".into()))
        );
        for (find, line, fault) in [
            ("x", None, "3 places"),
            ("x", Some(1), "more than once"),
            ("x", Some(2), "not on line 2"),
            ("y", None, "nowhere"),
        ] {
            assert!(
                removed(find, line, "xx\n\nx").unwrap_err().contains(fault),
                "{fault}"
            );
        }
    }
}
