//! `race = true`: a series sent all at once.

use std::time::{Duration, Instant};

use fencepost_drivers::{Connection, Gate, SendOptions};
use fencepost_specs::Budget;
use fencepost_verdicts::budget::RaceRound;
use futures_util::future::join_all;

use super::series::Caller;
use crate::{
    kinds::context::ProbeContext,
    running::{Polling, StepOptions},
};

const MOST_CONNECTIONS: u64 = 4000;
/// The pause between opening two connections, and the most that all the pauses take.
const CONNECTING_GAP: Duration = Duration::from_millis(3);
const CONNECTING: Duration = Duration::from_secs(2);

/// One race against a budget of `max`, or why there was none.
pub(super) async fn round(
    context: ProbeContext<'_>,
    budget: &Budget,
    max: u64,
) -> Result<RaceRound, String> {
    let runners = max + max.clamp(10, 100);
    if runners > MOST_CONNECTIONS {
        return Err(format!(
            "a race opens at most {MOST_CONNECTIONS} connections, and this one \
                needs {runners}; start the app with a smaller budget"
        ));
    }
    let prepared = Caller::prepare(context, budget, "race").await;
    let mut caller = prepared.map_err(|error| format!("before the race, {}", error.reason))?;
    let started = Instant::now();
    let attempts = Gate::for_runners(runners as usize)
        .zip(0..)
        .map(|(gate, place)| {
            // All at once, they would overflow the queue of a small server.
            let delay = CONNECTING_GAP.min(CONNECTING / runners as u32) * place;
            let mut runner = caller.fork();
            let send = SendOptions {
                connection: Connection::Racing(gate),
                ..SendOptions::default()
            };
            async move {
                tokio::time::sleep(delay).await;
                runner
                    .attempt(StepOptions {
                        send,
                        polling: Polling::Never,
                        ..StepOptions::default()
                    })
                    .await
            }
        });
    let attempts = join_all(attempts.collect::<Vec<_>>()).await;
    let round = RaceRound::new(max, attempts, started.elapsed());
    caller.case.end().await;
    Ok(round)
}
