//! The controls of an assignment. Its own spec is the first script to be graded: a fault that even the spec does not
//! notice was never planted, and a `clean` that holds beside the spec's own data can see nothing.

use fencepost_evidence::{Tested, Verdict};
use fencepost_specs::Assignment;
use fencepost_verdicts::grade::{AppRecord, Leftovers};
use url::Url;

use super::{AppCopy, Coursework, FreshApp, Plant, selection};
use crate::{Interrupt, Plan, RunOptions, guards::Tried};

impl Coursework {
    /// An error says how the assignment is broken.
    pub(super) async fn try_out(&mut self, assignment: &Assignment) -> Result<(), String> {
        let healthy = self.pass_on_the_healthy_app().await?;
        if assignment.clean.is_some() {
            self.require_a_clean_start().await?;
            let look = async |app: &FreshApp<'_>| app.leftovers_of_set_up().await;
            self.in_use = Some(
                match self.healthy.with_fresh_app(&self.options, look).await? {
                    found @ Leftovers::Found(_) => found,
                    Leftovers::Unknown(reason) => {
                        return Err(format!("`clean` shows nothing after the set-up: {reason}"));
                    }
                    Leftovers::None => {
                        return Err("`clean` holds even while the spec's own set-up exists, so it could never say no. \
                                Make it look at something that [[setup]] creates"
                        .to_owned());
                    }
                },
            );
        }
        for at in 0..self.plants.len() {
            let seen = self.fail_under(at, &healthy).await?;
            if let Some((fault, Plant::InSource(..))) =
                self.rubric.faults.get_mut(at).zip(self.plants.get(at))
            {
                fault.hint = format!("The assignment's own test found this: {seen}");
            }
        }
        Ok(())
    }

    async fn pass_on_the_healthy_app(&mut self) -> Result<AppRecord, String> {
        let only = &self.options.only;
        let through_proxy =
            async |url: &Url, copy: &AppCopy| self.run_spec(copy, Some(url), only).await;
        let (entries, record, replies) = self.run_behind_proxy(None, through_proxy).await?;
        if let Some(miss) = first_miss(&entries?) {
            let direct = self
                .run_spec(&self.healthy.again().await?, None, only)
                .await?;
            return Err(match first_miss(&direct) {
                Some(miss) => {
                    format!("its own spec does not pass ({miss}). `fencepost run` shows more")
                }
                None => format!(
                    "its own spec passes, but not behind the proxy that plants faults ({miss})"
                ),
            });
        }
        if let Some(case) = self.rubric.unsent(&record).first() {
            return Err(format!(
                "the proxy did not find the case {case} among the spec's own requests"
            ));
        }
        self.replies = replies;
        Ok(record)
    }

    /// What the spec says under the fault at `at`, which must be a fail.
    async fn fail_under(&self, at: usize, healthy: &AppRecord) -> Result<String, String> {
        let (fault, plant) = self
            .rubric
            .faults
            .get(at)
            .zip(self.plants.get(at))
            .ok_or("there is no such fault")?;
        let (probe, help) = match plant {
            Plant::InProxy(edge, _) => {
                (&edge.probe, "The proxy cannot plant that fault in this app")
            }
            Plant::InSource(probe, _) => (probe, "`fencepost guards` shows more"),
        };
        let client = async |url: &Url, copy: &AppCopy| {
            self.run_spec(copy, Some(url), std::slice::from_ref(probe))
                .await
        };
        let tried = match self.run_behind_proxy(Some((at, healthy)), client).await {
            Ok((Ok(entries), ..)) => Tried::of_probe(probe, &Vec::from_iter(&entries)),
            Ok((Err(reason), ..)) | Err(reason) => Tried::Unproved(reason),
        };
        match tried {
            Tried::Failed(seen) => Ok(seen),
            Tried::Passed => Err(format!(
                "its own spec still passes under the fault {}. {help}",
                fault.name
            )),
            Tried::Unproved(why) => Err(format!(
                "its own spec proves nothing under the fault {} ({why}). {help}",
                fault.name
            )),
        }
    }

    /// Runs the probes in `only` at `url`, or else on an app that the spec starts in `copy`.
    async fn run_spec(
        &self,
        copy: &AppCopy,
        url: Option<&Url>,
        only: &[String],
    ) -> Result<Vec<Tested>, String> {
        let (spec, run) = copy.load(&self.options, url)?;
        let plan =
            Plan::new(&run, vec![spec], &selection(only)).map_err(|error| error.to_string())?;
        let options = RunOptions {
            out: copy.evidence(),
            ..RunOptions::default()
        };
        let outcome = crate::run(&plan, &options, &Interrupt::new(), &|_| {}).await;
        let testers = outcome
            .map_err(|error| error.to_string())?
            .testers
            .into_iter();
        Ok(testers.flat_map(|tester| tester.report.tested).collect())
    }
}

/// An entry that the run was not meant to test is no miss.
fn first_miss(entries: &[Tested]) -> Option<String> {
    let miss = entries
        .iter()
        .find(|it| it.result != Verdict::Pass && it.intent == Default::default())?;
    Some(format!("{}: {}", miss.what, miss.note))
}
