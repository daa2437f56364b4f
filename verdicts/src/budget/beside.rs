//! What a lock must refuse besides the attempts, and whom it must leave alone.

use std::time::Duration;

use fencepost_evidence::ResponseClass;
use fencepost_specs::Budget;

use super::series::AttemptSeries;
use crate::{
    assumption::Assumption,
    attempt::{Attempt, AttemptOutcome},
    proof::{ClaimVerdict, ControlEvidence, TestResult, decide},
    routes::Issued,
};

/// A `locked` step, with the lock and without it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LockedStep {
    name: String,
    while_locked: Attempt,
    /// The time from the first attempt of the series to its answer.
    elapsed: Duration,
    /// How it fared without the lock.
    pub unlocked: Unlocked,
}

/// How a `locked` step fared without the lock.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Unlocked {
    /// The lock could not be lifted, and there was no fresh budget.
    Impossible,
    /// It was sent while attempts were allowed.
    Sent(Attempt),
}

/// The bystander's step, and the attempt that the locked caller made right after it.
#[derive(Clone, Debug)]
pub struct BystanderCase {
    bystander: Attempt,
    caller: Attempt,
}

/// What the steps beside a series are held against.
pub(super) struct Lock<'l> {
    pub budget: &'l Budget,
    pub series: &'l AttemptSeries,
    pub issued: &'l Issued,
}

impl LockedStep {
    /// The step called `name`, sent while the lock held, `elapsed` after the first attempt.
    pub fn new(name: &str, while_locked: Attempt, elapsed: Duration) -> Self {
        Self {
            name: name.to_owned(),
            while_locked,
            elapsed,
            unlocked: Unlocked::Impossible,
        }
    }

    /// Whether it was refused, so that it is worth trying without the lock.
    pub fn was_refused(&self) -> bool {
        self.while_locked.outcome == AttemptOutcome::Refused
    }

    pub(super) fn name(&self) -> &str {
        &self.name
    }

    pub(super) fn note(&self) -> &str {
        &self.while_locked.note
    }
}

impl BystanderCase {
    /// How the two fared.
    pub fn new(bystander: Attempt, caller: Attempt) -> Self {
        Self { bystander, caller }
    }

    /// Whether the bystander was not refused, and neither was the caller, so that the lock may have lifted.
    pub fn may_have_met_no_lock(&self) -> bool {
        self.bystander.outcome != AttemptOutcome::Refused
            && self.caller.outcome == AttemptOutcome::Accepted
    }

    /// Whether the bystander was not refused, and the caller was.
    pub fn shows_the_contrast(&self) -> bool {
        self.bystander.outcome != AttemptOutcome::Refused
            && self.caller.outcome == AttemptOutcome::Refused
    }

    pub(super) fn note(&self) -> String {
        format!("got through with {}", self.bystander.reply())
    }
}

impl Lock<'_> {
    fn is_on_the_route(&self, attempt: &Attempt) -> bool {
        self.issued
            .is_same_route(attempt.route(), self.series.first.route())
    }

    /// `attempt`, unless it takes the attempts' route and gets a yes that is unlike theirs.
    fn compared(&self, attempt: &Attempt) -> Attempt {
        attempt
            .clone()
            .compared_with(Some(&self.series.first).filter(|_| self.is_on_the_route(attempt)))
    }

    /// The step must be refused with the lock's own status, and without the lock it must not be.
    pub fn judge_locked(&self, step: &LockedStep) -> ClaimVerdict {
        let (name, lock) = (&step.name, &self.series.last);
        let is_refused_by_the_lock = |attempt: &Attempt| match attempt.outcome {
            AttemptOutcome::Refused if attempt.status() == lock.status() => TestResult::Yes,
            outcome if outcome.is_evidence() => {
                TestResult::No(format!("without the lock it got {}", attempt.reply()))
            }
            _ => TestResult::Unknown(format!("{name}: {}", attempt.note)),
        };
        let case = self.compared(&step.while_locked);
        let control = match &step.unlocked {
            Unlocked::Sent(attempt) if !attempt.outcome.is_crash() => {
                ControlEvidence::Observed(attempt)
            }
            Unlocked::Sent(crash) => ControlEvidence::Missing(format!(
                "without the lock, \"{name}\" crashes ({}), so its refusal proves \
                    nothing; check the step",
                crash.reply()
            )),
            Unlocked::Impossible => ControlEvidence::Missing(String::new()),
        };
        let decision = decide(is_refused_by_the_lock, [&case], control);
        match (&step.unlocked, decision.cases_held()) {
            (Unlocked::Impossible, true) => {
                return ClaimVerdict::Assumed(Assumption::NeverUnlocked);
            }
            (Unlocked::Sent(attempt), true) if attempt.outcome == AttemptOutcome::Refused => {
                return ClaimVerdict::NotTested(format!(
                    "\"{name}\" is refused without the lock too ({}), so its \
                         refusal proves nothing; check the step",
                    attempt.reply()
                ));
            }
            (Unlocked::Sent(attempt), true)
                if attempt.class().is_some_and(|it| !it.is_failure())
                    && !self.succeeds(attempt) =>
            {
                return ClaimVerdict::Assumed(Assumption::UnlockedWithoutSuccess(
                    attempt.reply().to_owned(),
                ));
            }
            _ => {}
        }
        let is_late = self
            .budget
            .resets
            .is_some_and(|window| step.elapsed >= window);
        let verdict = decision.or_broken(|attempt, _| {
            let how = attempt
                .status()
                .map_or(attempt.reply().to_owned(), |status| {
                    format!("status {status}")
                });
            let summary = match attempt.outcome {
                AttemptOutcome::Accepted | AttemptOutcome::OtherSuccess => {
                    format!("\"{name}\" gets past the lock, with {how}")
                }
                _ => format!(
                    "while locked, \"{name}\" gets {how}, which tells it from any other attempt"
                ),
            };
            attempt.breach(summary, |_| {
                format!("\"{name}\" is refused as the lock refuses: {}", lock.note)
            })
        });
        match verdict {
            ClaimVerdict::Broken(_) if is_late => ClaimVerdict::NotTested(format!(
                "{name}: by then `resets` had passed since the first attempt"
            )),
            ClaimVerdict::Broken(_)
                if case.class() == Some(ResponseClass::NotFound)
                    && !self.is_on_the_route(&case) =>
            {
                ClaimVerdict::NotTested(format!(
                    "{name}: {}; check its method and its path",
                    case.reply()
                ))
            }
            verdict => verdict,
        }
    }

    /// Whether `attempt` succeeded in a way that a counted attempt, such as a wrong password, does not.
    fn succeeds(&self, attempt: &Attempt) -> bool {
        let counted = &self.series.first;
        let is_alike = attempt.status() == counted.status()
            && attempt.shape() == counted.shape()
            && self.is_on_the_route(attempt);
        attempt.class().is_some_and(ResponseClass::is_success) && !is_alike
    }

    /// The bystander must get through, and the locked caller, right afterwards, must not.
    pub fn judge_bystander(&self, case: &BystanderCase) -> ClaimVerdict {
        let gets_through = |attempt: &Attempt| {
            let met_own = attempt
                .sent
                .as_ref()
                .and_then(|sent| sent.met_own_expectation);
            let class = attempt.class();
            // `allowed = 401` describes a failed login. Elsewhere a 401 never got as far as the lock.
            let is_turned_away = matches!(
                class,
                Some(ResponseClass::Unauthenticated | ResponseClass::Forbidden)
            ) && !self.is_on_the_route(attempt);
            match (attempt.outcome, met_own) {
                (AttemptOutcome::Refused, _) => {
                    TestResult::No(format!("the locked caller was still {}", attempt.note))
                }
                (_, Some(true)) => TestResult::Yes,
                (AttemptOutcome::Accepted, None) if is_turned_away => TestResult::Unknown(format!(
                    "the bystander got {}; if that shows it getting through, give it an `expect`",
                    attempt.reply()
                )),
                (AttemptOutcome::Accepted | AttemptOutcome::OtherSuccess, None) => TestResult::Yes,
                _ => TestResult::Unknown(format!(
                    "the bystander got {}, which is neither the lock nor a \
                        success; check the step, or give it an `expect`",
                    attempt.note
                )),
            }
        };
        let bystander = self.compared(&case.bystander);
        let control = ControlEvidence::or_missing(
            Some(&case.caller).filter(|it| it.outcome == AttemptOutcome::Refused),
            "the locked caller was no longer refused after the bystander, so the \
                 lock may have lifted by then; lengthen the app's lock for the test",
        );
        let breach = |attempt: &Attempt, _| {
            attempt.breach("the lock also refuses the bystander".to_owned(), |_| {
                "the bystander is not refused".to_owned()
            })
        };
        match decide(gets_through, [&bystander], control).or_broken(breach) {
            ClaimVerdict::Proved(_) if !self.is_on_the_route(&bystander) => {
                ClaimVerdict::Assumed(Assumption::LockReachesOtherRoute)
            }
            verdict => verdict,
        }
    }
}
