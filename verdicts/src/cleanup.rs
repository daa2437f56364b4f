//! Decides whether an undo has removed what its step made.

use fencepost_evidence::{Answer, Masker, Observation, Outcome, ResponseClass, Silence};
use serde::{Deserialize, Serialize};

use crate::{
    expect::{is_asked_for, trusts_the_status},
    proof::{ControlEvidence, TestResult, decide},
    reply::ReplyShape,
    step::{Cause, StepError, StepResult},
};

/// How sure it is that a step made something.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Existence {
    /// The step succeeded.
    Made,
    /// It got no answer, or was under way when the run died.
    Unanswered,
    /// It crashed.
    Crashed,
    /// It succeeded by its status, and the spec reads that answer as a refusal.
    Refused,
    /// It got a redirect, and only the page that this led to said no.
    Redirected,
}

/// Whether `gone` has shown that it can say no.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum GoneControl {
    /// It said no while the thing was there.
    SaidNo,
    /// It did not, or has not been asked.
    Unproved,
}

/// How the steps of an `undo` or a `gone` went.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum UndoResult {
    /// As they should, with an answer of this class.
    Done(ResponseClass),
    /// The last one got an answer of this class instead, as described.
    Failed(ResponseClass, String),
    /// An earlier one failed, as described.
    Stopped(String),
    /// The target could not say, and may be able to later.
    Unanswered(String),
    /// The steps could not be sent.
    Unsent(String),
}

/// What became of something that a step made.
#[derive(Debug, PartialEq)]
#[non_exhaustive]
pub enum RemovalVerdict {
    /// It is proved gone, or there was nothing to remove.
    Removed,
    /// Its undo succeeded, and there is no `gone` to prove that it worked.
    Assumed,
    /// It is there still, or not proved gone, for this reason.
    Left(String),
    /// The same, and it is worth another try.
    Postponed(String),
    /// It may be left, for this reason, and there is no way to ask.
    Doubtful(&'static str),
}

impl Existence {
    /// What `observation` shows, or none if its step made nothing.
    pub fn of(observation: &Observation) -> Option<Self> {
        match &observation.outcome {
            Outcome::Answer(answer) if answer.response_class.is_success() => Some(Self::Made),
            Outcome::Answer(answer) if answer.response_class.is_failure() => Some(Self::Crashed),
            Outcome::Answer(answer) => {
                (answer.redirects > answer.resends).then_some(Self::Redirected)
            }
            Outcome::NoAnswer(silence, _) => {
                (*silence != Silence::Unreachable).then_some(Self::Unanswered)
            }
            Outcome::NotSent(_) => None,
        }
    }
}

impl GoneControl {
    /// What `result`, of asking `gone` while the thing exists, shows.
    pub fn of(result: &UndoResult) -> Self {
        if matches!(result, UndoResult::Failed(..)) {
            Self::SaidNo
        } else {
            Self::Unproved
        }
    }
}

impl From<StepError> for UndoResult {
    fn from(error: StepError) -> Self {
        match error.cause {
            Cause::NoAnswer | Cause::Disturbed => Self::Unanswered(error.reason),
            Cause::WrongAnswer | Cause::TurnedDown => Self::Stopped(error.reason),
            Cause::NotSent => Self::Unsent(error.reason),
        }
    }
}

impl UndoResult {
    /// Reads the answer to the last step. `usual` is the media type that it had while the thing was there.
    pub fn of(step: &StepResult, usual: Option<&str>, masker: &Masker) -> Self {
        let reply = format!(
            "`{}` got {}",
            masker.quote(&step.exchange.sent.action),
            step.exchange.reply
        );
        let Some(answer) = step.observation.answer() else {
            return Self::Unanswered(reply);
        };
        let class = answer.response_class;
        let is_trusted = class.is_success() && trusts_the_status(step.expected.as_ref());
        let surprise = ReplyShape::of(answer)
            .surprise(Some(&ReplyShape::of_media_type(usual)))
            .filter(|_| is_trusted);
        match surprise {
            // An error page lacks whatever `gone` looks for, and says nothing about it.
            _ if (class.is_failure() || class == ResponseClass::Throttled)
                && !is_asked_for(&step.observation, &step.expected) =>
            {
                Self::Unanswered(reply)
            }
            _ if step.expected.is_none() && is_told_to_come_back(answer) => {
                Self::Failed(class, format!("{reply}, a redirect to sign in first"))
            }
            Some(surprise) if step.went_well() => {
                Self::Stopped(format!("{reply}, which is {surprise}"))
            }
            _ if step.went_well() => Self::Done(class),
            _ => Self::Failed(class, reply),
        }
    }
}

/// Whether a redirect names the request's own path as the place to return to, as
/// `/login?next=/notes/7/delete` does. What was asked for has then not been done.
fn is_told_to_come_back(answer: &Answer) -> bool {
    let asked = answer.route.as_ref().and_then(|route| route.url());
    asked
        .zip(answer.location.as_ref())
        .is_some_and(|(asked, next)| {
            let leads_back = |place: &str| {
                place.contains('/') && asked.join(place).is_ok_and(|it| it.path() == asked.path())
            };
            next.query_pairs().any(|(_, place)| leads_back(&place))
        })
}

/// What became of a thing, given how its undo went, and after that its `gone` if it has one.
pub fn removal(
    existence: Existence,
    control: GoneControl,
    undone: &UndoResult,
    gone: Option<&UndoResult>,
) -> RemovalVerdict {
    use {
        Existence::*,
        RemovalVerdict::*,
        UndoResult::{Done, Failed, Stopped, Unsent},
    };
    const STALE: ResponseClass = ResponseClass::Unauthenticated;
    let holds = matches!(gone, Some(Done(_)));
    let is_gone = |holds: &bool| TestResult::of(*holds, String::new);
    let held_before = control != GoneControl::SaidNo;
    let is_proved = decide(is_gone, [&holds], ControlEvidence::Observed(&held_before))
        .or_not_tested()
        .is_proved();
    match (existence, undone, gone) {
        (Refused, Unsent(_), _) => Removed,
        (Crashed, Unsent(_), _) => {
            Doubtful("the step crashed before it gave the id that its undo needs")
        }
        (Redirected, Unsent(reason), _) => Left(format!(
            "the step was redirected before it was refused, so it may be there, and its \
             undo cannot run: {reason}"
        )),
        (Unanswered, Unsent(reason), _) => Left(format!(
            "the step got no answer, so it may be there, and its undo cannot run: {reason}"
        )),
        (Made, Unsent(reason), _) => Left(format!("its undo cannot run: {reason}")),
        (Made, Failed(STALE, _), Some(Done(STALE))) => Left(
            "not proved gone: its undo and `gone` were both told to sign in, as they \
             would be with a stale token"
                .to_owned(),
        ),
        // What may never have been made had no moment at which `gone` could say no.
        _ if is_proved || holds && existence != Made => Removed,
        (_, UndoResult::Unanswered(reason), _) => Postponed(format!("its undo failed: {reason}")),
        (Made, Failed(_, reason) | Stopped(reason), _) => {
            Left(format!("its undo failed: {reason}"))
        }
        (_, _, Some(Done(_))) => {
            Left("not proved gone: `gone` did not say no while it was still there".to_owned())
        }
        (_, _, Some(Failed(_, reply))) => Left(format!("still there after its undo: {reply}")),
        (_, _, Some(UndoResult::Unanswered(reason))) => {
            Postponed(format!("not proved gone: {reason}"))
        }
        (Made, _, Some(Unsent(reason) | Stopped(reason))) => {
            Left(format!("not proved gone: {reason}"))
        }
        (Unanswered, Failed(STALE, reply), _) => Left(format!(
            "the step got no answer, so it may be there, and its undo failed: {reply}"
        )),
        (Made, Done(_), None) => Assumed,
        // The undo found nothing where nothing need be.
        (_, Done(_) | Failed(..) | Stopped(_), _) => Removed,
    }
}

#[cfg(test)]
mod tests;
