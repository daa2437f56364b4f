//! `go test` has no settings.

use super::folder::ProjectFolder;
use super::patterns::Patterns;
use super::settings::{Project, TestSelection};

pub fn read(folder: &ProjectFolder) -> Project {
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
        selections: vec![TestSelection {
            include: Patterns::globs(["**/*_test.go"]),
            exclude: Patterns::globs(["**/_*"]),
        }],
        named_as_tests: Patterns::globs(["**/*_test.go"]),
        ..Project::default()
    }
}
