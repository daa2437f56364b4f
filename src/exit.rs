//! Exit codes, decided in one place.

use fencepost_evidence::RunResult;

/// How the command ended. Of several that apply, the first listed wins.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Exit {
    /// Bad usage or a bad spec; nothing was sent.
    Usage = 2,
    Interrupted = 130,
    Failed = 1,
    /// Something was not tested, or was left behind.
    Unproved = 3,
    Passed = 0,
}

impl Exit {
    pub const HELP: &str = "Exit codes:
    0  all that ran passed
    1  at least one promise is broken
    2  bad usage or a bad spec; nothing was sent
    3  something was not tested, or was left behind
  130  interrupted; clean-up ran";
}

impl From<RunResult> for Exit {
    fn from(standing: RunResult) -> Self {
        match standing {
            RunResult::Failed => Self::Failed,
            RunResult::Unproved => Self::Unproved,
            RunResult::Passed => Self::Passed,
        }
    }
}
