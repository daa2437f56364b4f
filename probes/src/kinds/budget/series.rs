//! Makes a budget's attempts, one after another, until the target says no.

use std::time::{Duration, Instant};

use fencepost_specs::{Budget, LockPoint, Steps, Value, Vars};
use fencepost_verdicts::{
    Attempt, AttemptOutcome, Criteria, StepError,
    budget::{AttemptSeries, SeriesDoubt},
};

use crate::{
    kinds::context::ProbeContext,
    running::{CaseRun, StepOptions},
};

/// How long a late lock is watched for a refill.
const LONGEST_REFILL: Duration = Duration::from_secs(5);

/// Makes attempts in one case.
#[derive(Clone)]
pub(super) struct Caller<'a> {
    context: ProbeContext<'a>,
    pub case: CaseRun<'a>,
    budget: &'a Budget,
    /// The probe's variables that are made from `attempt`.
    per_attempt: Vars,
    /// The attempts made in this case, over all its series.
    made: u64,
}

impl<'a> Caller<'a> {
    /// Opens a case and runs `before`. On success, the case must be ended.
    pub async fn prepare(
        context: ProbeContext<'a>,
        budget: &'a Budget,
        label: &str,
    ) -> Result<Self, StepError> {
        let (_, per_attempt) =
            (context.prelude.vars).split(["attempt", "index", "n"].map(str::to_owned).into());
        let mut caller = Self {
            context,
            case: context.case(label),
            budget,
            per_attempt,
            made: 0,
        };
        caller.number_attempt();
        if let Err(error) = caller.case.prepare(context.prelude, None).await {
            caller.case.end().await;
            return Err(error);
        }
        let criteria = Criteria::render(&budget.answers, &caller.case.scope);
        caller.case.own_lock = criteria.ok().and_then(|it| it.refused);
        Ok(caller)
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

    /// A caller for the next attempt alone, so that several can run at once.
    pub fn fork(&mut self) -> Self {
        let fork = self.clone();
        self.made += 1;
        fork
    }

    pub async fn attempt(&mut self, options: StepOptions<'_>) -> Attempt {
        self.number_attempt();
        self.made += 1;
        if let Err(error) = self.case.define(&self.per_attempt) {
            return error.into();
        }
        let Budget { send, answers, .. } = self.budget;
        let sent = self
            .context
            .attempt(&mut self.case, send, answers, options)
            .await;
        sent.map_or_else(Attempt::from, |(attempt, _)| attempt)
    }

    /// Sends other `steps`. What they capture, such as another user's token, stays their own.
    pub async fn send_beside(&self, label: &str, steps: &Steps) -> Attempt {
        let mut case = self.case.clone();
        label.clone_into(&mut case.label);
        let sent = self
            .context
            .attempt(
                &mut case,
                steps,
                &self.budget.answers,
                StepOptions::default(),
            )
            .await;
        sent.map_or_else(Attempt::from, |(attempt, _)| attempt)
    }

    /// The fewest attempts left in any other budget that these attempts spend.
    fn room_elsewhere(&self) -> Option<u64> {
        let runner = self.case.runner;
        let spent = self
            .budget
            .send
            .iter()
            .filter_map(|step| step.spends.as_deref());
        let others = spent.filter(|name| *name != self.case.probe);
        others
            .filter_map(|name| runner.shared.ledger.left(&runner.tester, name))
            .min()
    }

    /// Attempts until one is not allowed, or more than `reach` have been. `max` should be, less `spent`.
    pub async fn attempts(&mut self, max: u64, spent: u64, reach: u64) -> AttemptSeries {
        let started = Instant::now();
        let first = self.attempt(StepOptions::default()).await;
        let first_line = first.exchange().unwrap_or(u64::MAX);
        let mut series = AttemptSeries::new(max, spent, first);
        // The search must leave something of a budget that is still to be tested.
        while series.is_open()
            && series.allowed() <= reach
            && (series.allowed() <= max || self.room_elsewhere().is_none_or(|room| room > 1))
        {
            series.push(
                self.attempt(StepOptions::default()).await,
                started.elapsed(),
            );
            (self.context.notes).forget(first_line, |line| {
                series.exchanges().any(|kept| kept == line)
            });
        }
        series
    }

    /// A series that goes on until it is clear whether the lock is late or missing.
    pub async fn series(&mut self, max: u64, spent: u64) -> AttemptSeries {
        let started = Instant::now();
        let reach = match self.budget.lock_point {
            LockPoint::AtMost => max,
            _ => (2 * max).max(max + 20),
        };
        let mut series = self.attempts(max, spent, reach).await;
        match u32::try_from(series.allowed().saturating_sub(max)) {
            Ok(0) if self.room_elsewhere() == Some(0) => {
                series.doubt(SeriesDoubt::OtherBudgetRanOut)
            }
            // If refilling explains the attempts that were too many, it gives the next one just as soon.
            Ok(excess @ 1..) if series.is_locked() => {
                tokio::time::sleep((started.elapsed() * 3 / 2 / excess).min(LONGEST_REFILL)).await;
                if self.attempt(StepOptions::default()).await.outcome() == AttemptOutcome::Accepted
                {
                    series.doubt(SeriesDoubt::Refills);
                }
            }
            _ => {}
        }
        series
    }
}
