//! What a probe's result says of its pages and windows, whatever the kind of probe.

use fencepost_drivers::{SendOptions, SweepStep};
use fencepost_evidence::{ClaimResult, Observation, Tested, Verdict};
use fencepost_specs::{Driver, Site};
use fencepost_verdicts::StepResult;

use super::{case::CaseRun, runner::Runner};

impl CaseRun<'_> {
    /// Performs a step of a sweep of `site`.
    pub async fn sweep(&mut self, site: &Site, step: &SweepStep) -> StepResult {
        let options = SendOptions {
            timeout: self.runner.setting.timeout,
            ..SendOptions::default()
        };
        let observation = self.runner.drivers.sweep(site, step, &options).await;
        let exchange = self.runner.log(&observation, self.probe, &self.label);
        self.leave_trail(&exchange);
        self.note_step(Driver::Browser, &observation).await;
        StepResult::new(observation, exchange)
    }

    pub(super) async fn note_step(&self, driver: Driver, observation: &Observation) {
        if !driver.is_visual() {
            return;
        }
        self.screenshot.note_use();
        let is_first_trouble =
            observation.answer().is_none() && self.runner.pages.borrow().trouble.is_none();
        if is_first_trouble {
            let evidence = Box::pin(self.runner.drivers.evidence()).await;
            self.runner.pages.borrow_mut().trouble = Some(evidence);
        }
        let mut notes = self.runner.pages.borrow_mut();
        notes.is_visual = true;
        let page = observation.answer().and_then(|answer| answer.page.as_ref());
        notes
            .missing
            .extend(page.iter().flat_map(|page| page.missing.iter().cloned()));
    }
}

impl Runner<'_> {
    /// Adds what the probe at `index` has seen of its pages to its `entry`.
    pub async fn describe_pages(&self, index: usize, entry: Option<&mut Tested>) {
        let notes = self.pages.take();
        let Some(entry) = entry.filter(|_| notes.is_visual) else {
            return;
        };
        if let Some(first) = notes
            .missing
            .first()
            .filter(|url| !entry.note.contains(*url))
        {
            let more =
                (notes.missing.len() > 1).then(|| format!(" and {} more", notes.missing.len() - 1));
            entry.note += &format!(
                "; warning: the page could not load {first}{}",
                more.unwrap_or_default()
            );
        }
        let untested = entry
            .claims
            .iter_mut()
            .find(|claim| claim.result == ClaimResult::NotTested);
        if let Some(claim) = untested.filter(|_| entry.result == Verdict::NotTested) {
            let files = match notes.trouble {
                Some(files) => files,
                None => self.drivers.evidence().await,
            };
            let stem = format!("not-tested/{}-", index + 1);
            claim.evidence = files.iter().map(|file| self.attach(&stem, file)).collect();
        }
    }
}
