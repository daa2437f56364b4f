//! Sends one value and reads the answer. Limits, inputs and budgets are made of such attempts.

use std::{sync::Arc, time::Duration};

use fencepost_specs::{Answers, Names, Steps, Value};
use fencepost_verdicts::{Attempt, AttemptOutcome, Criteria, StepError, StepResult, WrongType};

use super::context::ProbeContext;
use crate::running::{CaseRun, EarlyCrash, StepOptions, ValueMaker};

/// How often a failing value is sent again, to see how often it fails.
pub(super) const REPEATS: usize = 2;
/// The pause before a value is sent again to a service that was unavailable.
const PAUSE: Duration = Duration::from_millis(250);

impl ProbeContext<'_> {
    /// Runs `send` in a prepared case, and reads its answer by `answers`.
    pub async fn attempt(
        &self,
        case: &mut CaseRun<'_>,
        send: &Steps,
        answers: &Answers,
        options: StepOptions<'_>,
    ) -> Result<(Attempt, StepResult), StepError> {
        let options = StepOptions {
            early_crash: EarlyCrash::Answer,
            ..options
        };
        let result = case.send(send, &options).await?;
        let criteria = Criteria::render(answers, &case.scope)?;
        let attempt = Attempt::of(&result, criteria, case.scope.get("value"), &self.masker());
        if attempt.outcome() == AttemptOutcome::Refused {
            case.note_refusal();
        }
        self.notes.keep(case.evidence(&result));
        Ok((attempt, result))
    }

    /// Sends a JSON value of another type than `good` has, if `send` puts the value into JSON whole.
    pub async fn try_wrong_type(
        &self,
        send: &Steps,
        answers: &Answers,
        good: Option<&Value>,
    ) -> WrongType {
        if !self
            .prelude
            .vars
            .originals(send.typed_names())
            .contains("value")
        {
            return WrongType::Impossible;
        }
        let wrong = match good {
            Some(Value::Map(_) | Value::Nested(_)) => "the wrong type".into(),
            _ => Value::Map(Arc::new(
                [("wrong".to_owned(), Value::List(["type".into()].into()))].into(),
            )),
        };
        let send_it = async || {
            let mut case = self.case("wrong type");
            case.scope.set("index", Value::number(0));
            case.scope.set("n", Value::number(1));
            let maker = ValueMaker {
                needs: &Names::new(),
                make: &|_| Ok(wrong.clone()),
            };
            let options = StepOptions {
                carriers: self.carriers(),
                ..StepOptions::default()
            };
            let sent = match case.prepare(self.prelude, Some(maker)).await {
                Ok(()) => self.attempt(&mut case, send, answers, options).await,
                Err(error) => Err(error),
            };
            case.end().await;
            sent.map_or_else(Attempt::from, |(attempt, _)| attempt)
        };
        WrongType::Sent(until_available(send_it, Attempt::outcome).await)
    }
}

/// Runs `send` again if the service was unavailable. A proxy's error that does not repeat is no bug.
pub(super) async fn until_available<T>(
    mut send: impl AsyncFnMut() -> T,
    outcome: fn(&T) -> AttemptOutcome,
) -> T {
    let mut sent = send().await;
    for _ in 0..REPEATS {
        if outcome(&sent) != AttemptOutcome::Unavailable {
            break;
        }
        tokio::time::sleep(PAUSE).await;
        sent = send().await;
    }
    sent
}
