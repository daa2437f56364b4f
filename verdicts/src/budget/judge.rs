//! Gives each claim of a budget its verdict.

use fencepost_evidence::{Bound, Case, CaseResult, Declared, Measurement};
use fencepost_specs::{Budget, LockPoint};
use humantime::format_duration;

use super::{
    beside::{BystanderCase, Lock, LockedStep},
    race::RaceRound,
    series::{AttemptSeries, came_out_as},
};
use crate::{
    attempt::{Attempt, AttemptOutcome},
    claim::ClaimKind,
    judgement::{Judgement, case},
    proof::{ClaimVerdict, ControlEvidence, TestResult, decide},
    routes::Issued,
};

/// All that a budget saw.
#[derive(Debug)]
#[non_exhaustive]
pub struct BudgetObservations<'b> {
    budget: &'b Budget,
    issued: Issued,
    /// The first series.
    pub series: AttemptSeries,
    /// Each series that followed a refusal straight away.
    pub straight_after: Vec<AttemptSeries>,
    /// The bystander, while the lock held.
    pub bystander: Option<BystanderCase>,
    /// Each `locked` step.
    pub locked: Vec<LockedStep>,
    /// The series after `resets`, or why that was not waited for.
    pub after_wait: Option<Result<AttemptSeries, String>>,
    /// The last round of the race and how many there were, or why there was none.
    pub race: Option<Result<(RaceRound, usize), String>>,
}

/// The judgement of a budget that ended, for `reason`, before an attempt was allowed.
pub fn not_tested(budget: &Budget, reason: String) -> Judgement {
    Judgement {
        declared: Some(declared(budget)),
        ..Judgement::not_tested(reason)
    }
}

fn declared(budget: &Budget) -> Declared {
    let when = |point| (budget.lock_point == point).then(|| budget.max.into());
    Declared {
        min: None,
        max: when(LockPoint::Exact),
        upto: when(LockPoint::AtMost),
        unit: "attempts".to_owned(),
    }
}

impl<'b> BudgetObservations<'b> {
    /// Starts from the first `series`, in a case that has `issued` these names.
    pub fn new(budget: &'b Budget, series: AttemptSeries, issued: Issued) -> Self {
        Self {
            budget,
            issued,
            series,
            straight_after: Vec::new(),
            bystander: None,
            locked: Vec::new(),
            after_wait: None,
            race: None,
        }
    }

    /// The size of the whole budget: what the spec declares, or what `upto` found.
    pub fn whole(&self) -> u64 {
        match self.budget.lock_point {
            LockPoint::AtMost => self.series.allowed.min(self.budget.max),
            _ => self.budget.max,
        }
    }

    /// The verdicts on the budget called `name`.
    pub fn judge(&self, name: &str) -> Judgement {
        let (budget, series) = (self.budget, &self.series);
        let mut judgement = Judgement {
            summary: format!("allows {} attempts and refuses the next", series.allowed),
            stopped: series.gap(budget),
            objections: series.first.objections(),
            declared: Some(declared(budget)),
            ..Judgement::default()
        };
        self.judge_count(&mut judgement);
        if series.spent > 0 {
            judgement.summary += &format!("; earlier steps had spent {}", series.spent);
        }
        if budget.lock_point == LockPoint::AtMost && series.is_as_promised(budget) {
            judgement.edge = Some(series.allowed.into());
            judgement.measurements.push(Measurement {
                what: name.to_owned(),
                note: format!("it locks after {} attempts", series.allowed),
                value: judgement.edge.clone(),
                unit: "attempts".to_owned(),
            });
        }
        if let Some(verdict) = self.judge_lasting() {
            judgement.add_with_case(
                ClaimKind::Lasts,
                ("lasts", "the budget was not back straight away"),
                verdict,
            );
        }
        let lock = Lock {
            budget,
            series,
            issued: &self.issued,
        };
        if let Some(bystander) = &self.bystander {
            judgement.add_with_case(
                ClaimKind::Bystander,
                ("bystander", &bystander.note()),
                lock.judge_bystander(bystander),
            );
        }
        for step in &self.locked {
            judgement.add_with_case(
                ClaimKind::Locked.named(step.name()),
                (step.name(), step.note()),
                lock.judge_locked(step),
            );
        }
        match &self.after_wait {
            Some(Ok(again)) => judgement.add_with_case(
                ClaimKind::Resets,
                ("resets", "the whole budget was back"),
                self.judge_reset(again),
            ),
            Some(Err(reason)) => {
                judgement.postponed = Some(ClaimKind::Resets);
                judgement.add(ClaimKind::Resets, ClaimVerdict::NotTested(reason.clone()));
            }
            None => {}
        }
        match &self.race {
            Some(Ok((round, rounds))) => {
                let held = format!("{} in round {rounds}", round.allowed());
                judgement.add_with_case(ClaimKind::Race, ("race", &held), round.verdict(budget));
            }
            Some(Err(reason)) => judgement.add_with_case(
                ClaimKind::Race,
                ("race", ""),
                ClaimVerdict::NotTested(reason.clone()),
            ),
            None => {}
        }
        judgement
    }

    /// Each of the two claims is the other's control: the last attempt that is due, and the one after it.
    fn judge_count(&self, judgement: &mut Judgement) {
        let (budget, series, whole) = (self.budget, &self.series, self.whole());
        let is_early = series.ended_early(budget);
        let numbered = |number: u64, attempt| (format!("attempt {number}"), attempt);
        let due = match &series.last_due {
            Some(due) if !is_early => numbered(whole, due),
            _ => numbered(series.allowed + 1, &series.last),
        };
        let next = numbered(
            whole + 1,
            series
                .excess
                .as_ref()
                .map_or(&series.last, |(excess, _)| excess),
        );
        let ending = numbered(series.allowed + 1, &series.last);
        let first = numbered(series.spent + 1, &series.first);
        let test =
            |wanted| move |(name, attempt): &(String, &Attempt)| came_out_as(wanted, name, attempt);
        let refusal = ControlEvidence::or_missing(
            Some(&ending).filter(|_| series.is_locked()),
            "no attempt was refused",
        );
        let breach = |_: &_, _| series.breach(budget);
        let (allows, locks) = match series.gap(budget) {
            Some(gap) => (
                ClaimVerdict::NotTested(gap.clone()),
                ClaimVerdict::NotTested(gap),
            ),
            None => (
                decide(test(AttemptOutcome::Accepted), [&due], refusal).or_broken(breach),
                match is_early {
                    true => {
                        ClaimVerdict::NotTested("the series ended before this attempt".to_owned())
                    }
                    false => decide(
                        test(AttemptOutcome::Refused),
                        [&next],
                        ControlEvidence::Observed(&first),
                    )
                    .or_broken(breach),
                },
            ),
        };
        for (name, number) in [
            ("below", whole.saturating_sub(1)),
            ("at", whole),
            ("above", whole + 1),
        ] {
            let (result, note) = match number {
                _ if number <= series.spent => (
                    CaseResult::NotApplicable,
                    "this attempt is not part of the series",
                ),
                _ if number <= whole && number <= series.allowed => (CaseResult::Pass, "allowed"),
                _ if number <= whole => allows.as_case("allowed"),
                _ => locks.as_case(&series.last.note),
            };
            judgement.cases.push(Case {
                bound: Some(Bound::Max),
                size: Some(number.into()),
                ..case(name, result, note)
            });
        }
        judgement.add(ClaimKind::Allows, allows);
        judgement.add(ClaimKind::Locks, locks);
        if judgement.is_broken() && !series.is_open() && series.last.outcome.is_evidence() {
            judgement.edge = Some(series.allowed.into());
        }
    }

    /// The whole budget must not be back twice in a row. A window may end once by chance, and a bucket
    /// refills bit by bit.
    fn judge_lasting(&self) -> Option<ClaimVerdict> {
        let whole = self.whole();
        let is_still_spent = |series: &AttemptSeries| match series.allowed {
            allowed if allowed >= whole => {
                TestResult::No(format!("a fresh budget allowed {allowed} attempts"))
            }
            _ if series.is_locked() => TestResult::Yes,
            _ => TestResult::Unknown(format!(
                "right after the refusal, an attempt got {}",
                series.last.note
            )),
        };
        let decision = decide(
            is_still_spent,
            [self.straight_after.last()?],
            ControlEvidence::Observed(&self.series),
        );
        Some(
            match decision.or_broken(|series, _| {
                let summary =
                    "the lock does not last: the whole budget is back straight after a refusal"
                        .to_owned();
                series.first.breach(summary, |it| {
                    format!(
                        "the attempt after a refusal is refused too ({})",
                        it.refusal()
                    )
                })
            }) {
                ClaimVerdict::Broken(_) if self.straight_after.len() < 2 => {
                    ClaimVerdict::NotTested(
                        "the budget was back straight after a refusal, and that \
                            could not be tried again to confirm it; run the probe again"
                            .to_owned(),
                    )
                }
                verdict => verdict,
            },
        )
    }

    /// The test that says yes to the series after the wait says no to the one straight after the refusal.
    fn judge_reset(&self, again: &AttemptSeries) -> ClaimVerdict {
        let (budget, whole) = (self.budget, self.whole());
        let is_whole = |series: &AttemptSeries| match series.gap(budget) {
            Some(gap) => TestResult::Unknown(gap),
            None => TestResult::of(series.allowed == whole && series.is_locked(), || {
                format!(
                    "before the wait, {} of {whole} attempts were allowed",
                    series.allowed
                )
            }),
        };
        let control = ControlEvidence::or_missing(
            self.straight_after.last(),
            "the lock was not tried before the wait",
        );
        decide(is_whole, [again], control).or_broken(|series, _| {
            let window = format_duration(budget.resets.unwrap_or_default());
            let mut breach = series.breach(budget);
            breach.summary = match series.allowed {
                0 if series.is_locked() => {
                    format!("is still locked {window} after the last attempt")
                }
                allowed if allowed < whole && series.is_locked() => {
                    format!("{window} later, only {allowed} of {whole} attempts are back")
                }
                _ => format!("once the lock has lifted, it {}", breach.summary),
            };
            breach
        })
    }
}
