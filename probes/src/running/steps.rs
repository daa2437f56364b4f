//! Runs steps: polling, captures, spending, and the debts that they leave.

use std::time::{Duration, Instant};

use fencepost_drivers::Manner;
use fencepost_evidence::{Class, Observation, Outcome, Silence};
use fencepost_specs::{Driver, Expectation, Part, Step, Steps, Value};
use futures_util::{FutureExt, future::LocalBoxFuture};

use super::{Case, Cause, Duty, Obstacle, Seen, captures};
use crate::{
    cleanup::{self, Safeguard},
    judge::{Evaluation, meets},
    replay::Scopes,
    team::await_started_target,
};

const FIRST_PAUSE: Duration = Duration::from_millis(20);
const LONGEST_PAUSE: Duration = Duration::from_millis(250);

/// How to run the step whose answer is judged.
#[derive(Clone, Default)]
pub(crate) struct How<'h> {
    /// Its timeout is the step's own.
    pub manner: Manner,
    pub polling: Polling<'h>,
    pub early_crash: EarlyCrash,
}

/// What it means when a click or a key brings a program down, or a page to a 5xx, before the step that was to look at it.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum EarlyCrash {
    /// A helper step has failed.
    #[default]
    Obstacle,
    /// That is the target's answer.
    Answer,
}

/// What a step's `until` waits for.
#[derive(Clone, Copy, Default)]
pub(crate) enum Polling<'h> {
    /// Its own `expect`, or else success.
    #[default]
    Own,
    /// Its own `expect`, or else this.
    Or(&'h Expectation),
    /// The same as `Own`, and for so long if the step has no `until`.
    AtLeast(Duration),
    /// Nothing: one answer is enough.
    Never,
}

impl Case<'_> {
    /// Runs steps that must all succeed, or meet their own `expect`.
    pub async fn help(&mut self, steps: &Steps) -> Result<(), Obstacle> {
        self.run(steps, &How::default(), Role::Helper)
            .await
            .map(drop)
    }

    /// Runs steps of which the last one's answer, whatever it is, is to be judged.
    pub async fn send(&mut self, steps: &Steps, how: &How<'_>) -> Result<Seen, Obstacle> {
        self.run(steps, how, Role::Judged)
            .await?
            .ok_or_else(|| Obstacle::new(Cause::NotSent, "there is no step to run"))
    }

    /// `how` and `role` are for the last step; those before it are helpers.
    fn run<'s>(
        &'s mut self,
        steps: &'s Steps,
        how: &'s How<'_>,
        role: Role,
    ) -> LocalBoxFuture<'s, Result<Option<Seen>, Obstacle>> {
        async move {
            let Some((last, earlier)) = steps.parts().split_last() else {
                return Ok(None);
            };
            // A value in an earlier step of `send` is framed as the case says, too.
            let helper = How {
                manner: Manner {
                    framing: how.manner.framing,
                    ..Manner::default()
                },
                early_crash: how.early_crash,
                ..How::default()
            };
            for part in earlier {
                let seen = self.run_part(part, &helper, Role::Helper).await?;
                if seen.as_ref().is_some_and(|seen| seen.ends_early(how)) {
                    return Ok(seen);
                }
            }
            self.run_part(last, how, role).await
        }
        .boxed_local()
    }

    async fn run_part(
        &mut self,
        part: &Part,
        how: &How<'_>,
        role: Role,
    ) -> Result<Option<Seen>, Obstacle> {
        match part {
            Part::Step(step) => {
                let seen = self.poll(step, how).await?;
                if role == Role::Helper && !seen.ends_early(how) {
                    self.require_success(step, &seen)?;
                }
                Ok(Some(seen))
            }
            Part::Use(vars, steps) => {
                let mut outer = self.scope.clone();
                self.define(vars)?;
                let seen = self.run(steps, how, role).await;
                for name in steps.captured() {
                    match self.scope.get(&name) {
                        Some(value) => outer.set(&name, value.clone()),
                        None => outer.remove(&name),
                    }
                }
                self.scope = outer;
                seen
            }
        }
    }

    /// Requires `seen`, the answer to `step`, to be what a helper step must get.
    pub fn require_success(&self, step: &Step, seen: &Seen) -> Result<(), Obstacle> {
        let (summary, location, reply) = (step.summary(), step.location(), &seen.exchange.reply);
        let failure = |cause, what: String| {
            Err(Obstacle::new(
                cause,
                format!("`{summary}` ({location}) {what}"),
            ))
        };
        match (&seen.observation.outcome, &seen.expected) {
            (Outcome::NotSent(_), _) => failure(Cause::NotSent, format!("was {reply}")),
            (Outcome::NoAnswer(Silence::Disturbed, _), _) => {
                failure(Cause::Disturbed, format!("got {reply}"))
            }
            (Outcome::NoAnswer(..), _) => failure(
                Cause::NoAnswer,
                format!("got {reply}; is the target running?"),
            ),
            _ if seen.went_well() || seen.was_carried_out() => match &seen.missed_capture {
                Some(name) => failure(
                    Cause::WrongAnswer,
                    format!("found nothing to capture as `{name}` in {reply}"),
                ),
                None => Ok(()),
            },
            (_, None) => failure(Cause::WrongAnswer, format!("got {reply}")),
            (_, Some(expected)) => failure(
                Cause::WrongAnswer,
                format!(
                    "expected {}",
                    self.objections(expected, &seen.observation).join(", ")
                ),
            ),
        }
    }

    /// The clauses of `expectation` that say no to `observation`, each with what it found.
    pub fn objections(&self, expectation: &Expectation, observation: &Observation) -> Vec<String> {
        Evaluation::of(expectation, observation).objections(|found| self.runner.shared.quote(found))
    }

    async fn poll(&mut self, step: &Step, how: &How<'_>) -> Result<Seen, Obstacle> {
        let until = step
            .until
            .as_ref()
            .map(|until| until.render(&self.scope))
            .transpose()?;
        let (until, fallback) = match how.polling {
            Polling::Own => (until, None),
            Polling::Or(expectation) => (until, Some(expectation)),
            Polling::AtLeast(time) => (until.or(Some(time)), None),
            Polling::Never => (None, None),
        };
        let timeout = step.timeout.render(&self.scope)?;
        let manner = Manner {
            timeout: until.map_or(timeout, |until| {
                timeout.min(until.max(Duration::from_secs(1)))
            }),
            ..how.manner.clone()
        };
        let started = Instant::now();
        let deadline = started + until.unwrap_or_default();
        let (scope, mut pause) = (self.scope.clone(), FIRST_PAUSE);
        loop {
            let waited = started.elapsed();
            let seen = self.perform(step, &manner).await?;
            let left = deadline.saturating_duration_since(Instant::now());
            if left.is_zero()
                || seen.missed_capture.is_none()
                    && meets(seen.expected.as_ref().or(fallback), &seen.observation)
            {
                let scopes = Scopes {
                    before: &scope,
                    after: &self.scope,
                };
                self.replay
                    .record(step, scopes, &manner, &seen.observation, waited);
                return Ok(seen);
            }
            tokio::time::sleep(pause.min(left)).await;
            (self.scope, pause) = (scope.clone(), LONGEST_PAUSE.min(pause * 2));
        }
    }

    async fn perform(&mut self, step: &Step, manner: &Manner) -> Result<Seen, Obstacle> {
        let (runner, shared) = (self.runner, self.runner.shared);
        if self.duty == Duty::Test && shared.interrupt.is_cancelled() {
            // Whoever runs this case drops it once no creation is under way.
            return std::future::pending().await;
        }
        let action = step.render(&self.scope)?;
        let expected = step
            .expect
            .as_ref()
            .map(|expect| expect.render(&self.scope))
            .transpose()?;
        action.visit_fields(&mut |name, text| shared.learn_field(name, text));
        shared.learn_environment(&self.scope);

        let safeguard = Safeguard::announce(self, step, &action);
        let pending = cleanup::announce(self, step);
        let mut observation = runner.drivers.perform(&action, manner).await;
        await_started_target(self, &action, &mut observation).await;
        if let Some(safeguard) = safeguard {
            safeguard.record(self, step, &observation);
        }
        if let Some(budget) = &step.spends {
            shared.ledger.charge(
                &runner.tester,
                budget,
                &observation,
                &self.scope,
                self.own_lock.as_ref(),
            );
        }
        // Captures come before the log, as a captured value may be a secret by its new name alone.
        let missed_capture = self.capture(step, &observation)?;
        let exchange = runner.log(&observation, self.probe, &self.label);
        tracing::debug!(
            tester = runner.tester,
            probe = self.probe,
            case = exchange.case,
            "{:?}: {:?}",
            exchange.sent.action,
            exchange.reply.to_string()
        );
        self.leave_trail(&exchange);
        self.scene.note_step(step.driver());
        let debt = cleanup::record(self, step, pending, &observation, &exchange).await;
        Ok(Seen {
            driver: step.driver(),
            observation,
            exchange,
            expected,
            missed_capture,
            debt,
        })
    }

    /// Defines the step's captures, and gives the name of one that found nothing.
    fn capture(
        &mut self,
        step: &Step,
        observation: &Observation,
    ) -> Result<Option<String>, Obstacle> {
        let mut missed = None;
        for (name, capture) in &step.captures {
            let capture = capture.render(&self.scope)?;
            let value: Option<Value> = observation
                .answer()
                .and_then(|answer| captures::take(&capture, answer));
            match value {
                Some(value) => {
                    self.runner.shared.learn_variable(name, &value);
                    self.scope.set(name, value);
                }
                None => {
                    // An older value of this name would stand for something that this step did not make.
                    if observation.class() == Some(Class::Succeeded) {
                        self.scope.remove(name);
                    }
                    missed.get_or_insert_with(|| name.clone());
                }
            }
        }
        Ok(missed)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Helper,
    Judged,
}

impl Seen {
    /// A click that leads to a page with a 4xx has still been done, and a later step reads that page.
    fn was_carried_out(&self) -> bool {
        let is_refusal = matches!(
            self.observation.class(),
            Some(Class::Refused | Class::Denied)
        );
        self.driver == Driver::Gesture && self.expected.is_none() && is_refusal
    }

    fn ends_early(&self, how: &How<'_>) -> bool {
        how.early_crash == EarlyCrash::Answer
            && matches!(self.driver, Driver::Gesture | Driver::Browser)
            && self.observation.class() == Some(Class::Crashed)
            && !self.went_well()
    }

    /// Whether the step has an `expect` of its own that the answer does not meet.
    pub fn breaks_own_expectation(&self) -> bool {
        self.expected.is_some() && !self.went_well()
    }

    /// Whether the step met its own `expect`, or with none, succeeded.
    pub fn went_well(&self) -> bool {
        meets(self.expected.as_ref(), &self.observation)
    }
}
