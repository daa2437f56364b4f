//! Waiting for something by asking again and again.

use std::{
    thread::sleep,
    time::{Duration, Instant},
};

use super::error::DesktopError;
use crate::sys::ProcessTree;

/// Polls for as long as the step has neither timed out nor been interrupted.
pub(super) struct Poller<'a> {
    pub is_over: &'a dyn Fn() -> bool,
}

impl Poller<'_> {
    /// Asks until there is an answer, or for at most `limit`.
    pub fn poll<T>(
        &self,
        limit: Duration,
        mut ask: impl FnMut() -> Result<Option<T>, DesktopError>,
    ) -> Result<Option<T>, DesktopError> {
        let started = Instant::now();
        loop {
            if (self.is_over)() {
                return Err(DesktopError::Abandoned);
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
    pub fn wait<T>(
        &self,
        ask: impl FnMut() -> Result<Option<T>, DesktopError>,
    ) -> Result<T, DesktopError> {
        self.poll(Duration::MAX, ask)?
            .ok_or(DesktopError::Abandoned)
    }
}

/// A stretch of time for which something must hold without a break.
pub(super) struct StableFor {
    length: Duration,
    since: Option<Instant>,
}

impl StableFor {
    pub fn new(length: Duration) -> Self {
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

/// A question to poll, which has an answer once all `processes` have slept for `sleep`.
///
/// A program that animates may never do so, so it also has one after `work`. That is processor
/// time: on a busy machine, a program can wait long for a core and have drawn nothing.
pub(super) fn until_idle(
    processes: &ProcessTree,
    sleep: Duration,
    work: Duration,
) -> impl FnMut() -> Option<()> {
    let (mut asleep, mut first, mut latest) = (StableFor::new(sleep), None, None);
    move || {
        let (used, is_at_work) = processes.activity();
        let has_worked = used.saturating_sub(*first.get_or_insert(used)) >= work;
        let has_rested = latest.replace(used).is_none_or(|earlier| earlier == used);
        asleep
            .note(has_rested && !is_at_work)
            .or(has_worked.then_some(()))
    }
}
