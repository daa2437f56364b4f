//! Runs an outage's watch: one request at each tick of the clock, however slow the answers are.

use std::{
    cell::RefCell,
    collections::BTreeMap,
    time::{Duration, Instant},
};

use fencepost_drivers::{Connection, SendOptions};
use fencepost_evidence::{Observation, Outcome, Sent, Silence};
use fencepost_specs::{Driver, Expectation, Outage, Step};
use fencepost_verdicts::{
    Cause, StepResult,
    outage::{RequestExtent, WatchLog},
};
use futures_util::{StreamExt, stream::FuturesUnordered};
use tokio::{sync::Notify, time::MissedTickBehavior};
use tokio_util::sync::CancellationToken;

use super::repetition::repetition;
use crate::running::{CaseRun, StepOptions};

/// How many requests may hang at once. More would use up the files that a process may have open.
const MOST_OPEN_REQUESTS: usize = 400;
/// The same for any other kind of step.
const MOST_OPEN_STEPS: usize = 32;

pub(super) struct Watch<'a> {
    case: &'a CaseRun<'a>,
    outage: &'a Outage,
    origin: Instant,
    log: RefCell<WatchLog>,
    /// What cuts each open request short, by its slot.
    open: RefCell<BTreeMap<usize, CancellationToken>>,
    progress: Notify,
}

impl<'a> Watch<'a> {
    pub fn new(case: &'a CaseRun<'a>, outage: &'a Outage, during: Option<Expectation>) -> Self {
        let (open, progress) = Default::default();
        Self {
            case,
            outage,
            origin: Instant::now(),
            log: RefCell::new(WatchLog::new(during)),
            open,
            progress,
        }
    }

    /// Milliseconds since the watch began.
    pub fn now(&self) -> u64 {
        self.origin.elapsed().as_millis() as u64
    }

    pub fn into_log(self) -> WatchLog {
        self.log.into_inner()
    }

    /// Waits until `decide` makes something of the log and the time.
    pub async fn until<T>(&self, decide: impl Fn(&mut WatchLog, u64) -> Option<T>) -> T {
        loop {
            if let Some(decision) = decide(&mut self.log.borrow_mut(), self.now()) {
                return decision;
            }
            self.progress.notified().await;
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
        let grace = self.log.borrow().grace();
        tokio::time::timeout(grace, requests.by_ref().count())
            .await
            .ok();
        self.open
            .take()
            .values()
            .for_each(CancellationToken::cancel);
        requests.count().await;
    }

    /// Gives a request its slot, and the signal that cuts it short.
    fn open_slot(&self) -> (usize, CancellationToken) {
        let mut open = self.open.borrow_mut();
        let most = match self.outage.watch.last().map(Step::driver) {
            Some(Driver::Http) => MOST_OPEN_REQUESTS,
            _ => MOST_OPEN_STEPS,
        };
        // The oldest is kept, as it will show the longest stall.
        if let Some(second) = open.keys().nth(1).copied().filter(|_| open.len() >= most) {
            open.remove(&second)
                .iter()
                .for_each(CancellationToken::cancel);
        }
        let slot = self.log.borrow_mut().start(self.now());
        (slot, open.entry(slot).or_default().clone())
    }

    async fn sample(&self) {
        let (started, (slot, cut_short)) = (Instant::now(), self.open_slot());
        let mut case = repetition(self.case, "watch", slot);
        // A connection from before the disturbance would fail for a reason of its own.
        let send = SendOptions {
            connection: Connection::Fresh,
            ..SendOptions::default()
        };
        let options = StepOptions {
            send,
            ..StepOptions::default()
        };
        let sent = cut_short
            .run_until_cancelled(case.send(&self.outage.watch, &options))
            .await;
        self.open.borrow_mut().remove(&slot);
        let latency = started.elapsed();
        let unanswered = match sent {
            Some(Ok(result)) => {
                return self
                    .log
                    .borrow_mut()
                    .finish(slot, latency, result, RequestExtent::Whole);
            }
            Some(Err(error)) if matches!(error.cause, Cause::NoAnswer | Cause::WrongAnswer) => {
                Outcome::NoAnswer(Silence::Broken, error.reason)
            }
            Some(Err(error)) => Outcome::NotSent(error.reason),
            None => {
                let waited =
                    humantime::format_duration(Duration::from_millis(latency.as_millis() as u64));
                Outcome::NoAnswer(Silence::TimedOut, format!("it still hung after {waited}"))
            }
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
        let result = StepResult::new(observation, exchange);
        self.log
            .borrow_mut()
            .finish(slot, latency, result, RequestExtent::Part);
    }
}
