//! Reads each request of a watch as it ends.

use std::{collections::BTreeSet, time::Duration};

use fencepost_evidence::{
    Ending, Exchange, Outcome, ResponseClass, Sample, SampleOutcome, Silence,
};
use fencepost_specs::Expectation;

use super::{
    during::{self, DuringResult, DuringTally, RequestExtent},
    timeline::{self, Baseline, Readiness, SIGN_MS, WatchSlot},
};
use crate::{
    expect::{Evaluation, is_about_presence, is_unasked_denial},
    reply::ReplyShape,
    step::StepResult,
    words::millis,
};

/// What a watch has seen so far. Times are milliseconds since it began.
#[derive(Debug, Default)]
pub struct WatchLog {
    pub(super) promise: Option<Expectation>,
    pub(super) slots: Vec<WatchSlot>,
    pub(super) baseline: Option<Baseline>,
    /// The first healthy reply.
    usual: Option<ReplyShape>,
    /// The request that last failed or stalled, and what it got, in words.
    pub(super) trouble: Option<(Exchange, String)>,
    pub(super) during: DuringTally,
    /// The slots of the requests that were throttled, which show neither up nor down.
    pub(super) throttled: BTreeSet<usize>,
    /// The slots of those that were told that the caller is not signed in. They are among `throttled` too.
    signed_out: BTreeSet<usize>,
    /// Why they leave the outage untested, unless they go on to the end.
    if_signed_in_again: Option<String>,
    /// The earliest request that reached the service and got no good answer, with its slot.
    pub(super) first_unanswered: Option<(usize, Exchange)>,
    /// When the requests began to be throttled, if the latest one was.
    throttled_since: Option<u64>,
    /// Why the watch no longer shows whether the service is up.
    spoiled: Option<String>,
}

/// Whether `step` got a no about the caller that neither it nor `during` asks for.
pub fn is_turned_away(step: &StepResult, during: Option<&Expectation>) -> bool {
    is_unasked_denial(&step.observation, step.expected.iter().chain(during))
}

impl WatchLog {
    /// An empty log, for an outage that promises `during`.
    pub fn new(during: Option<Expectation>) -> Self {
        Self {
            promise: during,
            ..Self::default()
        }
    }

    /// Notes a request that starts at `at_ms`, and gives its slot.
    pub fn start(&mut self, at_ms: u64) -> usize {
        self.slots.push(WatchSlot::Waiting(at_ms));
        self.slots.len() - 1
    }

    /// Notes how the request in `slot` ended.
    pub fn finish(
        &mut self,
        slot: usize,
        latency: Duration,
        step: StepResult,
        extent: RequestExtent,
    ) {
        let Some(at_ms) = self.slots.get(slot).map(WatchSlot::at_ms) else {
            return;
        };
        let (latency_ms, surprise) = (millis(latency), self.surprise(&step));
        let outcome = match &step.observation.outcome {
            Outcome::Answer(_) if !step.went_well() || surprise.is_some() => {
                SampleOutcome::Unhealthy
            }
            Outcome::Answer(_) if self.baseline.is_some_and(|it| latency_ms > it.stall_ms) => {
                SampleOutcome::Stalled
            }
            Outcome::Answer(_) => SampleOutcome::Healthy,
            Outcome::NoAnswer(Silence::TimedOut, _) => SampleOutcome::Hung,
            Outcome::NoAnswer(Silence::Broken | Silence::TooLarge | Silence::Disturbed, _) => {
                SampleOutcome::Dropped
            }
            Outcome::NoAnswer(Silence::Unreachable, _) | Outcome::NotSent(_) => {
                SampleOutcome::Unreachable
            }
        };
        if let Some(slot) = self.slots.get_mut(slot) {
            *slot = WatchSlot::Done(Sample {
                at_ms,
                latency_ms,
                outcome,
                status: step.observation.status(),
            });
        }
        let since = self.throttled_since.take();
        if outcome == SampleOutcome::Healthy {
            self.usual = self
                .usual
                .take()
                .or_else(|| step.observation.answer().map(ReplyShape::of));
            return;
        }
        let reply = &step.exchange.reply;
        let is_turned_away = is_turned_away(&step, self.promise.as_ref());
        let about_the_caller = || {
            format!(
                "the watch got {reply}, which is about the caller and not the \
                     outage; watch a route that needs no session, or lengthen `every`"
            )
        };
        match self.baseline.filter(|baseline| slot >= baseline.first) {
            None => {}
            Some(_)
                if is_turned_away
                    && step.observation.response_class() == Some(ResponseClass::Throttled) =>
            {
                self.throttled.insert(slot);
                let since = *self.throttled_since.insert(since.unwrap_or(at_ms));
                self.spoil((at_ms >= since + SIGN_MS).then(about_the_caller));
            }
            Some(_) if is_turned_away => {
                self.throttled.insert(slot);
                self.signed_out.insert(slot);
                self.if_signed_in_again.get_or_insert_with(about_the_caller);
            }
            Some(_)
                if matches!(
                    step.observation.outcome,
                    Outcome::NotSent(_) | Outcome::NoAnswer(Silence::Disturbed, _)
                ) =>
            {
                self.spoil(Some(format!(
                    "a step of the watch could not be carried out: {reply}"
                )));
            }
            Some(baseline) => {
                let is_earliest = self
                    .first_unanswered
                    .as_ref()
                    .is_none_or(|(first, _)| slot < *first);
                if is_earliest
                    && !matches!(outcome, SampleOutcome::Stalled | SampleOutcome::Unreachable)
                {
                    self.first_unanswered = Some((slot, step.exchange.clone()));
                }
                let stall = Duration::from_millis(baseline.stall_ms);
                let result = self
                    .promise
                    .as_ref()
                    .map(|it| DuringResult::of(it, &step.observation, outcome, extent, stall));
                result
                    .into_iter()
                    .for_each(|result| self.during.add(result, &step.exchange));
            }
        }
        let got = match (surprise, &step.expected, step.observation.answer()) {
            (Some(surprise), ..) => format!("{reply}, {surprise}"),
            (None, Some(expected), Some(_)) => format!("{reply}, not {expected}"),
            _ => reply.to_string(),
        };
        self.trouble = Some((step.exchange, got));
    }

    fn spoil(&mut self, reason: Option<String>) {
        self.spoiled = self.spoiled.take().or(reason);
    }

    /// How a reply with a good status is unlike those of the calm second, as a maintenance page is.
    fn surprise(&self, step: &StepResult) -> Option<String> {
        let has_content = |it| Evaluation::of(it, &step.observation).holds_by(is_about_presence);
        let answer = step
            .observation
            .answer()
            .filter(|it| it.response_class.is_success());
        ReplyShape::of(answer.filter(|_| !step.expected.as_ref().is_some_and(has_content))?)
            .surprise(self.usual.as_ref())
    }

    fn promised_ms(&self) -> Option<u64> {
        self.promise
            .as_ref()
            .and_then(during::time_limit)
            .map(millis)
    }

    /// Fixes what is usual for the service, once it has been healthy for a second.
    pub fn settle(&mut self, now: u64) -> Option<Result<(), String>> {
        let got = self
            .trouble
            .as_ref()
            .map_or("no answer yet", |(_, got)| got);
        match timeline::readiness(&self.slots, now, self.promised_ms()) {
            Readiness::TooEarly => None,
            Readiness::Steady(baseline) => {
                self.baseline = Some(baseline);
                Some(Ok(()))
            }
            Readiness::NeverHealthy => Some(Err(format!(
                "the watch was not healthy to begin with: it got {got}; start the \
                     service, or correct `watch`"
            ))),
            Readiness::Unsteady => Some(Err(format!(
                "the watch fails with no disturbance: it got {got}; watch something \
                     steadier, or lengthen `every`"
            ))),
        }
    }

    /// How the watch ends, once it can, or why it shows nothing. Nothing has kept the service down since `released`.
    pub fn ending(
        &self,
        now: u64,
        released: u64,
        patience: Duration,
    ) -> Option<Result<Ending, String>> {
        if let Some(reason) = &self.spoiled {
            return Some(Err(reason.clone()));
        }
        let is_unhealthy =
            |slot: &_| matches!(slot, WatchSlot::Done(it) if it.outcome != SampleOutcome::Healthy);
        match self
            .baseline?
            .ending(&self.slots, now, released, millis(patience))?
        {
            Ending::GaveUp if self.ends_signed_out() => Some(Ok(Ending::GaveUp)),
            _ if let Some(reason) = &self.if_signed_in_again => Some(Err(reason.clone())),
            Ending::GaveUp
                if self
                    .slots
                    .iter()
                    .rposition(is_unhealthy)
                    .is_some_and(|last| self.throttled.contains(&last)) =>
            {
                Some(Err(
                    "the watch was throttled, so it could not see the service come \
                     back; lengthen `every`"
                        .to_owned(),
                ))
            }
            ending => Some(Ok(ending)),
        }
    }

    /// Whether the latest answer said that the caller is not signed in.
    pub(super) fn ends_signed_out(&self) -> bool {
        let latest = self
            .slots
            .iter()
            .rposition(|it| matches!(it, WatchSlot::Done(_)));
        latest.is_some_and(|slot| self.signed_out.contains(&slot))
    }

    /// How long a request that is still open at the end must be waited for, to count as hanging.
    pub fn grace(&self) -> Duration {
        const LEAST_MS: u64 = 2000;
        let longest = |it: Baseline| {
            it.stall_ms
                .max(self.promised_ms().unwrap_or(0))
                .max(LEAST_MS)
        };
        Duration::from_millis(self.baseline.map_or(0, longest))
    }

    /// Whether every request so far was healthy.
    pub fn is_untroubled(&self) -> bool {
        self.trouble.is_none()
    }

    /// The exchanges that a bug may have to show.
    pub fn exchanges(&self) -> impl Iterator<Item = &Exchange> {
        let breach = self.during.breach.iter().map(|(_, exchange)| exchange);
        let unanswered = self.first_unanswered.iter().map(|(_, exchange)| exchange);
        (breach.chain(unanswered)).chain(self.trouble.iter().map(|(exchange, _)| exchange))
    }
}
