//! Every call that differs between operating systems. Each side offers the same items.

#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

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
