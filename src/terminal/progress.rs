//! Shows a run as it goes: a line for each result, and on a terminal, what is being tried now.

use console::style;
use fencepost_evidence::Event;
use fencepost_probes::Plan;
use indicatif::ProgressBar;

use super::{entry, notice, plain, print, spinner, timeline};
use crate::commands::OutputFormat;

pub struct Progress {
    /// Hidden unless stderr is a terminal.
    bar: ProgressBar,
    format: OutputFormat,
    testers: usize,
}

impl Progress {
    pub fn new(plan: &Plan, format: OutputFormat) -> Self {
        Self {
            bar: spinner("{spinner:>10.cyan}  {pos}/{len} {wide_msg:.dim}"),
            format,
            testers: plan.testers().count(),
        }
    }

    pub fn show(&self, event: &Event) {
        match event {
            Event::Started { probes } => self.bar.set_length(*probes as u64),
            Event::Working { .. } if self.bar.is_hidden() => {}
            Event::Working { tester, what, case } => self
                .bar
                .set_message(plain(&format!("{}: {case}", self.title(tester, what)))),
            Event::Waiting { holder } => self
                .bar
                .suspend(|| notice(&format!("waiting for {holder}"))),
            Event::Finished { .. } if self.format == OutputFormat::Json => self.bar.inc(1),
            Event::Finished {
                tester,
                entries,
                measurements,
                outages,
                ..
            } => {
                self.bar.inc(1);
                let entries = entries
                    .iter()
                    .map(|tested| entry::describe(&self.title(tester, &tested.what), tested));
                let measurements = measurements.iter().map(|measured| {
                    format!(
                        "{}  {}: {}",
                        style("  measured").cyan().bold(),
                        style(plain(&self.title(tester, &measured.what))).bold(),
                        plain(&measured.note)
                    )
                });
                let timelines = outages.iter().map(timeline::draw);
                self.bar.suspend(|| {
                    entries
                        .chain(measurements)
                        .chain(timelines)
                        .for_each(|text| print(&text))
                });
            }
        }
    }

    fn title(&self, tester: &str, what: &str) -> String {
        if self.testers > 1 {
            format!("{tester}: {what}")
        } else {
            what.to_owned()
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
