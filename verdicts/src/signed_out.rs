//! A request that worked before a restart, and is answered "not signed in" ever after.

use fencepost_evidence::{Exchange, ResponseClass};
use fencepost_specs::{Deferred, Expectation, Promise};

use crate::{
    expect::meets,
    judgement::Judgement,
    proof::{Breach, ClaimVerdict},
    step::StepResult,
};

pub(crate) const SUMMARY: &str =
    "a request that worked before the restart is refused as signed out ever after";

/// Whether `step` was told that its caller is not signed in, which its own `expect` does not ask for.
pub fn is_signed_out(step: &StepResult) -> bool {
    step.observation.response_class() == Some(ResponseClass::Unauthenticated) && !step.went_well()
}

/// Whether `promise` has a meaning of its own for the answer to `step`.
pub fn is_foreseen(promise: &Promise, step: &StepResult) -> bool {
    let mut named: Vec<&Deferred<Expectation>> = match promise {
        Promise::Check(check) => check.refused.iter().chain([&check.expect]).collect(),
        Promise::Limit(it) => it.answers.refused.iter().collect(),
        Promise::Input(it) => it.answers.refused.iter().collect(),
        Promise::Budget(it) => it
            .answers
            .refused
            .iter()
            .chain([&it.answers.accepted])
            .collect(),
        Promise::Alike(_) => Vec::new(),
        _ => return true,
    };
    named.retain(|it| {
        it.outline()
            .is_none_or(|it| meets(Some(&it), &step.observation))
    });
    !named.is_empty()
}

impl Judgement {
    /// Breaks the first claim that went untested because of the reply in `exchange`.
    pub fn signed_out_by_restart(mut self, exchange: &Exchange) -> Self {
        let mut verdicts = self.verdicts.iter_mut().map(|(_, verdict)| verdict);
        if let Some(verdict) = verdicts.find(|it| matches!(it, ClaimVerdict::NotTested(_))) {
            let breach = Breach {
                summary: format!("{SUMMARY}: {} got {}", exchange.sent.action, exchange.reply),
                expected: "it works after the restart, as it did before".to_owned(),
                actual: exchange.reply.to_string(),
                exchange: Some(exchange.line),
            };
            self.bugs
                .extend((!self.bugs.is_empty()).then(|| breach.clone()));
            *verdict = ClaimVerdict::Broken(Box::new(breach));
        }
        self
    }
}

#[cfg(test)]
mod tests;
