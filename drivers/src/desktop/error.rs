//! Why a desktop step was not carried out.

use std::io;

use fencepost_evidence::{Outcome, Silence};

/// What went wrong in the middle of a step.
#[derive(Debug, thiserror::Error)]
pub(super) enum DesktopError {
    #[error("the window closed in the middle of the step")]
    Closed,
    /// Nobody waits for the result any more.
    #[error("the step was given up")]
    Abandoned,
    /// It cannot be done as written, for this reason.
    #[error("{0}")]
    Impossible(String),
    /// It could be done, but this got in the way.
    #[error("{0}")]
    Disturbed(String),
}

/// Why a step has no display or no program to work on.
#[derive(Debug, thiserror::Error)]
pub(super) enum DisplayError {
    #[cfg(windows)]
    #[error("Windows has no virtual display; leave out --virtual-display")]
    NoVirtualDisplay,
    #[cfg(unix)]
    #[error("there is no X11 display, as DISPLAY is not set; pass --virtual-display")]
    NotSet,
    #[cfg(unix)]
    #[error("DISPLAY is `{0}`, which names no display; correct it, or pass --virtual-display")]
    BadName(String),
    #[cfg(unix)]
    #[error(
        "the display {0} belongs to another machine or container, so it cannot tell whose a window is; \
         pass --virtual-display"
    )]
    Foreign(String),
    #[error(
        "cannot use the display {display} ({cause}); correct DISPLAY, or pass --virtual-display"
    )]
    Unusable { display: String, cause: String },
    #[error("cannot lock the display {0}: {1}")]
    Lock(String, io::Error),
    #[error("the display {0} does not answer")]
    NoAnswer(String),
    #[cfg(unix)]
    #[error(
        "--virtual-display needs Xvfb, which cannot be run ({0}); install it, as with `apt install xvfb`"
    )]
    XvfbMissing(io::Error),
    #[cfg(unix)]
    #[error("Xvfb did not start: {0}")]
    XvfbFailed(String),
    #[error("there is no window yet; put a `launch` step first")]
    NothingLaunched,
    #[error(transparent)]
    Desktop(#[from] DesktopError),
}

impl DesktopError {
    pub fn impossible<T>(reason: impl Into<String>) -> Result<T, Self> {
        Err(Self::Impossible(reason.into()))
    }

    pub fn disturbed<T>(reason: impl Into<String>) -> Result<T, Self> {
        Err(Self::Disturbed(reason.into()))
    }
}

/// A value that is not sent is left out of a probe, so a passing trouble must not count as that.
impl From<DesktopError> for Outcome {
    fn from(error: DesktopError) -> Self {
        match error {
            DesktopError::Impossible(reason) => Self::NotSent(reason),
            other => Self::NoAnswer(Silence::Disturbed, other.to_string()),
        }
    }
}
