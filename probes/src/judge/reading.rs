//! Reads an answer as a yes or a no.

use fencepost_evidence::{Class, Observation, Outcome};
use fencepost_specs::{Answers, Clause, Expectation, Problem, Scope};

use super::{Evaluation, Truth, is_unasked_denial};

/// What a yes and a no look like, with templates filled in.
#[derive(Clone, Debug)]
pub(crate) struct Rubric {
    pub accepted: Expectation,
    pub refused: Option<Expectation>,
}

/// What an observation means under a [`Rubric`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Reading {
    Accepted,
    Refused,
    /// It is both, so the rubric cannot tell them apart.
    Both,
    /// A success that is not what `accepted` describes.
    OtherSuccess,
    /// A no that is not what `refused` describes.
    OtherRefusal,
    /// A 401 or the like that the rubric did not ask for.
    Denied,
    Crashed,
    /// It is too large to tell.
    Unknown,
    NoAnswer,
    NotSent,
}

impl Rubric {
    pub fn render(answers: &Answers, scope: &Scope) -> Result<Self, Problem> {
        let refused = answers
            .refused
            .as_ref()
            .map(|refused| refused.render(scope))
            .transpose()?;
        Ok(Self {
            accepted: answers.accepted.render(scope)?,
            refused,
        })
    }

    pub fn read(&self, observation: &Observation) -> Reading {
        let class = match &observation.outcome {
            Outcome::Answer(answer) => answer.class,
            Outcome::NoAnswer(..) => return Reading::NoAnswer,
            Outcome::NotSent(_) => return Reading::NotSent,
        };
        if is_unasked_denial(observation, self.refused.iter().chain([&self.accepted])) {
            return Reading::Denied;
        }
        let truth = |expectation: &Expectation| {
            let evaluation = Evaluation::of(expectation, observation);
            // A stack trace that happens to contain "too long" is still a crash.
            let is_expected = class != Class::Crashed
                || evaluation.holds_by(|clause| matches!(clause, Clause::Status(_)));
            if is_expected {
                evaluation.truth()
            } else {
                Truth::No
            }
        };
        match (
            truth(&self.accepted),
            self.refused.as_ref().map_or(Truth::No, truth),
            class,
        ) {
            (Truth::Yes, Truth::Yes, _) => Reading::Both,
            (Truth::Unknown, _, _) | (_, Truth::Unknown, _) => Reading::Unknown,
            (Truth::Yes, _, _) => Reading::Accepted,
            (_, Truth::Yes, _) => Reading::Refused,
            (_, _, Class::Crashed) => Reading::Crashed,
            (_, _, Class::Succeeded) => Reading::OtherSuccess,
            (_, _, Class::Denied) => Reading::Denied,
            (_, _, Class::Refused | Class::Errored) => Reading::OtherRefusal,
        }
    }

    /// `refused`, in words.
    pub fn refusal(&self) -> String {
        self.refused
            .as_ref()
            .map_or("a refusal".to_owned(), Expectation::to_string)
    }
}
