//! Why a browser did not start, a command failed, or a step ended without its result.

use std::{io, process::ExitStatus, time::Duration};

use fencepost_evidence::{Outcome, Silence};

/// Why a browser did not carry out a command.
#[derive(Debug, thiserror::Error)]
pub(super) enum BrowserError {
    /// It said no, as it does to a script whose page goes away. It can be asked again.
    #[error("the browser said: {0}")]
    Refused(String),
    #[error("the browser is gone: {0}")]
    Lost(String),
}

/// Why a page step ended without its result.
#[derive(Debug, thiserror::Error)]
pub(super) enum PageError {
    /// The time ran out while this was so.
    #[error("{0}")]
    Waiting(String),
    /// It cannot be done as written.
    #[error("{0}")]
    Impossible(String),
    /// It was done, but what it was to look at is not there.
    #[error("{0}")]
    Inconclusive(String),
    #[error(transparent)]
    Browser(#[from] BrowserError),
    /// The target gave no page.
    #[error("{1}")]
    NoPage(Silence, String),
}

/// Why a step has no browser to work in.
#[derive(Debug, thiserror::Error)]
pub(super) enum NoBrowser {
    #[error("--headed needs a display, and DISPLAY is not set")]
    NoDisplay,
    #[error("no port is free: {0}")]
    NoPort(io::Error),
    #[error("{variable} names {path}, which is not a program")]
    WrongPath {
        variable: &'static str,
        path: String,
    },
    #[error("found no {title}; install it, say with `{how_to_get}`, or set {variable} to its path")]
    NotInstalled {
        title: &'static str,
        how_to_get: &'static str,
        variable: &'static str,
    },
    #[error("cannot run {0}: {1}")]
    CannotRun(String, io::Error),
    #[error("{program} ended ({status}): {output}")]
    Ended {
        program: String,
        status: ExitStatus,
        output: String,
    },
    #[error("the browser's driver announced `{0}` as its port")]
    BadPort(String),
    #[error("the WebDriver server at {server} gave no browser: {cause}")]
    NoSession { server: String, cause: String },
    #[error("the browser could not be set up: {0}")]
    NotSetUp(#[from] PageError),
    #[error("the browser did not start in {}", humantime::format_duration(*.0))]
    TimedOut(Duration),
    #[error("this session has no page; put an `open` step first")]
    NothingOpened,
    #[error("the page stopped responding in an earlier step; `open` it again")]
    Unresponsive,
}

impl From<PageError> for Outcome {
    fn from(error: PageError) -> Self {
        let silence = match error {
            PageError::Impossible(reason) => return Self::NotSent(reason),
            PageError::Waiting(_) => Silence::TimedOut,
            PageError::Inconclusive(_) | PageError::Browser(_) => Silence::Disturbed,
            PageError::NoPage(silence, _) => silence,
        };
        Self::NoAnswer(silence, error.to_string())
    }
}
