//! `works`: a value that cannot be read back is used instead, as it is and with a character changed.

use fencepost_specs::Limit;
use rust_decimal::Decimal;

use super::{
    recipe::{ValueForm, ValueRecipe},
    trial::amount,
};
use crate::{
    expect::meets,
    proof::{Breach, ClaimVerdict, ControlEvidence, TestResult, decide},
    step::{StepError, StepResult},
};

/// What `works` made of one value.
#[derive(Clone, Debug, PartialEq)]
pub struct WorksReply {
    answer: WorksAnswer,
    /// The reply in a line, or why there is none.
    reply: String,
    exchange: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum WorksAnswer {
    Yes,
    No,
    Crash,
    Unclear,
}

/// An accepted value, and what `works` made of it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct WorksTrial {
    /// How it was made.
    pub recipe: ValueRecipe,
    /// With the value itself.
    pub same: WorksReply,
    /// With its last character changed.
    pub last_changed: WorksReply,
    /// With its first character changed, if the last did not count.
    pub first_changed: Option<WorksReply>,
}

impl From<Result<&StepResult, &StepError>> for WorksReply {
    fn from(sent: Result<&StepResult, &StepError>) -> Self {
        use fencepost_evidence::ResponseClass::{Errored, Throttled};
        let step = match sent {
            Ok(step) => step,
            Err(error) => {
                let (answer, reply) = (WorksAnswer::Unclear, error.reason.clone());
                return Self {
                    answer,
                    reply,
                    exchange: None,
                };
            }
        };
        let answer = match step.observation.response_class() {
            _ if meets(step.expected.as_ref(), &step.observation) => WorksAnswer::Yes,
            Some(class) if class.is_failure() && !class.is_busy() => WorksAnswer::Crash,
            // A program often says no with a complaint, but then the right value must still work.
            Some(Errored) => WorksAnswer::No,
            Some(class) if class != Throttled && !class.is_busy() => WorksAnswer::No,
            _ => WorksAnswer::Unclear,
        };
        Self {
            answer,
            reply: step.exchange.reply.to_string(),
            exchange: Some(step.exchange.line),
        }
    }
}

impl WorksReply {
    /// Whether the step succeeded.
    pub fn worked(&self) -> bool {
        self.answer == WorksAnswer::Yes
    }
}

impl WorksTrial {
    /// The value of `recipe` has been accepted, and `works` has been tried twice.
    pub fn new(recipe: ValueRecipe, same: WorksReply, last_changed: WorksReply) -> Self {
        Self {
            recipe,
            same,
            last_changed,
            first_changed: None,
        }
    }

    /// Whether the value works, and the changed one does not.
    pub fn holds(&self) -> bool {
        self.same.worked() && self.last_changed.answer == WorksAnswer::No
    }

    /// Whether the start of the value counts, and its end does not.
    pub fn is_cut(&self) -> bool {
        let start_counts =
            (self.first_changed.as_ref()).is_some_and(|it| it.answer == WorksAnswer::No);
        self.same.worked() && self.last_changed.worked() && start_counts
    }

    fn value(&self, limit: &Limit) -> String {
        let value = format!("a value of {}", amount(limit, self.recipe.size));
        match self.recipe.form {
            ValueForm::Plain => value,
            form => format!("{value} ({})", form.case_name(None)),
        }
    }
}

/// The verdict on `trials`, of which the first is that of the good value. Only so much `counts`, if a
/// search has found that.
pub(super) fn verdict(
    limit: &Limit,
    trials: &[WorksTrial],
    counts: Option<Decimal>,
) -> ClaimVerdict {
    use WorksAnswer::*;
    let can_work = trials.first().is_some_and(|good| good.same.worked());
    let test = |trial: &WorksTrial| {
        let (
            value,
            WorksTrial {
                same,
                last_changed: changed,
                ..
            },
        ) = (trial.value(limit), trial);
        match (same.answer, changed.answer) {
            (Yes, No) => TestResult::Yes,
            _ if trial.is_cut() => TestResult::No(format!(
                "{value} also works with its last character changed"
            )),
            (No | Crash, _) if can_work => {
                TestResult::No(format!("{value} was accepted, and does not work"))
            }
            (Yes, Yes) => TestResult::Unknown(format!(
                "`works` got {} whatever the value was; give it an `expect` that only the right one meets",
                changed.reply
            )),
            (Yes, _) => TestResult::Unknown(format!(
                "with {value} changed, `works` got {}",
                changed.reply
            )),
            _ => TestResult::Unknown(format!(
                "with {value}, `works` got {}; check that step",
                same.reply
            )),
        }
    };
    let worked = |reply: &WorksReply| {
        TestResult::of(reply.worked(), || {
            format!(
                "with the last character changed, `works` got {}",
                reply.reply
            )
        })
    };
    let control = ControlEvidence::or_missing(
        trials.last().map(|it| &it.last_changed),
        "no value was accepted",
    );
    let says_no = decide(worked, trials.last().map(|it| &it.same), control).or_not_tested();
    decide(test, trials, ControlEvidence::RestsOn(&says_no)).or_broken(|trial, seen| {
        let (reply, expected) = match trial.is_cut() {
            true => (
                &trial.last_changed,
                "`works` fails with the last character changed",
            ),
            false => (
                &trial.same,
                "`works` succeeds with the value that was accepted",
            ),
        };
        let counts = counts.map(|size| format!("only the first {} count: ", amount(limit, size)));
        Breach {
            summary: counts.unwrap_or_default() + &seen,
            expected: expected.to_owned(),
            actual: reply.reply.clone(),
            exchange: reply.exchange,
        }
    })
}

#[cfg(test)]
mod tests;
