//! Reads an answer as a yes or a no. Limits, inputs and budgets are made of such attempts.

use fencepost_evidence::{Answer, Masker, Observation, Outcome, ResponseClass, Route, Silence};
use fencepost_specs::{Answers, Clause, Expectation, Problem, Scope, Value};
use serde_json::Value as Json;

use crate::{
    expect::{
        Evaluation, PAST_LIMIT, Truth, equal, is_about_presence, is_asked_for, matched_line, meets,
        objections, trusts_the_status,
    },
    proof::Breach,
    reply::{PageWords, ReplyShape},
    step::{Cause, StepError, StepResult},
};

/// A shorter value turns up in a reply by chance.
const SHORTEST_ECHO: u64 = 4;
/// A longer one is not looked for.
const LONGEST_ECHO: u64 = 1 << 16;

/// What a yes and a no look like, with templates filled in.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Criteria {
    /// A yes.
    pub accepted: Expectation,
    /// A no.
    pub refused: Option<Expectation>,
}

/// How the target took an attempt.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum AttemptOutcome {
    /// It said yes.
    Accepted,
    /// It said no.
    Refused,
    /// It said no in a way that `refused` does not describe.
    OtherRefusal,
    /// It said yes in a way that `accepted` does not describe.
    OtherSuccess,
    /// It crashed.
    Crashed,
    /// It could not take work, which may be about its state rather than the value.
    Unavailable,
    /// It gave no answer, and none to the good value either.
    Died,
    /// It gave no answer.
    Silent,
    /// It gave no answer to a step that comes before the value.
    Unreached,
    /// It said no to the value in a step whose answer the criteria are not about.
    TurnedDownEarly,
    /// `accepted` and `refused` both hold.
    Both,
    /// The value cannot be made or sent.
    NotSent,
    /// Something else kept the answer from showing anything.
    Unclear,
}

/// One thing sent, and what came of it.
#[derive(Clone, Debug)]
pub struct Attempt {
    pub(crate) outcome: AttemptOutcome,
    /// What happened, in words.
    pub(crate) note: String,
    /// None if the value never went out.
    pub(crate) sent: Option<Box<SentAttempt>>,
}

/// What is kept of an attempt that went out.
#[derive(Clone, Debug)]
pub(crate) struct SentAttempt {
    pub exchange: u64,
    pub criteria: Criteria,
    pub class: Option<ResponseClass>,
    pub status: Option<i32>,
    pub route: Option<Route>,
    /// The reply in a line.
    pub reply: String,
    pub shape: ReplyShape,
    pub page: Option<PageWords>,
    pub body_bytes: Option<u64>,
    /// The clauses of `refused` that said no.
    pub objections: Vec<String>,
    /// Whether the step met its own `expect`, if it has one.
    pub met_own_expectation: Option<bool>,
    pub value: ValueTrace,
}

/// What the exchange shows about the value itself.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum ValueTrace {
    Unseen,
    /// It came back: the hashes of the value and of the reply.
    Echoed(blake3::Hash, blake3::Hash),
    /// It made the body invalid JSON, which a parser refuses whatever the field is called.
    Malformed,
}

impl AttemptOutcome {
    /// Whether the target failed.
    pub fn is_crash(self) -> bool {
        matches!(self, Self::Crashed | Self::Unavailable | Self::Died)
    }

    /// Whether the target said no, in whatever way.
    pub fn is_refusal(self) -> bool {
        matches!(self, Self::Refused | Self::OtherRefusal)
    }

    /// Whether it tells anything about the value.
    pub fn is_evidence(self) -> bool {
        self.is_crash() || self.is_refusal() || matches!(self, Self::Accepted | Self::OtherSuccess)
    }

    /// Whether it stands even if it happens once, and whatever becomes of the good value. Any other
    /// outcome may be due to an expired session, a spent quota or a proxy.
    pub(crate) fn stands_alone(self) -> bool {
        matches!(self, Self::Accepted | Self::Crashed | Self::Died)
    }
}

impl Criteria {
    /// The criteria of `answers` in `scope`.
    pub fn render(answers: &Answers, scope: &Scope) -> Result<Self, Problem> {
        let refused = answers.refused.as_ref().map(|it| it.render(scope));
        Ok(Self {
            accepted: answers.accepted.render(scope)?,
            refused: refused.transpose()?,
        })
    }

    /// `refused`, in words.
    pub(crate) fn refusal(&self) -> String {
        (self.refused.as_ref()).map_or("a refusal".to_owned(), Expectation::to_string)
    }

    fn read(
        &self,
        observation: &Observation,
        answer: &Answer,
        shape: &ReplyShape,
    ) -> AttemptOutcome {
        use AttemptOutcome::*;
        let class = answer.response_class;
        let truth = |expectation: &Expectation| {
            let evaluation = Evaluation::of(expectation, observation);
            // A crash is a yes or a no only if its own status says that it crashed, and the spec names that.
            let is_named = class != ResponseClass::Traceback
                && evaluation.holds_by(|it| matches!(it, Clause::Status(_)));
            if class.is_failure() && !is_named {
                Truth::No
            } else {
                evaluation.truth()
            }
        };
        let is_named = is_asked_for(observation, self.refused.iter().chain([&self.accepted]));
        // A no that the content shows counts before a yes that only the status does.
        let mut refused = self.refused.iter().flat_map(Expectation::clauses);
        let is_suspect = trusts_the_status(Some(&self.accepted))
            && (shape.surprise(None).is_some() || refused.any(is_about_presence));
        match (
            truth(&self.accepted),
            self.refused.as_ref().map_or(Truth::No, truth),
        ) {
            _ if class.is_about_the_caller() && !is_named => Unclear,
            (Truth::Yes, Truth::Yes) if is_suspect => Refused,
            (Truth::Yes, Truth::Yes) => Both,
            (Truth::Unknown, _) | (_, Truth::Unknown) => Unclear,
            (Truth::Yes, _) => Accepted,
            (_, Truth::Yes) => Refused,
            _ if class.is_about_the_caller() || class == ResponseClass::RetryLater => Unclear,
            _ if class == ResponseClass::Unavailable => Unavailable,
            _ if class.is_failure() => Crashed,
            _ if class.is_success() => OtherSuccess,
            _ => OtherRefusal,
        }
    }
}

impl From<StepError> for Attempt {
    fn from(error: StepError) -> Self {
        let outcome = match error.cause {
            Cause::NotSent => AttemptOutcome::NotSent,
            Cause::NoAnswer => AttemptOutcome::Unreached,
            Cause::TurnedDown => AttemptOutcome::TurnedDownEarly,
            Cause::WrongAnswer | Cause::Disturbed => AttemptOutcome::Unclear,
        };
        Self {
            outcome,
            note: error.reason,
            sent: None,
        }
    }
}

impl Attempt {
    /// Reads the answer to a step that sent `value`, if it had one.
    pub fn of(
        step: &StepResult,
        criteria: Criteria,
        value: Option<&Value>,
        masker: &Masker,
    ) -> Self {
        use AttemptOutcome::*;
        let StepResult {
            observation,
            exchange,
            ..
        } = step;
        let answer = observation.answer();
        let met = criteria.refused.iter().chain([&criteria.accepted]);
        let met = met.filter(|it| {
            answer.is_some_and(|it| it.page.is_some()) && meets(Some(it), observation)
        });
        let reply =
            matched_line(met, observation, masker).unwrap_or_else(|| exchange.reply.to_string());
        let shape = answer.map(ReplyShape::of).unwrap_or_default();
        let outcome = match &observation.outcome {
            Outcome::Answer(answer) => criteria.read(observation, answer, &shape),
            Outcome::NoAnswer(Silence::Disturbed, _) => Unclear,
            Outcome::NoAnswer(..) => Silent,
            Outcome::NotSent(_) => NotSent,
        };
        let (how, class) = (&observation.outcome, observation.response_class());
        let (outcome, note) = match outcome {
            Accepted if step.breaks_own_expectation() => (
                OtherSuccess,
                format!("{reply}, which breaks the step's own `expect`"),
            ),
            Accepted => (outcome, format!("accepted with {how}")),
            Refused => (outcome, format!("refused with {how}")),
            Both => (
                outcome,
                format!("`accepted` and `refused` both hold for {how}; narrow one of them"),
            ),
            OtherSuccess => {
                let missed = objections(&criteria.accepted, observation, masker).join(", ");
                (
                    outcome,
                    format!("a success, but `accepted` asks for {missed}"),
                )
            }
            Unclear if class.is_some_and(|it| it.is_about_the_caller() || it.is_failure()) => (
                outcome,
                format!(
                    "{reply}, which says nothing about the value; check the \
                         credentials and any rate limit"
                ),
            ),
            Unclear if class.is_some() => (outcome, PAST_LIMIT.to_owned()),
            _ => (outcome, reply.clone()),
        };
        let refused = criteria.refused.iter().filter(|_| outcome == Accepted);
        let sent = SentAttempt {
            exchange: exchange.line,
            class,
            status: observation.status(),
            route: answer.and_then(|answer| answer.route.clone()),
            reply,
            shape,
            page: answer.and_then(PageWords::of),
            body_bytes: observation.sent.body.as_ref().map(|body| body.bytes),
            objections: refused
                .flat_map(|it| objections(it, observation, masker))
                .collect(),
            met_own_expectation: step.expected.as_ref().map(|_| step.went_well()),
            value: value.map_or(ValueTrace::Unseen, |value| {
                ValueTrace::of(value, observation)
            }),
            criteria,
        };
        Self {
            outcome,
            note,
            sent: Some(Box::new(sent)),
        }
        .compared_with(None)
    }

    /// The same attempt, unless it is a yes by its status alone and its reply is unlike a real one, or
    /// unlike that of the `control`.
    pub fn compared_with(mut self, control: Option<&Self>) -> Self {
        if let (AttemptOutcome::Accepted, Some(sent)) = (self.outcome, &self.sent)
            && trusts_the_status(Some(&sent.criteria.accepted))
            && let Some(surprise) = sent.shape.surprise(control.and_then(Self::shape))
        {
            self.note = format!(
                "{} is {surprise}, so its status does not show a yes; say what a \
                     yes and a no look like in the spec",
                sent.reply
            );
            self.outcome = AttemptOutcome::Unclear;
        }
        self
    }

    /// Settles an attempt that got no answer by how the good value fared `afterwards`.
    pub fn explain_silence(&mut self, afterwards: &Self) {
        if matches!(
            afterwards.outcome,
            AttemptOutcome::Silent | AttemptOutcome::Unreached
        ) {
            self.outcome = AttemptOutcome::Died;
            self.note
                .push_str(", and then none to the good value: the target died");
        } else {
            self.note
                .push_str(", though the target is alive; a longer `timeout` may help");
        }
    }

    /// How the target took it.
    pub fn outcome(&self) -> AttemptOutcome {
        self.outcome
    }

    /// What happened, in words.
    pub fn note(&self) -> &str {
        &self.note
    }

    /// Whether it was taken in the same way as `other`, down to the status.
    pub fn is_like(&self, other: &Self) -> bool {
        (self.outcome, self.status()) == (other.outcome, other.status())
    }

    /// The line of its exchange, if it went out.
    pub fn exchange(&self) -> Option<u64> {
        self.sent.as_ref().map(|sent| sent.exchange)
    }

    /// Whether it is a yes that came as an HTML page, which a catch-all route may have sent.
    pub fn is_accepted_with_a_page(&self) -> bool {
        self.outcome == AttemptOutcome::Accepted && self.route().is_some() && self.page().is_some()
    }

    pub(crate) fn status(&self) -> Option<i32> {
        self.sent.as_ref()?.status
    }

    pub(crate) fn class(&self) -> Option<ResponseClass> {
        self.sent.as_ref()?.class
    }

    pub(crate) fn route(&self) -> Option<&Route> {
        self.sent.as_ref()?.route.as_ref()
    }

    pub(crate) fn shape(&self) -> Option<&ReplyShape> {
        self.sent.as_ref().map(|sent| &sent.shape)
    }

    pub(crate) fn page(&self) -> Option<&PageWords> {
        self.sent.as_ref()?.page.as_ref()
    }

    /// The reply in a line, or why there is none.
    pub(crate) fn reply(&self) -> &str {
        self.sent.as_ref().map_or(&self.note, |sent| &sent.reply)
    }

    /// The clauses of `refused` that said no to it.
    pub(crate) fn objections(&self) -> Vec<String> {
        self.sent
            .iter()
            .flat_map(|it| it.objections.clone())
            .collect()
    }

    /// A breach that this attempt shows. `expected` words what should have happened.
    pub(crate) fn breach(
        &self,
        summary: String,
        expected: impl FnOnce(&Criteria) -> String,
    ) -> Breach {
        let has_died = self.outcome == AttemptOutcome::Died;
        Breach {
            summary,
            expected: self
                .sent
                .as_ref()
                .map(|sent| expected(&sent.criteria))
                .unwrap_or_default(),
            actual: if has_died { &self.note } else { self.reply() }.to_owned(),
            exchange: self.exchange(),
        }
    }
}

impl ValueTrace {
    fn of(value: &Value, observation: &Observation) -> Self {
        let text = value.to_text();
        let is_json = |(name, media): &(String, String)| {
            name.eq_ignore_ascii_case("content-type") && media.contains("json")
        };
        let is_valid = match value {
            Value::Number(token) => serde_json::from_str::<f64>(token).is_ok_and(f64::is_finite),
            _ => text.is_unicode(),
        };
        if !is_valid && observation.sent.headers.iter().any(is_json) {
            return Self::Malformed;
        }
        let is_telling = |answer: &&Answer| {
            (SHORTEST_ECHO..=LONGEST_ECHO.min(answer.size)).contains(&text.len())
        };
        let answer = observation
            .answer()
            .filter(|answer| answer.size > 0)
            .filter(is_telling);
        let echo = answer.filter(|answer| match answer.json() {
            Ok(json) => holds(json, value),
            Err(_) => answer.text.contains(&text.to_string()),
        });
        echo.map_or(Self::Unseen, |answer| {
            Self::Echoed(blake3::hash(&text.to_bytes()), answer.hash)
        })
    }
}

/// Whether `value` stands anywhere in `json`.
fn holds(json: &Json, value: &Value) -> bool {
    equal(json, value)
        || match json {
            Json::Array(items) => items.iter().any(|item| holds(item, value)),
            Json::Object(entries) => entries.values().any(|item| holds(item, value)),
            _ => false,
        }
}

#[cfg(test)]
mod tests;
