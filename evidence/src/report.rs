//! `report.json`. Its fields are a promise: they are added to, and never changed or removed.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Number;

use crate::{Exchange, Grid, Origin, Selection};

/// What one tester found in one run.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Report {
    /// The version of this format.
    pub format: u32,
    /// The tester's name.
    pub tester: String,
    /// The run's id.
    pub run: String,
    /// The command line.
    pub command: String,
    /// False while the run is going on, and if it was interrupted or killed.
    pub complete: bool,
    /// A service that the run took down and could not bring back. It also heads `left_behind`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub still_down: Option<String>,
    /// When the run started (RFC 3339).
    #[serde(default)]
    pub started: String,
    /// The spec file.
    #[serde(default)]
    pub spec: String,
    /// The target's URL.
    #[serde(default)]
    pub target: Option<String>,
    /// Which of the spec's probes the run took on, if not all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub selection: Option<Selection>,
    /// In a team report, the runs that this one is put together from.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub merged_from: Vec<Origin>,
    /// How many entries of `tested` had each result.
    pub counts: Counts,
    /// One entry for each probe, and for each part of one that is judged apart.
    pub tested: Vec<Tested>,
    /// One for each fail.
    pub bugs: Vec<Bug>,
    /// What each disturbance cost.
    pub outages: Vec<Outage>,
    /// Results that had no promise.
    pub measurements: Vec<Measurement>,
    /// What was created and not removed, or not proved gone.
    pub left_behind: Vec<String>,
    /// The drivers and programs used.
    pub tools_used: Vec<String>,
    /// What the run learned, and the spec's own `lessons`.
    pub lessons: Vec<String>,
    /// The files written, relative to the run's folder.
    pub files_added: Vec<String>,
    /// The points and the feedback, if the run graded a script.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub grade: Option<crate::Grade>,
}

/// How many probes had each result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Counts {
    /// Every case held, and the control said no.
    pub pass: usize,
    /// The target broke a promise.
    pub fail: usize,
    /// Nothing was proved.
    pub not_tested: usize,
    /// All of them.
    pub total: usize,
}

/// The result of one probe.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Tested {
    /// The probe's name.
    pub what: String,
    /// The key that it stands under in the spec: `limit`, `check`, `untested` and so on.
    #[serde(default)]
    pub kind: String,
    /// Whether the run was meant to test it.
    #[serde(default)]
    pub intent: Intent,
    /// The verdict.
    pub result: Verdict,
    /// What that rests on, what is wrong, or what to try.
    pub note: String,
    /// Where the behaviour really changes: going outward, the last size accepted or handled cleanly.
    pub edge: Option<Number>,
    /// The bounds that the spec declares.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub declared: Option<Declared>,
    /// For an access probe, who got what on which route.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub grid: Option<Grid>,
    /// What was tried.
    pub cases: Vec<Case>,
    /// The first proof that the probe could have failed.
    pub control: Control,
    /// What the probe claims, each with its own result. A run saved by an older version has none.
    #[serde(default)]
    pub claims: Vec<Claim>,
    /// The file and line that declare it.
    #[serde(default)]
    pub source: String,
    /// How long it took.
    #[serde(default)]
    pub ms: u64,
}

/// One of the things that a probe claims.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Claim {
    /// Its name, which `assume` takes: `max`, `locked:right password` and so on.
    pub id: String,
    /// The claim in words.
    #[serde(default)]
    pub statement: String,
    /// How it went.
    pub result: ClaimResult,
    /// What said no, what is wrong, what is assumed, or what to change in the spec.
    #[serde(default)]
    pub note: String,
    /// Files that show why it is not tested, such as a screenshot, relative to the run's folder.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub evidence: Vec<String>,
}

/// How a claim went.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ClaimResult {
    /// Its test said yes to every case and no to the control.
    Proved,
    /// Its test said no to a real answer.
    Broken,
    /// A case or the control proved nothing.
    #[default]
    #[serde(rename = "not tested")]
    NotTested,
    /// Its test said yes to every case, and no control is possible.
    Assumed,
}

/// Whether a run was meant to test an entry.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Intent {
    /// It was.
    #[default]
    Test,
    /// The spec lists it as `[[untested]]`.
    LeaveOut,
}

/// What a probe shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// Every case held, and the control said no.
    Pass,
    /// The target broke a promise.
    Fail,
    /// Nothing was proved.
    #[default]
    #[serde(rename = "not tested")]
    NotTested,
}

/// The bounds of a limit or a budget.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Declared {
    /// The smallest size accepted.
    pub min: Option<Number>,
    /// The largest size accepted.
    pub max: Option<Number>,
    /// The size up to which every answer is clean.
    pub upto: Option<Number>,
    /// What is counted.
    pub unit: String,
}

/// One thing that a probe tried.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Case {
    /// Its name: `below`, `at`, `above`, `wide at` and so on.
    pub case: String,
    /// How it went.
    pub result: CaseResult,
    /// The bound that it is about.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bound: Option<Bound>,
    /// Its size, or the attempt's number.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub size: Option<Number>,
    /// What happened.
    #[serde(default)]
    pub note: String,
}

/// How a case went.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum CaseResult {
    /// It held.
    Pass,
    /// It broke the promise.
    Fail,
    /// Its answer proves nothing.
    #[serde(rename = "not tested")]
    NotTested,
    /// There is no such case here: the field does not take that kind of value, or it cannot be sent.
    #[serde(rename = "not applicable")]
    NotApplicable,
}

/// An end of a range.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Bound {
    /// The lower one.
    Min,
    /// The upper one.
    Max,
}

/// The proof that a probe could have failed.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Control {
    /// Whether the check said no where it had to.
    pub said_no: bool,
    /// What the control was, and what came of it.
    #[serde(default)]
    pub note: String,
    /// The clauses that said no.
    #[serde(default)]
    pub clauses: Vec<String>,
}

/// A broken promise.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Bug {
    /// The entry of `tested` that it belongs to.
    #[serde(default)]
    pub what: String,
    /// What is wrong, in a line.
    pub title: String,
    /// How bad it is.
    pub severity: Severity,
    /// How to see it again.
    pub steps: Vec<String>,
    /// What should have happened.
    pub expected: String,
    /// What did.
    pub actual: String,
    /// Files that show it, relative to the run's folder.
    pub evidence: Vec<String>,
    /// The exchange that shows it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub exchange: Option<Exchange>,
}

/// How bad a bug is.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Worth knowing.
    Info,
    /// A nuisance.
    Low,
    /// To be fixed.
    #[default]
    Medium,
    /// To be fixed first.
    High,
    /// To be fixed before anyone uses the app.
    Critical,
}

/// What a disturbance cost.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Outage {
    /// The probe's name.
    pub what: String,
    /// The watch's failed requests.
    pub failed: u64,
    /// How long the service was down.
    pub down_ms: u64,
    /// The longest wait for an answer.
    pub longest_stall_ms: u64,
    /// The time from the start of one sample to the start of the next.
    #[serde(default)]
    pub every_ms: u64,
    /// When the disturbance began. Times count from the start of the first sample.
    #[serde(default)]
    pub disturbed_ms: u64,
    /// When its undo began, if it had one.
    #[serde(default)]
    pub undone_ms: Option<u64>,
    /// The part of `down_ms` that fell within `hold`, which `max_down` does not count.
    #[serde(default)]
    pub hold_ms: u64,
    /// Whether the service was seen to come back. If not, `down_ms` is only how long it was watched.
    #[serde(default)]
    pub ending: Ending,
    /// Every request of the watch, in the order in which they started.
    #[serde(default)]
    pub samples: Vec<Sample>,
}

/// How the watch over an outage ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    /// The service was healthy.
    #[default]
    Recovered,
    /// The probe's `patience` ran out.
    GaveUp,
}

/// One request of an outage's watch.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Sample {
    /// When it started.
    pub at_ms: u64,
    /// How long it took, or was waited for.
    pub latency_ms: u64,
    /// How it went.
    pub outcome: SampleOutcome,
    /// The HTTP status or exit code, if there was one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub status: Option<i32>,
}

/// How a request of an outage's watch went.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SampleOutcome {
    /// The answer met the watch's `expect`.
    Healthy,
    /// It did, but so late that the wait counts as downtime. This is not a failed request.
    Stalled,
    /// There was an answer, and it did not meet `expect`.
    Unhealthy,
    /// No connection was made.
    Unreachable,
    /// The connection ended without an answer.
    Dropped,
    /// No answer came in time.
    Hung,
}

/// A result that had no promise to be held against.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Measurement {
    /// The probe's name.
    pub what: String,
    /// The result in words.
    pub note: String,
    /// The result as a number.
    pub value: Option<Number>,
    /// What that counts.
    pub unit: String,
}

/// What a set of reports comes to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RunResult {
    /// At least one promise is broken.
    Failed,
    /// Something that was meant to be tested was not, something is left behind, or nothing was tested.
    Unproved,
    /// All that ran passed.
    Passed,
}

impl Tested {
    /// Whether it passed with a claim that is only assumed.
    pub fn rests_on_assumption(&self) -> bool {
        let mut claims = self.claims.iter();
        self.result == Verdict::Pass && claims.any(|claim| claim.result == ClaimResult::Assumed)
    }
}

impl Report {
    /// The format that this fencepost writes.
    pub const FORMAT: u32 = 1;
}

impl RunResult {
    /// The standing of `reports` taken together.
    pub fn of<'a>(reports: impl IntoIterator<Item = &'a Report> + Clone) -> Self {
        let counts = Counts::of(
            reports
                .clone()
                .into_iter()
                .flat_map(|report| &report.tested),
        );
        let has_gap = |report: &Report| {
            let was_missed = |tested: &Tested| match tested.result {
                Verdict::Pass => !tested.control.said_no,
                Verdict::Fail => false,
                Verdict::NotTested => tested.intent == Intent::Test,
            };
            !report.complete
                || !report.left_behind.is_empty()
                || report.tested.iter().any(was_missed)
        };
        let measured = reports
            .clone()
            .into_iter()
            .any(|report| !report.measurements.is_empty());
        if counts.fail > 0 {
            Self::Failed
        } else if counts.pass == 0 && !measured || reports.into_iter().any(has_gap) {
            Self::Unproved
        } else {
            Self::Passed
        }
    }
}

impl Counts {
    /// Counts `entries`.
    pub fn of<'a>(entries: impl IntoIterator<Item = &'a Tested>) -> Self {
        let mut counts = Self::default();
        for entry in entries {
            counts.total += 1;
            match entry.result {
                Verdict::Pass => counts.pass += 1,
                Verdict::Fail => counts.fail += 1,
                Verdict::NotTested => counts.not_tested += 1,
            }
        }
        counts
    }
}

/// The bounds in words: `from 8 to 72 bytes`.
impl fmt::Display for Declared {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.min, &self.max, &self.upto) {
            (Some(min), Some(max), _) => write!(f, "from {min} to {max}")?,
            (Some(min), None, _) => write!(f, "at least {min}")?,
            (None, Some(max), _) => write!(f, "at most {max}")?,
            (None, None, Some(upto)) if self.unit == "attempts" => {
                write!(f, "locks within {upto}")?
            }
            (None, None, Some(upto)) => write!(f, "clean answers up to {upto}")?,
            (None, None, None) => write!(f, "any")?,
        }
        match self.unit.as_str() {
            "number" => Ok(()),
            unit => write!(f, " {unit}"),
        }
    }
}

/// Displays each enum as `report.json` spells it.
macro_rules! display_as_serialized {
    ($($name:ty),*) => {$(
        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.serialize(f)
            }
        }
    )*};
}

display_as_serialized!(
    Verdict,
    ClaimResult,
    CaseResult,
    Bound,
    Severity,
    SampleOutcome
);
