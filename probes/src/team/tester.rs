//! One spec at work: its set-up, its probes one at a time, and its clean-up.

use std::{
    cell::RefCell,
    future::Future,
    path::PathBuf,
    rc::Rc,
    time::{Duration, Instant},
};

use fencepost_drivers::TargetLog;
use fencepost_evidence::{Attachment, Folder, FolderError, Report};
use fencepost_specs::{Probe, Spec};
use fencepost_verdicts::Judgement;

use super::{
    bug_log,
    record::{BugSource, RunEnding, TesterRecord, blank},
};
use crate::{
    cleanup::PendingUndos,
    kinds::{self, ProbeNotes},
    plan::Plan,
    running::{CaseRun, History, RunState, Runner, Targets},
};

/// The pause before a probe is run again, if it may have met a container that is still starting.
const PAUSE: Duration = Duration::from_secs(1);

/// One tester's results.
#[derive(Debug)]
pub struct Finished {
    /// Its report, masked.
    pub report: Report,
    /// Where its evidence is.
    pub folder: PathBuf,
}

pub(super) struct Tester<'a> {
    pub spec: &'a Spec,
    plan: &'a Plan,
    runner: Runner<'a>,
    undos: PendingUndos,
    record: RefCell<TesterRecord>,
    /// Why none of its probes can be tried.
    given_up: RefCell<Option<String>>,
}

impl<'a> Tester<'a> {
    pub fn new(
        plan: &'a Plan,
        spec: &'a Spec,
        shared: &'a RunState<'a>,
        targets: &Targets,
    ) -> Result<Self, FolderError> {
        let folder = Folder::create(&shared.options.out, &spec.tester, plan.run())?;
        let undos = PendingUndos::of(spec, shared.options, folder.path());
        let mut runner = Runner::new(shared, &spec.tester, &spec.setting, Some(folder));
        runner.target_log =
            TargetLog::of(&spec.setting, targets.of(&spec.setting).as_deref()).map(Rc::new);
        (shared.target_logs.borrow_mut()).extend(runner.target_log.clone());
        runner.scope.replace(spec.scope.clone());
        let mut record = TesterRecord::new(spec, plan, &runner);
        record.add_untested(plan.untested(spec), &runner);
        Ok(Self {
            spec,
            plan,
            runner,
            undos,
            record: RefCell::new(record),
            given_up: RefCell::default(),
        })
    }

    pub async fn set_up(&self, targets: &Targets) {
        let set_up = async {
            targets.start(&self.runner, &self.spec.setting).await?;
            self.runner.history.replace(History::for_spec(self.spec));
            // This case is never ended: what it makes lasts until the run's clean-up.
            let mut case = CaseRun::open(&self.runner, &self.undos, "set-up", String::new());
            self.undos.set_up.set(Some(case.id));
            let done = case.help(&self.spec.setup).await;
            self.runner.scope.replace(case.scope);
            self.record.borrow_mut().set_up = case.replay;
            done.map_err(|error| format!("the set-up failed: {}", error.reason))
        };
        if let Some(Err(reason)) = self.unless_interrupted(set_up).await {
            self.give_up(reason);
        }
    }

    /// Makes every probe from now on `not tested`, for `reason`.
    pub fn give_up(&self, reason: String) {
        self.given_up.borrow_mut().get_or_insert(reason);
    }

    pub async fn probe(&self, index: usize) {
        let Some(probe) = self.spec.probes.get(index) else {
            return;
        };
        let (started, log_start) = (Instant::now(), self.runner.log_mark());
        let (runner, notes) = (&self.runner, ProbeNotes::default());
        let other_outage = runner.shared.services.down(|_| true);
        let given_up = self.given_up.borrow().clone().or(runner.target_down());
        let judgement = match given_up {
            Some(reason) => Some(kinds::not_tested(probe, &runner.scope.borrow(), reason)),
            None => {
                self.unless_interrupted(self.run_when_ready(probe, &notes))
                    .await
            }
        };
        // A fail that has been seen stays, whatever becomes of the search after it.
        if let Some(mut judgement) =
            judgement.or_else(|| notes.take_checkpoint().filter(Judgement::is_broken))
        {
            other_outage
                .iter()
                .for_each(|reason| judgement.excuse(reason));
            let mut result = judgement.result(&blank(probe), &self.plan.assumptions(probe));
            runner
                .describe_pages(index, result.entries.first_mut())
                .await;
            let took = started.elapsed();
            let mut bugs = Vec::new();
            for breach in std::mem::take(&mut result.breaches) {
                let evidence = breach.exchange.and_then(|line| notes.evidence(line));
                let of_probe = log_start
                    .zip(runner.log_mark())
                    .map(|(start, end)| start..end);
                let stretch = evidence.as_ref().and_then(|it| it.log.clone()).or(of_probe);
                let log = bug_log::read(runner, stretch.filter(|_| probe.kind() != "log")).await;
                let files = notes.files();
                bugs.push(BugSource {
                    breach,
                    evidence,
                    log,
                    files,
                });
            }
            (self.record.borrow_mut()).add(index, probe, result, bugs, took, runner);
        }
    }

    /// Runs `probe`. A container can be running before its program is ready, and nothing need show that.
    /// So for a while after a start, a probe that meets a failure is not yet held against the app.
    async fn run_when_ready(&self, probe: &Probe, notes: &ProbeNotes) -> Judgement {
        let (runner, services) = (&self.runner, &self.runner.shared.services);
        loop {
            let (is_early, failures) = (
                services.may_have_starting_containers(),
                runner.failures.get(),
            );
            let mut judgement = kinds::run(runner, &self.undos, probe, notes).await;
            if runner.has_changed_containers() {
                runner.await_containers().await;
            }
            let disturbs = probe.uses.disturbs_services() || probe.kind() == "outage";
            let met_failure = runner.failures.get() > failures;
            if !is_early || !met_failure || judgement.has_held() || disturbs {
                return judgement;
            }
            if !probe.uses.spends.is_empty() || probe.kind() == "budget" {
                judgement.excuse("a container had only just been started");
                return judgement;
            }
            notes.take_checkpoint();
            tokio::time::sleep(PAUSE).await;
        }
    }

    async fn unless_interrupted<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        let interrupted = async {
            self.runner.shared.interrupt.cancelled().await;
            self.undos.quiet().await;
        };
        let done = tokio::select! {
            biased;
            () = interrupted => None,
            done = work => Some(done),
        };
        self.runner.drivers.release_display().await;
        done
    }

    pub fn save_progress(&self) {
        self.record
            .borrow_mut()
            .save_if_due(&self.runner, &self.undos);
    }

    pub async fn restore(&self) {
        self.undos.restore_services(&self.runner).await;
    }

    pub async fn clean_up(&self) {
        self.runner.announce("clean-up", "");
        self.undos.run_all(&self.runner).await;
        self.runner.drivers.close().await;
    }

    pub fn finish(&self, ending: RunEnding, targets: &Targets) -> Finished {
        if let Some(target) = targets.of(&self.spec.setting) {
            self.runner.attach(
                "",
                &Attachment::Text {
                    name: "target.log".to_owned(),
                    text: target.output(),
                },
            );
        }
        let report = self
            .record
            .borrow_mut()
            .finish(ending, &self.runner, &self.undos);
        let folder = self
            .runner
            .folder
            .as_ref()
            .map(|folder| folder.borrow().path().to_owned());
        Finished {
            report,
            folder: folder.unwrap_or_default(),
        }
    }
}
