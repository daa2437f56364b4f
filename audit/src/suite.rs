//! All the files that were read, and how they refer to each other.

use std::hash::Hash;
use std::path::{Component, Path, PathBuf};

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::facts::{Facts, TestFunction, Trait};
use crate::language::{Ecosystem, Visibility};
use crate::project::{FileRole, Project};
use crate::report::UnreadReason;
use crate::syntax::{Anchor, Import};
use crate::walk::SourceFile;

/// A name is looked for in this many files to either side, so that a common one costs no more in a large tree.
const NEIGHBOURS: usize = 16;

pub struct SuiteFile {
    pub source: SourceFile,
    pub facts: Facts,
    pub problem: Option<UnreadReason>,
}

/// The files, in order, in which each key occurs.
pub struct Index<K>(FxHashMap<(Ecosystem, K), Vec<usize>>);

impl<K: Hash + Eq> Index<K> {
    pub fn new<'a, I: IntoIterator<Item = K>>(
        files: &'a [SuiteFile],
        keys: impl Fn(&'a SuiteFile) -> I,
    ) -> Self {
        let mut index: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for (id, file) in files.iter().enumerate() {
            for key in keys(file) {
                let ids = index.entry((file.ecosystem(), key)).or_default();
                ids.extend((ids.last() != Some(&id)).then_some(id));
            }
        }
        Self(index)
    }

    /// The files nearest to the file `id` that have `key`.
    pub fn near(&self, files: &[SuiteFile], id: usize, key: K) -> &[usize] {
        let all = self
            .0
            .get(&(files[id].ecosystem(), key))
            .map_or(&[][..], Vec::as_slice);
        let middle = all.partition_point(|&other| other < id);
        &all[middle.saturating_sub(NEIGHBOURS)..all.len().min(middle + NEIGHBOURS)]
    }
}

pub struct Suite<'a> {
    pub files: &'a [SuiteFile],
    projects: &'a [Project],
    /// Each file's path without its extension, and without a last `index`, `mod` or `__init__`.
    by_module: Index<PathBuf>,
    by_last_part: Index<String>,
    pub top_level: Index<&'a str>,
    pub app_functions: Index<&'a str>,
    pub used: Index<&'a str>,
    pub quoted: Index<&'a str>,
    pub bases: Index<&'a str>,
}

impl SuiteFile {
    pub fn ecosystem(&self) -> Ecosystem {
        self.source.language.ecosystem
    }

    pub fn visibility(&self) -> Visibility {
        self.source.language.vocabulary.visibility
    }

    pub fn role(&self) -> FileRole {
        self.source.role
    }

    pub fn has(&self, wanted: Trait) -> bool {
        self.facts.traits.contains(&wanted)
    }

    /// Whether anything in it is named or marked as a test.
    pub fn has_tests(&self) -> bool {
        self.facts.tests.iter().any(TestFunction::is_marked)
    }

    pub fn name(&self) -> &str {
        self.source
            .in_project
            .rsplit('/')
            .next()
            .unwrap_or_default()
    }

    pub fn stem(&self) -> &str {
        self.name().rsplit_once('.').map_or("", |(stem, _)| stem)
    }

    pub fn folder(&self) -> &Path {
        self.source.path.parent().unwrap_or(&self.source.path)
    }

    /// Empty at the root of a project.
    pub fn folder_name(&self) -> &str {
        self.source
            .in_project
            .rsplit('/')
            .nth(1)
            .unwrap_or_default()
    }
}

impl<'a> Suite<'a> {
    pub fn new(files: &'a [SuiteFile], projects: &'a [Project]) -> Self {
        let names = |list: &'a Vec<String>| list.iter().map(String::as_str);
        Self {
            files,
            projects,
            by_module: Index::new(files, |file| [module(&file.source.path)]),
            by_last_part: Index::new(files, |file| {
                module(&file.source.path)
                    .file_name()
                    .map(|it| it.to_string_lossy().into_owned())
            }),
            top_level: Index::new(files, |file| names(&file.facts.top_level)),
            app_functions: Index::new(files, |file| names(&file.facts.app_functions)),
            used: Index::new(files, |file| file.facts.used.iter().map(|it| &**it)),
            quoted: Index::new(files, |file| file.facts.quoted.iter().map(|it| &**it)),
            bases: Index::new(files, |file| names(&file.facts.bases)),
        }
    }

    pub fn project(&self, id: usize) -> &'a Project {
        &self.projects[self.files[id].source.project]
    }

    /// The files that an import of the file `id` may stand for.
    pub fn resolve(&self, id: usize, import: &Import) -> Vec<usize> {
        let path = &self.files[id].source.path;
        let folder = path.parent().unwrap_or(path);
        let at = |base: &Path, rest: &str| {
            self.by_module
                .near(self.files, id, module(&normal(&base.join(rest))))
                .to_vec()
        };
        let ending = |rest: &str| {
            let rest = rest
                .trim_start_matches("crate/")
                .trim_start_matches("super/")
                .trim_start_matches(['@', '~', '/']);
            let named = self.by_last_part.near(
                self.files,
                id,
                rest.rsplit('/').next().unwrap_or(rest).to_owned(),
            );
            self.closest(
                id,
                named
                    .iter()
                    .copied()
                    .filter(|&other| module(&self.files[other].source.path).ends_with(rest)),
            )
        };
        let found = [import.full_path(), import.path.clone()]
            .into_iter()
            .dedup()
            .map(|rest| match import.anchor {
                Anchor::Folder => at(folder, &rest),
                Anchor::Root => ending(&rest),
                Anchor::Module => [
                    at(&path.with_extension(""), &rest),
                    at(folder, &rest),
                    ending(&rest),
                ]
                .into_iter()
                .find(|it| !it.is_empty())
                .unwrap_or_default(),
            });
        found
            .into_iter()
            .find(|files| !files.is_empty())
            .unwrap_or_default()
    }

    pub fn is_plain_library(&self, id: usize, import: &Import) -> bool {
        self.files[id]
            .source
            .language
            .vocabulary
            .is_plain(import, &self.project(id).packages)
    }

    /// The other files that declare `name`, and that the file `id` can see without an import.
    pub fn declaring(&self, id: usize, name: &'a str) -> Vec<usize> {
        let own = &self.files[id];
        let is_visible = |other: &SuiteFile| match own.visibility() {
            Visibility::Folder => other.folder() == own.folder(),
            Visibility::Package => true,
            // The app may set globals, and pytest shares fixtures.
            Visibility::Imported => other.role() == FileRole::App || other.stem() == "conftest",
            Visibility::Inline => false,
        };
        let declaring = self.top_level.near(self.files, id, name).iter().copied();
        self.closest(
            id,
            declaring.filter(|&other| other != id && is_visible(&self.files[other])),
        )
    }

    /// Those of `others` that are in the project of the file `id`, or else all of them.
    fn closest(&self, id: usize, others: impl Iterator<Item = usize>) -> Vec<usize> {
        others.max_set_by_key(|&other| {
            self.files[other].source.project == self.files[id].source.project
        })
    }
}

fn module(path: &Path) -> PathBuf {
    let is_source = crate::languages::of(path).is_some();
    let plain = if is_source {
        path.with_extension("")
    } else {
        path.to_owned()
    };
    match (
        plain.file_name().and_then(|name| name.to_str()),
        plain.parent(),
    ) {
        (Some("index" | "mod" | "__init__"), Some(folder)) => folder.to_owned(),
        _ => plain,
    }
}

/// `path` without `.` and `..`, whether it exists or not.
fn normal(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut normal, part| {
        match part {
            Component::ParentDir => _ = normal.pop(),
            other => normal.push(other),
        }
        normal
    })
}
