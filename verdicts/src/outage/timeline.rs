//! Reads a watch while it runs: is the service steady enough to disturb, and is it back?
//! Times are milliseconds since the watch began.

use std::ops::Range;

use fencepost_evidence::{Ending, Sample, SampleOutcome};

/// How long a service must be healthy, before the disturbance and after it.
const CALM_MS: u64 = 1000;
/// How long a sign of the disturbance, or a first healthy answer, is waited for.
pub const SIGN_MS: u64 = 5000;
/// How much longer than usual an answer takes before it is a stall, and no longer noise.
const STALL_MS: u64 = 1000;

/// When each thing happened, in milliseconds since the watch began.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct OutageTimes {
    /// The start of the disturbance.
    pub disturbed_ms: u64,
    /// The time for which it was held.
    pub hold: Range<u64>,
    /// The start of its undo, if it had one.
    pub undone_ms: Option<u64>,
    /// When the disturbance had surely arrived, if fencepost sent the signal itself.
    pub signalled_ms: Option<u64>,
}

/// One request of the watch.
#[derive(Clone, Copy, Debug)]
pub(super) enum WatchSlot {
    /// It started at this time, and has not ended.
    Waiting(u64),
    Done(Sample),
}

/// How the service answered before it was disturbed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Baseline {
    /// The first healthy request. Those before it met a service that was still starting.
    pub first: usize,
    /// The median latency.
    pub usual_ms: u64,
    /// The latency past which a good answer is a stall.
    pub stall_ms: u64,
}

/// Whether a service can be disturbed yet.
#[derive(Debug, PartialEq)]
pub(super) enum Readiness {
    TooEarly,
    Steady(Baseline),
    NeverHealthy,
    /// It fails by itself, so a failure would be no sign of the disturbance.
    Unsteady,
}

impl WatchSlot {
    pub fn at_ms(&self) -> u64 {
        match self {
            Self::Waiting(at_ms) | Self::Done(Sample { at_ms, .. }) => *at_ms,
        }
    }

    fn healthy(&self) -> Option<&Sample> {
        match self {
            Self::Done(sample) if sample.outcome == SampleOutcome::Healthy => Some(sample),
            _ => None,
        }
    }

    fn is_trouble(&self, now: u64, stall_ms: u64) -> bool {
        match self {
            Self::Waiting(at_ms) => now.saturating_sub(*at_ms) > stall_ms,
            Self::Done(sample) => sample.outcome != SampleOutcome::Healthy,
        }
    }
}

/// The healthy requests that `slots` starts with, if they span a calm second.
fn calm(slots: &[WatchSlot]) -> Option<Vec<&Sample>> {
    let run: Vec<_> = slots.iter().map_while(WatchSlot::healthy).collect();
    (run.last()?.at_ms >= run.first()?.at_ms + CALM_MS).then_some(run)
}

/// `promised_ms` is the time in which the spec promises an answer even while the service is down.
pub(super) fn readiness(slots: &[WatchSlot], now: u64, promised_ms: Option<u64>) -> Readiness {
    let Some(first) = slots.iter().position(|slot| slot.healthy().is_some()) else {
        return if now > SIGN_MS {
            Readiness::NeverHealthy
        } else {
            Readiness::TooEarly
        };
    };
    let since = slots.get(first..).unwrap_or_default();
    if since.iter().any(|slot| slot.is_trouble(now, 2 * SIGN_MS)) {
        return Readiness::Unsteady;
    }
    let Some(run) = calm(since) else {
        return Readiness::TooEarly;
    };
    let mut latencies: Vec<_> = run.iter().map(|sample| sample.latency_ms).collect();
    latencies.sort_unstable();
    let usual_ms = latencies.get(latencies.len() / 2).map_or(0, |ms| *ms);
    let noise_ms = latencies.last().map_or(0, |slowest| slowest + usual_ms);
    let stall_ms = noise_ms + STALL_MS;
    Readiness::Steady(Baseline {
        first,
        usual_ms,
        stall_ms: promised_ms.map_or(stall_ms, |promised| promised.clamp(noise_ms, stall_ms)),
    })
}

impl Baseline {
    /// How the watch ends, once it can. Nothing has kept the service down since `released`.
    pub fn ending(
        &self,
        slots: &[WatchSlot],
        now: u64,
        released: u64,
        patience: u64,
    ) -> Option<Ending> {
        let slots = slots.get(self.first..)?;
        let last_trouble = (slots.iter().rev())
            .find(|slot| slot.is_trouble(now, self.stall_ms))
            .map(WatchSlot::at_ms);
        match last_trouble {
            Some(at_ms) if at_ms >= released + patience => Some(Ending::GaveUp),
            None if now < released + SIGN_MS => None,
            _ => {
                let from = last_trouble.map_or(released, |at_ms| released.max(at_ms + 1));
                let after = slots.get(slots.partition_point(|slot| slot.at_ms() < from)..)?;
                calm(after).map(|_| Ending::Recovered)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const BASELINE: Baseline = Baseline {
        first: 0,
        usual_ms: 5,
        stall_ms: 1010,
    };

    /// A request every 250 ms: `.` is healthy, `x` failed and `?` has not ended.
    fn watch(picture: &str) -> (Vec<WatchSlot>, u64) {
        let slot = |(mark, at_ms)| {
            let outcome = match mark {
                '?' => return WatchSlot::Waiting(at_ms),
                '.' => SampleOutcome::Healthy,
                _ => SampleOutcome::Unreachable,
            };
            WatchSlot::Done(Sample {
                at_ms,
                latency_ms: 5,
                outcome,
                status: None,
            })
        };
        let slots = picture.chars().zip((0..).step_by(250)).map(slot);
        (slots.collect(), picture.len() as u64 * 250)
    }

    fn readiness_of(picture: &str) -> Readiness {
        let (slots, now) = watch(picture);
        readiness(&slots, now, None)
    }

    /// Released after the fifth request, with 2 s of patience.
    fn ending_of(picture: &str) -> Option<Ending> {
        let (slots, now) = watch(picture);
        BASELINE.ending(&slots, now, 1250, 2000)
    }

    #[test]
    fn a_service_is_ready_after_a_healthy_second() {
        assert_eq!(readiness_of("...."), Readiness::TooEarly);
        assert_eq!(readiness_of("..?.."), Readiness::TooEarly);
        assert_eq!(readiness_of("....."), Readiness::Steady(BASELINE));
        assert_eq!(
            readiness_of("x?.....?"),
            Readiness::Steady(Baseline {
                first: 2,
                ..BASELINE
            })
        );
    }

    #[test]
    fn a_service_that_fails_by_itself_is_never_ready() {
        assert_eq!(readiness_of(".x......"), Readiness::Unsteady);
        assert_eq!(readiness_of(&"x".repeat(21)), Readiness::NeverHealthy);
        assert_eq!(readiness_of(&"?".repeat(21)), Readiness::NeverHealthy);
    }

    #[test]
    fn recovery_takes_a_healthy_second_after_the_last_trouble() {
        assert_eq!(ending_of(".....xx...."), None);
        assert_eq!(ending_of(".....x...x...."), None);
        assert_eq!(ending_of(".....xx.....x"), None);
        assert_eq!(ending_of(".....xx.....?"), Some(Ending::Recovered));
        assert_eq!(ending_of(".....??....."), Some(Ending::Recovered));
    }

    #[test]
    fn a_quiet_watch_waits_five_seconds_for_a_sign() {
        assert_eq!(ending_of(&".".repeat(24)), None);
        assert_eq!(ending_of(&".".repeat(25)), Some(Ending::Recovered));
    }

    #[test]
    fn patience_runs_out_only_on_a_request_that_started_after_it() {
        assert_eq!(ending_of(".....xxxxxxxx..."), None);
        assert_eq!(ending_of(".....xxxxxxxxx"), Some(Ending::GaveUp));
        assert_eq!(ending_of(".....x.x.x.x.x"), Some(Ending::GaveUp));
        assert_eq!(ending_of(".....?????????????"), Some(Ending::GaveUp));
    }
}
