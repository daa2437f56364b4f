//! `race = true`: a series sent all at once.

use std::time::{Duration, Instant};

use fencepost_drivers::{Connection, Gate, Manner};
use fencepost_specs::Budget;
use futures_util::future::join_all;

use super::series::Attempter;
use crate::{
    finding::Conclusion,
    kinds::{
        Context,
        offer::{Offer, Took},
    },
    running::{How, Polling},
};

const MOST_CONNECTIONS: u64 = 4000;
/// The pause between opening two connections, and the most that all the pauses take.
const CONNECTING_GAP: Duration = Duration::from_millis(3);
const CONNECTING: Duration = Duration::from_secs(2);

/// How a race went.
pub(super) enum Raced {
    Judged(Conclusion),
    /// Every attempt was refused, so the budget was not fresh.
    AllRefused,
}

pub(super) async fn run(context: Context<'_>, budget: &Budget) -> Raced {
    let runners = budget.max + budget.max.clamp(10, 100);
    if runners > MOST_CONNECTIONS {
        return Raced::Judged(Conclusion::NotTested(format!(
            "a race opens at most {MOST_CONNECTIONS} connections, and this one needs {runners}"
        )));
    }
    let (mut attempter, prepared) = Attempter::prepare(context, budget, "race").await;
    let raced = match prepared {
        Ok(()) => {
            let started = Instant::now();
            let attempts = Gate::for_runners(runners as usize)
                .zip(0..)
                .map(|(gate, place)| {
                    // All at once, they would overflow the queue of a small server.
                    let delay = CONNECTING_GAP.min(CONNECTING / runners as u32) * place;
                    let mut runner = attempter.fork();
                    let how = How {
                        manner: Manner {
                            connection: Connection::Racing(gate),
                            ..Manner::default()
                        },
                        polling: Polling::Never,
                        ..How::default()
                    };
                    async move {
                        tokio::time::sleep(delay).await;
                        runner.attempt(&how).await
                    }
                });
            let offers = join_all(attempts.collect::<Vec<_>>()).await;
            match judge(budget.max, &offers) {
                Raced::Judged(Conclusion::Fail(_))
                    if budget
                        .resets
                        .is_some_and(|window| started.elapsed() >= window) =>
                {
                    Raced::Judged(Conclusion::NotTested(
                        "the race took longer than `resets`, so the budget came back during it"
                            .to_owned(),
                    ))
                }
                raced => raced,
            }
        }
        Err(obstacle) => Raced::Judged(Conclusion::NotTested(format!(
            "before the race, {}",
            obstacle.reason
        ))),
    };
    attempter.case.end().await;
    raced
}

fn judge(max: u64, offers: &[Offer]) -> Raced {
    let with = |took| offers.iter().filter(move |offer| offer.took == took);
    let (allowed, sent) = (with(Took::Accepted).count() as u64, offers.len());
    let expected = |_: &_| {
        format!("of {sent} attempts at once, from 1 to {max} are allowed and the rest refused")
    };
    let unclear: Vec<_> = offers
        .iter()
        .filter(|offer| !matches!(offer.took, Took::Accepted | Took::Refused))
        .collect();
    Raced::Judged(
        if let Some(excess) = with(Took::Accepted).nth(max as usize) {
            excess.fail(
                format!(
                    "allows {allowed} of {sent} simultaneous attempts, though the budget is {max}"
                ),
                expected,
            )
        } else if let Some(crash) = with(Took::Crashed).next() {
            crash.fail(
                format!("crashes on simultaneous attempts: {}", crash.note),
                expected,
            )
        } else if let Some(offer) = unclear
            .first()
            .filter(|_| allowed == 0 || allowed + unclear.len() as u64 > max)
        {
            Conclusion::NotTested(format!(
                "{} attempts of the race were neither allowed nor refused: {}; can the server take {sent} connections at once?",
                unclear.len(),
                offer.note
            ))
        } else if allowed == 0 {
            return Raced::AllRefused;
        } else {
            Conclusion::Pass(format!("allows {allowed} of {sent} simultaneous attempts"))
        },
    )
}
