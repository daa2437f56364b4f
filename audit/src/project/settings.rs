//! A project's settings, in the same terms for every runner.

use super::patterns::Patterns;
use crate::language::TestNaming;
use crate::words::words;

#[derive(Default)]
pub struct Project {
    /// What a message calls the runner.
    pub runner: String,
    /// The names under which its own code is imported.
    pub packages: Vec<String>,
    pub naming: TestNaming,
    /// The runner loads a file that any one of these selects.
    pub selections: Vec<TestSelection>,
    /// The files whose names promise tests.
    pub named_as_tests: Patterns,
    /// The files that one of the project's own commands starts.
    pub started: Patterns,
    /// Whether a file that is named as a test can have no other purpose, such as holding helpers.
    pub demands_tests: bool,
}

#[derive(Default)]
pub struct TestSelection {
    pub include: Patterns,
    pub exclude: Patterns,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FileRole {
    App,
    /// It stands among the tests, and the runner does not load it by itself.
    Support,
    /// It is input for tests, such as a sample project.
    Data,
    /// The runner loads it.
    Test,
}

impl TestSelection {
    pub fn globs(globs: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self {
            include: Patterns::globs(globs),
            ..Self::default()
        }
    }
}

impl Project {
    /// `path` starts at the root.
    pub fn role(&self, path: &str) -> FileRole {
        let (folders, name) = path.rsplit_once('/').unwrap_or(("", path));
        let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
        let mut folders = folders
            .split('/')
            .skip_while(|folder| !is_test_folder(folder));
        let is_among_tests = folders.next().is_some();
        let data = words!(
            "fixtures fixture data testdata resources samples snapshots templates examples projects assets ui
             typing typecheck"
        );
        let is_for_compiler = [".test-d", ".spec-d", ".tst", ".d"]
            .iter()
            .any(|it| stem.ends_with(it));
        let mut including = self
            .selections
            .iter()
            .filter(|it| it.include.matches(path))
            .peekable();
        let is_named_so = including.peek().is_some() || self.named_as_tests.matches(path);
        // A runner whose settings cannot be read is taken to load any file among the tests, but not these.
        let is_fixture = !self.named_as_tests.matches(path)
            && self.demands_tests
            && folders
                .clone()
                .any(|folder| words!("fixture fixtures").has_last_word_of(folder));
        if is_for_compiler || is_fixture {
            FileRole::Data
        } else if including.any(|it| !it.exclude.matches(path)) {
            FileRole::Test
        } else if !is_named_so && folders.any(|folder| data.has_last_word_of(folder)) {
            FileRole::Data
        } else if is_named_so
            || is_among_tests
            || words!("test tests conftest testutil testutils testing").has_word_of(stem)
        {
            FileRole::Support
        } else {
            FileRole::App
        }
    }
}

fn is_test_folder(name: &str) -> bool {
    words!("test tests testing testutil testutils").has_word_of(name)
        || words!("spec e2e cypress __mocks__").has(name)
}
