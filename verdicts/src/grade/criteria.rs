//! Gives each criterion its verdict.

use fencepost_evidence::{Control, Tested, Verdict};

use super::{
    AppRecord, Leftovers, PlannedFault, Rubric, ScriptRun, Transcript, Weight, transcript::Reaction,
};
use crate::{
    judgement::{reported, result_of},
    proof::{Breach, ClaimVerdict, ControlEvidence, Decision, TestResult, decide},
};

/// Something that a script must do.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum CriterionKind {
    /// It succeeds on the healthy app, and reports no fail.
    Healthy,
    /// It gives the same verdicts each time.
    Stable,
    /// It sends below, at and above.
    Cases,
    /// It prints its results, and they change under a fault.
    Verdicts,
    /// It removes what it made.
    Cleanup,
    /// It notices every fault.
    Faults,
}

/// All the runs of a script.
#[derive(Debug)]
#[non_exhaustive]
pub struct GradeObservations<'g> {
    /// What they are held against.
    pub rubric: &'g Rubric,
    /// The runs on the healthy app.
    pub healthy: Vec<ScriptRun>,
    /// The runs on an app with a fault.
    pub faulty: Vec<(&'g PlannedFault, ScriptRun)>,
}

impl CriterionKind {
    /// Every criterion, in the order in which they are shown.
    pub const ALL: [Self; 6] = [
        Self::Healthy,
        Self::Stable,
        Self::Cases,
        Self::Verdicts,
        Self::Cleanup,
        Self::Faults,
    ];

    /// A name that stays the same between versions, and the criterion in words.
    pub fn id_and_statement(self) -> (&'static str, &'static str) {
        match self {
            Self::Healthy => ("healthy", "succeeds on the healthy app"),
            Self::Stable => ("stable", "gives the same verdicts twice"),
            Self::Cases => ("cases", "sends below, at and above"),
            Self::Verdicts => ("verdicts", "prints its results"),
            Self::Cleanup => ("cleanup", "removes its users and their data"),
            Self::Faults => ("faults", "notices every fault at the limit"),
        }
    }
}

impl<'g> GradeObservations<'g> {
    /// No runs yet.
    pub fn new(rubric: &'g Rubric) -> Self {
        Self {
            rubric,
            healthy: Vec::new(),
            faulty: Vec::new(),
        }
    }

    /// Whether the healthy runs so far give a run with a fault something to be compared with.
    pub fn can_try_faults(&self) -> bool {
        let has_results = |it: &Transcript| it.is_success() || it.has_ended() && it.has_verdicts();
        self.reaches_the_app().is_proved()
            && (self.transcripts().first()).is_some_and(|first| {
                has_results(first) && self.transcripts().iter().all(|it| it.agrees_with(first))
            })
    }

    pub(super) fn transcripts(&self) -> Vec<&Transcript> {
        self.healthy.iter().map(|run| &run.transcript).collect()
    }

    /// What the script says to a healthy app, if that is success and the same each time.
    pub(super) fn baseline(&self) -> Option<&Transcript> {
        let first = &self.healthy.first()?.transcript;
        (self.can_try_faults() && first.is_success()).then_some(first)
    }

    /// The report's entry for `criterion`.
    pub(super) fn judge(&self, criterion: CriterionKind) -> Tested {
        let (id, statement) = criterion.id_and_statement();
        let claim = reported(id.to_owned(), statement, &self.verdict(criterion));
        let (note, claims) = (claim.note.clone(), vec![claim]);
        let result = result_of(&claims);
        let control = Control {
            said_no: result == Verdict::Pass,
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
        let reach = self.reaches_the_app();
        match criterion {
            CriterionKind::Healthy => {
                let succeeds =
                    |run: &ScriptRun| holds(run.transcript.is_success(), "it did not succeed");
                settle(decide(
                    succeeds,
                    &self.healthy,
                    ControlEvidence::RestsOn(&reach),
                ))
            }
            CriterionKind::Stable => match self.healthy.as_slice() {
                [first, _, ..] => {
                    let agrees = |run: &ScriptRun| {
                        holds(
                            run.transcript.agrees_with(&first.transcript),
                            "two runs differed",
                        )
                    };
                    settle(decide(
                        agrees,
                        &self.healthy,
                        ControlEvidence::RestsOn(&reach),
                    ))
                }
                _ => not_tested("your script did not run to its end, so it was not run again"),
            },
            CriterionKind::Cases => {
                let has_all = |app: &AppRecord| {
                    holds(
                        self.rubric.unsent(app).is_empty(),
                        "the app had not got those sizes",
                    )
                };
                settle(decide(
                    has_all,
                    self.apps(),
                    ControlEvidence::Observed(&AppRecord::default()),
                ))
            }
            _ if !reach.is_proved() => reach,
            CriterionKind::Verdicts => self.prints_results(),
            CriterionKind::Cleanup => self.cleans_up(),
            CriterionKind::Faults => self.notices_faults(),
        }
    }

    pub(super) fn apps(&self) -> impl Iterator<Item = &AppRecord> {
        self.healthy.iter().map(|run| &run.app)
    }

    fn reaches_the_app(&self) -> ClaimVerdict {
        let has_requests =
            |app: &AppRecord| holds(!app.requests.is_empty(), "the app had got no request");
        match decide(
            has_requests,
            self.apps(),
            ControlEvidence::Observed(&AppRecord::default()),
        )
        .or_not_tested()
        {
            ClaimVerdict::NotTested(_) => {
                not_tested("your script sent nothing to the app, so its result shows nothing")
            }
            verdict => verdict,
        }
    }

    fn prints_results(&self) -> ClaimVerdict {
        if !self.can_try_faults() {
            return not_tested(
                "your script must first run to its end on the healthy app, with the same results each time",
            );
        }
        let healthy = self.transcripts();
        let faulty = self.faulty.iter().map(|(_, run)| &run.transcript).collect();
        let one_differs = |runs: &Vec<&Transcript>| {
            let differs = runs.iter().any(|run| run.changes_a_result_of(&healthy));
            holds(differs, "it printed the same results")
        };
        settle(decide(
            one_differs,
            [&faulty],
            ControlEvidence::Observed(&healthy),
        ))
    }

    fn cleans_up(&self) -> ClaimVerdict {
        let is_clean = |leftovers: &Leftovers| match leftovers {
            Leftovers::None => TestResult::Yes,
            Leftovers::Found(what) => TestResult::No(what.clone()),
            Leftovers::Unknown(reason) => TestResult::Unknown(reason.clone()),
        };
        let weakest = self
            .apps()
            .map(|app| &app.in_use)
            .min_by_key(|it| matches!(it, Leftovers::Found(_)));
        let left = self.apps().map(|app| &app.leftovers);
        settle(decide(
            is_clean,
            left,
            ControlEvidence::or_missing(weakest, ""),
        ))
    }

    fn notices_faults(&self) -> ClaimVerdict {
        let Some(baseline) = self.baseline() else {
            return not_tested(
                "a verdict on a faulty app counts only once the healthy one always passes",
            );
        };
        let notices = |run: &Transcript| {
            holds(
                run.reaction(baseline) == Reaction::Noticed,
                "it reported no fail",
            )
        };
        let graded = self
            .faulty
            .iter()
            .filter(|(fault, _)| fault.weight == Weight::Graded);
        settle(decide(
            notices,
            graded.map(|(_, run)| &run.transcript),
            ControlEvidence::Observed(baseline),
        ))
    }
}

impl Rubric {
    /// The cases that the app of `record` never answered, in words.
    pub fn unsent(&self, record: &AppRecord) -> Vec<String> {
        let unsent = self.edges.iter().flat_map(|edge| {
            let sent = record.sizes.get(&edge.probe);
            let cases = edge.cases().into_iter();
            cases
                .filter(move |(_, size)| !sent.is_some_and(|sent| sent.contains(size)))
                .map(move |(case, size)| match self.edges.len() {
                    1 => format!("{case} ({})", edge.amount(size)),
                    _ => format!(
                        "{case} the {} of {} ({})",
                        edge.bound,
                        edge.probe,
                        edge.amount(size)
                    ),
                })
        });
        unsent.collect()
    }
}

fn holds(is_so: bool, otherwise: &str) -> TestResult {
    TestResult::of(is_so, || otherwise.to_owned())
}

fn settle<E>(decision: Decision<'_, E>) -> ClaimVerdict {
    decision.or_broken(|_, summary| Breach {
        summary,
        ..Breach::default()
    })
}

fn not_tested(reason: &str) -> ClaimVerdict {
    ClaimVerdict::NotTested(reason.to_owned())
}
