//! Runs pending undos, and asks `gone` whether each has worked.

use std::{collections::HashMap, time::Duration};

use fencepost_specs::{Step, Steps};
use fencepost_verdicts::cleanup::{Existence, GoneControl, RemovalVerdict, UndoResult, removal};

use super::pending::{LeftoverRecord, PendingUndo, PendingUndos};
use crate::running::{CaseRun, Duty, Polling, Runner, StepOptions, UndoPurpose};

impl PendingUndos {
    /// Runs the undos of `case`, newest first. What must wait stays for the end of the run.
    pub(super) async fn run_those_of(&self, case: &CaseRun<'_>) {
        for id in self.due(case.id, |it| {
            it.owner == case.id && !must_wait(case.runner, it)
        }) {
            self.run_undo(case.runner, id).await;
            self.await_services(case).await;
        }
        self.await_services(case).await;
    }

    /// Waits for the containers that `case` has restarted, unless an outage is timing them.
    async fn await_services(&self, case: &CaseRun<'_>) {
        if case.runner.has_changed_containers()
            && case.purpose != UndoPurpose::Undo
            && self
                .due(0, |it| it.facts.purpose != UndoPurpose::Removal)
                .is_empty()
        {
            Box::pin(case.runner.await_containers()).await;
        }
    }

    /// Ends the disturbance that `case` has made, in the way that the spec gives.
    pub async fn end_disturbance(&self, case: &CaseRun<'_>) -> Result<(), String> {
        for id in self.due(case.id, |it| {
            it.owner == case.id && it.facts.purpose == UndoPurpose::Undo
        }) {
            if let RemovalVerdict::Left(note) | RemovalVerdict::Postponed(note) =
                self.run_undo(case.runner, id).await
            {
                return Err(note);
            }
        }
        Ok(())
    }

    /// Brings back what is still down. Nothing can be removed from a service before that.
    pub async fn restore_services(&self, runner: &Runner<'_>) {
        for id in self.due(0, |it| it.facts.purpose != UndoPurpose::Removal) {
            self.run_undo(runner, id).await;
        }
    }

    /// Runs every undo, newest first, and removes the journal unless something must wait.
    pub async fn run_all(&self, runner: &Runner<'_>) {
        // Thousands of writes may be pending, and a service that is down may take its time over each.
        let mut unanswered = HashMap::new();
        for id in self.due(0, |_| true) {
            let Some(pending) = self.get(id) else {
                continue;
            };
            let sort = (pending.owner, pending.undo.steps.last().map(Step::summary));
            if let Some(note) = unanswered
                .get(&sort)
                .filter(|_| must_wait(runner, &pending))
            {
                self.left_behind.add(String::clone(note));
                continue;
            }
            let mut verdict = self.run_undo(runner, id).await;
            while matches!(verdict, RemovalVerdict::Postponed(_))
                && runner.shared.services.may_be_starting()
            {
                tokio::time::sleep(Duration::from_millis(250)).await;
                verdict = self.run_undo(runner, id).await;
            }
            if let RemovalVerdict::Postponed(note) = verdict {
                let note = format!("{note}; `fencepost clean` tries again");
                self.left_behind.add(note.clone());
                unanswered.insert(sort, note);
            }
        }
        let is_the_record =
            self.leftovers == LeftoverRecord::InTheJournal && !self.unremoved().is_empty();
        if self.pending.borrow().is_empty() && !is_the_record {
            runner.shared.require(self.journal.borrow_mut().remove());
        }
    }

    /// What is left, or may be.
    pub(super) fn unremoved(&self) -> Vec<String> {
        [self.left_behind.list(), self.doubts.list()].concat()
    }

    /// Runs an undo, and forgets it unless it is postponed. A reason in the result names its step.
    async fn run_undo(&self, runner: &Runner<'_>, id: u64) -> RemovalVerdict {
        use RemovalVerdict::{Assumed, Doubtful, Left, Postponed, Removed};
        let Some(pending) = self.get(id) else {
            return Removed;
        };
        let _under_way = self.begin();
        let what = &pending.facts.what;
        let verdict = match run_with_own_cookies(runner, &pending).await {
            Left(reason) => Left(format!("{what}: {reason}")),
            Postponed(reason) => Postponed(format!("{what}: {reason}")),
            other => other,
        };
        match (pending.facts.purpose, &verdict) {
            (UndoPurpose::Safeguard, Left(note) | Postponed(note)) => {
                runner.note_service_down(format!("fencepost could not restore {note}"))
            }
            (UndoPurpose::Safeguard | UndoPurpose::Undo, Removed | Assumed) => {
                runner.shared.services.note_restored()
            }
            _ => {}
        }
        // A step that runs often gets one note. A journal does not say where each step stood.
        let origin = match (self.leftovers, pending.undo.steps.last()) {
            (LeftoverRecord::InTheReport, Some(step)) => {
                format!("{} {:?}", step.location(), step.location().span())
            }
            _ => what.clone(),
        };
        match &verdict {
            Left(note) => self.left_behind.add(note.clone()),
            Postponed(_) => return verdict,
            Doubtful(reason) => {
                let note = format!("{what} may be left: {reason}");
                self.doubts.add_as(format!("{origin} {reason}"), note)
            }
            // A probe's own undos are among its claims.
            Assumed
                if self.set_up.get() == Some(pending.owner)
                    && pending.undo.steps.iter().any(Step::has_route) =>
            {
                self.assumed.add_as(origin, what.clone())
            }
            _ => {}
        }
        if self.leftovers == LeftoverRecord::InTheJournal
            && matches!(verdict, Left(_) | Doubtful(_))
        {
            self.pending.borrow_mut().remove(&id);
        } else {
            runner.shared.require(self.forget(id));
        }
        verdict
    }
}

/// Whether `pending` is a removal from a service that is known to be down.
fn must_wait(runner: &Runner<'_>, pending: &PendingUndo) -> bool {
    pending.facts.purpose == UndoPurpose::Removal && runner.target_down().is_some()
}

/// Tries as whoever was signed in when the step ran, then, as sessions get renewed, as whoever is now.
async fn run_with_own_cookies(runner: &Runner<'_>, pending: &PendingUndo) -> RemovalVerdict {
    let cookies = runner.drivers.cookies();
    let present = cookies.to_saved();
    cookies.overlay(&pending.facts.cookies);
    if cookies.to_saved() == present {
        return run(runner, pending.clone()).await;
    }
    let verdict = run(runner, pending.clone()).await;
    cookies.restore(&present);
    match verdict {
        RemovalVerdict::Left(_) => run(runner, pending.clone()).await,
        verdict => verdict,
    }
}

async fn run(runner: &Runner<'_>, mut pending: PendingUndo) -> RemovalVerdict {
    if pending.facts.gone == GoneControl::Unproved && pending.facts.existence == Existence::Made {
        try_gone_control(runner, &mut pending, "clean-up").await;
    }
    let PendingUndo { undo, facts, .. } = &pending;
    let needed = &undo.steps.sent_names() - &undo.steps.captured();
    let mut case = cleaning_case(runner, &pending, "clean-up", "undo");
    let undone = match facts.unknown.intersection(&needed).next() {
        Some(name) => {
            UndoResult::Unsent(format!("it needs `{name}`, which the answer did not give"))
        }
        None => send(&mut case, &undo.steps, None).await,
    };
    case.label = "gone".to_owned();
    let gone = match &undo.gone {
        Some(gone) if !matches!(undone, UndoResult::Unsent(_)) => {
            Some(send(&mut case, gone, facts.media_type.as_deref()).await)
        }
        _ => None,
    };
    removal(facts.existence, facts.gone, &undone, gone.as_ref())
}

/// Asks `gone` while the thing exists.
pub(super) async fn try_gone_control(runner: &Runner<'_>, pending: &mut PendingUndo, probe: &str) {
    let Some(gone) = &pending.undo.gone else {
        return;
    };
    let options = StepOptions {
        polling: Polling::Never,
        ..StepOptions::default()
    };
    let mut case = cleaning_case(runner, pending, probe, "control of gone");
    if let Ok(result) = case.send(gone, &options).await {
        pending.facts.gone = GoneControl::of(&UndoResult::of(
            &result,
            None,
            &runner.shared.masker.borrow(),
        ));
        pending.facts.media_type = result.observation.answer().and_then(|it| it.media_type());
    }
}

fn cleaning_case<'r>(
    runner: &'r Runner<'r>,
    pending: &PendingUndo,
    probe: &'r str,
    label: &str,
) -> CaseRun<'r> {
    let mut case = CaseRun::new(runner, probe, label.to_owned(), pending.scope.clone());
    case.duty = Duty::CleanUp;
    case
}

async fn send(case: &mut CaseRun<'_>, steps: &Steps, usual_media_type: Option<&str>) -> UndoResult {
    match case.send(steps, &StepOptions::default()).await {
        Ok(result) => UndoResult::of(
            &result,
            usual_media_type,
            &case.runner.shared.masker.borrow(),
        ),
        Err(error) => error.into(),
    }
}
