//! `[[budget]]`: so many attempts are allowed, and no more.

mod locked;
mod race;
mod series;

use std::time::{Duration, Instant};

use fencepost_evidence::{Bound, Case, CaseResult, Control, Declared};
use fencepost_specs::{Budget, Race};
use humantime::format_duration;

use super::{Context, offer::Took};
use crate::{
    finding::{Conclusion, Entry, Finding, said_no},
    running::Spent,
};
use race::Raced;
use series::{Attempter, Lock, Series};

pub(super) async fn run(context: Context<'_>, budget: &Budget) -> Result<Finding, String> {
    let mut run = Run {
        context,
        budget,
        cases: Vec::new(),
        apart: Vec::new(),
    };
    let (expired, doubt) = run.starting_point().await;
    let (mut attempter, prepared) = Attempter::prepare(context, budget, "series").await;
    let counted = match prepared {
        Ok(()) => run.count(&mut attempter, expired, doubt).await,
        Err(obstacle) => Err(obstacle.reason),
    };
    attempter.case.end().await;
    let mut entry = counted.unwrap_or_else(Entry::not_tested);
    if entry.control.said_no {
        if budget.race == Race::Run {
            let conclusion = run.race().await;
            run.cases.push(("race".to_owned(), conclusion));
        }
        let held = entry.conclusion.note().to_owned();
        entry.conclusion = Conclusion::of_all(
            [&entry.conclusion]
                .into_iter()
                .chain(run.cases.iter().map(|(_, case)| case)),
            held,
        );
        entry
            .cases
            .extend(run.cases.iter().map(|(name, case)| case.as_case(name)));
    }
    entry.declared = Some(Declared {
        max: Some(budget.max.into()),
        unit: "attempts".to_owned(),
        ..Declared::default()
    });
    Ok(Finding {
        entries: [entry].into_iter().chain(run.apart).collect(),
        ..Finding::default()
    })
}

struct Run<'r> {
    context: Context<'r>,
    budget: &'r Budget,
    /// The cases besides `below`, `at` and `above`.
    cases: Vec<(String, Conclusion)>,
    /// The parts that are listed as entries of their own.
    apart: Vec<Entry>,
}

/// Whether the count of spent attempts can be relied on.
#[derive(Clone, Copy, PartialEq)]
enum Doubt {
    None,
    /// Some of them may have expired.
    Expiry,
}

impl Run<'_> {
    fn spent(&self) -> Spent {
        let runner = self.context.runner;
        runner
            .shared
            .ledger
            .spent(&runner.tester, self.context.name)
    }

    /// How many recorded attempts no longer count, and how sure that is. Where they could expire
    /// in the middle of the series, it waits until they all have.
    async fn starting_point(&self) -> (u64, Doubt) {
        let Spent { attempts, waited } = self.spent();
        let (Some(first), Some(last)) = (attempts.first(), attempts.last()) else {
            return (0, Doubt::None);
        };
        match self.budget.resets {
            Some(window) if first.elapsed() < window / 2 => (0, Doubt::None),
            Some(window) if self.wait_out(window, *last).await.is_ok() => {
                (attempts.len() as u64, Doubt::None)
            }
            None if waited.is_zero() => (0, Doubt::None),
            Some(_) | None => (0, Doubt::Expiry),
        }
    }

    /// Waits until `window` has surely passed `since`, unless that is past `--max-wait`.
    async fn wait_out(&self, window: Duration, since: Instant) -> Result<(), String> {
        let shared = self.context.runner.shared;
        if window.saturating_sub(since.elapsed()) > shared.options.max_wait {
            let (window, max_wait) = (
                format_duration(window),
                format_duration(shared.options.max_wait),
            );
            return Err(format!(
                "waiting {window} is past --max-wait ({max_wait}); pass --max-wait {window}, or shorten the app's window"
            ));
        }
        self.context.case(format!(
            "waiting {} for the budget to come back",
            format_duration(window)
        ));
        tokio::time::sleep_until((since + with_margin(window)).into()).await;
        shared.ledger.note_wait(window);
        Ok(())
    }

    async fn count(
        &mut self,
        attempter: &mut Attempter<'_>,
        expired: u64,
        doubt: Doubt,
    ) -> Result<Entry, String> {
        let max = self.budget.max;
        let spent = (self.spent().attempts.len() as u64).saturating_sub(expired);
        if spent >= max {
            return Err(format!(
                "earlier steps spent {spent} of its {max} attempts, which leaves none to test"
            ));
        }
        let started = Instant::now();
        let series = attempter.series(spent).await;
        let control = control(&series)?;
        let mut conclusion = judge(attempter, &series);
        if doubt == Doubt::Expiry && (max + 1..=max + spent).contains(&series.allowed) {
            conclusion = Conclusion::NotTested(format!(
                "the {spent} attempts that earlier steps spent may have expired; give this budget a `resets`"
            ));
        }
        let attempts =
            [("below", max - 1), ("at", max), ("above", max + 1)].map(|(name, number)| Case {
                bound: Some(Bound::Max),
                size: Some(number.into()),
                ..series.judge_attempt(number, max, &conclusion).as_case(name)
            });
        let edge = (conclusion.result() == CaseResult::Fail
            && series.last.took != Took::Accepted
            && series.last.took.is_evidence())
        .then(|| series.allowed.into());
        if spent > 0 {
            conclusion.add_note(&format!("earlier steps had spent {spent}"));
        }
        if series.is_locked() && series.lock == Lock::Stays {
            self.while_locked(attempter, &series, started).await;
        }
        if let Some(window) = self
            .budget
            .resets
            .filter(|_| conclusion.result() == CaseResult::Pass)
        {
            self.comes_back(attempter, window).await;
        }
        Ok(Entry {
            edge,
            ..Entry::new(conclusion, control, attempts.into())
        })
    }

    /// The bystander goes first, as a `locked` step that gets through may lift the lock.
    async fn while_locked(&mut self, attempter: &Attempter<'_>, series: &Series, started: Instant) {
        let may_have_lifted = || {
            self.budget
                .resets
                .is_some_and(|window| started.elapsed() >= window)
        };
        let too_late = |name: &str| {
            Conclusion::NotTested(format!(
                "{name}: by then `resets` had passed since the first attempt"
            ))
        };
        if let Some(bystander) = &self.budget.bystander {
            let conclusion = locked::must_get_through(&attempter.case, bystander, series).await;
            let is_void = conclusion.result() == CaseResult::Pass && may_have_lifted();
            self.cases.push((
                "bystander".to_owned(),
                if is_void {
                    too_late("bystander")
                } else {
                    conclusion
                },
            ));
        }
        for (name, steps) in &self.budget.locked {
            let conclusion = locked::must_be_refused(&attempter.case, name, steps, series).await;
            let is_void = conclusion.result() == CaseResult::Fail && may_have_lifted();
            self.cases.push((
                name.clone(),
                if is_void { too_late(name) } else { conclusion },
            ));
        }
    }

    async fn comes_back(&mut self, attempter: &mut Attempter<'_>, window: Duration) {
        if let Err(reason) = self.wait_out(window, Instant::now()).await {
            self.apart.push(Entry {
                part: Some("resets"),
                ..Entry::not_tested(reason)
            });
            return;
        }
        attempter.case.label = "series after the wait".to_owned();
        attempter.case.replay.pause(with_margin(window));
        let series = attempter.series(0).await;
        let window = format_duration(window);
        let conclusion = match judge(attempter, &series) {
            Conclusion::Fail(mut breach) => {
                breach.summary = match series.allowed {
                    0 if series.is_locked() => {
                        format!("is still locked {window} after the last attempt")
                    }
                    allowed if allowed < self.budget.max && series.is_locked() => format!(
                        "{window} later, only {allowed} of {} attempts are back",
                        self.budget.max
                    ),
                    _ => format!("once the lock has lifted, it {}", breach.summary),
                };
                Conclusion::Fail(breach)
            }
            other => other,
        };
        self.cases.push(("resets".to_owned(), conclusion));
    }

    async fn race(&self) -> Conclusion {
        // With no `before` to make a fresh budget, the race needs the one that was just used up.
        let has_before = self.context.prelude.before.last().is_some();
        let wait = async || match self.budget.resets {
            Some(window) => self.wait_out(window, Instant::now()).await.is_ok(),
            None => false,
        };
        if !has_before {
            wait().await;
        }
        let mut raced = race::run(self.context, self.budget).await;
        if has_before && matches!(raced, Raced::AllRefused) && wait().await {
            raced = race::run(self.context, self.budget).await;
        }
        match raced {
            Raced::Judged(conclusion) => conclusion,
            Raced::AllRefused => Conclusion::NotTested("every attempt of the race was refused; give it a fresh budget with `before` or `resets`".to_owned()),
        }
    }
}

/// Servers round their clocks, and count from when they handled the request.
fn with_margin(window: Duration) -> Duration {
    window + (window / 50).max(Duration::from_millis(500))
}

/// `refused` must say no to the first attempt.
fn control(series: &Series) -> Result<Control, String> {
    let first = &series.first;
    match (first.took, series.last.took) {
        (_, Took::Both) => Err(series.last.note.clone()),
        (Took::Accepted, _) => Ok(said_no(
            "the first attempt was allowed, and `refused` said no to it",
            first.objections.clone(),
        )),
        (Took::Refused, _) => Err(format!(
            "the first attempt was {}, so the budget was already spent; wait until it is back",
            first.note
        )),
        (Took::Silent, _) => Err(format!(
            "the first attempt got {}; is the target running?",
            first.note
        )),
        _ => Err(format!(
            "the first attempt was not allowed: {}; check `send` and `allowed`",
            first.note
        )),
    }
}

/// A refusal by a budget that these attempts used up says nothing about this one.
fn judge(attempter: &Attempter<'_>, series: &Series) -> Conclusion {
    if series.excess.is_none() && series.is_locked() && attempter.room_elsewhere() == Some(0) {
        return Conclusion::NotTested(
            "the budget that these attempts spend ran out, so the refusal may be its own"
                .to_owned(),
        );
    }
    series.judge(attempter.budget)
}
