//! What every kind of probe works with.

use std::{
    cell::{Ref, RefCell},
    collections::HashMap,
};

use fencepost_evidence::Masker;
use fencepost_specs::{Names, Prelude, Promise};
use fencepost_verdicts::Judgement;

use crate::{
    cleanup::PendingUndos,
    running::{BugEvidence, CaseRun, Runner},
};

/// A probe about to be tried.
#[derive(Clone, Copy)]
pub(super) struct ProbeContext<'r> {
    pub runner: &'r Runner<'r>,
    pub undos: &'r PendingUndos,
    pub notes: &'r ProbeNotes,
    pub name: &'r str,
    pub prelude: &'r Prelude,
    pub promise: &'r Promise,
}

/// What outlives a probe, even one that is interrupted.
#[derive(Default)]
pub(crate) struct ProbeNotes {
    /// What a bug would show, by the line of its exchange.
    evidence: RefCell<HashMap<u64, BugEvidence>>,
    checkpoint: RefCell<Option<Judgement>>,
    /// The files that show each of its bugs.
    files: RefCell<Vec<String>>,
}

impl<'r> ProbeContext<'r> {
    pub fn case(&self, label: impl Into<String>) -> CaseRun<'r> {
        CaseRun::open(self.runner, self.undos, self.name, label.into())
    }

    pub fn masker(&self) -> Ref<'r, Masker> {
        self.runner.shared.masker.borrow()
    }

    /// The variables that hold the value under test.
    pub fn carriers(&self) -> Names {
        self.prelude
            .vars
            .with_derived(["value", "n"].map(str::to_owned).into())
    }

    /// Keeps the verdicts so far, in case the probe is interrupted.
    pub fn checkpoint(&self, judgement: Judgement) {
        self.notes
            .checkpoint
            .replace(Some(judgement.covering(self.prelude, self.promise)));
    }
}

impl ProbeNotes {
    pub(super) fn keep(&self, evidence: BugEvidence) {
        self.evidence
            .borrow_mut()
            .insert(evidence.exchange.line, evidence);
    }

    /// Drops the evidence of each line from `first` on that is not `wanted`.
    pub(super) fn forget(&self, first: u64, wanted: impl Fn(u64) -> bool) {
        self.evidence
            .borrow_mut()
            .retain(|line, _| *line < first || wanted(*line));
    }

    pub fn evidence(&self, line: u64) -> Option<BugEvidence> {
        self.evidence.borrow().get(&line).cloned()
    }

    pub(super) fn attach(&self, file: String) {
        self.files.borrow_mut().push(file);
    }

    pub fn files(&self) -> Vec<String> {
        self.files.borrow().clone()
    }

    pub fn take_checkpoint(&self) -> Option<Judgement> {
        self.checkpoint.take()
    }
}
