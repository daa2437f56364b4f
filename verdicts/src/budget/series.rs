//! A series of attempts, one after another, until the target says no.

use std::time::Duration;

use fencepost_specs::{Budget, LockPoint};

use crate::{
    attempt::{Attempt, AttemptOutcome, Criteria},
    blame::RealAcceptances,
    proof::{Breach, TestResult},
};

/// How a series went. Of its attempts, only those that can show something are kept.
#[derive(Clone, Debug)]
pub struct AttemptSeries {
    /// The most that it should be allowed.
    max: u64,
    /// The attempts that the budget had lost beforehand.
    pub(super) spent: u64,
    /// Those and the ones that the series was allowed.
    pub(super) allowed: u64,
    pub(super) first: Attempt,
    /// The last attempt within `max` that was allowed.
    pub(super) last_due: Option<Attempt>,
    /// The attempt that was one too many, if it was allowed, and how long it took to get there.
    pub(super) excess: Option<(Attempt, Duration)>,
    /// The latest attempt. If it was allowed, the search ran out.
    pub(super) last: Attempt,
    pub(super) doubt: Option<SeriesDoubt>,
}

/// Why the count of a series may be wrong.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum SeriesDoubt {
    /// The attempts that earlier steps spent may have expired.
    SpentMayHaveExpired,
    /// Another budget that these attempts spend has run out.
    OtherBudgetRanOut,
    /// A late lock let another attempt through a moment afterwards, as a bucket that refills does.
    Refills,
}

impl AttemptSeries {
    /// A series against a budget of `max`, of which `spent` are gone, that began with `first`.
    pub fn new(max: u64, spent: u64, first: Attempt) -> Self {
        let mut series = Self {
            max,
            spent,
            allowed: spent,
            first: first.clone(),
            last_due: None,
            excess: None,
            last: first,
            doubt: None,
        };
        series.count(Duration::ZERO);
        series
    }

    /// Adds an attempt that ended `elapsed` after the series began.
    pub fn push(&mut self, attempt: Attempt, elapsed: Duration) {
        self.last = attempt.compared_with(Some(&self.first));
        self.count(elapsed);
    }

    fn count(&mut self, elapsed: Duration) {
        if self.is_open() {
            self.allowed += 1;
            if self.allowed <= self.max {
                self.last_due = Some(self.last.clone());
            } else if self.excess.is_none() {
                self.excess = Some((self.last.clone(), elapsed));
            }
        }
    }

    /// Notes why its count may be wrong.
    pub fn doubt(&mut self, doubt: SeriesDoubt) {
        self.doubt.get_or_insert(doubt);
    }

    /// How many attempts have been allowed, those spent beforehand included.
    pub fn allowed(&self) -> u64 {
        self.allowed
    }

    /// Whether its latest attempt was allowed.
    pub fn is_open(&self) -> bool {
        self.last.outcome == AttemptOutcome::Accepted
    }

    /// Whether its latest attempt was refused.
    pub fn is_locked(&self) -> bool {
        self.last.outcome == AttemptOutcome::Refused
    }

    /// Whether it ended at a lock that is still there.
    pub fn has_steady_lock(&self) -> bool {
        self.is_locked() && self.doubt != Some(SeriesDoubt::Refills)
    }

    /// The lines of the exchanges that it may have to show.
    pub fn exchanges(&self) -> impl Iterator<Item = u64> {
        let kept = [&self.first, &self.last]
            .into_iter()
            .chain(self.excess.as_ref().map(|(it, _)| it));
        kept.filter_map(Attempt::exchange)
    }

    /// Why the first attempt is no control, in which case nothing can be tested.
    pub fn control_gap(&self) -> Option<String> {
        let note = &self.first.note;
        Some(match (self.first.outcome, self.last.outcome) {
            (_, AttemptOutcome::Both) => self.last.note.clone(),
            (AttemptOutcome::Accepted, _) => return None,
            (AttemptOutcome::Refused, _) => format!(
                "the first attempt was {note}, so the budget was already spent; \
                     wait until it is back"
            ),
            (AttemptOutcome::Silent, _) => {
                format!("the first attempt got {note}; is the target running?")
            }
            _ => format!("the first attempt was not allowed: {note}; check `send` and `allowed`"),
        })
    }

    /// Whether it locked where `budget` says that it must.
    pub fn is_as_promised(&self, budget: &Budget) -> bool {
        self.gap(budget).is_none()
            && self.is_locked()
            && self.excess.is_none()
            && !self.ended_early(budget)
    }

    pub(super) fn ended_early(&self, budget: &Budget) -> bool {
        !self.is_open()
            && self.allowed < self.max
            && !(budget.lock_point == LockPoint::AtMost
                && self.max == budget.max
                && self.is_locked())
    }

    /// Why its count proves nothing.
    pub(super) fn gap(&self, budget: &Budget) -> Option<String> {
        let Self { allowed, spent, .. } = self;
        let Some((excess, took)) = &self.excess else {
            return match self.doubt {
                Some(SeriesDoubt::OtherBudgetRanOut) if self.is_locked() => Some(
                    "the budget that these attempts spend ran out, so the refusal \
                        may have come from that one; spend less of it before this probe"
                        .to_owned(),
                ),
                _ if !self.last.outcome.is_evidence()
                    || self.last.outcome == AttemptOutcome::Unavailable =>
                {
                    Some(format!("attempt {}: {}", allowed + 1, self.last.note))
                }
                _ => None,
            };
        };
        let real = RealAcceptances {
            good: &self.first,
            others: self.last_due.iter().collect(),
            made_up_path: None,
        };
        Some(match self.doubt {
            _ if budget.resets.is_some_and(|window| *took >= window) => {
                "the series took longer than `resets`, so the budget came back \
                    during it; lengthen the app's window for the test"
                    .to_owned()
            }
            Some(SeriesDoubt::Refills) => format!(
                "it refused after {allowed} attempts, but refills so fast that the \
                     series could not count them; slow its refill down for the test"
            ),
            Some(SeriesDoubt::SpentMayHaveExpired) if *allowed <= self.max + spent => format!(
                "the {spent} attempts that earlier steps spent may have expired; \
                     give this budget a `resets`"
            ),
            // A lock that comes later shows that the attempts before it were counted.
            _ => format!(
                "attempt {}: {}",
                self.max + 1,
                real.doubt("allowed", excess, || true)
                    .filter(|_| !self.is_locked())?
            ),
        })
    }

    /// What is wrong with it, if it did not lock where it should.
    pub(super) fn breach(&self, budget: &Budget) -> Breach {
        let (allowed, max, last) = (self.allowed, self.max, &self.last);
        let expected = |it: &Criteria| match budget.lock_point {
            LockPoint::AtMost => format!(
                "at most {max} attempts allowed ({}), and the next refused ({})",
                it.accepted,
                it.refusal()
            ),
            _ => format!(
                "attempts 1 to {max} allowed ({}), and the next refused ({})",
                it.accepted,
                it.refusal()
            ),
        };
        match &self.excess {
            Some((excess, _)) if self.is_locked() => {
                excess.breach(format!("locks after {allowed}, not {max}"), expected)
            }
            Some((excess, took)) => excess.breach(
                format!(
                    "does not lock after {max}: no edge up to {allowed} attempts{}",
                    pace(budget, *took)
                ),
                expected,
            ),
            None if self.is_locked() => last.breach(
                format!("locks after {allowed}, not {max}; this assumes a fresh budget"),
                expected,
            ),
            None => last.breach(
                format!(
                    "attempt {} is neither allowed nor refused: {}",
                    allowed + 1,
                    last.note
                ),
                expected,
            ),
        }
    }
}

/// A slow series may never fill a short window, and only `resets` can say how short that is.
fn pace(budget: &Budget, took: Duration) -> String {
    if budget.resets.is_some() || took < Duration::from_secs(1) {
        return String::new();
    }
    format!(
        "; reaching `max` took {:.1} s, so if its window is shorter, declare `resets`",
        took.as_secs_f64()
    )
}

/// The test that `attempt`, which is called `name`, came out as `wanted`.
pub(super) fn came_out_as(wanted: AttemptOutcome, name: &str, attempt: &Attempt) -> TestResult {
    match attempt.outcome {
        outcome if outcome == wanted => TestResult::Yes,
        AttemptOutcome::Accepted | AttemptOutcome::Refused => {
            TestResult::No(format!("{name} was {}", attempt.note))
        }
        outcome if outcome.is_evidence() => TestResult::No(format!("{name} got {}", attempt.note)),
        _ => TestResult::Unknown(format!("{name}: {}", attempt.note)),
    }
}
