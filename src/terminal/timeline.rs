//! An outage's watch in one line: a mark for each stretch of time, showing its worst request.

use console::{Style, style};
use fencepost_evidence::{Outage, SampleOutcome};
use itertools::Itertools;

use super::entry::INDENT;

const MOST_MARKS: u64 = 56;

/// How a stretch went, from best to worst. Each has a shape of its own, as colour may be off.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum StretchMark {
    Unwatched,
    Healthy,
    Stalled,
    Failed,
    Hung,
}

impl StretchMark {
    fn of(outcome: SampleOutcome) -> Self {
        match outcome {
            SampleOutcome::Healthy => Self::Healthy,
            SampleOutcome::Stalled => Self::Stalled,
            SampleOutcome::Unhealthy | SampleOutcome::Unreachable | SampleOutcome::Dropped => {
                Self::Failed
            }
            SampleOutcome::Hung => Self::Hung,
        }
    }

    fn look(self) -> (&'static str, &'static str, Style) {
        match self {
            Self::Unwatched => (" ", "", Style::new()),
            Self::Healthy => ("▁", "up", Style::new().green()),
            Self::Stalled => ("▄", "stalled", Style::new().yellow()),
            Self::Failed => ("█", "failed", Style::new().red()),
            Self::Hung => ("▒", "hung", Style::new().red()),
        }
    }
}

/// The marks, and under them when the disturbance began and was undone.
pub fn draw(outage: &Outage) -> String {
    let last_ms = outage.samples.last().map_or(0, |sample| sample.at_ms);
    let stretch_ms = outage.every_ms.max(last_ms.div_ceil(MOST_MARKS)).max(1);
    let column = |ms: u64| ((ms + stretch_ms / 2) / stretch_ms) as usize;
    let mut marks = vec![StretchMark::Unwatched; column(last_ms) + 1];
    for sample in &outage.samples {
        if let Some(mark) = marks.get_mut(column(sample.at_ms)) {
            *mark = StretchMark::of(sample.outcome).max(*mark);
        }
    }
    let runs = marks.iter().dedup_with_count().map(|(count, mark)| {
        let (shape, _, colour) = mark.look();
        colour.apply_to(shape.repeat(count))
    });
    let shown = marks.iter().filter(|mark| **mark != StretchMark::Unwatched);
    let legend = shown.sorted().dedup().map(|mark| {
        let (shape, meaning, colour) = mark.look();
        format!("{} {meaning}", colour.apply_to(shape))
    });
    let start = column(outage.disturbed_ms);
    let hold = outage
        .undone_ms
        .map_or(0, |ms| column(ms).saturating_sub(start));
    let events = match hold {
        0 => "↑ disturbed".to_owned(),
        _ => format!("↑{:─>hold$} disturbed, then undone", "↑"),
    };
    format!(
        "{INDENT}{} {:.1} s  {}\n{INDENT}{:start$}{}",
        runs.format(""),
        last_ms as f64 / 1000.0,
        legend.format(" "),
        "",
        style(events).dim(),
    )
}

#[cfg(test)]
mod tests {
    use fencepost_evidence::Sample;

    use super::*;

    #[test]
    fn one_failure_among_thousands_of_requests_shows_under_its_cause() {
        let sample = |at_ms| Sample {
            at_ms,
            latency_ms: 1,
            outcome: match at_ms {
                5_000 => SampleOutcome::Dropped,
                _ => SampleOutcome::Healthy,
            },
            status: None,
        };
        let drawn = draw(&Outage {
            every_ms: 10,
            disturbed_ms: 2_000,
            undone_ms: Some(5_000),
            samples: (0..=56_000).step_by(10).map(sample).collect(),
            ..Outage::default()
        });
        let rest = "▁".repeat(51);
        assert_eq!(
            console::strip_ansi_codes(&drawn).replace(INDENT, ""),
            format!("▁▁▁▁▁█{rest} 56.0 s  ▁ up █ failed\n  ↑──↑ disturbed, then undone")
        );
    }
}
