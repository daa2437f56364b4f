//! The claims of a probe as the spec alone shows them, and what `assume` may say of them.

use fencepost_specs::{Probe, Problem, Spec};
use fencepost_verdicts::{ClaimId, claims_of};

pub(super) fn of(spec: &Spec, probe: &Probe) -> Vec<ClaimId> {
    let outline = probe.outline(&spec.scope);
    outline
        .map(|(prelude, promise)| claims_of(&prelude, &promise))
        .unwrap_or_default()
}

/// Refuses each id under `assume` that is not an assumption of its probe.
pub(super) fn check_assume(specs: &[Spec]) -> Result<(), Vec<Problem>> {
    let probes = specs
        .iter()
        .flat_map(|spec| spec.probes.iter().map(move |probe| (spec, probe)));
    let mut problems = Vec::new();
    for (spec, probe) in probes.filter(|(_, probe)| !probe.assumptions().listed.is_empty()) {
        let (assumable, provable): (Vec<_>, Vec<_>) = of(spec, probe)
            .into_iter()
            .partition(|it| it.kind().may_be_assumed());
        let assumable: Vec<_> = assumable.iter().map(ClaimId::to_string).collect();
        for (id, location) in probe
            .assumptions()
            .listed
            .iter()
            .filter(|(id, _)| !assumable.contains(id))
        {
            let message = match provable.iter().any(|claim| claim.to_string() == *id) {
                true => {
                    format!("the claim `{id}` always needs its control, so it cannot be assumed")
                }
                false => format!("this probe makes no claim called `{id}`"),
            };
            let problem = problems.push_mut(Problem::new(location, message));
            match assumable.is_empty() {
                true => problem.help("this probe assumes nothing, so leave `assume` out"),
                false => problem.help(format!("it can assume: {}", assumable.join(", "))),
            };
        }
    }
    if problems.is_empty() {
        Ok(())
    } else {
        Err(problems)
    }
}
