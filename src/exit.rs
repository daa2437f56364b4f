//! Exit codes, decided in one place.

use fencepost_evidence::Standing;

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

impl From<Standing> for Exit {
    fn from(standing: Standing) -> Self {
        match standing {
            Standing::Failed => Self::Failed,
            Standing::Unproved => Self::Unproved,
            Standing::Passed => Self::Passed,
        }
    }
}
