//! The folder of a project, and the files in and above it.

use std::path::Path;

use serde_json::Value;

use crate::text;
use crate::words::Words;

#[derive(Clone, Copy)]
pub struct ProjectFolder<'a> {
    pub path: &'a Path,
    /// The outermost folder whose manifests may bear on it.
    pub top: &'a Path,
}

impl ProjectFolder<'_> {
    /// This folder, then those above it.
    pub fn upwards(self) -> impl Iterator<Item = Self> {
        self.path
            .ancestors()
            .take_while(move |path| path.starts_with(self.top))
            .map(move |path| Self { path, ..self })
    }

    pub fn text(self, name: &str) -> Option<String> {
        text::read(&self.path.join(name)).ok()
    }

    /// A JSON, TOML or YAML file. It is null if it is missing or does not parse.
    pub fn data(self, name: &str) -> Value {
        let parsed = self
            .text(name)
            .and_then(|text| match name.rsplit('.').next() {
                Some("json") => serde_json::from_str(&text).ok(),
                Some("toml") => toml::from_str(&text).ok(),
                _ => serde_saphyr::from_str(&text).ok(),
            });
        parsed.unwrap_or_default()
    }

    /// The names of the entries of `subfolder`, in order.
    pub fn names(self, subfolder: &str) -> Vec<String> {
        let entries = self
            .path
            .join(subfolder)
            .read_dir()
            .into_iter()
            .flatten()
            .flatten();
        let mut names: Vec<_> = entries
            .filter_map(|entry| entry.file_name().into_string().ok())
            .collect();
        names.sort();
        names
    }

    /// The lines of the files in which projects keep their commands.
    pub fn commands(self) -> Vec<String> {
        let workflows = self
            .names(".github/workflows")
            .into_iter()
            .map(|name| format!(".github/workflows/{name}"));
        let files = [
            "Makefile",
            "justfile",
            "tox.ini",
            "noxfile.py",
            ".gitlab-ci.yml",
            "melos.yaml",
        ]
        .map(str::to_owned);
        let texts = workflows.chain(files).filter_map(|name| self.text(&name));
        texts
            .flat_map(|text| text.lines().map(str::to_owned).collect::<Vec<_>>())
            .collect()
    }
}

/// A string, or the strings of a list.
pub fn strings(value: &Value) -> Vec<String> {
    match value {
        Value::String(text) => vec![text.clone()],
        Value::Array(items) => items.iter().flat_map(strings).collect(),
        _ => Vec::new(),
    }
}

/// The words after one of `programs` in each command, without flags.
pub fn arguments_of(commands: &[String], programs: &Words) -> Vec<String> {
    let simple = commands.iter().flat_map(|line| line.split(['&', ';']));
    let words = simple.flat_map(|command| {
        let words = command
            .split([' ', '"', '\'', '='])
            .filter(|word| !word.is_empty());
        words
            .skip_while(|word| !programs.has(word.rsplit('/').next().unwrap_or(word)))
            .skip(1)
    });
    words
        .filter(|word| !word.starts_with('-'))
        .map(|word| {
            word.trim_start_matches("./")
                .trim_end_matches('/')
                .to_owned()
        })
        .collect()
}
