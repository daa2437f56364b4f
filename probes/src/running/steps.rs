//! Runs steps: polling, captures and spending.

use std::time::{Duration, Instant};

use fencepost_drivers::SendOptions;
use fencepost_evidence::{Observation, Outcome, ResponseClass, Silence};
use fencepost_specs::{
    Action, Deferred, Docker, Driver, Expectation, Names, Operation, Part, Scope, Step, Steps,
    Value, random_text,
};
use fencepost_verdicts::{
    Cause, StepError, StepResult,
    expect::{meets, objections},
};
use futures_util::{FutureExt, future::LocalBoxFuture};

use super::{
    captures,
    case::{CaseRun, Duty, READY},
};
use crate::replay::Scopes;

const FIRST_PAUSE: Duration = Duration::from_millis(20);
const LONGEST_PAUSE: Duration = Duration::from_millis(250);
/// Under `throughout`, a lapse between two looks is missed, so they stay close together.
const STEADY_PAUSE: Duration = Duration::from_millis(50);
/// A page or a window can change with every frame that it draws.
const FRAME_PAUSE: Duration = Duration::from_millis(10);

/// Servers often write a traceback just after the reply that it explains.
const TIME_TO_LOG: Duration = Duration::from_millis(40);

/// How to run the step whose answer is judged.
#[derive(Clone, Default)]
pub(crate) struct StepOptions<'o> {
    /// Its timeout is the step's own.
    pub send: SendOptions,
    pub polling: Polling<'o>,
    pub early_crash: EarlyCrash,
    /// The variables that hold the value under test. From the first step that sends one of them on, a
    /// crash is the target's answer.
    pub carriers: Names,
    pub addressing: Addressing,
}

/// What it means when a click or a key brings a program down, or a page to a 5xx, before the step
/// that was to look at it.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum EarlyCrash {
    /// A helper step has failed.
    #[default]
    Error,
    /// That is the target's answer.
    Answer,
}

/// Where a request goes.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Addressing {
    #[default]
    AsWritten,
    /// To a path beside its own that cannot exist.
    MadeUp,
}

/// What a step's `until` waits for, and what its `throughout` watches.
#[derive(Clone, Copy, Default)]
pub(crate) enum Polling<'o> {
    /// Its own `expect`, or else success.
    #[default]
    Own,
    /// Its own `expect`, or else this.
    Or(&'o Expectation),
    /// The same, for an expectation that is made from what the steps capture.
    OrLater(&'o Deferred<Expectation>),
    /// The same as `Own`, and for so long if the step has no `until`.
    AtLeast(Duration),
    /// Nothing: one answer is enough.
    Never,
}

/// Whether a step is sent again.
#[derive(Clone, Copy)]
enum Repetition {
    Once,
    /// While its answer is wrong, for so long.
    Until(Duration),
    /// While its answer is right, for so long.
    Throughout(Duration),
}

impl Repetition {
    fn of(step: &Step, polling: Polling<'_>, scope: &Scope) -> Result<Self, StepError> {
        Ok(match (polling, &step.throughout, &step.until) {
            (Polling::Never, ..) => Self::Once,
            (_, Some(time), _) => Self::Throughout(time.render(scope)?),
            (_, None, Some(time)) => Self::Until(time.render(scope)?),
            (Polling::AtLeast(time), None, None) => Self::Until(time),
            (_, None, None) => Self::Once,
        })
    }
}

#[derive(Clone, Copy, PartialEq)]
enum StepRole {
    /// It must succeed.
    Helper,
    /// The same, and the value under test has been sent by it or before it.
    Carrier,
    /// Its answer is judged, whatever it is.
    Judged,
}

/// How far a list of steps got.
enum StepsEnd {
    /// To its last step, if it has any.
    Last(Option<StepResult>),
    /// To a crash that stands for the answer of the last.
    Crash(StepResult),
}

impl CaseRun<'_> {
    /// Runs steps that must all succeed, or meet their own `expect`.
    pub async fn help(&mut self, steps: &Steps) -> Result<(), StepError> {
        self.run(steps, &StepOptions::default(), StepRole::Helper)
            .await
            .map(drop)
    }

    /// Runs steps of which the last one's answer, whatever it is, is to be judged.
    pub async fn send(
        &mut self,
        steps: &Steps,
        options: &StepOptions<'_>,
    ) -> Result<StepResult, StepError> {
        match self.run(steps, options, StepRole::Judged).await? {
            StepsEnd::Last(Some(result)) | StepsEnd::Crash(result) => Ok(result),
            StepsEnd::Last(None) => Err(StepError::new(Cause::NotSent, "there is no step to run")),
        }
    }

    /// `options` and `role` are for the last step; those before it are helpers.
    fn run<'s>(
        &'s mut self,
        steps: &'s Steps,
        options: &'s StepOptions<'_>,
        role: StepRole,
    ) -> LocalBoxFuture<'s, Result<StepsEnd, StepError>> {
        async move {
            let times = steps.times(&self.scope)?;
            let rounds = 0..times.unwrap_or(1);
            let mut parts = rounds
                .flat_map(|index| steps.parts().iter().map(move |it| (index, it)))
                .peekable();
            let mut helper_role = StepRole::Helper;
            while let Some((index, part)) = parts.next() {
                if times.is_some() {
                    self.scope.set("index", Value::number(index));
                }
                if parts.peek().is_none() {
                    return self.run_part(part, options, role).await;
                }
                // A value in an earlier step of `send` is framed as the case says, too.
                let send = SendOptions {
                    framing: options.send.framing,
                    ..SendOptions::default()
                };
                let helper = StepOptions {
                    send,
                    early_crash: options.early_crash,
                    carriers: options.carriers.clone(),
                    ..StepOptions::default()
                };
                if !options.carriers.is_empty() && !part.sent_names().is_disjoint(&options.carriers)
                {
                    helper_role = StepRole::Carrier;
                }
                if let crash @ StepsEnd::Crash(_) =
                    self.run_part(part, &helper, helper_role).await?
                {
                    return Ok(crash);
                }
            }
            Ok(StepsEnd::Last(None))
        }
        .boxed_local()
    }

    async fn run_part(
        &mut self,
        part: &Part,
        options: &StepOptions<'_>,
        role: StepRole,
    ) -> Result<StepsEnd, StepError> {
        match part {
            Part::Step(step) => {
                let result = self.poll(step, options).await?;
                let is_visual = matches!(step.driver(), Driver::Gesture | Driver::Browser);
                let is_answer = role == StepRole::Carrier
                    || is_visual && options.early_crash == EarlyCrash::Answer;
                let class = result.observation.response_class();
                if is_answer && class.is_some_and(ResponseClass::is_failure) && !result.went_well()
                {
                    return Ok(StepsEnd::Crash(result));
                }
                if role == StepRole::Judged {
                    return Ok(StepsEnd::Last(Some(result)));
                }
                match self.require_success(step, &result) {
                    Err(error) if role == StepRole::Carrier && class.is_some_and(is_plain_no) => {
                        return Err(StepError::new(Cause::TurnedDown, error.reason));
                    }
                    required => required?,
                }
                Ok(StepsEnd::Last(Some(result)))
            }
            Part::Use(vars, steps) => {
                let mut outer = self.scope.clone();
                self.define(vars)?;
                let options = StepOptions {
                    carriers: vars.with_derived(options.carriers.clone()),
                    ..options.clone()
                };
                let end = self.run(steps, &options, role).await;
                for name in steps.captured() {
                    match self.scope.get(&name) {
                        Some(value) => outer.set(&name, value.clone()),
                        None => outer.remove(&name),
                    }
                }
                self.scope = outer;
                end
            }
        }
    }

    /// Requires `result`, the answer to `step`, to be what a helper step must get.
    pub fn require_success(&self, step: &Step, result: &StepResult) -> Result<(), StepError> {
        let reply = &result.exchange.reply;
        // A click that leads to a page with a 4xx has still been done, and a later step reads that page.
        let was_carried_out = step.driver() == Driver::Gesture
            && result.expected.is_none()
            && (result.observation.response_class())
                .is_some_and(|it| !it.is_failure() && it != ResponseClass::Errored);
        let (cause, what) = match (&result.observation.outcome, &result.expected) {
            (Outcome::NotSent(_), _) => (Cause::NotSent, format!("was {reply}")),
            (Outcome::NoAnswer(Silence::Disturbed, _), _) => {
                (Cause::Disturbed, format!("got {reply}"))
            }
            (Outcome::NoAnswer(..), _) => (
                Cause::NoAnswer,
                format!("got {reply}; is the target running?"),
            ),
            _ if result.went_well() || was_carried_out => match &result.missed_capture {
                Some(name) => (
                    Cause::WrongAnswer,
                    format!("found nothing to capture as `{name}` in {reply}"),
                ),
                None => return Ok(()),
            },
            (_, None) => (Cause::WrongAnswer, format!("got {reply}")),
            (_, Some(expected)) => {
                let missed = objections(
                    expected,
                    &result.observation,
                    &self.runner.shared.masker.borrow(),
                );
                (
                    Cause::WrongAnswer,
                    format!("expected {}", missed.join(", ")),
                )
            }
        };
        Err(StepError::new(
            cause,
            format!("`{}` ({}) {what}", step.summary(), step.location()),
        ))
    }

    async fn poll(
        &mut self,
        step: &Step,
        options: &StepOptions<'_>,
    ) -> Result<StepResult, StepError> {
        let repetition = Repetition::of(step, options.polling, &self.scope)?;
        let timeout = step.timeout.render(&self.scope)?;
        let send = SendOptions {
            timeout: match repetition {
                Repetition::Until(time) => timeout.min(time.max(Duration::from_secs(1))),
                Repetition::Once | Repetition::Throughout(_) => timeout,
            },
            ..options.send.clone()
        };
        let started = Instant::now();
        let (scope, mut pause) = (self.scope.clone(), FIRST_PAUSE);
        loop {
            let waited = started.elapsed();
            let result = self.perform(step, &send, options.addressing).await?;
            let next_pause = match repetition {
                _ if self.may_be_signed_in_again(&result) => Some(LONGEST_PAUSE),
                Repetition::Once => None,
                Repetition::Until(time) => (time.checked_sub(started.elapsed()))
                    .filter(|_| !self.holds(&result, options.polling, repetition))
                    .map(|left| left.min(pause)),
                Repetition::Throughout(_) if !self.holds(&result, options.polling, repetition) => {
                    let seconds = waited.as_secs_f64();
                    self.note_in_trail(format!("that was {seconds:.1} s into `throughout`"));
                    None
                }
                // The last look starts after the time is up, so that it vouches for all of it.
                Repetition::Throughout(time) => {
                    (waited < time).then_some(match step.driver().is_visual() {
                        true => FRAME_PAUSE,
                        false => STEADY_PAUSE,
                    })
                }
            };
            let Some(next_pause) = next_pause else {
                let scopes = Scopes {
                    before: &scope,
                    after: &self.scope,
                };
                self.replay
                    .record(step, scopes, &send, &result.observation, waited);
                self.remember(&result);
                return Ok(result);
            };
            self.remember(&result);
            tokio::time::sleep(next_pause).await;
            (self.scope, pause) = (scope.clone(), LONGEST_PAUSE.min(pause * 2));
        }
    }

    fn may_be_signed_in_again(&self, result: &StepResult) -> bool {
        self.runner
            .sign_ins
            .borrow_mut()
            .as_mut()
            .is_some_and(|sign_ins| {
                let changes = self.runner.drivers.changes().len();
                sign_ins.may_be_signed_in_again(self.id, changes, result, || self.evidence(result))
            })
    }

    /// Adds the answer to its latest step to the tester's history, if that is kept.
    fn remember(&self, result: &StepResult) {
        if let Some(history) = self.runner.history.borrow_mut().as_mut()
            && self.label != READY
        {
            history.add(self.probe, result, || self.evidence(result));
        }
    }

    /// Whether `result` is the answer that a repeated step is looking for.
    fn holds(&self, result: &StepResult, polling: Polling<'_>, repetition: Repetition) -> bool {
        let probes = match polling {
            Polling::Or(expectation) => Some(expectation.clone()),
            Polling::OrLater(expectation) => expectation.render(&self.scope).ok(),
            Polling::Own | Polling::AtLeast(_) | Polling::Never => None,
        };
        let is_met = |expectation| meets(expectation, &result.observation);
        // The probe judges only the last answer, so none that it would object to may go by.
        let must_meet_both = matches!(repetition, Repetition::Throughout(_)) && probes.is_some();
        result.missed_capture.is_none()
            && is_met(result.expected.as_ref().or(probes.as_ref()))
            && (!must_meet_both || is_met(probes.as_ref()))
    }

    /// `step` with its templates filled in, unless it would wait longer than the case may.
    fn render(&self, step: &Step, addressing: Addressing) -> Result<Action, StepError> {
        let mut action = step.render(&self.scope)?;
        match (&mut action, &self.wait_left) {
            (Action::Http(request), _) if addressing == Addressing::MadeUp => {
                request.address.path = made_up_beside(&request.address.path.to_string()).into();
            }
            (Action::Wait(time), Some(left)) => {
                let too_long = || {
                    StepError::new(
                        Cause::NotSent,
                        "it would wait past --max-wait; raise that to allow it",
                    )
                };
                left.set(left.get().checked_sub(*time).ok_or_else(too_long)?);
            }
            _ => {}
        }
        Ok(action)
    }

    async fn perform(
        &mut self,
        step: &Step,
        send: &SendOptions,
        addressing: Addressing,
    ) -> Result<StepResult, StepError> {
        let (runner, shared) = (self.runner, self.runner.shared);
        if self.duty == Duty::Test && shared.interrupt.is_cancelled() {
            // Whoever runs this case drops it once no creation is under way.
            return std::future::pending().await;
        }
        let action = self.render(step, addressing)?;
        let expected = step
            .expect
            .as_ref()
            .map(|expect| expect.render(&self.scope))
            .transpose()?;
        action.visit_fields(&mut |name, text| shared.learn_field(name, text));
        shared.learn_from_templates(&self.scope);

        let containers = match &action {
            Action::Docker(docker) => Box::pin(self.prepare_for(docker)).await,
            _ => None,
        };
        let journalled = (self.recorder).map(|it| it.before_step(self, step, &action, containers));
        let perform = async || {
            runner
                .drivers
                .perform_in(&self.in_drivers, &action, send)
                .await
        };
        let mut observation = match shared.pacing {
            Some(pacing) => pacing.send(perform).await,
            None => perform().await,
        };
        if let Some(pacing) = shared.pacing.filter(|_| self.is_control()) {
            pacing.note_good_request(&observation);
        }
        self.await_started_target(&action, &mut observation).await;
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
        let missed_capture = self.capture(step, &observation, send.timeout).await;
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
        self.note_step(step.driver(), &observation).await;

        let mut result = StepResult::new(observation, exchange);
        result.expected = expected;
        if let Some((recorder, journalled)) = self.recorder.zip(journalled) {
            self.latest_undo = recorder.after_step(self, step, journalled, &result).await;
        }
        result.missed_capture = missed_capture?;
        let class = result.observation.response_class();
        if class.is_some_and(ResponseClass::is_failure)
            || matches!(result.observation.outcome, Outcome::NoAnswer(..))
        {
            runner.failures.update(|count| count + 1);
            if runner.target_log.is_some()
                && !shared.services.are_watched()
                && self.recorder.is_some()
            {
                tokio::time::sleep(TIME_TO_LOG).await;
            }
        }
        Ok(result)
    }

    /// Saves the logs that `step` would remove, and gives the part of a stack that it will take down.
    async fn prepare_for(&self, step: &Docker) -> Option<Vec<String>> {
        let logs = self.runner.shared.target_logs.borrow().clone();
        for log in logs.iter().filter(|_| step.operation == Operation::Down) {
            log.keep_from_removal().await;
        }
        self.runner.drivers.docker().running_part(step).await
    }

    /// Defines the step's captures, and gives the name of one that found nothing.
    async fn capture(
        &mut self,
        step: &Step,
        observation: &Observation,
        timeout: Duration,
    ) -> Result<Option<String>, StepError> {
        let mut missed = None;
        for (name, capture) in &step.captures {
            let capture = capture.render(&self.scope)?;
            let value = match observation.answer() {
                Some(answer) => captures::take(&capture, answer, timeout).await,
                None => Ok(None),
            };
            let value = value.map_err(|why| {
                let step = format!("`{}` ({})", step.summary(), step.location());
                StepError::new(
                    Cause::NotSent,
                    format!("{step} cannot capture `{name}`: {why}"),
                )
            })?;
            match value {
                Some(value) => {
                    self.runner.shared.learn_variable(name, &value);
                    self.runner.captured.borrow_mut().insert(name.clone());
                    self.scope.set(name, value);
                }
                None => {
                    // An older value of this name would stand for something that this step did not make.
                    if observation
                        .response_class()
                        .is_some_and(ResponseClass::is_success)
                    {
                        self.scope.remove(name);
                    }
                    missed.get_or_insert_with(|| name.clone());
                }
            }
        }
        Ok(missed)
    }
}

fn is_plain_no(class: ResponseClass) -> bool {
    !class.is_success() && !class.is_about_the_caller()
}

/// `path` with a made-up segment before its last. The last may be an id, or the value itself.
fn made_up_beside(path: &str) -> String {
    let end = path.find('?').unwrap_or(path.len());
    let (start, rest) = path.split_at(
        path.split_at(end)
            .0
            .trim_end_matches('/')
            .rfind('/')
            .unwrap_or(0),
    );
    format!("{start}/{}{rest}", random_text(12))
}
