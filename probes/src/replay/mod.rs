//! A shell script for each HTTP bug, which repeats its set-up, its requests and their undos.
//!
//! The run's user, ids and tokens are gone by the time anyone runs it, so the script makes its own.
//! A [`Trail`] only remembers steps and variables; all the work waits until there is a bug.

mod action;
mod extraction;
mod pieces;
mod rerun;
mod script;
mod shell;
mod symbol;
mod symbols;

use std::{rc::Rc, time::Duration};

use fencepost_drivers::{Connection, Framing, SendOptions};
use fencepost_evidence::{Class, Observation};
use fencepost_specs::{Driver, Scope, Step};

use extraction::Extraction;
pub(crate) use rerun::rerun;
pub(crate) use script::BugScript;

/// A longer series of steps gets no script.
const LONGEST_TRAIL: usize = 2000;

/// The steps that a case has carried out.
#[derive(Clone, Debug, Default)]
pub(crate) struct Trail {
    steps: Rc<Vec<Rc<Performed>>>,
    obstacle: Option<Unscriptable>,
    /// A wait on purpose since the last step.
    paused: Duration,
}

/// Why a script cannot repeat a bug.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub(crate) enum Unscriptable {
    #[error("it takes a step that only fencepost can carry out")]
    OtherDriver,
    #[error("it takes more than {LONGEST_TRAIL} steps")]
    TooLong,
    #[error("it takes steps that run at the same time")]
    Concurrent,
    #[error("it takes a proxy, HTTP/2 or a dropped connection")]
    Transport,
    #[error("it takes a forged token")]
    Forgery,
    #[error("a value in it cannot be made in a shell")]
    Value,
    #[error("a capture in it cannot be made in a shell")]
    Capture,
}

/// One step, and what it was given and gave.
#[derive(Debug)]
pub(crate) struct Performed {
    step: Step,
    before: Scope,
    after: Scope,
    framing: Framing,
    /// How long it was waited for and polled before this answer came.
    waited: Duration,
    class: Option<Class>,
    /// For each of its captures, how a script gets the same from a new answer.
    extractions: Vec<Option<Extraction>>,
}

/// The variables on either side of a step.
pub(crate) struct Scopes<'s> {
    pub before: &'s Scope,
    pub after: &'s Scope,
}

impl Trail {
    pub fn record(
        &mut self,
        step: &Step,
        Scopes { before, after }: Scopes<'_>,
        options: &SendOptions,
        observation: &Observation,
        waited: Duration,
    ) {
        if matches!(options.connection, Connection::Racing(_)) {
            self.obstacle = Some(Unscriptable::Concurrent);
        } else if options.framing == Framing::Packed {
            self.obstacle = Some(Unscriptable::Value);
        } else if self.steps.len() == LONGEST_TRAIL {
            self.obstacle = Some(Unscriptable::TooLong);
        }
        if self.obstacle.is_some() {
            return;
        }
        let extractions = step.captures.iter().map(|(name, capture)| {
            let example = observation.answer().zip(after.get(name));
            Extraction::of(&capture.render(before).ok()?, example)
        });
        Rc::make_mut(&mut self.steps).push(Rc::new(Performed {
            step: step.clone(),
            before: before.clone(),
            after: after.clone(),
            framing: options.framing,
            waited: waited + std::mem::take(&mut self.paused),
            class: observation.class(),
            extractions: extractions.collect(),
        }));
    }

    /// Notes a wait that is no step, and that the next step depends on.
    pub fn pause(&mut self, time: Duration) {
        self.paused += time;
    }

    pub fn ends_with_request(&self) -> bool {
        (self.steps.last()).is_some_and(|last| last.step.driver() == Driver::Http)
    }

    fn steps(&self) -> Result<&[Rc<Performed>], Unscriptable> {
        self.obstacle.map_or(Ok(&self.steps), Err)
    }
}
