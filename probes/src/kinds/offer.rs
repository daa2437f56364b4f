//! Offers the target one value and says how it took it. Limits and inputs are made of such offers.

use fencepost_evidence::{CaseResult, Control, Outcome, Silence};
use fencepost_specs::{Answers, Steps};

use crate::{
    finding::{Conclusion, Proof, said_no},
    judge::{PAST_LIMIT, Reading, Rubric},
    running::{Case, Cause, EarlyCrash, How, Obstacle, Seen},
};

/// How the target took a value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Took {
    Accepted,
    /// It accepted the value and kept something else.
    Altered,
    /// It accepted the value, and what it kept could not be read.
    Unverified,
    Refused,
    /// It refused the value and changed something all the same.
    RefusedInPart,
    /// It said no in a way that `refused` does not describe.
    OtherRefusal,
    /// It said yes in a way that `accepted` does not describe.
    OtherSuccess,
    Crashed,
    /// A 503 or a 507, which may be about the target's state rather than the value.
    Unavailable,
    /// It gave no answer, and none to the good value either.
    Died,
    /// It gave no answer.
    Silent,
    /// It gave no answer to a step that comes before the value.
    Unreached,
    /// `accepted` and `refused` both hold.
    Both,
    /// The value cannot be made or sent.
    NotSent,
    /// Something else kept this from showing anything.
    Unproved,
}

impl Took {
    pub fn is_acceptance(self) -> bool {
        matches!(self, Self::Accepted | Self::Altered | Self::Unverified)
    }

    pub fn is_crash(self) -> bool {
        matches!(self, Self::Crashed | Self::Unavailable | Self::Died)
    }

    /// Whether it tells anything about the value.
    pub fn is_evidence(self) -> bool {
        !matches!(
            self,
            Self::Silent | Self::Unreached | Self::Both | Self::NotSent | Self::Unproved
        )
    }

    /// Whether an expired session or a spent quota would look the same.
    pub fn needs_last_control(self) -> bool {
        !self.is_acceptance() && !matches!(self, Self::Crashed | Self::Died)
    }
}

/// One value offered, and what came of it.
#[derive(Clone, Debug)]
pub(super) struct Offer {
    pub took: Took,
    pub status: Option<i32>,
    /// What happened, in words.
    pub note: String,
    /// The exchange and the rubric that it was read by, if the value went out.
    pub basis: Option<(Proof, Rubric)>,
    /// The clauses of `refused` that said no.
    pub objections: Vec<String>,
}

impl From<Obstacle> for Offer {
    fn from(obstacle: Obstacle) -> Self {
        let took = match obstacle.cause {
            Cause::NotSent | Cause::NoSuchValue => Took::NotSent,
            Cause::NoAnswer => Took::Unreached,
            Cause::WrongAnswer | Cause::Disturbed => Took::Unproved,
        };
        Self {
            took,
            status: None,
            note: obstacle.reason,
            basis: None,
            objections: Vec::new(),
        }
    }
}

impl Offer {
    /// Runs `send` in a prepared case and reads its answer.
    pub async fn make(
        case: &mut Case<'_>,
        send: &Steps,
        answers: &Answers,
        how: &How<'_>,
    ) -> Result<(Self, Seen), Obstacle> {
        let how = How {
            early_crash: EarlyCrash::Answer,
            ..how.clone()
        };
        let seen = case.send(send, &how).await?;
        let rubric = Rubric::render(answers, &case.scope)?;
        let reply = &seen.exchange.reply;
        let (took, note) = match rubric.read(&seen.observation) {
            Reading::Accepted if seen.breaks_own_expectation() => (
                Took::OtherSuccess,
                format!("{reply}, which breaks the step's own `expect`"),
            ),
            Reading::Accepted => (
                Took::Accepted,
                format!("accepted with {}", seen.observation.outcome),
            ),
            Reading::Refused => (
                Took::Refused,
                format!("refused with {}", seen.observation.outcome),
            ),
            Reading::Both => (
                Took::Both,
                format!(
                    "`accepted` and `refused` both hold for {}; narrow one of them",
                    seen.observation.outcome
                ),
            ),
            Reading::OtherSuccess => (
                Took::OtherSuccess,
                format!(
                    "a success, but `accepted` asks for {}",
                    case.objections(&rubric.accepted, &seen.observation)
                        .join(", ")
                ),
            ),
            Reading::OtherRefusal => (Took::OtherRefusal, reply.to_string()),
            Reading::Denied => (
                Took::Unproved,
                format!(
                    "{reply}, which says nothing about the value; check the credentials, any rate limit and the paths"
                ),
            ),
            Reading::Crashed if matches!(seen.observation.status(), Some(503 | 507)) => {
                (Took::Unavailable, reply.to_string())
            }
            Reading::Crashed => (Took::Crashed, reply.to_string()),
            Reading::Unknown => (Took::Unproved, PAST_LIMIT.to_owned()),
            Reading::NoAnswer
                if matches!(
                    seen.observation.outcome,
                    Outcome::NoAnswer(Silence::Disturbed, _)
                ) =>
            {
                (Took::Unproved, reply.to_string())
            }
            Reading::NoAnswer => (Took::Silent, reply.to_string()),
            Reading::NotSent => (Took::NotSent, reply.to_string()),
        };
        if took == Took::Refused {
            case.runner.debts.doubt(seen.debt);
        }
        let objections = rubric
            .refused
            .iter()
            .filter(|_| took == Took::Accepted)
            .flat_map(|refused| case.objections(refused, &seen.observation))
            .collect();
        let offer = Self {
            took,
            status: seen.observation.status(),
            note,
            basis: Some((case.proof(&seen), rubric)),
            objections,
        };
        Ok((offer, seen))
    }

    /// Settles an offer that got no answer by how the good value fared `afterwards`.
    pub fn explain_silence(&mut self, afterwards: &Self) {
        if matches!(afterwards.took, Took::Silent | Took::Unreached) {
            (self.took, self.note) = (
                Took::Died,
                format!(
                    "{}, and then none to the good value: the target died",
                    self.note
                ),
            );
        } else {
            self.note = format!(
                "{}, though the target is alive; a longer `timeout` may help",
                self.note
            );
        }
    }

    /// A fail that this offer shows. `expected` words what should have happened.
    pub fn fail(&self, summary: String, expected: impl FnOnce(&Rubric) -> String) -> Conclusion {
        let Some((proof, rubric)) = &self.basis else {
            return Conclusion::NotTested(self.note.clone());
        };
        let mut conclusion = Conclusion::fail(summary, expected(rubric), proof.clone());
        if let (Conclusion::Fail(breach), Took::Altered | Took::RefusedInPart | Took::Died) =
            (&mut conclusion, self.took)
        {
            breach.actual.clone_from(&self.note);
        }
        conclusion
    }

    /// The control that this offer of the good value amounts to, or why it is none.
    pub fn as_control(&self, good: &str) -> Result<Control, String> {
        match self.took {
            Took::Accepted => Ok(said_no(
                format!("{good} was {}, and `refused` said no to it", self.note),
                self.objections.clone(),
            )),
            Took::Silent => Err(format!(
                "the control got {}; is the target running?",
                self.note
            )),
            Took::Both
            | Took::NotSent
            | Took::Unreached
            | Took::Unproved
            | Took::Altered
            | Took::Unverified => Err(format!("the control failed: {}", self.note)),
            _ => Err(format!(
                "the control failed: {good} was not accepted ({}); check `send`, `good` and `accepted`",
                self.note
            )),
        }
    }
}

/// What a failed last control does to a case: nothing that rests on a refusal counts.
pub(super) fn without_last_control(conclusion: Conclusion, took: Took, last: &Offer) -> Conclusion {
    let is_verdict = matches!(conclusion.result(), CaseResult::Pass | CaseResult::Fail);
    if is_verdict && took.needs_last_control() {
        Conclusion::NotTested(last_control_failed(last))
    } else {
        conclusion
    }
}

pub(super) fn last_control_failed(last: &Offer) -> String {
    format!(
        "the good value was no longer accepted at the end ({}), so the refusals may have had another cause, such as an expired session or a spent quota",
        last.note
    )
}
