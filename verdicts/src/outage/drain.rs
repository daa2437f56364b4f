//! `drains`: the requests that are under way when a service is disturbed are answered.

use fencepost_evidence::{Sample, SampleOutcome};

use super::{
    timeline::{OutageTimes, WatchSlot},
    watch::WatchLog,
};
use crate::{
    proof::{Breach, ClaimVerdict, ControlEvidence, TestResult, decide},
    words::time,
};

/// A request that started less than this before the disturbance may not have reached the service yet.
const TIME_TO_ARRIVE_MS: u64 = 50;

pub(super) fn verdict(
    watch: &WatchLog,
    times: &OutageTimes,
    arrival: &ClaimVerdict,
) -> ClaimVerdict {
    let since_calm = watch
        .slots
        .iter()
        .skip(watch.baseline.map_or(0, |it| it.first));
    let samples: Vec<_> = since_calm
        .filter_map(|slot| match slot {
            WatchSlot::Done(sample) => Some(*sample),
            WatchSlot::Waiting(_) => None,
        })
        .collect();
    let dropped = watch
        .first_unanswered
        .as_ref()
        .and_then(|(slot, exchange)| {
            let lead_ms = times
                .disturbed_ms
                .checked_sub(watch.slots.get(*slot)?.at_ms())?;
            (lead_ms >= TIME_TO_ARRIVE_MS).then_some((lead_ms, exchange))
        });
    let is_drained = |samples: &Vec<Sample>| {
        match dropped {
        Some(_) => TestResult::No(String::new()),
        None if was_under_way(samples, times) => TestResult::Yes,
        None => TestResult::Unknown(
            "no request is known to have been under way when the disturbance arrived; watch a request \
             that takes a second or two"
                .to_owned(),
        ),
    }
    };
    decide(is_drained, [&samples], ControlEvidence::RestsOn(arrival)).or_broken(|_, _| {
        let breach = dropped.map(|(lead_ms, exchange)| Breach {
            summary: format!(
                "it does not drain: a request sent {} before the disturbance got {}",
                time(lead_ms),
                exchange.reply
            ),
            expected: "every request sent before the disturbance is answered".to_owned(),
            actual: exchange.reply.to_string(),
            exchange: Some(exchange.line),
        });
        breach.unwrap_or_default()
    })
}

/// Whether a request that was answered was open at every moment at which the disturbance may have
/// arrived. Docker takes a while to pass a signal on, and a request that ends in that time shows nothing.
fn was_under_way(samples: &[Sample], times: &OutageTimes) -> bool {
    let end = |sample: &Sample| sample.at_ms + sample.latency_ms;
    let is_answered =
        |it: &&Sample| matches!(it.outcome, SampleOutcome::Healthy | SampleOutcome::Stalled);
    let failures = samples.iter().filter(|it| !is_answered(it)).map(end);
    let arrived_by = failures
        .chain(times.signalled_ms)
        .fold(times.hold.start, u64::min);
    let mut covered_to = times.disturbed_ms;
    for sample in samples.iter().filter(is_answered) {
        if sample.at_ms + TIME_TO_ARRIVE_MS <= covered_to {
            covered_to = covered_to.max(end(sample));
        }
    }
    covered_to > arrived_by + TIME_TO_ARRIVE_MS
}
