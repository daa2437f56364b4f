//! Keeps the pending undos up to date as steps are sent and answered.

use fencepost_specs::{Action, Driver, Names, Step};
use fencepost_verdicts::{
    StepResult,
    cleanup::{Existence, GoneControl},
};
use futures_util::{FutureExt, future::LocalBoxFuture};

use super::{
    journal::{JournalLine, UndoFacts},
    pending::{PendingUndo, PendingUndos},
    safeguard, undo,
};
use crate::running::{CaseRun, Journalled, Runner, UndoPurpose, UndoRecorder};

impl UndoRecorder for PendingUndos {
    fn before_step(
        &self,
        case: &CaseRun<'_>,
        step: &Step,
        action: &Action,
        containers: Option<Vec<String>>,
    ) -> Journalled {
        let safeguard = safeguard::announce(self, case, (step, containers.as_deref()), action);
        let undo = self.announce(case, step);
        Journalled {
            undo,
            safeguard,
            containers,
            earlier_changes: case.runner.drivers.changes().len(),
            _under_way: (undo.is_some() || safeguard.is_some()).then(|| self.begin()),
        }
    }

    fn after_step<'a>(
        &'a self,
        case: &'a CaseRun<'_>,
        step: &'a Step,
        journalled: Journalled,
        result: &'a StepResult,
    ) -> LocalBoxFuture<'a, Option<u64>> {
        async move {
            safeguard::record(self, case, step, &journalled, &result.observation);
            self.pass_on_captures(case, step, journalled.undo);
            self.journal_cookies(case.runner);
            let recorded = self.record(case, step, journalled.undo?, result).await;
            drop(journalled);
            recorded
        }
        .boxed_local()
    }

    fn note_refusal(&self, id: u64) {
        if let Some(pending) = self.pending.borrow_mut().get_mut(&id) {
            pending.facts.existence = Existence::Refused;
        }
    }

    fn end_case<'a>(&'a self, case: &'a CaseRun<'_>) -> LocalBoxFuture<'a, ()> {
        self.run_those_of(case).boxed_local()
    }
}

impl PendingUndos {
    fn announce(&self, case: &CaseRun<'_>, step: &Step) -> Option<u64> {
        let (undo, runner) = (step.undo.clone()?, case.runner);
        let unknown: Names = step.captures.iter().map(|(name, _)| name.clone()).collect();
        let mut scope = case.scope.clone();
        unknown.iter().for_each(|name| scope.remove(name));
        let what = format!(
            "what `{}` ({}) made in {}",
            step.summary(),
            step.location(),
            case.probe
        );
        let facts = UndoFacts {
            what: runner.shared.mask(&what),
            existence: Existence::Unanswered,
            gone: GoneControl::Unproved,
            media_type: None,
            unknown,
            cookies: runner.drivers.cookies().to_saved(),
            purpose: case.purpose,
        };
        let id = runner.next_id();
        runner.shared.require(self.keep(
            id,
            PendingUndo {
                owner: case.id,
                undo,
                scope,
                facts,
            },
        ));
        Some(id)
    }

    async fn record(
        &self,
        case: &CaseRun<'_>,
        step: &Step,
        id: u64,
        result: &StepResult,
    ) -> Option<u64> {
        let (runner, mut pending) = (case.runner, self.get(id)?);
        // A script that fails may have stopped half of the service first.
        let is_half_done = case.purpose == UndoPurpose::Undo
            && step.driver() == Driver::Command
            && result.observation.answer().is_some();
        pending.facts.existence = match Existence::of(&result.observation) {
            Some(Existence::Unanswered) => return Some(id),
            Some(existence) => existence,
            None if is_half_done => Existence::Crashed,
            None => {
                runner.shared.require(self.forget(id));
                return None;
            }
        };
        let is_made = pending.facts.existence == Existence::Made;
        let masker = &runner.shared.masker;
        let captured = step
            .captures
            .iter()
            .filter(|(name, _)| is_made && !masker.borrow().is_secret_name(name));
        let captured: String = captured
            .filter_map(|(name, _)| Some(format!(", {name} = {}", case.scope.get(name)?)))
            .collect();
        let sent = &result.exchange.sent;
        let sent = sent.body.iter().fold(sent.action.clone(), |action, body| {
            format!("{action} {}", body.head)
        });
        let [sent, captured] = [sent, captured].map(|text| runner.shared.quote(&text));
        pending.facts.what = format!("what `{sent}` made ({}{captured})", step.location());
        if is_made {
            pending.scope = case.scope.clone();
            pending
                .facts
                .unknown
                .retain(|name| case.scope.get(name).is_none());
            pending.facts.cookies = runner.drivers.cookies().to_saved();
        }
        runner.shared.require(self.keep(id, pending.clone()));
        if is_made && pending.undo.gone.is_some() {
            undo::try_gone_control(runner, &mut pending, case.probe).await;
            runner.shared.require(self.keep(id, pending));
        }
        Some(id)
    }

    /// Gives the case's earlier undos the names that they lacked: a sign-up is undone with the token
    /// of the login that follows it.
    fn pass_on_captures(&self, case: &CaseRun<'_>, step: &Step, own: Option<u64>) {
        let captures = step.captures.iter();
        for (name, value) in captures.filter_map(|(name, _)| Some((name, case.scope.get(name)?))) {
            let lacks = |it: &PendingUndo| {
                it.owner == case.id
                    && it.scope.get(name).is_none()
                    && !it.facts.unknown.contains(name)
            };
            // Those from before an earlier capture of this name have it already, so the search ends there.
            let lacking: Vec<_> = (self.pending.borrow().iter().rev())
                .filter(|(id, _)| Some(**id) != own)
                .take_while(|(_, pending)| lacks(pending))
                .map(|(id, pending)| (*id, pending.clone()))
                .collect();
            for (id, mut pending) in lacking {
                pending.scope.set(name, value.clone());
                case.runner.shared.require(self.keep(id, pending));
            }
        }
    }

    fn journal_cookies(&self, runner: &Runner<'_>) {
        let cookies = runner.drivers.cookies();
        if !self.pending.borrow().is_empty()
            && self.journalled_cookies.replace(cookies.version()) != cookies.version()
        {
            let line = JournalLine::Cookies(cookies.to_saved());
            runner
                .shared
                .require(self.journal.borrow_mut().append(&line));
        }
    }
}
