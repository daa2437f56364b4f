//! Turns the samples of a finished watch into figures.

use std::ops::Range;

use fencepost_evidence::{Sample, SampleOutcome};

/// What a disturbance cost.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Cost {
    pub failed: u64,
    pub down_ms: u64,
    /// The part of `down_ms` that lies within the hold.
    pub held_ms: u64,
    pub longest_stall_ms: u64,
}

impl Cost {
    /// A service is down from the start of a request that fails or stalls until it next serves
    /// one. A request that waited was served when its answer came, less the usual latency.
    pub fn of(samples: &[Sample], usual_ms: u64, every_ms: u64, hold: &Range<u64>) -> Self {
        // The watch sees the end of a hold up to one interval late, as it does the start.
        let seen_end = hold.end + every_ms;
        let is_served = |sample: &&Sample| {
            matches!(
                sample.outcome,
                SampleOutcome::Healthy | SampleOutcome::Stalled
            )
        };
        let mut served: Vec<_> = (samples.iter().filter(is_served))
            .map(|sample| sample.at_ms + sample.latency_ms.saturating_sub(usual_ms))
            .collect();
        served.sort_unstable();
        let mut cost = Self {
            failed: (samples.len() - served.len()) as u64,
            longest_stall_ms: samples.iter().map(|it| it.latency_ms).max().unwrap_or(0),
            ..Self::default()
        };
        let last_ms = samples.last().map_or(0, |sample| sample.at_ms);
        let mut counted_until = 0;
        for sample in samples {
            if sample.outcome == SampleOutcome::Healthy || sample.at_ms < counted_until {
                continue;
            }
            let next = served.partition_point(|served| *served <= sample.at_ms);
            counted_until = served.get(next).map_or(last_ms, |served| *served);
            cost.down_ms += counted_until - sample.at_ms;
            cost.held_ms +=
                (counted_until.min(seen_end)).saturating_sub(sample.at_ms.max(hold.start));
        }
        cost.held_ms = cost.held_ms.min(hold.end - hold.start);
        cost
    }

    /// Whether a request failed or stalled.
    pub fn is_noticeable(&self) -> bool {
        self.failed > 0 || self.down_ms > 0
    }

    /// The downtime that nobody asked for.
    pub fn unheld_ms(&self) -> u64 {
        self.down_ms - self.held_ms
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    /// What a service does to a request while it is down.
    #[derive(Clone, Copy, Debug)]
    enum Symptom {
        Refuses,
        FailsAfter(u64),
        NeverAnswers,
        AnswersOnceBack,
    }

    fn symptom() -> impl Strategy<Value = Symptom> {
        prop_oneof![
            Just(Symptom::Refuses),
            (0..3000_u64).prop_map(Symptom::FailsAfter),
            Just(Symptom::NeverAnswers),
            Just(Symptom::AnswersOnceBack),
        ]
    }

    fn simulate(outages: &[(Range<u64>, Symptom)], every: usize, usual: u64) -> Vec<Sample> {
        let sample = |at_ms| {
            let outage = outages.iter().find(|(down, _)| down.contains(&at_ms));
            let (outcome, latency_ms) = match outage {
                None => (SampleOutcome::Healthy, usual),
                Some((_, Symptom::Refuses)) => (SampleOutcome::Unreachable, 0),
                Some((_, Symptom::FailsAfter(ms))) => (SampleOutcome::Unhealthy, *ms),
                Some((_, Symptom::NeverAnswers)) => (SampleOutcome::Hung, 30_000),
                Some((down, Symptom::AnswersOnceBack)) => match down.end - at_ms {
                    wait @ ..1000 => (SampleOutcome::Healthy, wait + usual),
                    wait => (SampleOutcome::Stalled, wait + usual),
                },
            };
            Sample {
                at_ms,
                latency_ms,
                outcome,
                status: None,
            }
        };
        (0..30_000).step_by(every).map(sample).collect()
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), ..ProptestConfig::default() })]

        #[test]
        fn downtime_is_right_to_within_one_interval(
            start in 1000..3000_u64, length in 1500..20_000_u64, symptom in symptom(),
            every in 10..500_usize, usual in 0..800_u64,
        ) {
            let samples = simulate(&[(start..start + length, symptom)], every, usual);
            let cost = Cost::of(&samples, usual, every as u64, &(0..0));
            prop_assert!(cost.down_ms.abs_diff(length) < every as u64, "{cost:?}");
            prop_assert_eq!(cost.failed == 0, matches!(symptom, Symptom::AnswersOnceBack));
        }

        #[test]
        fn the_time_between_two_outages_is_not_downtime(
            lengths in [1500..8000_u64, 1500..8000_u64], gap in 500..5000_u64,
            symptoms in [symptom(), symptom()], every in 10..500_usize,
        ) {
            let second = 1000 + lengths[0] + gap;
            let outages = [
                (1000..1000 + lengths[0], symptoms[0]),
                (second..second + lengths[1], symptoms[1]),
            ];
            let cost = Cost::of(&simulate(&outages, every, 3), 3, every as u64, &(0..0));
            prop_assert!(cost.down_ms.abs_diff(lengths[0] + lengths[1]) < 2 * every as u64, "{cost:?}");
        }

        #[test]
        fn a_hold_excuses_only_the_downtime_inside_it(
            start in 1000..15_000_u64, length in 1500..10_000_u64, symptom in symptom(),
            hold in 0..10_000_u64, every in 10..500_usize,
        ) {
            let hold = 2000..2000 + hold;
            let unheld = (start..start + length).filter(|ms| !hold.contains(ms)).count() as u64;
            let cost = Cost::of(&simulate(&[(start..start + length, symptom)], every, 3), 3, every as u64, &hold);
            prop_assert!(cost.unheld_ms().abs_diff(unheld) < 2 * every as u64, "{cost:?}");
        }

        #[test]
        fn downtime_that_is_just_the_hold_counts_less_the_hold(
            start in 1000..3000_u64, length in 1500..20_000_u64, every in 10..500_usize,
        ) {
            let hold = start..start + length;
            let cost = Cost::of(&simulate(&[(hold.clone(), Symptom::Refuses)], every, 3), 3, every as u64, &hold);
            prop_assert_eq!(cost.unheld_ms(), cost.down_ms.saturating_sub(length));
        }

        #[test]
        fn a_slow_service_is_not_down(every in 10..500_usize, usual in 0..5000_u64) {
            let cost = Cost::of(&simulate(&[], every, usual), usual, every as u64, &(0..0));
            prop_assert_eq!(cost, Cost { longest_stall_ms: usual, ..Cost::default() });
        }
    }
}
