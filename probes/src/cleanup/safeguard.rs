//! Never leaves a service down: whatever a step stops gets a pending start, with or without an `undo`.

use fencepost_evidence::{Observation, Outcome};
use fencepost_specs::{Action, Names, Operation, Step};
use fencepost_verdicts::cleanup::{Existence, GoneControl};

use super::{
    journal::UndoFacts,
    pending::{PendingUndo, PendingUndos},
};
use crate::running::{CaseRun, Journalled, UndoPurpose};

/// A step, and the containers that it takes down if those are only a part of what it names.
type Disturbing<'s> = (&'s Step, Option<&'s [String]>);

/// Journals the way back before `action` is performed, in case the run dies in the middle of it.
pub(super) fn announce(
    undos: &PendingUndos,
    case: &CaseRun<'_>,
    step: Disturbing<'_>,
    action: &Action,
) -> Option<(u64, Operation)> {
    let operation = match action {
        Action::Docker(docker) => docker.operation,
        Action::Target(operation) => *operation,
        _ => return None,
    };
    let reverse = operation.reverse()?;
    // Docker goes on stopping a container after its client has died. A start in that time would
    // find it running and do nothing, so the stop is seen through first.
    let way_back = match operation {
        Operation::Restart | Operation::Stop => vec![Operation::Stop, reverse],
        Operation::Down => vec![Operation::Down, reverse],
        _ => vec![reverse],
    };
    let id = case.runner.next_id();
    keep(undos, id, case, step, &way_back);
    Some((id, operation))
}

/// Keeps only what it takes to reverse what the step really did.
pub(super) fn record(
    undos: &PendingUndos,
    case: &CaseRun<'_>,
    step: &Step,
    journalled: &Journalled,
    observation: &Observation,
) {
    let (runner, Some((id, operation))) = (case.runner, journalled.safeguard) else {
        return;
    };
    let is_unchanged = runner.drivers.changes().len() == journalled.earlier_changes;
    match (&observation.outcome, operation) {
        (Outcome::NoAnswer(..), _) => {}
        (Outcome::Answer(_), Operation::Restart) => runner.shared.require(undos.forget(id)),
        _ if is_unchanged => runner.shared.require(undos.forget(id)),
        _ => keep(
            undos,
            id,
            case,
            (step, journalled.containers.as_deref()),
            operation.reverse().as_slice(),
        ),
    }
}

fn keep(
    undos: &PendingUndos,
    id: u64,
    case: &CaseRun<'_>,
    (step, containers): Disturbing<'_>,
    operations: &[Operation],
) {
    let undo = match containers {
        Some(containers) => step.undo_for(containers, operations, &case.scope),
        None => step.undo_by(operations, &case.scope),
    };
    let Some(undo) = undo else {
        return;
    };
    let runner = case.runner;
    let what = format!(
        "what `{}` ({}) took down in `{}`",
        step.summary(),
        step.location(),
        case.probe
    );
    let facts = UndoFacts {
        what: runner.shared.mask(&what),
        existence: Existence::Made,
        gone: GoneControl::Unproved,
        media_type: None,
        unknown: Names::new(),
        cookies: runner.drivers.cookies().to_saved(),
        purpose: UndoPurpose::Safeguard,
    };
    let pending = PendingUndo {
        owner: case.id,
        undo,
        scope: case.scope.clone(),
        facts,
    };
    runner.shared.require(undos.keep(id, pending));
}
