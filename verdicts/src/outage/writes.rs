//! Reads the lookups of the writes that were acknowledged through an outage.

use std::{collections::HashMap, hash::Hash, time::Duration};

use fencepost_evidence::{Exchange, Masker};

use super::watch::is_turned_away;
use crate::{
    expect::{Evaluation, PAST_LIMIT, Truth, objections, trusts_the_status},
    proof::{Breach, ClaimVerdict, ControlEvidence, TestResult, decide},
    reply::ReplyShape,
    step::StepResult,
    words::counted,
};

/// Writes that stopped being acknowledged this long before the disturbance have had time to be saved.
const LONGEST_LULL: Duration = Duration::from_millis(500);

/// What the lookup of one write showed.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum WriteLookup {
    /// It is there.
    Found,
    /// It is not: the lookup, and the clauses that said no.
    Missing(Box<Exchange>, Vec<String>),
    /// The lookup shows nothing, for this reason.
    Unclear(String),
}

/// What the lookups showed.
#[derive(Debug, Default)]
pub struct WriteAudit {
    pub(super) acknowledged: usize,
    /// The writes that are gone, counting from 1.
    pub(super) lost: Vec<usize>,
    first_loss: Option<WriteLookup>,
    /// The writes whose marks were given out again, in order.
    displaced: Vec<usize>,
    /// Why the lookups do not show that the rest were kept.
    doubt: Option<String>,
    /// The lookup of a write that never happened.
    control: Option<WriteLookup>,
}

/// Whether `step` succeeded, and not only by a status that its reply takes back.
pub fn is_acknowledged(step: &StepResult) -> bool {
    step.went_well() && surprise(step).is_none()
}

fn surprise(step: &StepResult) -> Option<String> {
    let answer = step
        .observation
        .answer()
        .filter(|_| trusts_the_status(step.expected.as_ref()))?;
    ReplyShape::of(answer).surprise(None)
}

impl WriteLookup {
    /// Reads `step`. An error is not a loss: the write may well be there.
    pub fn of(step: StepResult, masker: &Masker) -> Self {
        let observation = &step.observation;
        let truth = step
            .expected
            .as_ref()
            .map(|it| Evaluation::of(it, observation).truth());
        if is_acknowledged(&step) {
            Self::Found
        } else if truth == Some(Truth::Unknown) {
            Self::Unclear(PAST_LIMIT.to_owned())
        } else if observation
            .response_class()
            .is_none_or(|it| it.is_failure())
            || is_turned_away(&step, None)
            || step.went_well()
        {
            Self::Unclear(format!("it got {}", step.exchange.reply))
        } else {
            let said_no = match &step.expected {
                Some(expected) => objections(expected, observation, masker),
                None => vec![format!("success (found {})", observation.outcome)],
            };
            Self::Missing(Box::new(step.exchange), said_no)
        }
    }
}

impl WriteAudit {
    /// Starts from what each acknowledged write is looked up by. The first `early` came before the disturbance.
    pub fn new<T: Eq + Hash>(marks: &[T], early: usize) -> Self {
        let mut audit = Self {
            acknowledged: marks.len(),
            ..Self::default()
        };
        match displaced(marks, early) {
            Some(displaced) => audit.displaced = displaced,
            None => audit.doubt(
                "`survives` looks different writes up in the same way; use something \
                 that `write` captures, or a {{ unique }} that it sends"
                    .to_owned(),
            ),
        }
        audit
    }

    /// Whether there is no doubt yet.
    pub fn is_sound(&self) -> bool {
        self.doubt.is_none()
    }

    /// Notes why the lookups cannot show that every write was kept.
    pub fn doubt(&mut self, reason: String) {
        self.doubt.get_or_insert(reason);
    }

    /// Notes that writes had been failing for `lull` when the disturbance began.
    pub fn note_lull(&mut self, lull: Duration, last_failure: &str) {
        if lull > LONGEST_LULL {
            self.doubt(format!(
                "writes were no longer being acknowledged when the disturbance began \
                 ({last_failure}), so none was at risk; lift the quota for the test"
            ));
        }
    }

    /// Adds the lookup of the write at `index`.
    pub fn add(&mut self, index: usize, lookup: WriteLookup) {
        match lookup {
            WriteLookup::Found if self.displaced.binary_search(&index).is_err() => {}
            WriteLookup::Found => self.lost.push(index + 1),
            WriteLookup::Missing(..) => {
                self.lost.push(index + 1);
                self.first_loss.get_or_insert(lookup);
            }
            WriteLookup::Unclear(reason) => self.doubt(format!(
                "write {} could not be looked up: {reason}",
                index + 1
            )),
        }
    }

    /// Adds the lookup of a write that never happened.
    pub fn add_control(&mut self, lookup: WriteLookup) {
        self.control = Some(lookup);
    }

    /// How many writes are known to be lost.
    pub fn lost(&self) -> usize {
        self.lost.len()
    }

    /// The first lookup that said no.
    pub fn first_loss(&self) -> Option<&Exchange> {
        match &self.first_loss {
            Some(WriteLookup::Missing(exchange, _)) => Some(exchange),
            _ => None,
        }
    }

    /// The clauses that said no to the write that never happened.
    pub(super) fn objections(&self) -> &[String] {
        match &self.control {
            Some(WriteLookup::Missing(_, said_no)) => said_no,
            _ => &[],
        }
    }

    pub(super) fn verdict(&self) -> ClaimVerdict {
        if let Some(first) = self.lost.first() {
            let all = counted(self.acknowledged as u64, "acknowledged write");
            return ClaimVerdict::Broken(Box::new(Breach {
                summary: format!("{} of {all} lost, from write {first} on", self.lost.len()),
                expected: "every acknowledged write is still there".to_owned(),
                actual: self.first_loss().map_or(
                    format!("the id of write {first} was given to a later one"),
                    |it| format!("a lookup got {}", it.reply),
                ),
                exchange: self.first_loss().map(|it| it.line),
            }));
        }
        let is_found = |lookup: &WriteLookup| match lookup {
            WriteLookup::Found => TestResult::Yes,
            WriteLookup::Missing(_, said_no) => TestResult::No(format!(
                "`survives` said no to a write that never happened: {}",
                said_no.join(", ")
            )),
            WriteLookup::Unclear(reason) => TestResult::Unknown(reason.clone()),
        };
        let worst = self
            .doubt
            .clone()
            .map_or(WriteLookup::Found, WriteLookup::Unclear);
        let control = match &self.control {
            Some(WriteLookup::Found) => ControlEvidence::Missing(
                "`survives` also holds for a write that never happened; make its \
                 `expect` look at what was written"
                    .to_owned(),
            ),
            Some(WriteLookup::Unclear(reason)) => ControlEvidence::Missing(format!(
                "`survives` gave no clear no for a write that never happened: {reason}"
            )),
            control => ControlEvidence::or_missing(
                control.as_ref(),
                "no write that never happened was looked up",
            ),
        };
        decide(
            is_found,
            std::iter::repeat_n(&worst, self.acknowledged.min(1)),
            control,
        )
        .or_not_tested()
    }
}

/// The writes whose marks were given out again, so that a lookup finds the later write in their
/// place. There is no telling, if marks repeat even among the first `early` or never differ.
fn displaced<T: Eq + Hash>(marks: &[T], early: usize) -> Option<Vec<usize>> {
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
mod tests;
