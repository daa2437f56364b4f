//! All that the desktop driver asks of a window system. Every call may block.

use std::{
    thread::sleep,
    time::{Duration, Instant},
};

use fencepost_evidence::{Outcome, Silence};
use fencepost_specs::{Area, Chord, WindowText};

use super::{family::Family, picture::Picture};

/// A display.
pub(super) trait Screen {
    /// The uppermost window that `family` shows, leaving out menus, tooltips and splash screens.
    fn front_window<'a>(
        &'a self,
        family: Family,
        patience: &'a Patience<'a>,
    ) -> Result<Option<Box<dyn Window + 'a>>, Hitch>;
}

/// A program's window. Positions and sizes are those of its client area.
pub(super) trait Window {
    /// Raises it and gives it the focus, if it lacks that. Says whether it had to.
    fn activate(&self) -> Result<Focus, Hitch>;
    /// Waits until the program has taken in all that was sent to it.
    fn catch_up(&self) -> Result<(), Hitch>;
    /// What the area, or all of the window, shows now. Another program must not cover it.
    fn capture(&self, area: Option<Area>) -> Result<Picture, Hitch>;
    /// The part of the window that is on the screen.
    fn visible_area(&self) -> Result<Area, Hitch>;
    fn read(&self, text: WindowText) -> Result<String, Hitch>;
    /// Asks for a size, and gives the one obtained within the program's own bounds.
    fn resize(&self, width: u16, height: u16) -> Result<(u16, u16), Hitch>;
    fn click(&self, x: u16, y: u16) -> Result<(), Hitch>;
    /// Presses and releases each chord in turn, and stops if another program gets the focus.
    fn press(&self, chords: &[Chord]) -> Result<(), Hitch>;
}

/// What [`Window::activate`] found.
#[derive(PartialEq)]
pub(super) enum Focus {
    Kept,
    Gained,
}

/// Why something was not done.
#[derive(Debug)]
pub(super) enum Hitch {
    /// The window closed meanwhile.
    Closed,
    /// Nobody waits for the result any more.
    Abandoned,
    /// It cannot be done as written, for this reason.
    Impossible(String),
    /// It could be done, but this got in the way.
    Disturbed(String),
}

impl Hitch {
    pub fn impossible<T>(reason: impl Into<String>) -> Result<T, Self> {
        Err(Self::Impossible(reason.into()))
    }

    pub fn disturbed<T>(reason: impl Into<String>) -> Result<T, Self> {
        Err(Self::Disturbed(reason.into()))
    }

    pub fn into_reason(self) -> String {
        match self {
            Self::Closed => "the window closed in the middle of the step".to_owned(),
            Self::Abandoned => "the step was given up".to_owned(),
            Self::Impossible(reason) | Self::Disturbed(reason) => reason,
        }
    }
}

/// A value that is not sent is left out of a probe, so a passing trouble must not count as that.
impl From<Hitch> for Outcome {
    fn from(hitch: Hitch) -> Self {
        match hitch {
            Hitch::Impossible(reason) => Self::NotSent(reason),
            other => Self::NoAnswer(Silence::Disturbed, other.into_reason()),
        }
    }
}

/// The means to wait, for as long as the step has neither timed out nor been interrupted.
pub(super) struct Patience<'a> {
    pub is_over: &'a dyn Fn() -> bool,
}

impl Patience<'_> {
    /// Asks until there is an answer, or for at most `limit`.
    pub fn poll<T>(
        &self,
        limit: Duration,
        mut ask: impl FnMut() -> Result<Option<T>, Hitch>,
    ) -> Result<Option<T>, Hitch> {
        let started = Instant::now();
        loop {
            if (self.is_over)() {
                return Err(Hitch::Abandoned);
            }
            let answer = ask()?;
            if answer.is_some() || started.elapsed() >= limit {
                return Ok(answer);
            }
            // Most answers come at once, and the rest need not be asked for so often.
            let pause = started.elapsed() / 4;
            sleep(pause.clamp(Duration::from_micros(500), Duration::from_millis(10)));
        }
    }

    /// Asks until there is an answer.
    pub fn wait<T>(&self, ask: impl FnMut() -> Result<Option<T>, Hitch>) -> Result<T, Hitch> {
        self.poll(Duration::MAX, ask)?.ok_or(Hitch::Abandoned)
    }
}

/// A stretch of time for which something must hold without a break.
pub(super) struct Spell {
    length: Duration,
    since: Option<Instant>,
}

impl Spell {
    pub fn of(length: Duration) -> Self {
        Self {
            length,
            since: None,
        }
    }

    /// Notes whether it holds now, and gives an answer once it has for long enough.
    pub fn note(&mut self, holds: bool) -> Option<()> {
        self.since = holds.then(|| self.since.unwrap_or_else(Instant::now));
        (self.since?.elapsed() >= self.length).then_some(())
    }
}
