//! Puts the verdicts on a probe's claims together as the probe's result.

use fencepost_evidence::{
    Case, CaseResult, Claim, ClaimResult, Control, Declared, Grid, Measurement, Outage, Tested,
    Verdict,
};
use fencepost_specs::{Assumptions, Prelude, Promise, Strictness};
use itertools::Itertools;
use serde_json::Number;

use crate::{
    assumption::Assumption,
    claim::{ClaimId, ClaimKind, claims_of, unchecked_undos},
    proof::{Breach, ClaimVerdict},
};

/// The verdicts on one probe's claims, with what else it found.
#[derive(Clone, Debug, Default)]
pub struct Judgement {
    pub(crate) verdicts: Vec<(ClaimId, ClaimVerdict)>,
    /// What a pass says.
    pub(crate) summary: String,
    /// How much was tried, which any other result says too.
    pub(crate) coverage: Option<String>,
    /// Why the claims without a verdict have none.
    pub(crate) stopped: Option<String>,
    /// The bugs to file if a claim is broken. With none, the broken claims are filed together as one.
    pub(crate) bugs: Vec<Breach>,
    /// The clauses that said no to the first control.
    pub(crate) objections: Vec<String>,
    pub(crate) cases: Vec<Case>,
    pub(crate) edge: Option<Number>,
    pub(crate) declared: Option<Declared>,
    pub(crate) grid: Option<Grid>,
    /// A claim that was not tested for want of time, and is listed as an entry of its own.
    pub(crate) postponed: Option<ClaimKind>,
    /// A claim that turned out to be about nothing, and is left out.
    pub(crate) moot: Option<ClaimKind>,
    pub(crate) measurements: Vec<Measurement>,
    pub(crate) outages: Vec<Outage>,
    pub(crate) lessons: Vec<String>,
    pub(crate) purpose: Purpose,
}

/// Whether a probe has a promise to be held against.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Purpose {
    #[default]
    Test,
    Measure,
}

/// What a probe adds to the report, before it is masked.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct ProbeResult {
    /// Its entry, and one for a claim that is listed apart.
    pub entries: Vec<Tested>,
    /// Its bugs.
    pub breaches: Vec<Breach>,
    /// What it measured.
    pub measurements: Vec<Measurement>,
    /// What its disturbance cost.
    pub outages: Vec<Outage>,
    /// What it learned.
    pub lessons: Vec<String>,
}

impl Judgement {
    /// A probe that ended, for `reason`, before any claim could be judged.
    pub fn not_tested(reason: impl Into<String>) -> Self {
        Self {
            stopped: Some(reason.into()),
            ..Self::default()
        }
    }

    /// Whether a claim is broken.
    pub fn is_broken(&self) -> bool {
        self.breaches().next().is_some()
    }

    /// Whether every claim is proved or assumed.
    pub fn has_held(&self) -> bool {
        let has_held =
            |(_, it): &(_, _)| matches!(it, &ClaimVerdict::Proved(_) | &ClaimVerdict::Assumed(_));
        self.stopped.is_none() && self.verdicts.iter().all(has_held)
    }

    /// The lines of the exchanges that show its bugs.
    pub fn exchanges(&self) -> impl Iterator<Item = u64> {
        self.breaches()
            .chain(&self.bugs)
            .filter_map(|breach| breach.exchange)
    }

    /// Takes its fails back, as they may be due to something else, which `reason` names.
    pub fn excuse(&mut self, reason: &str) {
        for (_, verdict) in &mut self.verdicts {
            if let ClaimVerdict::Broken(breach) = verdict {
                *verdict = ClaimVerdict::NotTested(format!(
                    "{reason}, which may be why: {}",
                    breach.summary
                ));
            }
        }
    }

    /// Takes its proofs back, as they may be of something else than was meant, which `reason` says.
    pub fn withdraw(&mut self, reason: &str) {
        for (_, verdict) in self.verdicts.iter_mut().filter(|(_, it)| it.is_proved()) {
            *verdict = ClaimVerdict::NotTested(reason.to_owned());
        }
    }

    pub(crate) fn add(&mut self, claim: impl Into<ClaimId>, verdict: ClaimVerdict) {
        self.verdicts.push((claim.into(), verdict));
    }

    /// Adds `verdict`, unless `claim` has one already that says no more for the app.
    pub(crate) fn keep_worse(&mut self, claim: ClaimKind, verdict: ClaimVerdict) {
        match self.verdicts.iter_mut().find(|(id, _)| id.kind() == claim) {
            Some((_, kept)) if verdict.is_worse_than(kept) => *kept = verdict,
            Some(_) => {}
            None => self.add(claim, verdict),
        }
    }

    /// Adds `verdict`, and lists it among the cases as `name`, with the note `held` if it held.
    pub(crate) fn add_with_case(
        &mut self,
        claim: impl Into<ClaimId>,
        (name, held): (&str, &str),
        verdict: ClaimVerdict,
    ) {
        let (result, note) = verdict.as_case(held);
        self.cases.push(case(name, result, note));
        self.add(claim, verdict);
    }

    fn breaches(&self) -> impl Iterator<Item = &Breach> {
        self.verdicts
            .iter()
            .filter_map(|(_, verdict)| match verdict {
                ClaimVerdict::Broken(breach) => Some(&**breach),
                _ => None,
            })
    }

    /// Holds it against the claims that the spec makes: one that nobody judged is not tested.
    pub fn covering(mut self, prelude: &Prelude, promise: &Promise) -> Self {
        let undone = unchecked_undos(prelude, promise).map(|step| format!("`{}`", step.summary()));
        let undone = undone.unique().join(" and ");
        if !undone.is_empty() && !self.verdicts.is_empty() {
            self.add(
                ClaimKind::Undo,
                ClaimVerdict::Assumed(Assumption::Undone(undone)),
            );
        }
        let made = claims_of(prelude, promise);
        let moot = self.moot;
        for claim in made.iter().filter(|claim| Some(claim.kind()) != moot) {
            if self.verdicts.iter().all(|(judged, _)| judged != claim) {
                let reason = self
                    .stopped
                    .as_deref()
                    .unwrap_or("the probe ended before it was tried");
                self.add(claim.clone(), ClaimVerdict::NotTested(reason.to_owned()));
            }
        }
        let place = |claim: &ClaimId| made.iter().position(|it| it == claim).unwrap_or(made.len());
        self.verdicts.sort_by_key(|(claim, _)| place(claim));
        self
    }

    /// The result of the probe that `blank` names.
    pub fn result(mut self, blank: &Tested, assumptions: &Assumptions) -> ProbeResult {
        let claims = self
            .verdicts
            .iter()
            .map(|(id, verdict)| claim(id, verdict, assumptions));
        let postponed = self.postponed.map(ClaimKind::id);
        let (apart, claims): (Vec<_>, Vec<_>) =
            claims.partition(|it| Some(it.id.as_str()) == postponed);
        let breaches = match self.joint_breach() {
            Some(joint) if self.bugs.is_empty() => vec![joint],
            Some(_) => std::mem::take(&mut self.bugs),
            None => Vec::new(),
        };
        let with = |result| claims.iter().find(|claim| claim.result == result);
        let failed_case = self
            .cases
            .iter()
            .find(|it| matches!(it.result, CaseResult::Fail | CaseResult::NotTested));
        let (result, note) = match (result_of(&claims), &breaches[..], failed_case) {
            (Verdict::Fail, [only], _) => (Verdict::Fail, only.summary.clone()),
            (Verdict::Fail, [first, others @ ..], _) => (
                Verdict::Fail,
                format!("{}, and {} more", first.summary, others.len()),
            ),
            (Verdict::Pass, _, None) if self.stopped.is_none() => (Verdict::Pass, self.summary),
            _ => {
                let gap = self
                    .stopped
                    .or(with(ClaimResult::NotTested).map(|it| it.note.clone()));
                let gap = gap.or(failed_case.map(|case| case.note.clone()));
                (
                    Verdict::NotTested,
                    gap.unwrap_or("no claim was proved".to_owned()),
                )
            }
        };
        let note = match self.coverage.filter(|_| result != Verdict::Pass) {
            Some(coverage) => format!("{note}; {coverage}"),
            None => note,
        };
        let proof = with(ClaimResult::Proved);
        let control = Control {
            said_no: proof.is_some(),
            note: proof.map_or(&note, |claim| &claim.note).clone(),
            clauses: self.objections,
        };
        let entry = Tested {
            result,
            note,
            edge: self.edge,
            declared: self.declared,
            grid: self.grid,
            cases: self.cases,
            control,
            claims,
            ..blank.clone()
        };
        let apart = apart.into_iter().map(|claim| Tested {
            what: format!("{} ({})", blank.what, claim.id),
            note: claim.note.clone(),
            claims: vec![claim],
            ..blank.clone()
        });
        let entries = [entry].into_iter().chain(apart);
        ProbeResult {
            entries: entries.filter(|_| self.purpose == Purpose::Test).collect(),
            breaches,
            measurements: self.measurements,
            outages: self.outages,
            lessons: self.lessons,
        }
    }

    /// One bug for all the broken claims, so that the first does not hide the others.
    fn joint_breach(&self) -> Option<Breach> {
        let summary = self
            .breaches()
            .map(|breach| &breach.summary)
            .unique()
            .join("; ");
        let first = self.breaches().next()?.clone();
        Some(Breach { summary, ..first })
    }
}

/// What claims with these results make of their probe.
pub(crate) fn result_of(claims: &[Claim]) -> Verdict {
    let has = |result| claims.iter().any(|claim| claim.result == result);
    if has(ClaimResult::Broken) {
        Verdict::Fail
    } else if has(ClaimResult::Proved) && !has(ClaimResult::NotTested) {
        Verdict::Pass
    } else {
        Verdict::NotTested
    }
}

fn claim(id: &ClaimId, verdict: &ClaimVerdict, assumptions: &Assumptions) -> Claim {
    let mut claim = reported(id.to_string(), id.kind().statement(), verdict);
    let is_listed = assumptions
        .listed
        .iter()
        .any(|(listed, _)| *listed == claim.id);
    let is_allowed = assumptions.strictness == Strictness::Lenient || is_listed;
    if matches!(verdict, ClaimVerdict::Assumed(it) if it.claim() != id.kind() || !is_allowed) {
        claim.result = ClaimResult::NotTested;
        claim.note += &format!(
            ". A strict run assumes nothing, unless the probe has assume = [{:?}]",
            claim.id
        );
    }
    claim
}

/// The report's record of a claim.
pub(crate) fn reported(id: String, statement: &str, verdict: &ClaimVerdict) -> Claim {
    let mut claim = Claim::default();
    (claim.id, claim.statement) = (id, statement.to_owned());
    (claim.result, claim.note) = match verdict {
        ClaimVerdict::Proved(proof) => (ClaimResult::Proved, proof.said_no().to_owned()),
        ClaimVerdict::Broken(breach) => (ClaimResult::Broken, breach.summary.clone()),
        ClaimVerdict::NotTested(reason) => (ClaimResult::NotTested, reason.clone()),
        ClaimVerdict::Assumed(assumption) => (ClaimResult::Assumed, assumption.to_string()),
    };
    claim
}

/// The report's record of a case that has no size.
pub(crate) fn case(name: &str, result: CaseResult, note: &str) -> Case {
    Case {
        case: name.to_owned(),
        result,
        bound: None,
        size: None,
        note: note.to_owned(),
    }
}

#[cfg(test)]
mod tests;
