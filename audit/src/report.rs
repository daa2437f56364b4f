//! What an audit found.

use std::fmt;

use serde::{Serialize, Serializer};

/// The result of reading a suite. As JSON, it is what `fencepost audit --format json` prints.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Audit {
    /// How many tests were found, whether they run or not.
    pub tests: usize,
    /// How many files have tests, or a finding.
    pub files: usize,
    /// How many of the tests run and can fail.
    pub can_fail: usize,
    /// How many of the tests are always skipped.
    pub skipped: usize,
    /// How many of the tests are tagged as measurements.
    pub measurements: usize,
    /// How many findings a comment allows.
    pub allowed: usize,
    /// The test files that were not judged.
    pub unread: Vec<Unread>,
    /// By file, then by line.
    pub findings: Vec<Finding>,
    #[serde(skip)]
    pub(crate) records: Vec<TestRecord>,
}

/// A test or a file that breaks a rule.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// The rule that it breaks.
    pub rule: Rule,
    /// The path from the audited folder, with forward slashes.
    pub file: String,
    /// The line of the assertion at fault, or else of the test.
    pub line: u32,
    /// The test's own title, or nothing for a whole file.
    pub test: Option<String>,
    /// Why it cannot fail. For a skip it is the author's reason, and empty if there is none.
    pub reason: String,
    /// What a skip depends on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub condition: Option<String>,
    /// What to do. It is empty for a skip that has a reason or a condition.
    #[serde(skip_serializing_if = "str::is_empty")]
    pub advice: &'static str,
}

impl Finding {
    /// Whether it is only listed: a skip that has a reason or a condition.
    pub fn is_explained_skip(&self) -> bool {
        self.rule == Rule::Skipped && (!self.reason.is_empty() || self.condition.is_some())
    }

    /// The reason, and for a skip its condition too.
    pub fn explanation(&self) -> String {
        match (self.rule, &*self.reason, &self.condition) {
            (Rule::Skipped, "", None) => "it is skipped, and gives no reason".to_owned(),
            (Rule::Skipped, "", Some(condition)) => {
                format!("it is skipped depending on: {condition}")
            }
            (Rule::Skipped, reason, None) => format!("it is skipped: {reason}"),
            (Rule::Skipped, reason, Some(_)) => format!("it is sometimes skipped: {reason}"),
            (_, reason, _) => reason.to_owned(),
        }
    }
}

/// A way in which a test cannot fail. Its `Display` is its name, such as `no-assertion`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Rule {
    /// A test file that registers no test.
    NoTests,
    /// A test or a program that the runner never runs.
    NotCollected,
    /// A test that asserts nothing.
    NoAssertion,
    /// A test file that never reaches the app.
    NoAppCode,
    /// A test that compares only constants, or a value with itself.
    SelfComparison,
    /// A test that only says that something is there.
    PresenceOnly,
    /// An assertion whose failure cannot happen, or cannot reach the runner.
    CannotFail,
    /// A test that turns the others off.
    Focused,
    /// A skipped test.
    Skipped,
}

impl Rule {
    /// Each rule with its name and what it finds, in the order of the enum.
    pub(crate) const ALL: [(Self, &str, &str); 9] = [
        (
            Self::NoTests,
            "no-tests",
            "A test file that registers no test",
        ),
        (
            Self::NotCollected,
            "not-collected",
            "A test or a program that the runner never runs",
        ),
        (
            Self::NoAssertion,
            "no-assertion",
            "A test that asserts nothing",
        ),
        (
            Self::NoAppCode,
            "no-app-code",
            "A test file that never reaches the app",
        ),
        (
            Self::SelfComparison,
            "self-comparison",
            "A test that compares only constants, or a value with itself",
        ),
        (
            Self::PresenceOnly,
            "presence-only",
            "A test that only says that something is there",
        ),
        (
            Self::CannotFail,
            "cannot-fail",
            "An assertion that cannot fail the test",
        ),
        (Self::Focused, "focused", "A test that turns the others off"),
        (Self::Skipped, "skipped", "A skipped test"),
    ];

    pub(crate) fn named(name: &str) -> Option<Self> {
        Self::ALL
            .iter()
            .find(|(_, own, _)| *own == name)
            .map(|(rule, ..)| *rule)
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(Self::ALL[*self as usize].1)
    }
}

impl Serialize for Rule {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// A test file, or a folder, that was not judged.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Unread {
    /// The path from the audited folder, with forward slashes.
    pub file: String,
    /// Why not.
    pub reason: UnreadReason,
}

/// Why a file was not judged.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum UnreadReason {
    /// What the system said.
    #[error("it cannot be opened: {0}")]
    Io(String),
    /// It holds a zero byte.
    #[error("it is not text, or not in UTF-8")]
    NotText,
    /// The limit, in MiB.
    #[error("it is larger than {0} MiB")]
    TooLarge(u64),
    /// The limit, in levels of its syntax tree.
    #[error("it is nested more than {0} levels deep")]
    TooDeep(usize),
    /// The limit, in seconds.
    #[error("it did not parse within {0} s")]
    TooSlow(u64),
    /// The line of the first error.
    #[error("it does not parse, from line {0} on")]
    Syntax(u32),
}

impl Serialize for UnreadReason {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// A test, as results are matched with it.
#[derive(Debug)]
pub(crate) struct TestRecord {
    pub file: String,
    pub title: String,
    pub display_name: Option<String>,
    pub groups: Vec<String>,
    pub standing: Standing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Standing {
    CanFail,
    Hollow,
    Measurement,
    Skipped,
    NeverRuns,
}
