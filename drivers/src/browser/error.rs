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
    #[error("the page closed its tab")]
    TabClosed,
    /// This browser has no way to, for this reason.
    #[error("{0}")]
    Unsupported(&'static str),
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
    #[error(
        "found no {title}; install it (on Debian, `{how_to_get}`), or set {variable} to its path"
    )]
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
    #[error(
        "{0}; if Chromium cannot set up its sandbox here, as in most containers, pass --no-browser-sandbox"
    )]
    PerhapsSandbox(Box<Self>),
    #[error("the browser could not be set up: {0}")]
    NotSetUp(#[from] PageError),
    #[error("the browser did not start in {}", humantime::format_duration(*.0))]
    TimedOut(Duration),
    #[error("this session has no page; put an `open` step first")]
    NothingOpened,
    #[error("the page stopped responding in an earlier step; `open` it again")]
    Unresponsive,
}

impl PageError {
    pub fn too_long(what: &str, most_bytes: u64) -> Self {
        Self::Impossible(format!(
            "this step takes {what} of up to {most_bytes} bytes"
        ))
    }

    /// An element that never became ready was not acted on, so the target was asked nothing.
    pub fn before_acting(self) -> Self {
        match self {
            Self::Waiting(reason) => Self::Impossible(reason),
            other => other,
        }
    }

    /// The page is there, so a wait in vain is no sign of a target that hangs or has died.
    pub fn while_looking(self) -> Self {
        match self {
            Self::Waiting(reason) => Self::Inconclusive(reason),
            other => other,
        }
    }
}

impl From<PageError> for Outcome {
    fn from(error: PageError) -> Self {
        let silence = match error {
            PageError::Impossible(reason) => return Self::NotSent(reason),
            PageError::Browser(BrowserError::Unsupported(reason)) => {
                return Self::NotSent(reason.to_owned());
            }
            PageError::Waiting(_) => Silence::TimedOut,
            PageError::Inconclusive(_) | PageError::Browser(_) => Silence::Disturbed,
            PageError::NoPage(silence, _) => silence,
        };
        Self::NoAnswer(silence, error.to_string())
    }
}
