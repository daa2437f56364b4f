//! A tester's pending undos: one for each step that made something and has an `undo`.

use std::{
    cell::{Cell, RefCell},
    collections::BTreeMap,
    path::Path,
    rc::Rc,
    time::Duration,
};

use fencepost_evidence::FolderError;
use fencepost_specs::{Scope, Spec, Undo};
use indexmap::IndexMap;

use super::journal::{Head, Journal, JournalLine, UndoFacts};
use crate::running::RunOptions;

#[derive(Clone, Debug)]
pub(super) struct PendingUndo {
    /// The case at whose end it is due.
    pub owner: u64,
    pub undo: Undo,
    /// The variables as they were when its step ran.
    pub scope: Scope,
    pub facts: UndoFacts,
}

pub(crate) struct PendingUndos {
    /// By id, which is the order in which they arose.
    pub(super) pending: RefCell<BTreeMap<u64, PendingUndo>>,
    pub(super) journal: RefCell<Journal>,
    /// What could not be removed.
    pub left_behind: CountedNotes,
    /// What may or may not be left, with no way to ask.
    pub doubts: CountedNotes,
    /// What the set-up made and its undo is only assumed to have removed.
    pub assumed: CountedNotes,
    /// The case that ran the set-up.
    pub set_up: Cell<Option<u64>>,
    /// Has a clone for each creation or removal that is under way.
    under_way: Rc<()>,
    pub(super) journalled_cookies: Cell<u64>,
    pub(super) leftovers: LeftoverRecord,
}

/// Where a thing that could not be removed stays on record.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum LeftoverRecord {
    InTheReport,
    /// For `fencepost clean`, which writes no report.
    InTheJournal,
}

/// Notes, each with how often it was made.
#[derive(Default)]
pub(crate) struct CountedNotes(RefCell<IndexMap<String, (String, usize)>>);

impl CountedNotes {
    pub(super) fn add(&self, note: String) {
        self.add_as(note.clone(), note);
    }

    /// Adds `note`. Of the notes of one `sort`, the first stands for all.
    pub(super) fn add_as(&self, sort: String, note: String) {
        self.0.borrow_mut().entry(sort).or_insert((note, 0)).1 += 1;
    }

    pub fn list(&self) -> Vec<String> {
        let counted = |(note, times): &(String, usize)| match times {
            1 => note.clone(),
            _ => format!("{note} ({times} times)"),
        };
        self.0.borrow().values().map(counted).collect()
    }
}

impl PendingUndos {
    pub fn of(spec: &Spec, options: &RunOptions, folder: &Path) -> Self {
        Self::in_journal(
            Journal::new(folder, Head::new(spec, options)),
            LeftoverRecord::InTheReport,
        )
    }

    pub(super) fn in_journal(journal: Journal, leftovers: LeftoverRecord) -> Self {
        let (pending, left_behind, doubts, assumed, set_up, under_way, journalled_cookies) =
            Default::default();
        Self {
            pending,
            journal: RefCell::new(journal),
            left_behind,
            doubts,
            assumed,
            set_up,
            under_way,
            journalled_cookies,
            leftovers,
        }
    }

    pub(super) fn begin(&self) -> Rc<()> {
        Rc::clone(&self.under_way)
    }

    /// Waits a little for a creation that is under way, whose answer holds what its undo needs.
    pub async fn quiet(&self) {
        let quiet = async {
            while Rc::strong_count(&self.under_way) > 1 {
                tokio::time::sleep(Duration::from_millis(10)).await;
            }
        };
        tokio::time::timeout(Duration::from_secs(5), quiet)
            .await
            .ok();
    }

    pub(super) fn get(&self, id: u64) -> Option<PendingUndo> {
        self.pending.borrow().get(&id).cloned()
    }

    /// The ids from `first` on that are `wanted`, newest first.
    pub(super) fn due(&self, first: u64, wanted: impl Fn(&PendingUndo) -> bool) -> Vec<u64> {
        let pending = self.pending.borrow();
        let due = pending.range(first..).rev().filter(|(_, it)| wanted(it));
        due.map(|(id, _)| *id).collect()
    }

    pub(super) fn keep(&self, id: u64, pending: PendingUndo) -> Result<(), FolderError> {
        let line = JournalLine::Owed {
            id,
            facts: pending.facts.clone(),
            undo: pending.undo.to_saved(&pending.scope),
        };
        self.pending.borrow_mut().insert(id, pending);
        self.journal.borrow_mut().append(&line)
    }

    pub(super) fn forget(&self, id: u64) -> Result<(), FolderError> {
        self.pending.borrow_mut().remove(&id);
        self.journal
            .borrow_mut()
            .append(&JournalLine::Settled { id })
    }
}
