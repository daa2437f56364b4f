//! `[[input]]`: sends the good value, each odd one, and the good value again.

use fencepost_specs::{Input, Scope, Value};
use fencepost_verdicts::{
    Attempt, AttemptOutcome, Judgement, StepError,
    input::{InputCase, InputObservations},
};

use super::{
    attempt::{REPEATS, until_available},
    context::ProbeContext,
    each::Each,
};
use crate::running::{Addressing, CaseRun, StepOptions, ValueMaker};

struct InputRun<'r> {
    context: ProbeContext<'r>,
    input: &'r Input,
    each: Each<'r>,
}

/// An attempt, and the value that it sent.
type InputAttempt = (Attempt, Option<Value>);

pub(super) async fn run(context: ProbeContext<'_>, input: &Input) -> Judgement {
    match Each::list(context, &input.each).await {
        Ok(each) => {
            InputRun {
                context,
                input,
                each,
            }
            .run()
            .await
        }
        Err(reason) => Judgement::not_tested(reason),
    }
}

impl InputRun<'_> {
    async fn run(&self) -> Judgement {
        let (context, input) = (self.context, self.input);
        let (good, good_value) = self.send_good("control").await;
        let mut seen = match InputObservations::new(good) {
            Ok(seen) => seen,
            Err(judgement) => return *judgement,
        };
        let mut has_failed = false;
        for (index, (label, value)) in self
            .each
            .labels(context)
            .iter()
            .zip(&self.each.values)
            .enumerate()
        {
            let send = async |addressing| {
                self.send_value(index, label, addressing)
                    .await
                    .compared_with(Some(&seen.good))
            };
            let mut attempt = send(Addressing::AsWritten).await;
            match attempt.outcome() {
                AttemptOutcome::Both => return Judgement::not_tested(attempt.note()),
                AttemptOutcome::Silent => {
                    attempt.explain_silence(&self.send_good("control after no answer").await.0)
                }
                _ => {}
            }
            let mut case = InputCase::new(label, value, good_value.as_ref(), attempt);
            let (looks_wrong, has_died) = (
                case.looks_wrong(),
                case.attempt.outcome() == AttemptOutcome::Died,
            );
            if !looks_wrong {
                case.attempt
                    .exchange()
                    .into_iter()
                    .for_each(|line| context.notes.forget(line, |_| false));
            } else if !has_died {
                for _ in 0..REPEATS {
                    case.repeats.push(send(Addressing::AsWritten).await);
                }
                if case.attempt.is_accepted_with_a_page() && seen.made_up_path.is_none() {
                    seen.made_up_path = Some(send(Addressing::MadeUp).await);
                }
            }
            seen.values.push(case);
            if looks_wrong && !has_failed {
                let judgement = seen.judge();
                has_failed = judgement.is_broken();
                context.checkpoint(judgement);
            }
            if has_died {
                return seen.judge();
            }
        }
        seen.last = Some(
            self.send_good("last control")
                .await
                .0
                .compared_with(Some(&seen.good)),
        );
        if seen.needs_wrong_type() {
            seen.wrong_type = context
                .try_wrong_type(&input.send, &input.answers, good_value.as_ref())
                .await;
        }
        seen.judge()
    }

    async fn send_value(&self, index: usize, label: &str, addressing: Addressing) -> Attempt {
        let send = async || {
            let mut case = self.context.case(label);
            let prepared = self
                .each
                .prepare(&mut case, self.context.prelude, index)
                .await;
            self.finish(case, prepared, addressing).await.0
        };
        until_available(send, Attempt::outcome).await
    }

    async fn send_good(&self, label: &str) -> InputAttempt {
        let good = &self.input.good;
        let send = async || {
            let mut case = self.context.case(label);
            case.scope.set("index", Value::number(0));
            let make = |scope: &Scope| Ok(good.render(scope)?);
            let maker = ValueMaker {
                needs: &good.names(),
                make: &make,
            };
            let prepared = case.prepare(self.context.prelude, Some(maker)).await;
            self.finish(case, prepared, Addressing::AsWritten).await
        };
        until_available(send, |(attempt, _)| attempt.outcome()).await
    }

    async fn finish(
        &self,
        mut case: CaseRun<'_>,
        prepared: Result<(), StepError>,
        addressing: Addressing,
    ) -> InputAttempt {
        let Input { send, answers, .. } = self.input;
        let options = StepOptions {
            carriers: self.context.carriers(),
            addressing,
            ..StepOptions::default()
        };
        let sent = match prepared {
            Ok(()) => {
                self.context
                    .attempt(&mut case, send, answers, options)
                    .await
            }
            Err(error) => Err(error),
        };
        let value = case.scope.get("value").cloned();
        case.end().await;
        (
            sent.map_or_else(Attempt::from, |(attempt, _)| attempt),
            value,
        )
    }
}
