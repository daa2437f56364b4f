//! What holds of a file because of the files that it uses, and those that use it.

use std::path::Path;

use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::dependencies::Dependencies;
use crate::facts::Trait;
use crate::graph::spread;
use crate::language::Visibility;
use crate::project::FileRole;
use crate::suite::{Suite, SuiteFile};
use crate::words::words;

type ImportEdge = (usize, usize, ());

pub struct Files<'a> {
    suite: &'a Suite<'a>,
    reaches_app: Vec<bool>,
    /// Whether it may have tests, or uses a file that may.
    leads_to_tests: Vec<bool>,
    /// The files that are used, other than by a program among the tests.
    used: FxHashSet<usize>,
    used_by_app: FxHashSet<usize>,
    projects_with_app: FxHashSet<usize>,
    folders_with_tests: FxHashSet<&'a Path>,
}

/// What is wrong with a file that has no tests.
pub enum NoTests {
    NoTests,
    StrayProgram,
}

impl<'a> Files<'a> {
    pub fn new(suite: &'a Suite<'a>) -> Self {
        let ids = (0..suite.files.len()).into_par_iter();
        let all: Vec<_> = ids.map(|id| Dependencies::of(suite, id)).collect();
        let edges = all
            .iter()
            .enumerate()
            .flat_map(|(id, it)| it.files.iter().map(move |&other| (id, other, ())));
        let edges = edges.collect_vec();
        let mut reaches_app = all.iter().map(|it| it.reaches_app).collect_vec();
        spread(&mut reaches_app, &edges, |reaches, ()| reaches);

        let is_program = |file: &SuiteFile| {
            file.facts.main.is_some() && file.role() == FileRole::Support && !file.has_tests()
        };
        let with_role = |role| suite.files.iter().filter(move |file| file.role() == role);
        Self {
            suite,
            reaches_app,
            leads_to_tests: leads_to_tests(suite, &edges),
            used: edges
                .iter()
                .filter(|(user, ..)| !is_program(&suite.files[*user]))
                .map(|edge| edge.1)
                .collect(),
            used_by_app: edges
                .iter()
                .filter(|(user, ..)| suite.files[*user].role() == FileRole::App)
                .map(|edge| edge.1)
                .collect(),
            projects_with_app: with_role(FileRole::App)
                .map(|file| file.source.project)
                .collect(),
            folders_with_tests: with_role(FileRole::Test).map(SuiteFile::folder).collect(),
        }
    }

    pub fn is_used(&self, id: usize) -> bool {
        self.used.contains(&id)
    }

    /// Whether the runner loads the file, by itself or through another.
    pub fn is_loaded(&self, id: usize) -> bool {
        let file = &self.suite.files[id];
        // A macro can make modules of a whole folder.
        let is_in_named_folder = file.visibility() == Visibility::Inline
            && !words!("src tests").has(file.folder_name())
            && self.is_quoted(id, file.folder_name());
        file.role() == FileRole::Test
            || self.is_used(id)
            || self.is_started(id)
            || is_in_named_folder
    }

    /// Whether it is the input of a test, as a sample project or a program that must not compile is.
    pub fn is_data(&self, id: usize) -> bool {
        let file = &self.suite.files[id];
        let is_input = file.role() == FileRole::Support
            && !self.is_started(id)
            && self.is_quoted(id, file.name());
        (file.role() == FileRole::Data || is_input) && !self.is_used(id)
    }

    /// Whether it is a part of the app that is only named like a test.
    pub fn is_apps(&self, id: usize) -> bool {
        let file = &self.suite.files[id];
        file.role() == FileRole::Support
            && file.visibility() == Visibility::Imported
            && self.used_by_app.contains(&id)
    }

    /// Shared tests get the app from whoever uses them, and with no app in sight nothing can be told.
    pub fn misses_app(&self, id: usize) -> bool {
        let file = &self.suite.files[id];
        let has_app = self.projects_with_app.contains(&file.source.project);
        file.role() == FileRole::Test && has_app && !self.reaches_app[id] && !self.is_used(id)
    }

    /// What is wrong with a file that has no tests, if anything.
    pub fn without_tests(&self, id: usize) -> Option<NoTests> {
        let file = &self.suite.files[id];
        let stray = || self.is_stray_program(id).then_some(NoTests::StrayProgram);
        if file.role() != FileRole::Test {
            stray()
        } else if self.leads_to_tests[id] {
            None
        } else if self
            .suite
            .project(id)
            .named_as_tests
            .matches(&file.source.in_project)
        {
            (!self.has_other_purpose(id)).then_some(NoTests::NoTests)
        } else if file.visibility() == Visibility::Package {
            // To load a class is not to call its `main`.
            stray()
        } else {
            stray()
                .filter(|_| !file.has(Trait::AssertsOnLoad))
                .map(|_| NoTests::NoTests)
        }
    }

    /// Whether it is a program among the tests that nothing starts.
    fn is_stray_program(&self, id: usize) -> bool {
        let file = &self.suite.files[id];
        let is_among_tests = self.folders_with_tests.contains(file.folder())
            || words!("test tests").has_last_word_of(file.folder_name());
        let is_tool = words!("generate gen regenerate update make create build fake mock stub")
            .has_first_word_of(file.stem())
            || words!(
                "generator setup conftest manage server application app fixture fixtures config"
            )
            .has_last_word_of(file.stem());
        let is_needed =
            || self.is_used(id) || self.is_started(id) || self.is_quoted(id, file.stem());
        file.facts.main.is_some()
            && file.role() != FileRole::App
            && is_among_tests
            && !is_tool
            && !is_needed()
    }

    /// A file that is named as a test may still be a helper, or inherit its tests from a library.
    fn has_other_purpose(&self, id: usize) -> bool {
        let (suite, file) = (self.suite, &self.suite.files[id]);
        let is_unknown = |base: &'a String| {
            base != "TestCase" && suite.top_level.near(suite.files, id, base).is_empty()
        };
        let helpers = words!(
            "helper helpers util utils common support fixture fixtures setup base abstract mock mocks fake fakes stub
             stubs export settings config data factory factories doc urls shared"
        );
        let is_named_as_helper = helpers.has_word_of(file.stem())
            && !file.facts.top_level.is_empty()
            && !suite.project(id).demands_tests;
        // The use of a method is not among a file's dependencies.
        let is_used_beside = |name: &'a String| {
            let mut users = suite.used.near(suite.files, id, name).iter();
            users.any(|&user| user != id && suite.files[user].folder() == file.folder())
        };
        let is_helper = is_named_as_helper
            || self.is_used(id)
            || file.visibility() == Visibility::Folder
                && file.facts.top_level.iter().any(is_used_beside);
        is_helper && file.facts.main.is_none()
            || self.is_started(id)
            || self.is_quoted(id, file.name())
            || file.facts.bases.iter().any(is_unknown)
    }

    fn is_started(&self, id: usize) -> bool {
        self.suite
            .project(id)
            .started
            .matches(&self.suite.files[id].source.in_project)
    }

    /// Whether another file has `name` in a string, other than to import it.
    fn is_quoted(&self, id: usize, name: &'a str) -> bool {
        let files = self.suite.files;
        let imports_it = |other: usize| {
            files[other]
                .facts
                .imports
                .iter()
                .any(|it| it.path.contains(name))
        };
        self.suite
            .quoted
            .near(files, id, name)
            .iter()
            .any(|&other| other != id && !imports_it(other))
    }
}

fn leads_to_tests(suite: &Suite, edges: &[ImportEdge]) -> Vec<bool> {
    let files = suite.files;
    let is_opaque = |file: &SuiteFile| {
        file.role() != FileRole::App && (file.has(Trait::ServesTests) || file.problem.is_some())
    };
    let mut leads = files
        .iter()
        .map(|file| file.has_tests() || is_opaque(file))
        .collect_vec();
    // Using the app does not run the tests that stand in its files.
    let has_inline_tests =
        |file: &SuiteFile| file.role() == FileRole::App && file.visibility() == Visibility::Inline;
    let mut edges = edges
        .iter()
        .copied()
        .filter(|edge| !has_inline_tests(&files[edge.1]))
        .collect_vec();
    for (id, file) in files.iter().enumerate() {
        for name in &file.facts.may_register {
            let declaring = suite.top_level.near(files, id, name);
            leads[id] |=
                declaring.is_empty() && suite.app_functions.near(files, id, name).is_empty();
            edges.extend(declaring.iter().map(|&other| (id, other, ())));
        }
    }
    spread(&mut leads, &edges, |leads, ()| leads);
    leads
}
