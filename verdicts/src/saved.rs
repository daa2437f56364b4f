//! Holds saved results against the same rule as new ones.

use fencepost_evidence::{Counts, Report, Tested, Verdict};

use crate::judgement::result_of;

/// Makes each pass in `reports` that carries no proof `not tested`.
pub fn recheck(reports: &mut [Report]) {
    for report in reports {
        let passes = report
            .tested
            .iter_mut()
            .filter(|it| it.result == Verdict::Pass);
        for entry in passes.filter(|entry| !has_proof(entry)) {
            entry.result = Verdict::NotTested;
            // Its points would still count that pass.
            report.grade = None;
            entry.note =
                "it is saved as a pass, but with no proof that it could have failed; run it again"
                    .to_owned();
        }
        report.counts = Counts::of(&report.tested);
    }
}

/// Before there were claims, the one control was the proof.
fn has_proof(entry: &Tested) -> bool {
    entry.control.said_no && (entry.claims.is_empty() || result_of(&entry.claims) == Verdict::Pass)
}

#[cfg(test)]
mod tests;
