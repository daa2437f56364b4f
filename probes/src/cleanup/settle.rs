//! Pays debts: runs each undo, and proves with `gone` that it worked.

use std::{cell::RefCell, collections::HashMap, time::Duration};

use fencepost_evidence::Class;
use fencepost_specs::{Step, Steps};
use futures_util::{FutureExt, future::LocalBoxFuture};
use indexmap::IndexMap;

use super::{
    debt::{Debt, Existence, GoneControl},
    redirects,
    restore::Purpose,
};
use crate::running::{Case, Cause, Duty, How, Polling, Runner};

/// How a list of clean-up steps went.
#[derive(Clone, Debug, PartialEq)]
enum Went {
    /// As they should, with this status.
    Well(Option<i32>),
    /// The last one was sent to sign in: it was turned away, or it removed the user who sent it.
    ToSignIn,
    /// The last one got this status and reply instead.
    Badly(Option<i32>, String),
    /// An earlier one did, as described.
    Stopped(String),
    /// The target could not say, and may be able to later.
    Unanswered(String),
    /// The steps could not be sent.
    Unsent(String),
}

/// What became of a debt.
#[derive(Debug, PartialEq)]
enum Settlement {
    Removed,
    /// It is there still, or not proved gone, for this reason.
    Left(String),
    /// The same, and it is worth another try.
    Postponed(String),
    /// It may be left, for this reason, and there is no way to ask.
    Doubtful(&'static str),
}

/// Pays what the case `owner` owes, newest first. What must wait stays for the end of the run.
pub(crate) async fn settle_case(runner: &Runner<'_>, owner: u64) {
    let due: Vec<_> = runner
        .debts
        .owed
        .borrow()
        .range(owner..)
        .filter(|(_, debt)| debt.owner == owner && !must_wait(runner, debt))
        .map(|(id, _)| *id)
        .collect();
    for id in due.into_iter().rev() {
        settle(runner, id).await;
    }
}

/// Whether `debt` is a removal from a service that is known to be down.
fn must_wait(runner: &Runner<'_>, debt: &Debt) -> bool {
    debt.facts.purpose == Purpose::Removal && runner.shared.services.is_down_for(runner)
}

/// Ends the disturbance that `case` has made, in the way that the spec gives.
pub(crate) async fn undo(case: &Case<'_>) -> Result<(), String> {
    let is_undo = |debt: &Debt| debt.owner == case.id && debt.facts.purpose == Purpose::Undo;
    for id in case.runner.debts.due(is_undo) {
        if let Settlement::Left(note) | Settlement::Postponed(note) = settle(case.runner, id).await
        {
            return Err(note);
        }
    }
    Ok(())
}

/// Brings back what is still down. Nothing can be removed from a service before that.
pub(crate) async fn restore_all(runner: &Runner<'_>) {
    for id in runner
        .debts
        .due(|debt| debt.facts.purpose != Purpose::Removal)
    {
        settle(runner, id).await;
    }
}

/// Pays all that is owed, newest first, and removes the journal unless something must wait.
pub(crate) async fn settle_all(runner: &Runner<'_>) {
    // Thousands of writes may be owed, and a service that is down may take its time over each.
    let mut unanswered = HashMap::new();
    for id in runner.debts.due(|_| true) {
        let Some(debt) = runner.debts.owed.borrow().get(&id).cloned() else {
            continue;
        };
        let sort = (debt.owner, debt.undo.steps.last().map(Step::summary));
        if let Some(note) = unanswered.get(&sort).filter(|_| must_wait(runner, &debt)) {
            count(&runner.debts.left_behind, String::clone(note));
            continue;
        }
        let mut settlement = settle(runner, id).await;
        while matches!(settlement, Settlement::Postponed(_))
            && runner.shared.services.may_be_starting()
        {
            tokio::time::sleep(Duration::from_millis(250)).await;
            settlement = settle(runner, id).await;
        }
        if let Settlement::Postponed(note) = settlement {
            let note = format!("{note}; `fencepost clean` tries again");
            count(&runner.debts.left_behind, note.clone());
            unanswered.insert(sort, note);
        }
    }
    if runner.debts.owed.borrow().is_empty() {
        runner
            .shared
            .require(runner.debts.journal.borrow_mut().remove());
    }
}

/// Pays a debt, and forgets it unless it is postponed. A reason in the result names the debt.
async fn settle(runner: &Runner<'_>, id: u64) -> Settlement {
    let debts = &runner.debts;
    let Some(debt) = debts.owed.borrow().get(&id).cloned() else {
        return Settlement::Removed;
    };
    let _under_way = debts.begin();
    let what = &debt.facts.what;
    let settlement = match pay_with_own_cookies(runner, &debt).await {
        Settlement::Left(reason) => Settlement::Left(format!("{what}: {reason}")),
        Settlement::Postponed(reason) => Settlement::Postponed(format!("{what}: {reason}")),
        other => other,
    };
    match (debt.facts.purpose, &settlement) {
        (Purpose::Safeguard, Settlement::Left(note) | Settlement::Postponed(note)) => {
            runner
                .shared
                .services
                .note_down(runner, format!("fencepost could not restore {note}"));
        }
        (Purpose::Safeguard | Purpose::Undo, Settlement::Removed) => {
            runner.shared.services.note_restored()
        }
        _ => {}
    }
    match &settlement {
        Settlement::Removed => {}
        Settlement::Left(note) => count(&debts.left_behind, note.clone()),
        Settlement::Postponed(_) => return settlement,
        Settlement::Doubtful(reason) => {
            count(&debts.doubts, format!("{what} may be left: {reason}"))
        }
    }
    runner.shared.require(debts.forget(id));
    settlement
}

fn count(notes: &RefCell<IndexMap<String, usize>>, note: String) {
    *notes.borrow_mut().entry(note).or_default() += 1;
}

/// Tries as whoever was signed in when the debt arose, then, as sessions get renewed, as whoever is now.
async fn pay_with_own_cookies(runner: &Runner<'_>, debt: &Debt) -> Settlement {
    let cookies = runner.drivers.cookies();
    let present = cookies.to_saved();
    cookies.overlay(&debt.facts.cookies);
    if cookies.to_saved() == present {
        return pay(runner, debt).await;
    }
    let settlement = pay(runner, debt).await;
    cookies.restore(&present);
    if matches!(settlement, Settlement::Left(_)) {
        pay(runner, debt).await
    } else {
        settlement
    }
}

async fn pay(runner: &Runner<'_>, debt: &Debt) -> Settlement {
    let Debt { undo, facts, .. } = debt;
    let mut control = facts.gone;
    if control == GoneControl::Unproved && facts.existence == Existence::Made && undo.gone.is_some()
    {
        control = try_gone_control(runner, debt, "clean-up").await;
    }
    let needed = &undo.steps.sent_names() - &undo.steps.captured();
    let mut case = cleaning_case(runner, debt, "clean-up", "undo");
    let undone = match facts.unknown.intersection(&needed).next() {
        Some(name) => Went::Unsent(format!("it needs `{name}`, which the answer did not give")),
        None => attempt(&mut case, &undo.steps, Polling::Own).await,
    };
    case.label = "gone".to_owned();
    let gone = match &undo.gone {
        Some(gone) if !matches!(undone, Went::Unsent(_)) => {
            Some(attempt(&mut case, gone, Polling::Own).await)
        }
        _ => None,
    };
    judge(facts.existence, control, &undone, gone.as_ref())
}

fn judge(
    existence: Existence,
    control: GoneControl,
    undone: &Went,
    gone: Option<&Went>,
) -> Settlement {
    use Existence::{Crashed, Made, Refused, Unanswered};
    let is_proved = control == GoneControl::SaidNo || existence != Made;
    match (existence, undone, gone) {
        (Refused, Went::Unsent(_), _) => Settlement::Removed,
        (Crashed, Went::Unsent(_), _) => {
            Settlement::Doubtful("the step crashed, so its undo had nothing to go by")
        }
        (Unanswered, Went::Unsent(reason), _) => Settlement::Left(format!(
            "the step got no answer, so it may be there, and its undo cannot run: {reason}"
        )),
        (Made, Went::Unsent(reason), _) => {
            Settlement::Left(format!("its undo cannot run: {reason}"))
        }
        (Made, Went::Badly(Some(401), _), Some(Went::Well(Some(401)))) => Settlement::Left(
            "not proved gone: its undo and `gone` both got 401, as they would for a stale token"
                .to_owned(),
        ),
        (_, _, Some(Went::Well(_) | Went::ToSignIn)) if is_proved => Settlement::Removed,
        (_, Went::Unanswered(reason), _) => {
            Settlement::Postponed(format!("its undo failed: {reason}"))
        }
        (Made, Went::Badly(_, reason) | Went::Stopped(reason), _) => {
            Settlement::Left(format!("its undo failed: {reason}"))
        }
        (_, _, Some(Went::Well(_) | Went::ToSignIn)) => Settlement::Left(
            "not proved gone: `gone` did not say no while it was still there".to_owned(),
        ),
        (_, _, Some(Went::Badly(_, reply))) => {
            Settlement::Left(format!("still there after its undo: {reply}"))
        }
        (_, _, Some(Went::Unanswered(reason))) => {
            Settlement::Postponed(format!("not proved gone: {reason}"))
        }
        (Made, _, Some(Went::Unsent(reason) | Went::Stopped(reason))) => {
            Settlement::Left(format!("not proved gone: {reason}"))
        }
        (Unanswered, Went::Badly(Some(401), reply), _) => Settlement::Left(format!(
            "the step got no answer, so it may be there, and its undo failed: {reply}"
        )),
        (Made, Went::ToSignIn, None) => {
            Settlement::Doubtful("its undo was redirected to sign in; give the step a `gone`")
        }
        // The undo worked, or found nothing where nothing need be.
        (_, Went::Well(_) | Went::ToSignIn | Went::Badly(..) | Went::Stopped(_), _) => {
            Settlement::Removed
        }
    }
}

/// Asks `gone` while the thing exists. Boxed, as steps lead here and this runs steps.
pub(super) fn try_gone_control<'a>(
    runner: &'a Runner<'_>,
    debt: &'a Debt,
    probe: &'a str,
) -> LocalBoxFuture<'a, GoneControl> {
    async move {
        let Some(gone) = &debt.undo.gone else {
            return GoneControl::Unproved;
        };
        match attempt(
            &mut cleaning_case(runner, debt, probe, "control of gone"),
            gone,
            Polling::Never,
        )
        .await
        {
            Went::Badly(..) => GoneControl::SaidNo,
            Went::Well(_)
            | Went::ToSignIn
            | Went::Stopped(_)
            | Went::Unanswered(_)
            | Went::Unsent(_) => GoneControl::Unproved,
        }
    }
    .boxed_local()
}

fn cleaning_case<'r>(runner: &'r Runner<'r>, debt: &Debt, probe: &'r str, label: &str) -> Case<'r> {
    let mut case = Case::new(
        runner,
        debt.owner,
        probe,
        label.to_owned(),
        debt.scope.clone(),
    );
    case.duty = Duty::CleanUp;
    case
}

async fn attempt(case: &mut Case<'_>, steps: &Steps, polling: Polling<'_>) -> Went {
    let seen = match case
        .send(
            steps,
            &How {
                polling,
                ..How::default()
            },
        )
        .await
    {
        Ok(seen) => seen,
        Err(obstacle) => {
            return match obstacle.cause {
                Cause::NoAnswer | Cause::Disturbed => Went::Unanswered(obstacle.reason),
                Cause::WrongAnswer => Went::Stopped(obstacle.reason),
                Cause::NotSent | Cause::NoSuchValue => Went::Unsent(obstacle.reason),
            };
        }
    };
    let action = case.runner.shared.quote(&seen.exchange.sent.action);
    let (status, reply) = (
        seen.observation.status(),
        format!("`{action}` got {}", seen.exchange.reply),
    );
    let is_asked_for = seen
        .expected
        .as_ref()
        .zip(status)
        .is_some_and(|(expected, status)| expected.asks_for(status));
    match seen.observation.class() {
        None => Went::Unanswered(reply),
        // An error page lacks whatever `gone` looks for, and says nothing about it.
        Some(class) if (class == Class::Crashed || status == Some(429)) && !is_asked_for => {
            Went::Unanswered(reply)
        }
        Some(_)
            if seen.expected.is_none() && redirects::is_told_to_come_back(&seen.observation) =>
        {
            Went::Badly(status, format!("{reply}, a redirect to sign in first"))
        }
        Some(_) if seen.expected.is_none() && redirects::leads_to_sign_in(&seen.observation) => {
            Went::ToSignIn
        }
        Some(_) if seen.went_well() => Went::Well(status),
        Some(_) => Went::Badly(status, reply),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_undo_is_forgiven_only_by_a_gone_that_proves_something() {
        let removed = |control, undone, gone: Option<Went>| {
            judge(Existence::Made, control, &undone, gone.as_ref()) == Settlement::Removed
        };
        let (badly, well) = (
            |status| Went::Badly(Some(status), String::new()),
            |status| Went::Well(Some(status)),
        );
        assert!(removed(GoneControl::SaidNo, badly(404), Some(well(404))));
        assert!(removed(GoneControl::SaidNo, well(204), Some(well(401))));
        assert!(removed(GoneControl::Unproved, well(204), None));
        assert!(!removed(GoneControl::SaidNo, badly(401), Some(well(401))));
        assert!(!removed(GoneControl::Unproved, well(204), Some(well(404))));
        assert!(!removed(GoneControl::SaidNo, well(204), Some(badly(200))));
        assert!(!removed(GoneControl::Unproved, badly(404), None));
    }
}
