//! `go test` has no settings.

use super::folder::Folder;
use super::patterns::Patterns;
use super::settings::{Project, Selection};

pub fn read(folder: &Folder) -> Project {
    let manifest = folder.text("go.mod").unwrap_or_default();
    let module = manifest
        .lines()
        .find_map(|line| line.strip_prefix("module "));
    Project {
        runner: "go test".to_owned(),
        packages: module
            .map(|name| name.trim().to_owned())
            .into_iter()
            .collect(),
        selections: vec![Selection {
            include: Patterns::globs(["**/*_test.go"]),
            exclude: Patterns::globs(["**/_*"]),
        }],
        named_as_tests: Patterns::globs(["**/*_test.go"]),
        ..Project::default()
    }
}
