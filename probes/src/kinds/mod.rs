//! The kinds of probe. Each chooses its cases, runs its control and comes to a finding.

mod alike;
mod budget;
mod check;
mod each;
mod input;
mod limit;
mod offer;
mod outage;

use fencepost_specs::{Prelude, Probe, Promise};

use crate::{
    finding::{Entry, Finding},
    running::{Case, Runner},
};

/// A probe about to be tried.
#[derive(Clone, Copy)]
pub(crate) struct Context<'r> {
    pub runner: &'r Runner<'r>,
    pub name: &'r str,
    pub prelude: &'r Prelude,
}

impl<'r> Context<'r> {
    pub fn case(&self, label: impl Into<String>) -> Case<'r> {
        self.runner.case(self.name, label)
    }

    /// Text from a target or a spec, masked and short enough for a note.
    pub fn quote(&self, text: &str) -> String {
        self.runner.shared.quote(text)
    }
}

pub(crate) async fn run(runner: &Runner<'_>, probe: &Probe) -> Finding {
    let rendered = probe.render(&runner.scope.borrow());
    let (prelude, promise) = match rendered {
        Ok(rendered) => rendered,
        Err(problem) => return Entry::not_tested(problem.to_string()).into(),
    };
    let context = Context {
        runner,
        name: &probe.name,
        prelude: &prelude,
    };
    let launched = runner.drivers.launched();
    // An error is the reason why the probe ended before its control had said no.
    let found: Result<Finding, String> = match &promise {
        Promise::Limit(limit) => limit::run(context, limit).await,
        Promise::Input(input) => input::run(context, input).await,
        Promise::Check(check) => check::run(context, check).await,
        Promise::Budget(budget) => budget::run(context, budget).await,
        Promise::Alike(alike) => alike::run(context, alike).await,
        Promise::Outage(outage) => outage::run(context, outage).await,
    };
    // A probe that gave up may have left a case open.
    runner.drivers.close_programs_since(launched).await;
    found.unwrap_or_else(|reason| Entry::not_tested(reason).into())
}
