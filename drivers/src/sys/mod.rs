//! Every call that differs between operating systems. Each side offers the same items.

#[cfg(any(windows, test))]
mod git_bash;
#[cfg(any(unix, feature = "desktop"))]
mod process_tree;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(any(unix, feature = "desktop"))]
pub(crate) use process_tree::{ProcessMark, ProcessTree};
#[cfg(unix)]
pub use unix::*;
#[cfg(windows)]
pub use windows::*;

/// Why the system asks fencepost to stop.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum StopRequest {
    /// Someone wants it, as with Ctrl-C.
    Interrupt,
    /// Its terminal has closed.
    HangUp,
}
