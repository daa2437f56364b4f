//! One test's result, as a runner reported it.

pub struct RecordedResult {
    pub name: String,
    /// Whatever else the runner says of where it is: its file, class and suites.
    pub context: String,
    pub outcome: CaseOutcome,
}

#[derive(Clone, Copy, PartialEq)]
pub enum CaseOutcome {
    Passed,
    Failed,
    Skipped,
}
