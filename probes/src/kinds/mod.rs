//! The kinds of probe. Each sends its cases and controls, and hands what it saw to the judge.

mod access;
mod admission;
mod alike;
mod attempt;
mod budget;
mod check;
mod context;
mod contract;
mod each;
mod input;
mod lifetime;
mod limit;
mod log;
mod outage;
mod site;
mod unchanged;

use fencepost_specs::{Probe, Promise, Scope};
use fencepost_verdicts::Judgement;
use futures_util::FutureExt;

use crate::{
    cleanup::PendingUndos,
    running::{Runner, SignIns},
};
use context::ProbeContext;
pub(crate) use context::ProbeNotes;

/// The judgement of `probe`, which was not tried for `reason`.
pub(crate) fn not_tested(probe: &Probe, scope: &Scope, reason: String) -> Judgement {
    let judgement = Judgement::not_tested(reason);
    match probe.outline(scope) {
        Some((prelude, promise)) => judgement.covering(&prelude, &promise),
        None => judgement,
    }
}

pub(crate) async fn run(
    runner: &Runner<'_>,
    undos: &PendingUndos,
    probe: &Probe,
    notes: &ProbeNotes,
) -> Judgement {
    let rendered = probe.render(&runner.scope.borrow());
    let (prelude, promise) = match rendered {
        Ok(rendered) => rendered,
        Err(problem) => return not_tested(probe, &runner.scope.borrow(), problem.to_string()),
    };
    let context = ProbeContext {
        runner,
        undos,
        notes,
        name: &probe.name,
        prelude: &prelude,
        promise: &promise,
    };
    let launched = runner.drivers.launched();
    (runner.sign_ins).replace(SignIns::for_probe(probe, &promise));
    // Boxed, or every probe would be as large as the largest kind.
    let running = match &promise {
        Promise::Limit(limit) => limit::run(context, limit).boxed_local(),
        Promise::Input(input) => input::run(context, input).boxed_local(),
        Promise::Check(check) => check::run(context, check).boxed_local(),
        Promise::Budget(budget) => budget::run(context, budget).boxed_local(),
        Promise::Alike(alike) => alike::run(context, alike).boxed_local(),
        Promise::Contract(contract) => contract::run(context, contract).boxed_local(),
        Promise::Outage(outage) => outage::run(context, outage).boxed_local(),
        Promise::Log(promise) => log::run(context, promise).boxed_local(),
        Promise::Site(site) => site::run(context, site).boxed_local(),
        Promise::Access(access) => access::run(context, access).boxed_local(),
        Promise::Lifetime(lifetime) => lifetime::run(context, lifetime).boxed_local(),
    };
    let judgement = running.await;
    // A probe that gave up may have left a case open.
    runner.drivers.close_programs_since(launched).await;
    let judgement = judgement.covering(&prelude, &promise);
    match runner.sign_ins.take().and_then(|it| it.lost) {
        Some(evidence) => {
            notes.keep(evidence.clone());
            judgement.signed_out_by_restart(&evidence.exchange)
        }
        None => judgement,
    }
}
