//! Finds the source files under a path, and the project that each belongs to.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use ignore::{DirEntry, WalkBuilder};
use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::language::{Ecosystem, Language};
use crate::languages;
use crate::project::{self, FileRole, Project, ProjectFolder};
use crate::report::{Unread, UnreadReason};
use crate::words::words;

pub struct Listing {
    /// In the order of their paths, so that files near each other in the tree are near here too.
    pub files: Vec<SourceFile>,
    pub projects: Vec<Project>,
    pub unread: Vec<Unread>,
}

pub struct SourceFile {
    pub path: PathBuf,
    /// Its path from what is audited. A file outside of that is read only for its helpers and names.
    pub shown: Option<String>,
    /// Its path from the root of its project.
    pub in_project: String,
    pub language: &'static Language,
    pub project: usize,
    pub role: FileRole,
}

/// `audited` is an absolute path without links.
pub fn list(audited: &Path) -> Listing {
    let base = if audited.is_dir() {
        audited
    } else {
        audited.parent().unwrap_or(audited)
    };
    let top = base.ancestors().find(|folder| folder.join(".git").exists());
    let mut unread = Vec::new();
    let mut found = BTreeMap::new();
    for entry in sources(audited) {
        match entry {
            Ok(source) => found.extend([source]),
            Err(error) => unread.push(unreadable(base, &error)),
        }
    }

    // With no manifest anywhere, the project is what was asked for, or what holds that folder of tests.
    let fallback = base
        .parent()
        .filter(|_| {
            base.file_name()
                .is_some_and(|name| words!("test tests").has(&name.to_string_lossy()))
        })
        .unwrap_or(base);
    let mut nearest = FxHashMap::default();
    let mut root_of = |path: &Path, ecosystem: Ecosystem| -> (Ecosystem, PathBuf) {
        let folder = path.parent().unwrap_or(path);
        let root = nearest
            .entry((ecosystem, folder.to_owned()))
            .or_insert_with(|| {
                let mut folders = folder
                    .ancestors()
                    .take_while(|it| top.is_none_or(|top| it.starts_with(top)));
                folders
                    .find(|it| project::is_root(ecosystem, it))
                    .unwrap_or(fallback)
                    .to_owned()
            });
        (ecosystem, root.clone())
    };
    let roots = found
        .iter()
        .map(|(path, language)| root_of(path, language.ecosystem))
        .unique()
        .collect_vec();
    for (ecosystem, root) in roots.iter().filter(|(_, root)| !root.starts_with(audited)) {
        found.extend(
            sources(root)
                .flatten()
                .filter(|(_, language)| language.ecosystem == *ecosystem),
        );
    }

    let owners = found
        .iter()
        .map(|(path, language)| root_of(path, language.ecosystem))
        .collect_vec();
    let roots = owners.iter().sorted().dedup().collect_vec();
    let projects: Vec<_> = (roots.par_iter())
        .map(|(ecosystem, root)| {
            let top = top.unwrap_or(if root.starts_with(base) { base } else { root });
            project::read(
                *ecosystem,
                &ProjectFolder {
                    path: root,
                    top: if root.starts_with(top) { top } else { root },
                },
            )
        })
        .collect();
    let files = found
        .into_iter()
        .zip(&owners)
        .map(|((path, language), owner)| {
            let project = roots.partition_point(|root| *root < owner);
            let in_project = relative(&owner.1, &path);
            let shown = path.starts_with(audited).then(|| relative(base, &path));
            SourceFile {
                role: projects[project].role(&in_project),
                path,
                shown,
                in_project,
                language,
                project,
            }
        });
    Listing {
        files: files.collect(),
        projects,
        unread,
    }
}

fn sources(
    root: &Path,
) -> impl Iterator<Item = Result<(PathBuf, &'static Language), ignore::Error>> + use<> {
    let walk = WalkBuilder::new(root)
        .require_git(false)
        .git_global(false)
        .ignore(false)
        .filter_entry(|entry| !is_foreign(entry))
        .build();
    walk.filter_map_ok(|entry| {
        let language = languages::of(entry.path()).filter(|_| entry.path().is_file())?;
        Some((entry.into_path(), language))
    })
}

/// Whether it is a folder of other people's code, or of what a build made.
fn is_foreign(entry: &DirEntry) -> bool {
    let (path, name) = (entry.path(), entry.file_name().to_string_lossy());
    let is_beside_manifest = || {
        let ecosystems = [
            Ecosystem::Python,
            Ecosystem::Node,
            Ecosystem::Dart,
            Ecosystem::Jvm,
            Ecosystem::Go,
            Ecosystem::Rust,
        ];
        path.parent().is_some_and(|parent| {
            ecosystems
                .into_iter()
                .any(|it| project::is_root(it, parent))
        })
    };
    entry.depth() > 0
        && entry.file_type().is_some_and(|kind| kind.is_dir())
        && (words!("node_modules bower_components site-packages testdata").has(&name)
            || words!("build dist target vendor coverage").has(&name) && is_beside_manifest()
            || path.join("pyvenv.cfg").exists())
}

fn unreadable(base: &Path, error: &ignore::Error) -> Unread {
    let reason = UnreadReason::Io(
        error
            .io_error()
            .map_or_else(|| error.to_string(), |cause| cause.kind().to_string()),
    );
    match error {
        ignore::Error::WithDepth { err, .. } => unreadable(base, err),
        ignore::Error::WithPath { path, .. } => Unread {
            file: relative(base, path),
            reason,
        },
        _ => Unread {
            file: ".".to_owned(),
            reason,
        },
    }
}

fn relative(base: &Path, path: &Path) -> String {
    path.strip_prefix(base)
        .unwrap_or(path)
        .iter()
        .map(|part| part.to_string_lossy())
        .join("/")
}
