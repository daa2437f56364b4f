//! Writes back to back through an outage, and looks each acknowledged write up afterwards.

use std::{
    cell::{Cell, RefCell},
    collections::HashMap,
    time::Duration,
};

use fencepost_evidence::Class;
use fencepost_specs::{Durability, MOST_ATTEMPTS, Prelude, Scope, Vars, WRITE_NAMES};
use tokio_util::sync::CancellationToken;

use super::{alter::altered, judge::Sign};
use crate::{
    judge::{Evaluation, PAST_LIMIT, Truth},
    running::{Case, Cause, How, Obstacle, Polling, Seen},
};

/// After a failed write. A refused connection takes no time, so the loop would spin.
const PAUSE: Duration = Duration::from_millis(10);
/// How long the last write is waited for, so that its undo is known.
const GRACE: Duration = Duration::from_secs(2);
/// How often a lookup that gets no clear answer is made, and how far apart.
const TRIES: u32 = 4;
const BETWEEN_TRIES: Duration = Duration::from_millis(250);
/// After so many writes that are lost or cannot be looked up, no more time is spent on waiting.
const ENOUGH: usize = 5;

pub(super) struct Writer<'a> {
    case: &'a Case<'a>,
    promise: &'a Durability,
    /// The probe's variables that are made anew for each write.
    vars: Vars,
    /// The variables of each acknowledged write.
    acknowledged: RefCell<Vec<Scope>>,
    /// The writes that crashed or got no answer. A refusal, as by a quota, is no sign of an outage.
    failed: Cell<u64>,
    last_failure: RefCell<Option<String>>,
    /// The writes that were acknowledged without what is needed to look them up.
    untraceable: Cell<u64>,
}

/// How far the writer had come at some moment.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Progress {
    pub acknowledged: usize,
    pub failed: u64,
}

/// What the lookups showed.
#[derive(Debug, Default)]
pub(super) struct Audit {
    pub acknowledged: usize,
    /// The writes that are gone, counting from 1.
    pub lost: Vec<usize>,
    /// The first lookup that said no.
    pub first_loss: Option<Seen>,
    /// Why the lookups do not show that the rest were kept.
    pub doubt: Option<String>,
    /// The clauses that said no to a write that never happened.
    pub objections: Vec<String>,
}

enum Found {
    Yes,
    No(Box<Seen>),
    CannotTell(String),
}

impl<'a> Writer<'a> {
    pub fn new(case: &'a Case<'a>, promise: &'a Durability, prelude: &Prelude) -> Self {
        let (_, vars) = prelude.vars.split(WRITE_NAMES.map(str::to_owned).into());
        let (acknowledged, failed, last_failure, untraceable) = Default::default();
        Self {
            case,
            promise,
            vars,
            acknowledged,
            failed,
            last_failure,
            untraceable,
        }
    }

    pub fn progress(&self) -> Progress {
        Progress {
            acknowledged: self.acknowledged.borrow().len(),
            failed: self.failed.get(),
        }
    }

    /// Failed writes show a disturbance, if none had failed by the time that it began.
    pub fn sign(&self, early: Progress) -> Option<Sign> {
        let failed = self.failed.get();
        (early.failed == 0 && failed > 0).then_some(Sign::FailedWrites(failed))
    }

    fn is_exhausted(&self) -> bool {
        self.acknowledged.borrow().len() as u64 >= MOST_ATTEMPTS
    }

    pub async fn run(&self, stop: &CancellationToken) {
        let writing = async {
            for index in (0..).take_while(|_| !stop.is_cancelled() && !self.is_exhausted()) {
                match self.write(index).await {
                    Ok(scope) => self.acknowledged.borrow_mut().push(scope),
                    Err(obstacle) => {
                        self.last_failure.replace(Some(obstacle.reason));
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

    async fn write(&self, index: usize) -> Result<Scope, Obstacle> {
        let mut case = super::repetition(self.case, "write", index);
        if let Some(prefix) = case.scope.get("prefix") {
            let unique = format!("{}-{}", prefix.to_text(), case.runner.next_id());
            case.scope.set("unique", unique.as_str().into());
        }
        case.define(&self.vars)?;
        let sent = case.send(&self.promise.write, &How::default()).await;
        let has_failed = match &sent {
            Ok(seen) => matches!(
                seen.observation.class(),
                None | Some(Class::Crashed | Class::Errored)
            ),
            Err(obstacle) => obstacle.cause == Cause::NoAnswer,
        };
        self.failed.update(|failed| failed + u64::from(has_failed));
        let seen = sent?;
        let is_untraceable = seen.went_well() && seen.missed_capture.is_some();
        self.untraceable
            .update(|count| count + u64::from(is_untraceable));
        let mut last = self.promise.write.last().into_iter();
        last.try_for_each(|step| case.require_success(step, &seen))?;
        Ok(case.scope)
    }

    /// Requires a write that can be found before anything is disturbed. Otherwise a lookup that
    /// finds nothing at all would pass for lost writes.
    pub async fn check_first(&self) -> Result<(), String> {
        let Some(first) = self.acknowledged.borrow().first().cloned() else {
            let reason = self
                .last_failure
                .take()
                .unwrap_or("the first is still unanswered".to_owned());
            return Err(format!(
                "no write was acknowledged before the disturbance: {reason}"
            ));
        };
        let got = match self.look_up(first, "first lookup", Polling::Own).await {
            Found::Yes => return Ok(()),
            Found::No(seen) => format!("it got {}", seen.exchange.reply),
            Found::CannotTell(reason) => reason,
        };
        Err(format!(
            "`survives` does not find a write even before the disturbance: {got}; correct it, or give it an `until`"
        ))
    }

    /// Looks every write up. The first `early` were acknowledged before the disturbance.
    pub async fn audit(&self, early: usize) -> Audit {
        let ended_early = self.is_exhausted() && self.failed.get() == 0;
        let doubt = ended_early.then(|| format!("the writes reached their limit of {MOST_ATTEMPTS} before any met the outage; put a `wait` in `write`"));
        let untraceable = Some(self.untraceable.get()).filter(|count| *count > 0);
        let doubt = doubt.or(untraceable.map(|count| format!("{count} writes were acknowledged with nothing to capture, so they cannot be looked up; look writes up by a {{{{ unique }}}} that they send")));
        let writes = self.acknowledged.take();
        let mut audit = Audit {
            acknowledged: writes.len(),
            doubt,
            ..Audit::default()
        };
        let runner = self.case.runner;
        if runner.shared.services.is_down_for(runner) {
            audit.doubt = Some("there is no service to look the writes up in".to_owned());
            return audit;
        }
        let marks: Vec<_> = writes.iter().map(|write| self.marks_of(write)).collect();
        let Some(displaced) = displaced(&marks, early) else {
            audit.doubt = Some("`survives` looks different writes up in the same way; use something that `write` captures, or a {{ unique }} that it sends".to_owned());
            return audit;
        };
        let mut unclear = 0;
        for (index, write) in writes.iter().enumerate() {
            let polling = if audit.lost.len() < ENOUGH {
                Polling::Own
            } else {
                Polling::Never
            };
            match self.look_up(write.clone(), "lookup", polling).await {
                Found::Yes if displaced.binary_search(&index).is_err() => {}
                Found::Yes => audit.lost.push(index + 1),
                Found::No(seen) => {
                    audit.lost.push(index + 1);
                    audit.first_loss.get_or_insert(*seen);
                }
                Found::CannotTell(reason) => {
                    audit.doubt.get_or_insert(format!(
                        "write {} could not be looked up: {reason}",
                        index + 1
                    ));
                    unclear += 1;
                }
            }
            if unclear == ENOUGH {
                return audit;
            }
        }
        match self.control(&writes).await {
            Ok(objections) => audit.objections = objections,
            Err(reason) => drop(audit.doubt.get_or_insert(reason)),
        }
        audit
    }

    fn marks_of(&self, write: &Scope) -> Vec<Option<Vec<u8>>> {
        let mark = |name: &String| write.get(name).map(|value| value.to_text().to_bytes());
        self.promise.marks.iter().map(mark).collect()
    }

    /// Looks up a write that never happened. What all writes share, such as their owner, stays.
    async fn control(&self, writes: &[Scope]) -> Result<Vec<String>, String> {
        let mut unwritten = writes.first().cloned().unwrap_or_default();
        for name in &self.promise.marks {
            let Some(value) = unwritten.get(name) else {
                continue;
            };
            if writes.len() == 1 || writes.iter().any(|write| write.get(name) != Some(value)) {
                unwritten.set(name, altered(value));
            }
        }
        match self.look_up(unwritten, "control", Polling::Never).await {
            Found::No(seen) => Ok(match &seen.expected {
                Some(expected) => self.case.objections(expected, &seen.observation),
                None => vec![format!("success (found {})", seen.observation.outcome)],
            }),
            Found::Yes => Err("`survives` also holds for a write that never happened; make its `expect` look at what was written".to_owned()),
            Found::CannotTell(reason) => Err(format!("`survives` gave no clear no for a write that never happened: {reason}")),
        }
    }

    async fn look_up(&self, write: Scope, label: &str, polling: Polling<'_>) -> Found {
        let mut case = self.case.clone();
        label.clone_into(&mut case.label);
        let mut tries = 1;
        loop {
            case.scope = write.clone();
            let found = match case
                .send(
                    &self.promise.survives,
                    &How {
                        polling,
                        ..How::default()
                    },
                )
                .await
            {
                Ok(seen) => self.read(seen),
                Err(obstacle) => Found::CannotTell(obstacle.reason),
            };
            if tries == TRIES || !matches!(found, Found::CannotTell(_)) {
                return found;
            }
            tries += 1;
            tokio::time::sleep(BETWEEN_TRIES).await;
        }
    }

    /// An error is not a loss: the write may well be there.
    fn read(&self, seen: Seen) -> Found {
        let observation = &seen.observation;
        let truth =
            (seen.expected.as_ref()).map(|expected| Evaluation::of(expected, observation).truth());
        if seen.went_well() {
            Found::Yes
        } else if truth == Some(Truth::Unknown) {
            Found::CannotTell(PAST_LIMIT.to_owned())
        } else if matches!(observation.class(), None | Some(Class::Crashed))
            || super::is_turned_away(&seen, None)
        {
            Found::CannotTell(format!("it got {}", seen.exchange.reply))
        } else {
            Found::No(Box::new(seen))
        }
    }
}

/// The writes whose marks were given out again, so that a lookup finds the later write in their
/// place. There is no telling, if marks repeat even among the first `early` or never differ.
fn displaced<T: Eq + std::hash::Hash>(marks: &[T], early: usize) -> Option<Vec<usize>> {
    let mut holders = HashMap::new();
    let mut displaced = Vec::new();
    for (index, mark) in marks.iter().enumerate() {
        match holders.insert(mark, index) {
            Some(_) if index < early => return None,
            earlier => displaced.extend(earlier),
        }
    }
    displaced.sort_unstable();
    (holders.len() > 1 || displaced.is_empty()).then_some(displaced)
}

#[cfg(test)]
mod tests {
    use super::displaced;

    #[test]
    fn an_id_that_is_given_out_again_has_lost_its_first_write() {
        assert_eq!(displaced(&[1, 2, 3, 4], 3), Some(vec![]));
        assert_eq!(displaced(&[1, 2, 3, 2, 3, 4], 3), Some(vec![1, 2]));
        assert_eq!(displaced(&[1, 1, 2, 3], 3), None);
        assert_eq!(displaced(&[1, 1, 1], 1), None);
    }
}
