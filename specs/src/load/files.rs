//! Finds spec files and turns each, with what it includes, into one document.

use std::{
    fs::File,
    io::Read as _,
    path::{Path, PathBuf},
};

use walkdir::WalkDir;

use crate::{
    Location, Problem,
    read::{Content, Entry, Node},
};

const LARGEST_FILE: u64 = 16 << 20;
/// What an included file contributes. A file with nothing else in it is not a tester.
const SHARED_KEYS: &[&str] = &[
    "format", "include", "target", "vars", "steps", "setup", "secrets",
];
/// TOML files and folders that an app's own tools put beside its specs.
const NOT_SPECS: &[&str] = &[
    "Cargo.toml",
    "pyproject.toml",
    "ruff.toml",
    "rustfmt.toml",
    "clippy.toml",
    "node_modules",
    "target",
    "venv",
];

/// The documents of `paths`. A folder stands for the testers anywhere in it, in order of name.
pub(super) fn documents(paths: &[PathBuf], problems: &mut Vec<Problem>) -> Vec<Node> {
    let mut documents = Vec::new();
    for path in paths {
        if !path.is_dir() {
            documents.extend(parse(path).map_err(|problem| problems.push(problem)));
            continue;
        }
        let found = documents.len() + problems.len();
        for file in spec_files(path) {
            match file.and_then(|file| parse(&file)) {
                Ok(document) if document.without(SHARED_KEYS).entries().is_empty() => {}
                Ok(document) => documents.push(document),
                Err(problem) => problems.push(problem),
            }
        }
        if found == documents.len() + problems.len() {
            problems
                .push_mut(whole_file(path, "there is no spec in this folder"))
                .help("a spec is a .toml file with a probe in it");
        }
    }
    documents
}

fn spec_files(folder: &Path) -> impl Iterator<Item = Result<PathBuf, Problem>> {
    let is_wanted = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || !name.starts_with('.') && !NOT_SPECS.contains(&&*name)
    };
    let entries = WalkDir::new(folder)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(is_wanted);
    entries
        .map(move |entry| {
            entry
                .map(walkdir::DirEntry::into_path)
                .map_err(|error| whole_file(folder, error.to_string()))
        })
        .filter(|file| {
            file.as_ref().ok().is_none_or(|file| {
                file.extension()
                    .is_some_and(|ending| ending.eq_ignore_ascii_case("toml"))
                    && !file.is_dir()
            })
        })
}

fn whole_file(path: &Path, message: impl Into<String>) -> Problem {
    Problem::new(&Location::in_file(path.to_owned(), String::new()), message)
}

fn parse(path: &Path) -> Result<Node, Problem> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(LARGEST_FILE + 1).read_to_end(&mut bytes))
        .map_err(|error| whole_file(path, format!("cannot read this file: {error}")))?;
    if bytes.len() as u64 > LARGEST_FILE {
        return Err(whole_file(
            path,
            format!("a spec can be at most {} MiB", LARGEST_FILE >> 20),
        ));
    }
    let (text, encoding, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    // An editor's choice of line ending must not change what a multi-line string sends.
    let file = Location::in_file(path.to_owned(), text.replace("\r\n", "\n"));
    if is_malformed {
        let at = file
            .text()
            .find(char::REPLACEMENT_CHARACTER)
            .unwrap_or_default();
        let mut problem = Problem::new(
            &file.at(at..at),
            format!("this file is not valid {}", encoding.name()),
        );
        problem.help("save it as UTF-8");
        return Err(problem);
    }
    Node::parse(&file)
}

/// A spec's own document, preceded by those that it includes, innermost first.
pub(super) struct Layers(Vec<Node>);

impl Layers {
    pub fn of(document: &Node, problems: &mut Vec<Problem>) -> Self {
        let mut layers = Self(Vec::new());
        layers.add(document, &mut Vec::new(), problems);
        layers
    }

    fn add(&mut self, document: &Node, including: &mut Vec<PathBuf>, problems: &mut Vec<Problem>) {
        let identity = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
        including.push(identity(document.location.path()));
        for name in document.get("include").map_or(&[][..], Node::members) {
            let Some(path) = name
                .as_written()
                .map(|name| document.location.path().with_file_name("").join(name))
            else {
                problems.push(Problem::new(
                    &name.location,
                    "`include` takes a list of file names",
                ));
                continue;
            };
            if including.contains(&identity(&path)) {
                problems
                    .push_mut(Problem::new(
                        &name.location,
                        "this file ends up including itself",
                    ))
                    .help("remove this include");
            } else if !self
                .0
                .iter()
                .any(|layer| identity(layer.location.path()) == identity(&path))
            {
                match parse(&path) {
                    Ok(included) => self.add(&included, including, problems),
                    Err(problem) if problem.location.text().is_empty() => {
                        problems.push(Problem::new(&name.location, problem.to_string()))
                    }
                    Err(problem) => problems.push(problem),
                }
            }
        }
        including.pop();
        self.0.push(document.clone());
    }

    /// Every document, the spec's own last.
    pub fn documents(&self) -> &[Node] {
        &self.0
    }

    /// The included documents.
    pub fn included(&self) -> &[Node] {
        self.0.split_last().map_or(&[], |(_, included)| included)
    }

    /// Each layer's value for `key`.
    pub fn all<'a>(&'a self, key: &'a str) -> impl Iterator<Item = &'a Node> {
        self.0.iter().filter_map(move |layer| layer.get(key))
    }

    /// The tables under `key` as one, where a later layer's entry wins.
    pub fn merged(&self, key: &str, problems: &mut Vec<Problem>) -> Node {
        self.all(key).fold(Node::default(), |merged, table| {
            if !matches!(table.content, Content::Table(_)) {
                problems
                    .push_mut(Problem::new(
                        &table.location,
                        format!("`{key}` must be a table"),
                    ))
                    .help(format!("write it as [{key}]"));
            }
            let entries: Vec<Entry> = merged
                .overlaid(table, &["headers", "env"])
                .entries()
                .to_vec();
            table.with_entries(entries)
        })
    }
}
