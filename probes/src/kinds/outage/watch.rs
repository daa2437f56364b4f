//! Runs an outage's watch: one request at each tick of the clock, however slow the answers are.

use std::{
    cell::{Cell, Ref, RefCell},
    collections::BTreeMap,
    time::{Duration, Instant},
};

use fencepost_drivers::{Connection, Manner};
use fencepost_evidence::{Observation, Outcome, Sample, SampleOutcome, Sent, Silence};
use fencepost_specs::{Driver, Expectation, Outage, Step};
use futures_util::{StreamExt, stream::FuturesUnordered};
use tokio::{sync::Notify, time::MissedTickBehavior};
use tokio_util::sync::CancellationToken;

use super::{
    during::{self, Conduct, Tally},
    millis,
    timeline::{self, Baseline, Readiness, Slot},
};
use crate::running::{Case, Cause, How, Seen};

/// How many requests may hang at once. More would use up the files that a process may have open.
const MOST_OPEN_REQUESTS: usize = 400;
/// The same for any other kind of step.
const MOST_OPEN_STEPS: usize = 32;
/// The least that the last requests are waited for.
const LEAST_GRACE_MS: u64 = 2000;

pub(super) struct Watch<'a> {
    case: &'a Case<'a>,
    outage: &'a Outage,
    during: Option<&'a Expectation>,
    origin: Instant,
    baseline: Cell<Option<Baseline>>,
    notes: RefCell<Notes>,
    /// What cuts each open request short, by its slot.
    open: RefCell<BTreeMap<usize, CancellationToken>>,
    progress: Notify,
}

/// What a watch has seen so far.
#[derive(Default)]
pub(super) struct Notes {
    pub slots: Vec<Slot>,
    /// The request that last failed or stalled.
    pub trouble: Option<Seen>,
    pub during: Tally,
    /// Why the watch no longer shows whether the service is up.
    pub spoiled: Option<String>,
}

/// How much of a request was seen.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Coverage {
    Whole,
    /// It was cut short, or ended at a step before the last.
    Part,
}

impl<'a> Watch<'a> {
    pub fn new(case: &'a Case<'a>, outage: &'a Outage, during: Option<&'a Expectation>) -> Self {
        let (baseline, notes, open, progress) = Default::default();
        let origin = Instant::now();
        Self {
            case,
            outage,
            during,
            origin,
            baseline,
            notes,
            open,
            progress,
        }
    }

    /// Milliseconds since the watch began.
    pub fn now(&self) -> u64 {
        millis(self.origin.elapsed())
    }

    pub fn notes(&self) -> Ref<'_, Notes> {
        self.notes.borrow()
    }

    pub fn into_notes(self) -> Notes {
        self.notes.into_inner()
    }

    /// Waits until `decide` makes something of the notes and the time.
    pub async fn until<T>(&self, decide: impl Fn(&Notes, u64) -> Option<T>) -> T {
        loop {
            if let Some(decision) = decide(&self.notes(), self.now()) {
                return decision;
            }
            self.progress.notified().await;
        }
    }

    /// Waits until the service has been healthy for a second, and fixes what is usual for it.
    pub async fn steady(&self) -> Result<Baseline, String> {
        let promised = self.during.and_then(during::time_limit).map(millis);
        let decide = |notes: &Notes, now| {
            let got = (notes.trouble.as_ref())
                .map_or("no answer yet".to_owned(), |seen| self.describe(seen));
            match timeline::readiness(&notes.slots, now, promised) {
                Readiness::TooEarly => None,
                Readiness::Steady(baseline) => Some(Ok(baseline)),
                Readiness::NeverHealthy => Some(Err(format!(
                    "the watch was not healthy to begin with: it got {got}; start the service, or correct `watch`"
                ))),
                Readiness::Unsteady => Some(Err(format!(
                    "the watch fails with no disturbance: it got {got}; watch something steadier, or lengthen `every`"
                ))),
            }
        };
        let baseline = self.until(decide).await?;
        self.baseline.set(Some(baseline));
        Ok(baseline)
    }

    fn describe(&self, seen: &Seen) -> String {
        match (&seen.expected, seen.observation.answer()) {
            (Some(expected), Some(_)) => format!("{}, not {expected}", seen.exchange.reply),
            _ => seen.exchange.reply.to_string(),
        }
    }

    /// Watches until `stop`, and then gives the open requests long enough to count as hanging.
    pub async fn run(&self, stop: &CancellationToken) {
        let mut clock = tokio::time::interval(self.outage.every);
        clock.set_missed_tick_behavior(MissedTickBehavior::Skip);
        let mut requests = FuturesUnordered::new();
        loop {
            tokio::select! {
                biased;
                () = stop.cancelled() => break,
                // No request goes out after an interrupt, and that must not be read as a hang.
                () = self.case.runner.shared.interrupt.cancelled() => std::future::pending().await,
                Some(()) = requests.next() => {}
                _ = clock.tick() => requests.push(self.sample()),
            }
            self.progress.notify_one();
        }
        let promised = self.during.and_then(during::time_limit).map_or(0, millis);
        let grace =
            (self.baseline.get()).map_or(0, |it| it.stall_ms.max(promised).max(LEAST_GRACE_MS));
        tokio::time::timeout(Duration::from_millis(grace), requests.by_ref().count())
            .await
            .ok();
        self.open
            .take()
            .values()
            .for_each(CancellationToken::cancel);
        requests.count().await;
    }

    fn driver(&self) -> Driver {
        self.outage.watch.last().map_or(Driver::Http, Step::driver)
    }

    /// Gives a request its slot, and the signal that cuts it short.
    fn open_slot(&self, at_ms: u64) -> (usize, CancellationToken) {
        let (mut open, slots) = (self.open.borrow_mut(), &mut self.notes.borrow_mut().slots);
        let most = if self.driver() == Driver::Http {
            MOST_OPEN_REQUESTS
        } else {
            MOST_OPEN_STEPS
        };
        // The oldest is kept, as it will show the longest stall.
        if let Some(second) = open.keys().nth(1).copied().filter(|_| open.len() >= most) {
            open.remove(&second)
                .iter()
                .for_each(CancellationToken::cancel);
        }
        let slot = slots.len();
        slots.push(Slot::Waiting(at_ms));
        (slot, open.entry(slot).or_default().clone())
    }

    async fn sample(&self) {
        let (at_ms, started) = (self.now(), Instant::now());
        let (slot, cut_short) = self.open_slot(at_ms);
        let mut case = super::repetition(self.case, "watch", slot);
        // A connection from before the disturbance would fail for a reason of its own.
        let manner = Manner {
            connection: Connection::Fresh,
            ..Manner::default()
        };
        let how = How {
            manner,
            ..How::default()
        };
        let sent = cut_short
            .run_until_cancelled(case.send(&self.outage.watch, &how))
            .await;
        self.open.borrow_mut().remove(&slot);
        let latency = started.elapsed();
        let unanswered = match sent {
            Some(Ok(seen)) => return self.note(slot, at_ms, latency, seen, Coverage::Whole),
            Some(Err(obstacle)) => match obstacle.cause {
                Cause::NoAnswer | Cause::WrongAnswer => {
                    Outcome::NoAnswer(Silence::Broken, obstacle.reason)
                }
                Cause::NotSent | Cause::NoSuchValue | Cause::Disturbed => {
                    Outcome::NotSent(obstacle.reason)
                }
            },
            None => Outcome::NoAnswer(
                Silence::TimedOut,
                format!(
                    "it still hung after {}",
                    super::judge::shown(millis(latency))
                ),
            ),
        };
        let sent = Sent::action(
            self.outage
                .watch
                .last()
                .map(Step::summary)
                .unwrap_or_default(),
        );
        let observation = Observation::new(sent, unanswered, latency);
        let exchange = case.runner.log(&observation, case.probe, &case.label);
        let seen = Seen {
            observation,
            exchange,
            expected: None,
            missed_capture: None,
            debt: None,
            driver: self.driver(),
        };
        self.note(slot, at_ms, latency, seen, Coverage::Part);
    }

    fn note(&self, slot: usize, at_ms: u64, latency: Duration, seen: Seen, coverage: Coverage) {
        let (baseline, latency_ms) = (self.baseline.get(), millis(latency));
        let outcome = match &seen.observation.outcome {
            Outcome::Answer(_) if !seen.went_well() => SampleOutcome::Unhealthy,
            Outcome::Answer(_) if baseline.is_some_and(|it| latency_ms > it.stall_ms) => {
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
        let mut notes = self.notes.borrow_mut();
        if let Some(slot) = notes.slots.get_mut(slot) {
            *slot = Slot::Done(Sample {
                at_ms,
                latency_ms,
                outcome,
                status: seen.observation.status(),
            });
        }
        if outcome == SampleOutcome::Healthy {
            return;
        }
        if let Some(baseline) = baseline.filter(|baseline| slot >= baseline.first) {
            notes.spoiled = notes.spoiled.take().or_else(|| self.spoils(&seen));
            if let Some(promise) = self.during {
                let stall = Duration::from_millis(baseline.stall_ms);
                let conduct = Conduct::of(promise, &seen.observation, outcome, coverage, stall);
                notes.during.add(conduct, &seen.exchange);
            }
        }
        notes.trouble = Some(seen);
    }

    /// Why `seen` says nothing about whether the service is up.
    fn spoils(&self, seen: &Seen) -> Option<String> {
        let reply = &seen.exchange.reply;
        if matches!(
            seen.observation.outcome,
            Outcome::NotSent(_) | Outcome::NoAnswer(Silence::Disturbed, _)
        ) {
            return Some(format!(
                "a step of the watch could not be carried out: {reply}"
            ));
        }
        super::is_turned_away(seen, self.during).then(|| {
            format!("the watch got {reply}, which is about the caller and not the outage; watch a route that needs no session, or lengthen `every`")
        })
    }
}
