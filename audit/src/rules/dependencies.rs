//! The files that one file uses.

use itertools::Itertools;

use crate::facts::Trait;
use crate::language::Visibility;
use crate::project::FileRole;
use crate::suite::Suite;
use crate::syntax::{Anchor, Import};

pub struct Dependencies {
    pub files: Vec<usize>,
    /// Whether it is the app, or may lead there other than through those files.
    pub reaches_app: bool,
}

impl Dependencies {
    pub fn of(suite: &Suite, id: usize) -> Self {
        let file = &suite.files[id];
        let is_unknown = |fixture: &String| suite.declaring(id, fixture).is_empty();
        let is_package = |name: &str| {
            suite
                .project(id)
                .packages
                .iter()
                .any(|package| package == name)
        };
        let mut found = Self {
            files: Vec::new(),
            reaches_app: file.role() == FileRole::App
                || file.problem.is_some()
                || file.has(Trait::ReachesOut)
                || file.facts.fixtures.iter().any(is_unknown)
                || file.facts.free.iter().any(|name| is_package(name)),
        };
        for import in &file.facts.imports {
            found.add_import(suite, id, import);
        }
        let declaring = file
            .facts
            .free
            .iter()
            .flat_map(|name| suite.declaring(id, name));
        Self {
            files: found.files.into_iter().chain(declaring).unique().collect(),
            ..found
        }
    }

    fn add_import(&mut self, suite: &Suite, id: usize, import: &Import) {
        let file = &suite.files[id];
        let is_plain = suite.is_plain_library(id, import);
        let mut modules = suite.resolve(id, import);
        // The app may have a module of a library's name, but a test's helper does not hide one.
        modules.retain(|&module| {
            module != id && (!is_plain || suite.files[module].role() == FileRole::App)
        });
        if file.visibility() == Visibility::Inline && import.anchor == Anchor::Root {
            // Only declaring a module makes its file part of the build. Using one adds nothing.
            let is_own_module =
                |it: &Import| it.anchor != Anchor::Root && import.path.starts_with(&it.local);
            self.reaches_app |= !is_plain && !file.facts.imports.iter().any(is_own_module);
        } else {
            self.reaches_app |= !is_plain && modules.is_empty();
            self.files.extend(modules);
        }
    }
}
