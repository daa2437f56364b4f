//! How a run is carried out.

use std::{path::PathBuf, time::Duration};

use fencepost_drivers::{BrowserChoice, Display};

/// How a run is carried out.
#[derive(Clone, Debug)]
pub struct RunOptions {
    /// The folder that holds each tester's folder.
    pub out: PathBuf,
    /// The command line, for the reports.
    pub command: Vec<String>,
    /// How many testers work at a time in the harmless phase.
    pub jobs: usize,
    /// The longest wait for a budget to come back, and the most that a search spends in `wait` steps.
    pub max_wait: Duration,
    /// Where launched programs show their windows.
    pub display: Display,
    /// What carries out page steps.
    pub browser: BrowserChoice,
}

impl Default for RunOptions {
    fn default() -> Self {
        Self {
            out: "test-results".into(),
            command: Vec::new(),
            jobs: 8,
            max_wait: Duration::from_secs(60),
            display: Display::default(),
            browser: BrowserChoice::default(),
        }
    }
}
