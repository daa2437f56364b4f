//! A series of attempts, one after another, until the target says no.

use std::time::{Duration, Instant};

use fencepost_specs::{Budget, Prelude, Value, Vars};

use crate::{
    finding::{Conclusion, Proof},
    judge::Rubric,
    kinds::{
        Context,
        offer::{Offer, Took},
    },
    running::{Case, How, Obstacle},
};

/// How long a late lock is watched for a refill.
const LONGEST_REFILL: Duration = Duration::from_secs(5);

/// Makes attempts in one case.
#[derive(Clone)]
pub(super) struct Attempter<'a> {
    pub case: Case<'a>,
    pub budget: &'a Budget,
    /// The probe's variables that are made from `attempt`.
    per_attempt: Vars,
    /// The attempts made in this case, over all its series.
    made: u64,
}

/// How a series went.
pub(super) struct Series {
    /// The attempts that the budget had lost beforehand.
    pub spent: u64,
    /// Those and the ones that the series was allowed.
    pub allowed: u64,
    pub first: Offer,
    /// The attempt that was one too many, if it was allowed.
    pub excess: Option<Offer>,
    /// The attempt that ended the series. If it was allowed, the search ran out.
    pub last: Offer,
    /// How long it took to reach the attempt that was one too many.
    pub took: Duration,
    pub lock: Lock,
}

/// What became of a late lock a moment afterwards.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Lock {
    Stays,
    /// It let another attempt through, as a bucket that refills does.
    Leaks,
}

impl<'a> Attempter<'a> {
    /// Opens a case and runs `before`. The case must be ended, whatever the result.
    pub async fn prepare(
        context: Context<'a>,
        budget: &'a Budget,
        label: &str,
    ) -> (Self, Result<(), Obstacle>) {
        let (_, per_attempt) = context
            .prelude
            .vars
            .split(["attempt", "index", "n"].map(str::to_owned).into());
        let mut attempter = Self {
            case: context.case(label),
            budget,
            per_attempt,
            made: 0,
        };
        attempter.number_attempt();
        let prelude: &Prelude = context.prelude;
        let prepared = attempter.case.prepare(prelude, None).await;
        attempter.case.own_lock = Rubric::render(&budget.answers, &attempter.case.scope)
            .ok()
            .and_then(|rubric| rubric.refused);
        (attempter, prepared)
    }

    fn number_attempt(&mut self) {
        for (name, number) in [
            ("index", self.made),
            ("attempt", self.made + 1),
            ("n", self.made + 1),
        ] {
            self.case.scope.set(name, Value::number(number));
        }
    }

    /// An attempter for the next attempt alone, so that several can run at once.
    pub fn fork(&mut self) -> Self {
        let fork = self.clone();
        self.made += 1;
        fork
    }

    pub async fn attempt(&mut self, how: &How<'_>) -> Offer {
        self.number_attempt();
        self.made += 1;
        if let Err(obstacle) = self.case.define(&self.per_attempt) {
            return obstacle.into();
        }
        Offer::make(&mut self.case, &self.budget.send, &self.budget.answers, how)
            .await
            .map_or_else(Offer::from, |(offer, _)| offer)
    }

    /// The fewest attempts left in any other budget that these attempts spend.
    pub fn room_elsewhere(&self) -> Option<u64> {
        let runner = self.case.runner;
        let spent = self
            .budget
            .send
            .iter()
            .filter_map(|step| step.spends.as_deref())
            .filter(|name| *name != self.case.probe);
        spent
            .filter_map(|name| runner.shared.ledger.left(&runner.tester, name))
            .min()
    }

    /// Attempts until one is not allowed, or it is clear that the lock is late or missing.
    pub async fn series(&mut self, spent: u64) -> Series {
        let max = self.budget.max;
        let reach = (2 * max).max(max + 20);
        let started = Instant::now();
        let first = self.attempt(&How::default()).await;
        let mut series = Series {
            spent,
            allowed: spent,
            excess: None,
            last: first.clone(),
            first,
            took: Duration::ZERO,
            lock: Lock::Stays,
        };
        while series.last.took == Took::Accepted {
            series.allowed += 1;
            if series.allowed == max + 1 {
                (series.excess, series.took) = (Some(series.last.clone()), started.elapsed());
            }
            // The search must leave something of a budget that is still to be tested.
            if series.allowed > reach
                || series.allowed > max && self.room_elsewhere().is_some_and(|room| room <= 1)
            {
                break;
            }
            series.last = self.attempt(&How::default()).await;
        }
        // If refilling explains the attempts that were too many, it gives the next one just as soon.
        if let Ok(excess @ 1..) = u32::try_from(series.allowed.saturating_sub(max))
            && series.is_locked()
        {
            tokio::time::sleep((started.elapsed() * 3 / 2 / excess).min(LONGEST_REFILL)).await;
            if self.attempt(&How::default()).await.took == Took::Accepted {
                series.lock = Lock::Leaks;
            }
        }
        series
    }
}

impl Series {
    pub fn is_locked(&self) -> bool {
        self.last.took == Took::Refused
    }

    /// Whether the series was allowed exactly `max` attempts.
    pub fn judge(&self, budget: &Budget) -> Conclusion {
        let (allowed, max, last) = (self.allowed, budget.max, &self.last);
        let expected = |rubric: &Rubric| {
            format!(
                "attempts 1 to {max} allowed ({}), and the next refused ({})",
                rubric.accepted,
                rubric.refusal()
            )
        };
        match &self.excess {
            None if allowed == max && self.is_locked() => {
                Conclusion::Pass(format!("allows {max} attempts and refuses the next"))
            }
            Some(_) if budget.resets.is_some_and(|window| self.took >= window) => {
                Conclusion::NotTested(
                    "the series took longer than `resets`, so the budget came back during it"
                        .to_owned(),
                )
            }
            Some(_) if self.lock == Lock::Leaks => Conclusion::NotTested(format!(
                "it refused after {allowed} attempts, but refills so fast that the series could not count them; slow its refill down for the test"
            )),
            Some(excess) if self.is_locked() => {
                excess.fail(format!("locks after {allowed}, not {max}"), expected)
            }
            Some(excess) => excess.fail(
                format!(
                    "does not lock after {max}: no edge up to {allowed} attempts{}",
                    self.pace(budget)
                ),
                expected,
            ),
            None if self.is_locked() => last.fail(
                format!("locks after {allowed}, not {max}; this assumes a fresh budget"),
                expected,
            ),
            None if last.took.is_evidence() => last.fail(
                format!(
                    "attempt {} is neither allowed nor refused: {}",
                    allowed + 1,
                    last.note
                ),
                expected,
            ),
            None => Conclusion::NotTested(format!("attempt {}: {}", allowed + 1, last.note)),
        }
    }

    /// A slow series may never fill a short window, and only `resets` can say how short that is.
    fn pace(&self, budget: &Budget) -> String {
        if budget.resets.is_some() || self.took < Duration::from_secs(1) {
            return String::new();
        }
        format!(
            "; reaching `max` took {:.1} s, so if its window is shorter, declare `resets`",
            self.took.as_secs_f64()
        )
    }

    /// How the attempt with this `number` went, as one of `below`, `at` and `above`.
    pub fn judge_attempt(&self, number: u64, max: u64, whole: &Conclusion) -> Conclusion {
        let is_ending = number == self.allowed + 1;
        let note = if is_ending {
            self.last.note.clone()
        } else {
            "allowed".to_owned()
        };
        match (number <= self.allowed, number <= max) {
            _ if number <= self.spent => {
                Conclusion::NotApplicable("this attempt is not part of the series".to_owned())
            }
            (true, true) => Conclusion::Pass(note),
            (false, false) if is_ending && self.is_locked() => Conclusion::Pass(note),
            (false, false) if !is_ending => {
                Conclusion::NotTested("the series ended before this attempt".to_owned())
            }
            _ => whole.clone(),
        }
    }

    pub fn lock_proof(&self) -> Option<&(Proof, Rubric)> {
        self.last.basis.as_ref().filter(|_| self.is_locked())
    }
}
