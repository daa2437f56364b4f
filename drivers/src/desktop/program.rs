//! A program that a `launch` step started.

use std::{cell::Cell, process::ExitStatus};

use fencepost_evidence::{Answer, Outcome, ResponseClass, Silence};
use fencepost_specs::Command;

use super::family::Family;
use crate::{StartedTarget, command};

/// Keeps toolkits that would prefer Wayland on the display that is driven.
const X11_ONLY: [(&str, &str); 5] = [
    ("WAYLAND_DISPLAY", ""),
    ("XDG_SESSION_TYPE", "x11"),
    ("GDK_BACKEND", "x11"),
    ("QT_QPA_PLATFORM", "xcb"),
    ("SDL_VIDEODRIVER", "x11"),
];

pub(super) struct Program {
    process: StartedTarget,
    /// Its process id, which is also its group's.
    pub id: u32,
    stage: Cell<Stage>,
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Starting,
    Shown,
    /// A step has answered with how it ended, and later steps are not to blame.
    Ended,
}

impl Program {
    pub async fn launch(command: &Command, display: &str) -> Result<Self, String> {
        let mut command = command.clone();
        let defaults = X11_ONLY.into_iter().chain([("DISPLAY", display)]);
        let defaults = defaults.map(|(name, value)| (name.to_owned(), value.into()));
        command.env.splice(..0, defaults);
        command::check(&command)?;
        let process = StartedTarget::new(command, None);
        process.start().await?;
        Ok(Self {
            id: process.id().ok_or("the program has no process id")?,
            process,
            stage: Cell::new(Stage::Starting),
        })
    }

    pub fn note_shown(&self) {
        if self.stage.get() == Stage::Starting {
            self.stage.set(Stage::Shown);
        }
    }

    /// The latest that it wrote to stdout and stderr.
    pub fn output(&self) -> String {
        self.process.output()
    }

    /// How it ended, if it has. A wrapper may end well and leave the real program running.
    pub fn exit_status(&self) -> Option<ExitStatus> {
        let status = self.process.exit_status();
        status.filter(|status| !status.success() || Family::of(self.id).is_empty())
    }

    /// What it means for a step that the program has ended with `status`.
    pub async fn ending(&self, status: ExitStatus) -> Outcome {
        // Its last words may still be in the pipe.
        tokio::time::sleep(std::time::Duration::from_millis(50)).await;
        let output = self.output();
        let class = match (self.stage.replace(Stage::Ended), status.success()) {
            (Stage::Starting, false) => command::class(status, "", &output),
            (Stage::Shown, false) => ResponseClass::Crashed,
            (Stage::Starting, true) => {
                return Outcome::NotSent(
                    "the program ended without showing a window; if it hands over to a \
                     copy that is running already, tell it not to"
                        .to_owned(),
                );
            }
            (Stage::Shown, true) | (Stage::Ended, _) => {
                return Outcome::NoAnswer(
                    Silence::Disturbed,
                    format!(
                        "the program has ended ({status}); to start it afresh for each \
                     case, put `launch` in `before`"
                    ),
                );
            }
        };
        Outcome::Answer(Answer::new(class, command::exit_code(status), output))
    }

    /// Ends it and all that it started.
    pub async fn close(&self) {
        let family = Family::of(self.id);
        self.process.stop().await;
        family.kill();
    }
}
