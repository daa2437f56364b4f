//! Never leaves a service down: whatever a step stops is owed a start, with or without an `undo`.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
    time::{Duration, Instant},
};

use fencepost_evidence::{Observation, Outcome};
use fencepost_specs::{Action, Names, Operation, Step};
use serde::{Deserialize, Serialize};
use url::{Origin, Url};

use super::debt::{Debt, Existence, Facts, GoneControl};
use crate::running::{Case, Duty, Runner};

/// How long a service that was just restored gets to answer the removals that follow.
const TIME_TO_ANSWER: Duration = Duration::from_secs(20);

/// What paying a debt achieves.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Purpose {
    /// It removes something.
    #[default]
    Removal,
    /// It ends a disturbance, in the way that the spec gives.
    Undo,
    /// It starts a service that may still be stopped after that.
    Safeguard,
}

/// What the testers of a run know about the services that they have disturbed.
#[derive(Debug, Default)]
pub(crate) struct Services {
    down: RefCell<Vec<Down>>,
    last_restored: Cell<Option<Instant>>,
    /// Has a clone for each watch that is running.
    watches: Rc<()>,
}

/// A service that could not be brought back.
#[derive(Clone, Debug)]
pub(crate) struct Down {
    tester: String,
    origin: Option<Origin>,
    pub reason: String,
}

/// A step that can leave a service down, journalled and not answered yet.
pub(crate) struct Safeguard {
    id: u64,
    operation: Operation,
    earlier_changes: usize,
    _under_way: Rc<()>,
}

impl Services {
    /// While the result lives, the time that a service takes to start is being measured.
    pub fn watch(&self) -> Rc<()> {
        Rc::clone(&self.watches)
    }

    pub fn are_watched(&self) -> bool {
        Rc::strong_count(&self.watches) > 1
    }

    pub fn note_down(&self, runner: &Runner<'_>, reason: String) {
        let origin = runner.setting.url.as_ref().map(Url::origin);
        self.down.borrow_mut().push(Down {
            tester: runner.tester.clone(),
            origin,
            reason,
        });
    }

    /// The first service that is down and for which `matters` holds.
    pub fn down(&self, matters: impl Fn(&Down) -> bool) -> Option<String> {
        let down = self.down.borrow();
        down.iter()
            .find(|down| matters(down))
            .map(|down| down.reason.clone())
    }

    /// Whether what this tester probes is down.
    pub fn is_down_for(&self, runner: &Runner<'_>) -> bool {
        self.down(|down| down.is_target_of(runner)).is_some()
    }

    pub(super) fn note_restored(&self) {
        self.last_restored.set(Some(Instant::now()));
    }

    /// Whether a request that gets no answer may have met a service that is still starting.
    pub(super) fn may_be_starting(&self) -> bool {
        self.down.borrow().is_empty()
            && self
                .last_restored
                .get()
                .is_some_and(|at| at.elapsed() < TIME_TO_ANSWER)
    }
}

impl Down {
    /// Whether it was this tester that took it down.
    pub fn is_due_to(&self, runner: &Runner<'_>) -> bool {
        self.tester == runner.tester
    }

    /// Whether it is what this tester probes.
    pub fn is_target_of(&self, runner: &Runner<'_>) -> bool {
        self.is_due_to(runner)
            || runner
                .setting
                .url
                .as_ref()
                .is_some_and(|url| self.origin == Some(url.origin()))
    }
}

impl Safeguard {
    /// Journals the way back before `action` is performed, in case the run dies in the middle of it.
    pub fn announce(case: &Case<'_>, step: &Step, action: &Action) -> Option<Self> {
        let operation = match action {
            Action::Docker(docker) => docker.operation,
            Action::Target(operation) => *operation,
            _ => return None,
        };
        let reverse = operation.reverse().filter(|_| case.duty == Duty::Test)?;
        // Docker goes on stopping a container after its client has died. A start in that time would
        // find it running and do nothing, so the stop is seen through first.
        let way_back = match operation {
            Operation::Restart | Operation::Stop => vec![Operation::Stop, reverse],
            Operation::Down => vec![Operation::Down, reverse],
            _ => vec![reverse],
        };
        let runner = case.runner;
        let earlier_changes = runner.drivers.changes().len();
        let safeguard = Self {
            id: runner.next_id(),
            operation,
            earlier_changes,
            _under_way: runner.debts.begin(),
        };
        safeguard.owe(case, step, &way_back);
        Some(safeguard)
    }

    /// Owes only what it takes to reverse what the step really did.
    pub fn record(self, case: &Case<'_>, step: &Step, observation: &Observation) {
        let runner = case.runner;
        let is_unchanged = runner.drivers.changes().len() == self.earlier_changes;
        match (&observation.outcome, self.operation) {
            (Outcome::NoAnswer(..), _) => {}
            (Outcome::Answer(_), Operation::Restart) => {
                runner.shared.require(runner.debts.forget(self.id))
            }
            _ if is_unchanged => runner.shared.require(runner.debts.forget(self.id)),
            _ => self.owe(case, step, self.operation.reverse().as_slice()),
        }
    }

    fn owe(&self, case: &Case<'_>, step: &Step, operations: &[Operation]) {
        let Some(undo) = step.undo_by(operations, &case.scope) else {
            return;
        };
        let runner = case.runner;
        let facts = Facts {
            what: runner.shared.mask(&format!(
                "what `{}` ({}) took down in `{}`",
                step.summary(),
                step.location(),
                case.probe
            )),
            existence: Existence::Made,
            gone: GoneControl::Unproved,
            unknown: Names::new(),
            cookies: runner.drivers.cookies().to_saved(),
            purpose: Purpose::Safeguard,
        };
        runner.shared.require(runner.debts.keep(
            self.id,
            Debt {
                owner: case.id,
                undo,
                scope: case.scope.clone(),
                facts,
            },
        ));
    }
}
