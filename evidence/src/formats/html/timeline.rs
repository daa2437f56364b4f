//! Lays an outage out as a timeline: a bar for each request, as high as it was slow.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::{Ending, Outage, Sample, SampleOutcome};

/// Where there are more requests, each bar shows the worst of its stretch of time.
const MOST_BARS: u64 = 240;
/// The height of the quickest request, in percent, so that a prompt failure still shows.
const LOWEST_BAR: f64 = 8.0;

/// Places and sizes are in percent of the drawing.
#[derive(Serialize)]
pub(super) struct Timeline<'a> {
    what: &'a str,
    ending: Ending,
    down: String,
    hold: Option<String>,
    stall: String,
    failed: u64,
    requests: usize,
    length: String,
    slowest: String,
    bar_width: f64,
    bars: Vec<Bar>,
    disturbed: f64,
    undone: Option<f64>,
}

#[derive(Serialize)]
struct Bar {
    left: f64,
    height: f64,
    outcome: SampleOutcome,
    title: String,
}

impl<'a> Timeline<'a> {
    pub fn of(outage: &'a Outage) -> Self {
        let most = |of: fn(&Sample) -> u64| outage.samples.iter().map(of).max().unwrap_or(0);
        let (last, slowest) = (most(|it| it.at_ms), most(|it| it.latency_ms));
        let stretch = outage.every_ms.max(last.div_ceil(MOST_BARS)).max(1);
        let length = last.saturating_add(stretch);
        let place = |ms: u64| rounded((ms as f64 / length as f64).min(1.0) * 100.0);

        let mut worst: BTreeMap<u64, &Sample> = BTreeMap::new();
        for sample in &outage.samples {
            let badness = |it: &Sample| (it.outcome != SampleOutcome::Healthy, it.latency_ms);
            let slot = sample.at_ms.saturating_add(stretch / 2) / stretch;
            let kept = worst.entry(slot).or_insert(sample);
            *kept = std::cmp::max_by_key(*kept, sample, |it| badness(it));
        }
        let bar = |(slot, sample): (u64, &Sample)| {
            let share = sample.latency_ms as f64 / slowest.max(1) as f64;
            let status = sample.status.map(|status| format!(" ({status})"));
            Bar {
                left: place(slot.saturating_mul(stretch)),
                height: rounded(LOWEST_BAR + share * (100.0 - LOWEST_BAR)),
                outcome: sample.outcome,
                title: format!(
                    "at {}: {}{} after {}",
                    duration(sample.at_ms),
                    sample.outcome,
                    status.unwrap_or_default(),
                    duration(sample.latency_ms)
                ),
            }
        };
        Self {
            what: &outage.what,
            ending: outage.ending,
            down: duration(outage.down_ms),
            hold: (outage.hold_ms > 0).then(|| duration(outage.hold_ms)),
            stall: duration(outage.longest_stall_ms),
            failed: outage.failed,
            requests: outage.samples.len(),
            length: duration(length),
            slowest: duration(slowest),
            bar_width: rounded(place(stretch) * 0.8),
            bars: worst.into_iter().map(bar).collect(),
            disturbed: place(outage.disturbed_ms),
            undone: outage.undone_ms.map(place),
        }
    }
}

fn rounded(percent: f64) -> f64 {
    (percent * 100.0).round() / 100.0
}

fn duration(ms: u64) -> String {
    match ms {
        ..1000 => format!("{ms} ms"),
        _ => format!("{:.1} s", ms as f64 / 1000.0),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_failure_among_thousands_of_requests_keeps_its_bar() {
        let sample = |at_ms| Sample {
            at_ms,
            latency_ms: if at_ms == 777 { 0 } else { 9 },
            outcome: match at_ms {
                777 => SampleOutcome::Unreachable,
                _ => SampleOutcome::Healthy,
            },
            status: None,
        };
        let outage = Outage {
            every_ms: 1,
            samples: (0..5000).map(sample).collect(),
            ..Outage::default()
        };
        let bars = Timeline::of(&outage).bars;
        assert!(bars.len() as u64 <= MOST_BARS + 1);
        let failures = bars
            .iter()
            .filter(|it| it.outcome != SampleOutcome::Healthy);
        assert_eq!(failures.count(), 1);
    }
}
