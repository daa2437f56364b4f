//! One spec at work: its set-up, its probes one at a time, and its clean-up.

use std::{cell::RefCell, future::Future, time::Instant};

use fencepost_evidence::{Attachment, Folder, FolderError};
use fencepost_specs::Spec;

use super::{
    Finished, Targets,
    record::{Ending, Record},
};
use crate::{
    Plan,
    cleanup::{self, Debts},
    finding::Entry,
    kinds,
    running::{Runner, Shared},
};

pub(super) struct Tester<'a> {
    pub spec: &'a Spec,
    runner: Runner<'a>,
    record: RefCell<Record>,
    /// Why none of its probes can be tried.
    obstacle: RefCell<Option<String>>,
}

impl<'a> Tester<'a> {
    pub fn new(
        plan: &'a Plan,
        spec: &'a Spec,
        shared: &'a Shared<'a>,
    ) -> Result<Self, FolderError> {
        let folder = Folder::create(&shared.options.out, &spec.tester, plan.run())?;
        let debts = Debts::of(spec, shared.options, folder.path());
        let runner = Runner::new(shared, &spec.tester, &spec.setting, Some(folder), debts);
        runner.scope.replace(spec.scope.clone());
        let mut record = Record::new(spec, plan, &runner);
        record.add_untested(plan.untested(spec), &runner);
        Ok(Self {
            spec,
            runner,
            record: RefCell::new(record),
            obstacle: RefCell::default(),
        })
    }

    pub async fn set_up(&self, targets: &Targets) {
        let set_up = async {
            targets.start(&self.runner, &self.spec.setting).await?;
            // This case is never ended: what it makes lasts until the run's clean-up.
            let mut case = self.runner.case("set-up", "");
            let done = case.help(&self.spec.setup).await;
            self.runner.scope.replace(case.scope);
            self.record.borrow_mut().set_up = case.replay;
            done.map_err(|obstacle| format!("the set-up failed: {}", obstacle.reason))
        };
        if let Some(Err(reason)) = self.unless_interrupted(set_up).await {
            self.give_up(reason);
        }
    }

    /// Makes every probe from now on `not tested`, for `reason`.
    pub fn give_up(&self, reason: String) {
        self.obstacle.borrow_mut().get_or_insert(reason);
    }

    pub async fn probe(&self, index: usize) {
        let Some(probe) = self.spec.probes.get(index) else {
            return;
        };
        let started = Instant::now();
        let services = &self.runner.shared.services;
        let own_outage = services.down(|down| down.is_target_of(&self.runner));
        let other_outage = services.down(|_| true);
        let obstacle = self.obstacle.borrow().clone().or(own_outage);
        let finding = match obstacle {
            Some(reason) => Some(Entry::not_tested(reason).into()),
            None => {
                self.unless_interrupted(kinds::run(&self.runner, probe))
                    .await
            }
        };
        if let Some(mut finding) = finding {
            other_outage
                .iter()
                .for_each(|reason| finding.excuse(reason));
            self.record
                .borrow_mut()
                .add(index, probe, finding, started.elapsed(), &self.runner);
        }
    }

    async fn unless_interrupted<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        let interrupted = async {
            self.runner.shared.interrupt.cancelled().await;
            self.runner.debts.quiet().await;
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
        self.record.borrow_mut().save_if_due(&self.runner);
    }

    pub async fn restore(&self) {
        cleanup::restore_all(&self.runner).await;
    }

    pub async fn clean_up(&self) {
        self.runner.case("clean-up", "");
        cleanup::settle_all(&self.runner).await;
        self.runner.drivers.close().await;
    }

    pub fn finish(&self, ending: Ending, targets: &Targets) -> Finished {
        if let Some(target) = targets.of(&self.spec.setting) {
            self.runner.attach(
                "",
                &Attachment::Text {
                    name: "target.log".to_owned(),
                    text: target.output(),
                },
            );
        }
        let report = self.record.borrow_mut().finish(ending, &self.runner);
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
