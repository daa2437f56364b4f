//! Gives each criterion its verdict.

use std::collections::BTreeSet;

use fencepost_evidence::{Control as ReportedControl, Tested, Verdict};

use super::transcript::{Reaction, ScriptEnding, Transcript};
use crate::{
    judgement::{reported, result_of},
    proof::{Breach, ClaimVerdict, Control, TestResult, decide},
};

/// Something that a script must do.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum CriterionKind {
    /// It succeeds on the healthy app.
    Healthy,
    /// It gives the same verdicts twice.
    Stable,
    /// It sends below, at and above.
    Cases,
    /// It removes its users.
    Cleanup,
    /// It notices every fault at the limit.
    Faults,
}

/// One run of a script, against an app of its own.
#[derive(Debug)]
#[non_exhaustive]
pub struct ScriptRun {
    /// What it said.
    pub transcript: Transcript,
    /// What the app recorded.
    app: AppRecord,
}

#[derive(Debug, Default)]
struct AppRecord {
    sizes: BTreeSet<u64>,
    users_made: usize,
    users_left: usize,
}

/// All the runs of a script.
#[derive(Debug)]
pub struct GradeObservations<'g> {
    sizes: [u64; 3],
    healthy: Vec<&'g ScriptRun>,
    faulty: Vec<&'g ScriptRun>,
}

impl CriterionKind {
    /// A name that stays the same between versions, and the criterion in words.
    pub fn id_and_statement(self) -> (&'static str, &'static str) {
        match self {
            Self::Healthy => ("healthy", "succeeds on the healthy app"),
            Self::Stable => ("stable", "gives the same verdicts twice"),
            Self::Cases => ("cases", "sends below, at and above"),
            Self::Cleanup => ("cleanup", "removes its users"),
            Self::Faults => ("faults", "notices every fault at the limit"),
        }
    }
}

impl ScriptRun {
    /// A run that sent these `sizes`, signed up `users_made` users, and left `users_left` of them.
    pub fn new(
        transcript: Transcript,
        sizes: BTreeSet<u64>,
        users_made: usize,
        users_left: usize,
    ) -> Self {
        Self {
            transcript,
            app: AppRecord {
                sizes,
                users_made,
                users_left,
            },
        }
    }

    /// What a script says to a healthy app, if in all of `runs` that is success and the same.
    pub fn baseline<'r>(runs: &[&'r Self]) -> Option<&'r Transcript> {
        let (first, others) = runs
            .split_first()
            .filter(|(_, others)| !others.is_empty())?;
        let is_steady = others
            .iter()
            .all(|other| other.transcript == first.transcript);
        (is_steady && first.transcript.ending == ScriptEnding::Success).then_some(&first.transcript)
    }
}

impl<'g> GradeObservations<'g> {
    /// The runs on the `healthy` app and on each `faulty` one, for a limit that these `sizes` lie around.
    pub fn new(sizes: [u64; 3], healthy: Vec<&'g ScriptRun>, faulty: Vec<&'g ScriptRun>) -> Self {
        Self {
            sizes,
            healthy,
            faulty,
        }
    }

    /// The report's entry for `criterion`.
    pub fn judge(&self, criterion: CriterionKind) -> Tested {
        let (id, statement) = criterion.id_and_statement();
        let claims = vec![reported(id.to_owned(), statement, &self.verdict(criterion))];
        let note = claims
            .iter()
            .map(|claim| claim.note.as_str())
            .collect::<String>();
        let result = result_of(&claims);
        let said_no = result == Verdict::Pass;
        let control = ReportedControl {
            said_no,
            note: note.clone(),
            clauses: Vec::new(),
        };
        Tested {
            what: statement.to_owned(),
            kind: "criterion".to_owned(),
            result,
            note,
            control,
            claims,
            ..Tested::default()
        }
    }

    fn verdict(&self, criterion: CriterionKind) -> ClaimVerdict {
        let (runs, untouched) = (self.healthy.iter().copied(), AppRecord::default());
        let apps = runs.clone().map(|run| &run.app);
        let breach = |seen: String| Breach {
            summary: seen,
            ..Breach::default()
        };
        match criterion {
            CriterionKind::Healthy => {
                let succeeds = |run: &ScriptRun| {
                    TestResult::of(run.transcript.ending == ScriptEnding::Success, || {
                        "it did not succeed".to_owned()
                    })
                };
                decide(succeeds, runs, Control::RestsOn(&self.reaches_the_app()))
                    .or_broken(|_, seen| breach(seen))
            }
            CriterionKind::Stable => {
                let first = self.healthy.first().map(|run| &run.transcript);
                let agrees = |run: &ScriptRun| {
                    TestResult::of(Some(&run.transcript) == first, || {
                        "two runs differed".to_owned()
                    })
                };
                match self.healthy.len() {
                    ..2 => ClaimVerdict::NotTested("it was not run a second time".to_owned()),
                    _ => decide(agrees, runs, Control::RestsOn(&self.reaches_the_app()))
                        .or_broken(|_, seen| breach(seen)),
                }
            }
            CriterionKind::Cases => {
                let has_all = |app: &AppRecord| {
                    TestResult::of(
                        self.sizes.iter().all(|size| app.sizes.contains(size)),
                        || "the app had not got those sizes".to_owned(),
                    )
                };
                decide(has_all, apps, Control::Observed(&untouched))
                    .or_broken(|_, seen| breach(seen))
            }
            CriterionKind::Cleanup => {
                let is_empty = |app: &AppRecord| {
                    TestResult::of(app.users_left == 0, || {
                        "the app had a user of the script's".to_owned()
                    })
                };
                let made = apps
                    .clone()
                    .map(|app| app.users_made)
                    .min()
                    .filter(|made| *made > 0);
                let meanwhile = made.map(|made| AppRecord {
                    users_left: made,
                    ..AppRecord::default()
                });
                let control = Control::or_missing(
                    meanwhile.as_ref(),
                    "your script made no user, so it had none to remove. Sign up \
                         with POST /auth/register",
                );
                decide(is_empty, apps, control).or_broken(|_, seen| breach(seen))
            }
            CriterionKind::Faults => {
                let Some(baseline) = ScriptRun::baseline(&self.healthy) else {
                    return ClaimVerdict::NotTested(
                        "a verdict on a faulty app counts only once the healthy one always passes"
                            .to_owned(),
                    );
                };
                let notices = |run: &ScriptRun| {
                    TestResult::of(
                        run.transcript.reaction(baseline) == Reaction::Noticed,
                        || "it reported no fail".to_owned(),
                    )
                };
                decide(
                    notices,
                    self.faulty.iter().copied(),
                    Control::or_missing(self.healthy.first().copied(), ""),
                )
                .or_broken(|_, seen| breach(seen))
            }
        }
    }

    fn reaches_the_app(&self) -> ClaimVerdict {
        let untouched = AppRecord::default();
        let has_got_requests = |app: &AppRecord| {
            TestResult::of(app.users_made > 0 || !app.sizes.is_empty(), || {
                "the app had got no request".to_owned()
            })
        };
        match decide(
            has_got_requests,
            self.healthy.iter().map(|run| &run.app),
            Control::Observed(&untouched),
        )
        .or_not_tested()
        {
            ClaimVerdict::NotTested(_) => ClaimVerdict::NotTested(
                "your script sent nothing to the app, so its result shows nothing".to_owned(),
            ),
            verdict => verdict,
        }
    }
}
