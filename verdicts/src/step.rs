//! What came of a step, as the judge gets it.

use fencepost_evidence::{Exchange, Observation};
use fencepost_specs::{Expectation, Problem};

use crate::expect::meets;

/// A step that has been carried out.
#[derive(Debug)]
#[non_exhaustive]
pub struct StepResult {
    /// What its driver saw, with no secret masked.
    pub observation: Observation,
    /// The same as the evidence keeps it.
    pub exchange: Exchange,
    /// The step's own `expect`, rendered.
    pub expected: Option<Expectation>,
    /// A capture that found nothing.
    pub missed_capture: Option<String>,
}

/// Why steps did not get as far as the answer that was to be judged.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct StepError {
    /// What happened, in words.
    pub reason: String,
    /// What sort of trouble that is.
    pub cause: Cause,
}

/// A sort of [`StepError`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Cause {
    /// A step got the wrong answer.
    WrongAnswer,
    /// The step that carried the value was turned down, and a later one was to be judged.
    TurnedDown,
    /// A step got no answer.
    NoAnswer,
    /// Something other than the target got in a step's way.
    Disturbed,
    /// A step could not be rendered or sent as written, or there is no such value as the case calls for.
    NotSent,
}

impl StepResult {
    /// A step with no `expect` and no capture.
    pub fn new(observation: Observation, exchange: Exchange) -> Self {
        Self {
            observation,
            exchange,
            expected: None,
            missed_capture: None,
        }
    }

    /// Whether the step met its own `expect`, or with none, succeeded.
    pub fn went_well(&self) -> bool {
        meets(self.expected.as_ref(), &self.observation)
    }

    /// Whether the step has an `expect` of its own that the answer does not meet.
    pub fn breaks_own_expectation(&self) -> bool {
        self.expected.is_some() && !self.went_well()
    }
}

impl StepError {
    /// An error of this sort.
    pub fn new(cause: Cause, reason: impl Into<String>) -> Self {
        Self {
            reason: reason.into(),
            cause,
        }
    }
}

impl From<Problem> for StepError {
    fn from(problem: Problem) -> Self {
        Self::new(Cause::NotSent, problem.to_string())
    }
}
