//! Writes back to back through an outage, and looks each acknowledged write up afterwards.

use std::{
    cell::{Cell, RefCell},
    time::{Duration, Instant},
};

use fencepost_evidence::ResponseClass;
use fencepost_specs::{Durability, MOST_ATTEMPTS, Prelude, Scope, Vars, WRITE_NAMES};
use fencepost_verdicts::{
    Cause, StepError,
    outage::{Sign, WriteAudit, WriteLookup, is_acknowledged},
};
use tokio_util::sync::CancellationToken;

use super::{alter::altered, repetition::repetition};
use crate::running::{CaseRun, Polling, StepOptions};

/// After a failed write. A refused connection takes no time, so the loop would spin.
const PAUSE: Duration = Duration::from_millis(10);
/// How long the last write is waited for, so that its undo is known.
const GRACE: Duration = Duration::from_secs(2);
/// How often a lookup that gets no clear answer is made, and how far apart.
const TRIES: u32 = 4;
const BETWEEN_TRIES: Duration = Duration::from_millis(250);
/// After so many writes that are lost or cannot be looked up, no more time is spent on waiting.
const ENOUGH: usize = 5;

pub(super) struct OutageWriter<'a> {
    case: &'a CaseRun<'a>,
    promise: &'a Durability,
    /// The probe's variables that are made anew for each write.
    vars: Vars,
    /// The variables of each acknowledged write.
    acknowledged: RefCell<Vec<Scope>>,
    /// The writes that crashed or got no answer. A refusal, as by a quota, is no sign of an outage.
    failed: Cell<u64>,
    /// Since when no write has been acknowledged, and why the latest was not.
    lull: RefCell<Option<(Instant, String)>>,
    /// The writes that were acknowledged without what is needed to look them up.
    untraceable: Cell<u64>,
    at_disturbance: RefCell<WriteCounts>,
}

/// How far the writer had come at some moment.
#[derive(Debug, Default)]
struct WriteCounts {
    acknowledged: usize,
    failed: u64,
    lull: Option<(Duration, String)>,
}

impl<'a> OutageWriter<'a> {
    pub fn new(case: &'a CaseRun<'a>, promise: &'a Durability, prelude: &Prelude) -> Self {
        let (_, vars) = prelude.vars.split(WRITE_NAMES.map(str::to_owned).into());
        let (acknowledged, failed, lull, untraceable, at_disturbance) = Default::default();
        Self {
            case,
            promise,
            vars,
            acknowledged,
            failed,
            lull,
            untraceable,
            at_disturbance,
        }
    }

    pub fn has_written(&self) -> bool {
        !self.acknowledged.borrow().is_empty()
    }

    /// Notes that the disturbance begins now.
    pub fn note_disturbance(&self) {
        self.at_disturbance.replace(WriteCounts {
            acknowledged: self.acknowledged.borrow().len(),
            failed: self.failed.get(),
            lull: self
                .lull
                .borrow()
                .clone()
                .map(|(since, reason)| (since.elapsed(), reason)),
        });
    }

    /// Failed writes show a disturbance, if none had failed by the time that it began.
    pub fn sign(&self) -> Option<Sign> {
        let failed = self.failed.get();
        (self.at_disturbance.borrow().failed == 0 && failed > 0)
            .then_some(Sign::FailedWrites(failed))
    }

    fn is_exhausted(&self) -> bool {
        self.acknowledged.borrow().len() as u64 >= MOST_ATTEMPTS
    }

    pub async fn run(&self, stop: &CancellationToken) {
        let writing = async {
            for index in (0..).take_while(|_| !stop.is_cancelled() && !self.is_exhausted()) {
                let written = self.write(index).await;
                let since = self
                    .lull
                    .take()
                    .map_or_else(Instant::now, |(since, _)| since);
                match written {
                    Ok(scope) => self.acknowledged.borrow_mut().push(scope),
                    Err(error) => {
                        self.lull.replace(Some((since, error.reason)));
                        tokio::time::sleep(PAUSE).await;
                    }
                }
            }
        };
        let overdue = async {
            stop.cancelled().await;
            tokio::time::sleep(GRACE).await;
        };
        tokio::select! {
            () = writing => {}
            () = overdue => {}
        }
    }

    async fn write(&self, index: usize) -> Result<Scope, StepError> {
        let mut case = repetition(self.case, "write", index);
        case.set_unique(case.runner.next_id());
        case.define(&self.vars)?;
        let sent = case
            .send(&self.promise.write, &StepOptions::default())
            .await;
        let has_failed = match &sent {
            Ok(result) => (result.observation.response_class())
                .is_none_or(|it| it.is_failure() || it == ResponseClass::Errored),
            Err(error) => error.cause == Cause::NoAnswer,
        };
        self.failed.update(|failed| failed + u64::from(has_failed));
        let result = sent?;
        if result.went_well() && !is_acknowledged(&result) {
            return Err(StepError::new(
                Cause::WrongAnswer,
                format!("it got {}", result.exchange.reply),
            ));
        }
        let is_untraceable = result.went_well() && result.missed_capture.is_some();
        self.untraceable
            .update(|count| count + u64::from(is_untraceable));
        (self.promise.write.last().into_iter())
            .try_for_each(|step| case.require_success(step, &result))?;
        Ok(case.scope)
    }

    /// Requires a write that can be found before anything is disturbed. Otherwise a lookup that
    /// finds nothing at all would pass for lost writes.
    pub async fn check_first(&self) -> Result<(), String> {
        let Some(first) = self.acknowledged.borrow().first().cloned() else {
            let reason = self
                .lull
                .take()
                .map_or("the first is still unanswered".to_owned(), |(_, reason)| {
                    reason
                });
            return Err(format!(
                "no write was acknowledged before the disturbance: {reason}"
            ));
        };
        let got = match self.look_up(first, "first lookup", Polling::Own).await {
            WriteLookup::Missing(exchange, _) => format!("it got {}", exchange.reply),
            WriteLookup::Unclear(reason) => reason,
            _ => return Ok(()),
        };
        Err(format!(
            "`survives` does not find a write even before the disturbance: {got}; \
                 correct it, or give it an `until`"
        ))
    }

    /// Looks every write up.
    pub async fn audit(self) -> WriteAudit {
        let (is_exhausted, writes, early) = (
            self.is_exhausted(),
            self.acknowledged.take(),
            self.at_disturbance.take(),
        );
        let marks: Vec<_> = writes.iter().map(|write| self.marks_of(write)).collect();
        let mut audit = WriteAudit::new(&marks, early.acknowledged);
        if self.case.runner.target_down().is_some() {
            audit.doubt(
                "the service did not come back, so the writes could not be looked up".to_owned(),
            );
        }
        if !audit.is_sound() {
            return audit;
        }
        if let Some((lull, reason)) = &early.lull {
            audit.note_lull(*lull, reason);
        }
        if is_exhausted && self.failed.get() == 0 {
            audit.doubt(format!(
                "the writes reached their limit of {MOST_ATTEMPTS} before any met the \
                 outage; put a `wait` in `write`"
            ));
        }
        if let count @ 1.. = self.untraceable.get() {
            audit.doubt(format!(
                "{count} writes were acknowledged with nothing to capture, so they \
                 cannot be looked up; look writes up by a {{{{ unique }}}} that they \
                 send"
            ));
        }
        let mut unclear = 0;
        for (index, write) in writes.iter().enumerate() {
            let polling = if audit.lost() < ENOUGH {
                Polling::Own
            } else {
                Polling::Never
            };
            let lookup = self.look_up(write.clone(), "lookup", polling).await;
            unclear += usize::from(matches!(lookup, WriteLookup::Unclear(_)));
            audit.add(index, lookup);
            if unclear == ENOUGH {
                return audit;
            }
        }
        audit.add_control(
            self.look_up(self.unwritten(&writes), "control", Polling::Never)
                .await,
        );
        audit
    }

    fn marks_of(&self, write: &Scope) -> Vec<Option<Vec<u8>>> {
        let mark = |name: &String| write.get(name).map(|value| value.to_text().to_bytes());
        self.promise.marks.iter().map(mark).collect()
    }

    /// The variables of a write that never happened. What all writes share, such as their owner, stays.
    fn unwritten(&self, writes: &[Scope]) -> Scope {
        let mut unwritten = writes.first().cloned().unwrap_or_default();
        for name in &self.promise.marks {
            let Some(value) = unwritten.get(name) else {
                continue;
            };
            if writes.len() == 1 || writes.iter().any(|write| write.get(name) != Some(value)) {
                unwritten.set(name, altered(value));
            }
        }
        unwritten
    }

    async fn look_up(&self, write: Scope, label: &str, polling: Polling<'_>) -> WriteLookup {
        let mut case = self.case.clone();
        label.clone_into(&mut case.label);
        let options = StepOptions {
            polling,
            ..StepOptions::default()
        };
        let mut tries = 1;
        loop {
            case.scope = write.clone();
            let lookup = match case.send(&self.promise.survives, &options).await {
                Ok(result) => WriteLookup::of(result, &case.runner.shared.masker.borrow()),
                Err(error) => WriteLookup::Unclear(error.reason),
            };
            if tries == TRIES || !matches!(lookup, WriteLookup::Unclear(_)) {
                return lookup;
            }
            tries += 1;
            tokio::time::sleep(BETWEEN_TRIES).await;
        }
    }
}
