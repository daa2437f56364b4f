//! The one rule: a claim is proved when the same test says yes to every case and no to a control.

use fencepost_evidence::CaseResult;

use crate::assumption::Assumption;

/// What a claim's test says to one observation.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum TestResult {
    Yes,
    /// No, and what it saw.
    No(String),
    /// It cannot tell, for this reason.
    Unknown(String),
}

/// That a test said yes to every case and no to a control. Only [`decide`] makes one.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Proof {
    said_no: String,
}

/// What shows that a test can say no.
pub(crate) enum ControlEvidence<'c, E> {
    /// An observation to which it must say no.
    Observed(&'c E),
    /// A claim such as "it never crashes" has no natural no. It rests on another claim, which shows
    /// that its cases reached the app.
    RestsOn(&'c ClaimVerdict),
    /// There is none, for this reason.
    Missing(String),
}

/// What came of holding a test against its cases and its control.
#[derive(Debug, PartialEq)]
pub(crate) enum Decision<'e, E> {
    Proved(Proof),
    /// It said no to this case, having seen this.
    Refuted(&'e E, String),
    /// It could not read a case, for this reason.
    Unclear(String),
    /// It said yes to every case, and to the control as well.
    ControlHeld,
    /// It said yes to every case, and there is no control, for this reason.
    NoControl(String),
}

/// The result of one claim.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum ClaimVerdict {
    Proved(Proof),
    Broken(Box<Breach>),
    /// What was seen, and what to change.
    NotTested(String),
    Assumed(Assumption),
}

/// A broken promise.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Breach {
    /// What is wrong, in a line.
    pub summary: String,
    /// What should have happened.
    pub expected: String,
    /// What did.
    pub actual: String,
    /// The line of the exchange that shows it.
    pub exchange: Option<u64>,
}

/// Runs `test` on each of `cases` and on `control`.
pub(crate) fn decide<'e, E>(
    test: impl Fn(&E) -> TestResult,
    cases: impl IntoIterator<Item = &'e E>,
    control: ControlEvidence<'_, E>,
) -> Decision<'e, E> {
    let mut cases = cases.into_iter().peekable();
    let mut gap = (cases.peek().is_none()).then(|| "no case could be tried".to_owned());
    for case in cases {
        match test(case) {
            TestResult::Yes => {}
            TestResult::No(seen) => return Decision::Refuted(case, seen),
            TestResult::Unknown(reason) => gap = gap.or(Some(reason)),
        }
    }
    if let Some(reason) = gap {
        return Decision::Unclear(reason);
    }
    match control {
        ControlEvidence::Observed(control) => match test(control) {
            TestResult::No(said_no) => Decision::Proved(Proof { said_no }),
            TestResult::Yes => Decision::ControlHeld,
            TestResult::Unknown(reason) => Decision::NoControl(reason),
        },
        ControlEvidence::RestsOn(ClaimVerdict::Proved(proof)) => Decision::Proved(proof.clone()),
        ControlEvidence::RestsOn(ClaimVerdict::NotTested(reason)) => {
            Decision::NoControl(reason.clone())
        }
        ControlEvidence::RestsOn(_) => Decision::NoControl(
            "it rests on a claim that is not proved; see the probe's other claims".to_owned(),
        ),
        ControlEvidence::Missing(reason) => Decision::NoControl(reason),
    }
}

impl TestResult {
    /// Yes if `holds`, and otherwise no, having `seen` this.
    pub fn of(holds: bool, seen: impl FnOnce() -> String) -> Self {
        if holds { Self::Yes } else { Self::No(seen()) }
    }
}

impl Proof {
    /// What the test said no to.
    pub fn said_no(&self) -> &str {
        &self.said_no
    }
}

impl<'c, E> ControlEvidence<'c, E> {
    /// `observed`, or else no control, for `reason`.
    pub fn or_missing(observed: Option<&'c E>, reason: &str) -> Self {
        observed.map_or_else(|| Self::Missing(reason.to_owned()), Self::Observed)
    }
}

impl<'e, E> Decision<'e, E> {
    /// The verdict on a claim that a refuted case breaks as `breach` says.
    pub fn or_broken(self, breach: impl FnOnce(&'e E, String) -> Breach) -> ClaimVerdict {
        match self {
            Self::Proved(proof) => ClaimVerdict::Proved(proof),
            Self::Refuted(case, seen) => ClaimVerdict::Broken(Box::new(breach(case, seen))),
            Self::Unclear(reason) | Self::NoControl(reason) => ClaimVerdict::NotTested(reason),
            Self::ControlHeld => ClaimVerdict::NotTested(
                "its test said yes to the control too, so it could not have failed".to_owned(),
            ),
        }
    }

    /// The verdict on a claim about the probe itself. If that is refuted, the app is not to blame.
    pub fn or_not_tested(self) -> ClaimVerdict {
        match self {
            Self::Refuted(_, seen) => ClaimVerdict::NotTested(seen),
            other => other.or_broken(|_, _| Breach::default()),
        }
    }

    /// Whether every case held, with or without a control.
    pub fn cases_held(&self) -> bool {
        !matches!(self, Self::Refuted(..) | Self::Unclear(_))
    }
}

impl ClaimVerdict {
    pub fn is_proved(&self) -> bool {
        matches!(self, Self::Proved(_))
    }

    /// Whether it says less for the app than `other` does.
    pub fn is_worse_than(&self, other: &Self) -> bool {
        let rank = |verdict: &Self| match verdict {
            Self::Proved(_) => 0,
            Self::Assumed(_) => 1,
            Self::NotTested(_) => 2,
            Self::Broken(_) => 3,
        };
        rank(self) > rank(other)
    }

    /// The result and the note of a case that came to this. `held` is the note of one that held.
    pub fn as_case<'v>(&'v self, held: &'v str) -> (CaseResult, &'v str) {
        match self {
            Self::Proved(_) | Self::Assumed(_) => (CaseResult::Pass, held),
            Self::Broken(breach) => (CaseResult::Fail, &breach.summary),
            Self::NotTested(reason) => (CaseResult::NotTested, reason),
        }
    }
}

#[cfg(test)]
mod tests;
