//! `[[budget]]`: uses the budget up, tries the lock, waits for it to lift, and races.

mod race;
mod series;

use std::time::{Duration, Instant};

use fencepost_specs::{Budget, Race};
use fencepost_verdicts::{
    AttemptOutcome, Judgement,
    budget::{
        self, BudgetObservations, BystanderCase, LockedStep, RaceRound, SeriesDoubt, Unlocked,
    },
};
use humantime::format_duration;

use super::context::ProbeContext;
use crate::running::{Spent, StepOptions};
use series::Caller;

/// A race that shows only now and then is still a bug.
const MOST_ROUNDS: usize = 10;
/// A bucket that refills may let the caller through just after the bystander.
const BYSTANDER_TRIES: usize = 3;

#[derive(Clone, Copy)]
struct BudgetRun<'r> {
    context: ProbeContext<'r>,
    budget: &'r Budget,
}

pub(super) async fn run(context: ProbeContext<'_>, budget: &Budget) -> Judgement {
    let run = BudgetRun { context, budget };
    let (expired, doubt) = run.starting_point().await;
    let mut caller = match Caller::prepare(context, budget, "series").await {
        Ok(caller) => caller,
        Err(error) => return budget::not_tested(budget, error.reason),
    };
    let counted = run.count(&mut caller, expired, doubt).await;
    caller.case.end().await;
    let mut seen = match counted {
        Ok(seen) => seen,
        Err(reason) => return budget::not_tested(budget, reason),
    };
    if budget.race == Race::Run {
        seen.race = Some(run.race(seen.whole()).await);
    }
    seen.judge(context.name)
}

impl<'r> BudgetRun<'r> {
    fn spent(self) -> Spent {
        let runner = self.context.runner;
        runner
            .shared
            .ledger
            .spent(&runner.tester, self.context.name)
    }

    /// How many recorded attempts no longer count, and any doubt about that. Where they could expire
    /// in the middle of the series, it waits until they all have.
    async fn starting_point(self) -> (u64, Option<SeriesDoubt>) {
        let Spent { attempts, waited } = self.spent();
        let (Some(first), Some(last)) = (attempts.first(), attempts.last()) else {
            return (0, None);
        };
        match self.budget.resets {
            Some(window) if first.elapsed() < window / 2 => (0, None),
            Some(_) if self.wait_out(*last).await.is_ok() => (attempts.len() as u64, None),
            None if waited.is_zero() => (0, None),
            Some(_) | None => (0, Some(SeriesDoubt::SpentMayHaveExpired)),
        }
    }

    /// Waits until `resets` has surely passed `since`, unless that is past `--max-wait`. Gives the wait.
    async fn wait_out(self, since: Instant) -> Result<Duration, String> {
        let (shared, window) = (
            self.context.runner.shared,
            self.budget.resets.ok_or("the budget has no `resets`")?,
        );
        let [shown, max_wait] = [window, shared.options.max_wait].map(format_duration);
        if window.saturating_sub(since.elapsed()) > shared.options.max_wait {
            return Err(format!(
                "waiting {shown} is past --max-wait ({max_wait}); pass --max-wait \
                     {shown}, or shorten the app's window"
            ));
        }
        (self.context.runner).announce(
            self.context.name,
            &format!("waiting {shown} for the budget to come back"),
        );
        // Servers round their clocks, and count from when they handled the request.
        let wait = window + (window / 50).max(Duration::from_millis(500));
        tokio::time::sleep_until((since + wait).into()).await;
        shared.ledger.note_wait(window);
        Ok(wait)
    }

    async fn count(
        self,
        caller: &mut Caller<'_>,
        expired: u64,
        doubt: Option<SeriesDoubt>,
    ) -> Result<BudgetObservations<'r>, String> {
        let Self { context, budget } = self;
        let (max, spent) = (
            budget.max,
            (self.spent().attempts.len() as u64).saturating_sub(expired),
        );
        if spent >= max {
            return Err(format!(
                "earlier steps spent {spent} of its {max} attempts, which leaves \
                    none to test; run this probe alone, with --only"
            ));
        }
        let started = Instant::now();
        let mut series = caller.series(max, spent).await;
        series.control_gap().map_or(Ok(()), Err)?;
        doubt.into_iter().for_each(|doubt| series.doubt(doubt));
        let is_as_promised = series.is_as_promised(budget);
        let mut seen = BudgetObservations::new(budget, series, caller.case.issued());
        context.checkpoint(seen.judge(context.name));

        let whole = seen.whole();
        let mut lasts = true;
        if is_as_promised && budget.resets.is_some() {
            for _ in 0..2 {
                lasts = seen
                    .straight_after
                    .push_mut(caller.attempts(whole, 0, whole).await)
                    .allowed()
                    < whole;
                if lasts {
                    break;
                }
            }
        }
        if seen.series.has_steady_lock() && lasts {
            self.try_the_lock(caller, &mut seen, started).await;
        }
        context.checkpoint(seen.judge(context.name));
        if is_as_promised && lasts && budget.resets.is_some() {
            seen.after_wait = Some(match self.wait_out(Instant::now()).await {
                Ok(wait) => {
                    caller.case.label = "series after the wait".to_owned();
                    caller.case.replay.pause(wait);
                    Ok(caller.series(whole, 0).await)
                }
                Err(reason) => Err(reason),
            });
        }
        context.checkpoint(seen.judge(context.name));
        self.try_without_the_lock(caller, &mut seen).await;
        Ok(seen)
    }

    /// The bystander goes first, as a `locked` step that gets through may lift the lock.
    async fn try_the_lock(
        self,
        caller: &mut Caller<'_>,
        seen: &mut BudgetObservations<'_>,
        started: Instant,
    ) {
        for steps in self.budget.bystander.iter().cycle().take(BYSTANDER_TRIES) {
            let bystander = caller.send_beside("bystander", steps).await;
            let case = BystanderCase::new(bystander, caller.attempt(StepOptions::default()).await);
            let is_void = case.may_have_met_no_lock();
            // By a second try the bystander may have used up a budget of its own.
            if seen.bystander.is_none() || case.shows_the_contrast() {
                seen.bystander = Some(case);
            }
            if !is_void
                || !caller
                    .attempts(seen.whole(), 0, seen.whole())
                    .await
                    .is_locked()
            {
                break;
            }
        }
        for (name, steps) in &self.budget.locked {
            let attempt = caller.send_beside(name, steps).await;
            seen.locked
                .push(LockedStep::new(name, attempt, started.elapsed()));
        }
    }

    /// The control of each `locked` step: once the lock has lifted, or else on a fresh budget.
    async fn try_without_the_lock(
        self,
        caller: &mut Caller<'_>,
        seen: &mut BudgetObservations<'_>,
    ) {
        let Self { context, budget } = self;
        let has_lifted = seen.locked.iter().any(LockedStep::was_refused)
            && matches!(seen.after_wait, Some(Ok(_)))
            && self.wait_out(Instant::now()).await.is_ok();
        let is_new_each_time = context
            .prelude
            .vars
            .sources(budget.send.sent_names())
            .contains("unique");
        let steps = seen.locked.iter_mut().zip(&budget.locked);
        for (step, (name, steps)) in steps.filter(|(step, _)| step.was_refused()) {
            let label = format!("{name} without the lock");
            let send = async |caller: &mut Caller<'_>| {
                let attempt = caller.send_beside(&label, steps).await;
                // If an attempt is refused too, there is a lock after all.
                let is_locked = attempt.outcome() == AttemptOutcome::Refused
                    && caller.attempt(StepOptions::default()).await.outcome()
                        != AttemptOutcome::Accepted;
                if is_locked {
                    Unlocked::Impossible
                } else {
                    Unlocked::Sent(attempt)
                }
            };
            if has_lifted {
                step.unlocked = send(caller).await;
            } else if (is_new_each_time || self.has_before())
                && let Ok(mut fresh) = Caller::prepare(context, budget, "fresh budget").await
            {
                step.unlocked = send(&mut fresh).await;
                fresh.case.end().await;
            }
        }
    }

    fn has_before(self) -> bool {
        self.context.prelude.before.last().is_some()
    }

    /// The round that decides the race, and its number.
    async fn race(self, max: u64) -> Result<(RaceRound, usize), String> {
        let Self { context, budget } = self;
        // With no `before` to make a fresh budget, the race needs the one that was just used up.
        if !self.has_before() {
            self.wait_out(Instant::now()).await.ok();
        }
        let mut latest = race::round(context, budget, max).await?;
        if self.has_before()
            && latest.was_all_refused()
            && self.wait_out(Instant::now()).await.is_ok()
        {
            return Ok((race::round(context, budget, max).await?, 1));
        }
        // Further rounds would use up a budget that is still to be tested.
        let spends = (budget.send.iter().chain(context.prelude.before.iter()))
            .any(|step| step.spends.is_some());
        let mut rounds = 1;
        while rounds < MOST_ROUNDS && self.has_before() && !spends && latest.has_held(budget) {
            match race::round(context, budget, max).await {
                Ok(round) if round.has_held(budget) || round.has_failed(budget) => {
                    (latest, rounds) = (round, rounds + 1)
                }
                _ => break,
            }
        }
        Ok((latest, rounds))
    }
}
