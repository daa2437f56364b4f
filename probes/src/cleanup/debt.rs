//! What a tester owes: one debt for each step that made something and has an `undo`.

use std::{
    cell::{Cell, RefCell},
    collections::BTreeMap,
    path::Path,
    rc::Rc,
    time::Duration,
};

use fencepost_evidence::{Class, Exchange, FolderError, Observation, Outcome, Silence};
use fencepost_specs::{Driver, Names, Scope, Spec, Step, Undo};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::{
    journal::{Head, Journal, Record},
    restore::Purpose,
    settle,
};
use crate::{
    RunOptions,
    running::{Case, Duty, Runner},
};

#[derive(Clone, Debug)]
pub(super) struct Debt {
    /// The case at whose end it is due.
    pub owner: u64,
    pub undo: Undo,
    /// The variables of the moment when it arose.
    pub scope: Scope,
    pub facts: Facts,
}

/// What a journal keeps of a debt besides its steps and variables.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Facts {
    /// The step that made it, in words and masked.
    pub what: String,
    pub existence: Existence,
    pub gone: GoneControl,
    /// The step's own captures that found nothing. No other value may stand in for them.
    pub unknown: Names,
    /// The cookies of the moment when it arose.
    pub cookies: Json,
    #[serde(default)]
    pub purpose: Purpose,
}

/// How sure it is that the step made something.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Existence {
    /// The step succeeded.
    Made,
    /// It got no answer, or was under way when the run died.
    Unanswered,
    /// It crashed.
    Crashed,
    /// It succeeded by its status, and the spec reads that answer as a refusal.
    Refused,
}

/// Whether `gone` has shown that it can say no.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum GoneControl {
    SaidNo,
    Unproved,
}

pub(crate) struct Debts {
    /// By id, which is the order in which they arose.
    pub(super) owed: RefCell<BTreeMap<u64, Debt>>,
    pub(super) journal: RefCell<Journal>,
    /// What could not be removed, with how often.
    pub(super) left_behind: RefCell<IndexMap<String, usize>>,
    /// What may or may not be left, with no way to ask.
    pub(super) doubts: RefCell<IndexMap<String, usize>>,
    /// Has a clone for each creation or removal that is under way.
    under_way: Rc<()>,
    journalled_cookies: Cell<u64>,
}

/// A step with an undo that has been journalled and not answered yet.
pub(crate) struct Pending {
    id: u64,
    _under_way: Rc<()>,
}

impl Debts {
    pub fn of(spec: &Spec, options: &RunOptions, folder: &Path) -> Self {
        Self::in_journal(Journal::new(folder, Head::new(spec, options)))
    }

    pub(super) fn in_journal(journal: Journal) -> Self {
        let (owed, left_behind, doubts, under_way, journalled_cookies) = Default::default();
        Self {
            owed,
            journal: RefCell::new(journal),
            left_behind,
            doubts,
            under_way,
            journalled_cookies,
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

    /// The ids of the debts that are `wanted`, newest first.
    pub(super) fn due(&self, wanted: impl Fn(&Debt) -> bool) -> Vec<u64> {
        let owed = self.owed.borrow();
        owed.iter()
            .rev()
            .filter(|(_, debt)| wanted(debt))
            .map(|(id, _)| *id)
            .collect()
    }

    /// Notes that the answer which made `debt` was a refusal after all.
    pub fn doubt(&self, debt: Option<u64>) {
        let mut owed = self.owed.borrow_mut();
        if let Some(debt) = debt.and_then(|id| owed.get_mut(&id)) {
            debt.facts.existence = Existence::Refused;
        }
    }

    /// What is left behind or not proved gone.
    pub fn left_behind(&self) -> Vec<String> {
        counted(&self.left_behind.borrow())
    }

    /// What may be left, with no way to ask.
    pub fn doubts(&self) -> Vec<String> {
        counted(&self.doubts.borrow())
    }

    pub(super) fn keep(&self, id: u64, debt: Debt) -> Result<(), FolderError> {
        let record = Record::Owed {
            id,
            facts: debt.facts.clone(),
            undo: debt.undo.to_saved(&debt.scope),
        };
        self.owed.borrow_mut().insert(id, debt);
        self.journal.borrow_mut().append(&record)
    }

    pub(super) fn forget(&self, id: u64) -> Result<(), FolderError> {
        self.owed.borrow_mut().remove(&id);
        self.journal.borrow_mut().append(&Record::Settled { id })
    }
}

fn counted(notes: &IndexMap<String, usize>) -> Vec<String> {
    notes
        .iter()
        .map(|(note, times)| {
            if *times > 1 {
                format!("{note} ({times} times)")
            } else {
                note.clone()
            }
        })
        .collect()
}

/// Journals the undo of `step` before the step is sent, in case the run dies waiting for the answer.
pub(crate) fn announce(case: &Case<'_>, step: &Step) -> Option<Pending> {
    let undo = step.undo.clone().filter(|_| case.duty == Duty::Test)?;
    let runner = case.runner;
    let unknown: Names = step.captures.iter().map(|(name, _)| name.clone()).collect();
    let mut scope = case.scope.clone();
    unknown.iter().for_each(|name| scope.remove(name));
    let facts = Facts {
        what: runner.shared.mask(&format!(
            "what `{}` ({}) made in {}",
            step.summary(),
            step.location(),
            case.probe
        )),
        existence: Existence::Unanswered,
        gone: GoneControl::Unproved,
        unknown,
        cookies: runner.drivers.cookies().to_saved(),
        purpose: case.purpose,
    };
    let id = runner.next_id();
    runner.shared.require(runner.debts.keep(
        id,
        Debt {
            owner: case.id,
            undo,
            scope,
            facts,
        },
    ));
    Some(Pending {
        id,
        _under_way: runner.debts.begin(),
    })
}

/// Brings the debts up to date with a step's answer, and gives the id of the step's own.
pub(crate) async fn record(
    case: &Case<'_>,
    step: &Step,
    pending: Option<Pending>,
    observation: &Observation,
    exchange: &Exchange,
) -> Option<u64> {
    let runner = case.runner;
    if case.duty == Duty::CleanUp {
        return None;
    }
    pass_on_captures(case, step, pending.as_ref().map(|pending| pending.id));
    journal_cookies(runner);
    let id = pending.as_ref()?.id;
    let mut debt = runner.debts.owed.borrow().get(&id)?.clone();
    let sent = exchange
        .sent
        .body
        .iter()
        .fold(exchange.sent.action.clone(), |action, body| {
            format!("{action} {}", body.head)
        });
    let captured = step
        .captures
        .iter()
        .filter(|(name, _)| !runner.shared.masker.borrow().is_secret_name(name));
    let captured = captured
        .filter(|_| observation.class() == Some(Class::Succeeded))
        .filter_map(|(name, _)| Some(format!(", {name} = {}", case.scope.get(name)?)));
    let (sent, captured) = (
        runner.shared.quote(&sent),
        runner.shared.quote(&captured.collect::<String>()),
    );
    debt.facts.what = format!("what `{sent}` made ({}{captured})", step.location());
    debt.facts.existence = match &observation.outcome {
        Outcome::Answer(answer) if answer.class == Class::Succeeded => Existence::Made,
        Outcome::Answer(answer) if answer.class == Class::Crashed => Existence::Crashed,
        // The step itself got a redirect, and only the page that it led to said no.
        Outcome::Answer(answer) if answer.redirects > answer.resends => Existence::Refused,
        // A script that fails may have stopped half of the service first.
        Outcome::Answer(_) if case.purpose == Purpose::Undo && step.driver() == Driver::Command => {
            Existence::Crashed
        }
        Outcome::NoAnswer(silence, _) if *silence != Silence::Unreachable => return Some(id),
        _ => {
            runner.shared.require(runner.debts.forget(id));
            return None;
        }
    };
    if debt.facts.existence == Existence::Made {
        debt.scope = case.scope.clone();
        debt.facts
            .unknown
            .retain(|name| case.scope.get(name).is_none());
        debt.facts.cookies = runner.drivers.cookies().to_saved();
    }
    runner.shared.require(runner.debts.keep(id, debt.clone()));
    if debt.facts.existence == Existence::Made && debt.undo.gone.is_some() {
        debt.facts.gone = settle::try_gone_control(runner, &debt, case.probe).await;
        runner.shared.require(runner.debts.keep(id, debt));
    }
    Some(id)
}

/// Gives earlier debts of the case the names that they lacked: a sign-up is undone with the token
/// of the login that follows it.
fn pass_on_captures(case: &Case<'_>, step: &Step, own: Option<u64>) {
    let debts = &case.runner.debts;
    for (name, value) in step
        .captures
        .iter()
        .filter_map(|(name, _)| Some((name, case.scope.get(name)?)))
    {
        let lacks = |debt: &Debt| {
            debt.owner == case.id
                && debt.scope.get(name).is_none()
                && !debt.facts.unknown.contains(name)
        };
        let owed = debts.owed.borrow();
        // Debts from before an earlier capture of this name have it already, so the search ends there.
        let lacking: Vec<_> = owed
            .iter()
            .rev()
            .filter(|(id, _)| Some(**id) != own)
            .take_while(|(_, debt)| lacks(debt))
            .map(|(id, debt)| (*id, debt.clone()))
            .collect();
        drop(owed);
        for (id, mut debt) in lacking {
            debt.scope.set(name, value.clone());
            case.runner.shared.require(debts.keep(id, debt));
        }
    }
}

fn journal_cookies(runner: &Runner<'_>) {
    let (debts, cookies) = (&runner.debts, runner.drivers.cookies());
    if !debts.owed.borrow().is_empty()
        && debts.journalled_cookies.replace(cookies.version()) != cookies.version()
    {
        runner.shared.require(
            debts
                .journal
                .borrow_mut()
                .append(&Record::Cookies(cookies.to_saved())),
        );
    }
}
