//! What the manifests say: which files the runner collects, and what the app is called.

mod dart;
mod folder;
mod go;
mod jvm;
mod node;
mod patterns;
mod python;
mod rust;
mod script;
mod settings;

use std::path::Path;

use crate::language::Ecosystem;
pub use folder::ProjectFolder;
pub use settings::{FileRole, Project};

/// The files that mark the root of a project.
pub fn manifests(ecosystem: Ecosystem) -> &'static [&'static str] {
    match ecosystem {
        Ecosystem::Python => &[
            "pyproject.toml",
            "pytest.ini",
            "pytest.toml",
            "setup.cfg",
            "tox.ini",
            "setup.py",
            "manage.py",
        ],
        Ecosystem::Node => &["package.json"],
        Ecosystem::Dart => &["pubspec.yaml"],
        Ecosystem::Jvm => &["pom.xml", "build.gradle", "build.gradle.kts"],
        Ecosystem::Go => &["go.mod"],
        Ecosystem::Rust => &["Cargo.toml"],
    }
}

pub fn is_root(ecosystem: Ecosystem, folder: &Path) -> bool {
    manifests(ecosystem)
        .iter()
        .any(|name| folder.join(name).is_file())
}

/// What is missing or cannot be understood leaves the runner's defaults, or no restriction at all.
pub fn read(ecosystem: Ecosystem, folder: &ProjectFolder) -> Project {
    match ecosystem {
        Ecosystem::Python => python::read(folder),
        Ecosystem::Node => node::read(folder),
        Ecosystem::Dart => dart::read(folder),
        Ecosystem::Jvm => jvm::read(folder),
        Ecosystem::Go => go::read(folder),
        Ecosystem::Rust => rust::read(folder),
    }
}
