//! A program that a `launch` step started.

use std::{cell::Cell, process::ExitStatus};

use fencepost_evidence::{Answer, Outcome, ResponseClass, Silence};
use fencepost_specs::Command;

use super::{error::DesktopError, window_system};
use crate::{
    StartedTarget, command,
    sys::{ProcessMark, ProcessTree},
};

pub(super) struct LaunchedProgram {
    process: StartedTarget,
    pub mark: ProcessMark,
    state: Cell<ProgramState>,
}

#[derive(Clone, Copy, PartialEq)]
enum ProgramState {
    Starting,
    Shown,
    /// A step has answered with how it ended, and later steps are not to blame.
    Ended,
}

impl LaunchedProgram {
    pub async fn launch(command: &Command, display: &str) -> Result<Self, DesktopError> {
        let mut command = command.clone();
        let defaults = window_system::environment(display).into_iter();
        let defaults = defaults.map(|(name, value)| (name.to_owned(), value.into()));
        command.env.splice(..0, defaults);
        command::check(&command).map_err(not_launched)?;
        let process = StartedTarget::new(command, None);
        process.start().await.map_err(not_launched)?;
        Ok(Self {
            mark: process
                .mark()
                .ok_or_else(|| not_launched("the program has no process id"))?,
            process,
            state: Cell::new(ProgramState::Starting),
        })
    }

    pub fn note_shown(&self) {
        if self.state.get() == ProgramState::Starting {
            self.state.set(ProgramState::Shown);
        }
    }

    /// The latest that it wrote to stdout and stderr.
    pub fn output(&self) -> String {
        self.process.output()
    }

    /// How it ended, if it has. A wrapper may end well and leave the real program running.
    pub fn exit_status(&self) -> Option<ExitStatus> {
        let status = self.process.exit_status();
        status.filter(|status| !status.success() || ProcessTree::of(&self.mark).is_empty())
    }

    /// Its output once it has ended, when the last of that may still be in the pipe.
    async fn final_output(&self) -> String {
        tokio::time::sleep(std::time::Duration::from_millis(50)).await;
        self.output()
    }

    /// The answer to input that made it end well, as a dialog does that hands over a value.
    pub async fn last_output(&self) -> Outcome {
        Outcome::Answer(Answer::new(
            ResponseClass::Succeeded,
            Some(0),
            self.final_output().await,
        ))
    }

    /// What it means for a step that the program has ended with `status`.
    pub async fn ending(&self, status: ExitStatus) -> Outcome {
        let output = self.final_output().await;
        let class = match (self.state.replace(ProgramState::Ended), status.success()) {
            (ProgramState::Starting, false) => command::class(status, "", &output),
            (ProgramState::Shown, false) => ResponseClass::Crashed,
            (ProgramState::Starting, true) => {
                return Outcome::NotSent(
                    "the program ended without showing a window; if it hands over to a \
                     copy that is running already, tell it not to"
                        .to_owned(),
                );
            }
            (ProgramState::Shown, true) | (ProgramState::Ended, _) => {
                return Outcome::NoAnswer(
                    Silence::Disturbed,
                    format!(
                        "the program has ended ({status}); to start it afresh for each \
                     case, put `launch` in `before`"
                    ),
                );
            }
        };
        Outcome::Answer(Answer::new(class, crate::sys::exit_code(status), output))
    }

    /// Ends it and all that it started.
    pub async fn close(&self) {
        self.process.stop().await;
    }
}

fn not_launched(cause: impl ToString) -> DesktopError {
    DesktopError::Impossible(cause.to_string())
}
