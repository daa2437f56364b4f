//! A program that is run to its end for its exit status and its output: a build or a test suite.
//! Unlike a `run` step, it may leave nothing running.

use std::{process::ExitStatus, time::Duration};

use fencepost_specs::Command;

use crate::StartedTarget;

const PAUSE: Duration = Duration::from_millis(10);

/// A program that has ended, along with its children.
#[derive(Debug)]
pub struct FinishedProcess {
    /// How it ended; none if it was stopped because its time was up.
    pub status: Option<ExitStatus>,
    /// The latest that it wrote to stdout and stderr.
    pub output: String,
}

impl FinishedProcess {
    /// Runs `command`. An error says why it could not start. Dropping the future kills it.
    pub async fn run(command: Command, timeout: Duration) -> Result<Self, String> {
        let program = StartedTarget::new(command, None);
        program.start().await?;
        let ended = async {
            loop {
                match program.exit_status() {
                    Some(status) => return status,
                    None => tokio::time::sleep(PAUSE).await,
                }
            }
        };
        let status = tokio::time::timeout(timeout, ended).await.ok();
        program.stop().await;
        // Lets the reader take in its last words.
        tokio::time::sleep(PAUSE).await;
        Ok(Self {
            status,
            output: program.output(),
        })
    }

    /// Whether it exited with 0.
    pub fn succeeded(&self) -> bool {
        self.status.is_some_and(|status| status.success())
    }

    /// Its last line of output, which usually says what went wrong.
    pub fn last_line(&self) -> &str {
        let mut lines = self.output.lines().map(str::trim);
        lines
            .rfind(|line| !line.is_empty())
            .unwrap_or("it printed nothing")
    }
}
