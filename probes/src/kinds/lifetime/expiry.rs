//! Lets things grow old, side by side where the app allows that, and uses each once.

use std::time::{Duration, Instant};

use fencepost_specs::Lifetime;
use fencepost_verdicts::{
    StepError,
    lifetime::{AgedUse, Expiry},
};

use super::{LifetimeRun, thing::Thing};
use crate::running::Polling;

/// How many ages a search chooses from.
const SEARCHED_AGES: u32 = 12;
/// A search looks this many times as far as `max`.
const REACH: u32 = 4;
/// Apps round an expiry to the second, so a search starts at another point in the second than the cases did.
const SHIFT: Duration = Duration::from_millis(400);

pub(super) struct Ageing<'r> {
    run: LifetimeRun<'r>,
    max: Duration,
    waiting: Waiting,
}

/// How several things get old.
#[derive(Clone, Copy, PartialEq)]
enum Waiting {
    SideBySide,
    /// Making or using one affects the others, so only one exists at a time.
    InTurn,
}

impl<'r> Ageing<'r> {
    pub fn new(run: LifetimeRun<'r>, max: Duration) -> Self {
        Self {
            run,
            max,
            waiting: Waiting::SideBySide,
        }
    }

    fn max_wait(&self) -> Duration {
        self.run.context.runner.shared.options.max_wait
    }

    /// One use shortly before `max`, and one shortly after.
    pub async fn around_max(&mut self) -> Result<Expiry, String> {
        let (early, late) = Lifetime::ages_around(self.max);
        if late > self.max_wait() {
            let late =
                humantime::format_duration(Duration::from_secs(late.as_secs_f64().ceil() as u64));
            return Err(format!(
                "seeing it expire takes {late}, which is past --max-wait; pass --max-wait {:?}, or \
                 give the app a shorter lifetime for the test",
                late.to_string()
            ));
        }
        let uses = self.side_by_side(&[early, late]).await;
        if let Some(Ok([early, late])) = uses.map(<[_; 2]>::try_from) {
            return Ok(Expiry::new(early, late));
        }
        self.waiting = Waiting::InTurn;
        let early = self.alone(early).await.map_err(|error| error.reason)?;
        let late = self.alone(late).await.map_err(|error| error.reason)?;
        Ok(Expiry::new(early, late))
    }

    /// Uses at further ages, which show when a thing really expires. With no miss there are none.
    pub async fn search(&self, expiry: &Expiry) -> Vec<AgedUse> {
        let (early, late) = Lifetime::ages_around(self.max);
        let (from, to) = if !expiry.early.admission.is_let_in() {
            (Duration::ZERO, early)
        } else if expiry.late.admission.is_let_in() {
            (late, self.max.saturating_mul(REACH).min(self.max_wait()))
        } else {
            return Vec::new();
        };
        let step = to.saturating_sub(from) / SEARCHED_AGES;
        let ages: Vec<_> = (1..=SEARCHED_AGES)
            .map(|index| from + step * index)
            .collect();
        tokio::time::sleep(SHIFT).await;
        if self.waiting == Waiting::SideBySide
            && let Some(uses) = self.side_by_side(&ages).await
        {
            return uses;
        }
        self.bisect(&ages).await
    }

    /// Tries the last of `ages`, and if that is refused, looks for the first that is.
    async fn bisect(&self, mut ages: &[Duration]) -> Vec<AgedUse> {
        let (mut uses, mut left) = (Vec::new(), self.max_wait());
        let mut index = ages.len().saturating_sub(1);
        while let Some(&age) = ages.get(index).filter(|age| **age <= left)
            && let Ok(used) = self.alone(age).await
        {
            let (younger, older) = (ages.split_at(index).0, ages.split_at(index + 1).1);
            ages = if used.admission.is_let_in() {
                older
            } else {
                younger
            };
            (index, left) = (ages.len() / 2, left - age);
            uses.push(used);
        }
        uses
    }

    async fn alone(&self, age: Duration) -> Result<AgedUse, StepError> {
        let mut thing = Thing::make(self.run, &label(age)).await?;
        let used = self.use_at(&mut thing, age).await;
        thing.case.end().await;
        Ok(used)
    }

    /// A use at each of `ages`, up to the first that is refused. None if the things are not independent.
    async fn side_by_side(&self, ages: &[Duration]) -> Option<Vec<AgedUse>> {
        let cookies = self.run.context.runner.drivers.cookies();
        let saved = cookies.to_saved();
        let labels = ["first of several", "second of several"].map(str::to_owned);
        let mut things = Vec::new();
        for label in labels.into_iter().chain(ages.iter().map(|age| label(*age))) {
            // With the cookies of the one before, a login would renew that session and make no other.
            cookies.restore(&saved);
            match Thing::make(self.run, &label).await {
                Ok(thing) => things.push(thing),
                Err(_) => break,
            }
        }
        let mut uses = None;
        if let [first, second, others @ ..] = &mut things[..]
            && others.len() == ages.len()
            && !first.is_same_as(second)
            && first.use_once(Polling::Own).await.admission.is_let_in()
            && second.use_once(Polling::Own).await.admission.is_let_in()
        {
            uses = Some(self.use_each(others, ages).await);
        }
        for thing in things.into_iter().rev() {
            thing.case.end().await;
        }
        cookies.restore(&saved);
        uses
    }

    async fn use_each(&self, things: &mut [Thing<'r>], ages: &[Duration]) -> Vec<AgedUse> {
        let mut uses: Vec<AgedUse> = Vec::new();
        for (thing, age) in things.iter_mut().zip(ages) {
            // The case after `max` is tried whatever became of the one before it.
            if ages.len() > 2 && uses.last().is_some_and(|it| it.admission.is_kept_out()) {
                break;
            }
            uses.push(self.use_at(thing, *age).await);
        }
        uses
    }

    async fn use_at(&self, thing: &mut Thing<'r>, age: Duration) -> AgedUse {
        // A thing that must still work is timed from a little sooner, as it may be older than it seems.
        let head_start = match age < self.max {
            true => (thing.made - thing.begun).min((self.max - age) / 4),
            false => Duration::ZERO,
        };
        let due = (thing.made + age)
            .checked_sub(head_start)
            .unwrap_or_else(Instant::now);
        thing
            .case
            .runner
            .announce(thing.case.probe, &thing.case.label);
        tokio::time::sleep_until(due.into()).await;
        thing.case.replay.pause(age);
        thing.use_once(Polling::Never).await
    }
}

fn label(age: Duration) -> String {
    format!("after {:.1} s", age.as_secs_f64())
}
