//! What a probe hands back, before it is masked and filed.

use fencepost_evidence::{Case, CaseResult, Control, Declared, Exchange, Measurement, Outage};
use serde_json::Number;

use crate::{replay::Trail, running::Scene};

/// Everything that one probe found.
#[derive(Debug, Default)]
pub(crate) struct Finding {
    pub entries: Vec<Entry>,
    pub measurements: Vec<Measurement>,
    pub outages: Vec<Outage>,
    pub lessons: Vec<String>,
}

/// One line of the report.
#[derive(Debug)]
pub(crate) struct Entry {
    /// Names a part of the probe that is listed apart: `resets`, `timing`.
    pub part: Option<&'static str>,
    pub conclusion: Conclusion,
    pub control: Control,
    pub cases: Vec<Case>,
    pub edge: Option<Number>,
    pub declared: Option<Declared>,
}

/// The verdict on a case or a probe, with what it rests on.
#[derive(Clone, Debug)]
pub(crate) enum Conclusion {
    Pass(String),
    Fail(Box<Breach>),
    NotTested(String),
    /// Only for a case: there is no such case to try.
    NotApplicable(String),
}

/// A broken promise.
#[derive(Clone, Debug)]
pub(crate) struct Breach {
    pub summary: String,
    pub expected: String,
    pub actual: String,
    pub proof: Option<Proof>,
}

/// The exchange that shows something, and the steps that led up to it.
#[derive(Clone, Debug)]
pub(crate) struct Proof {
    pub steps: Vec<String>,
    pub exchange: Exchange,
    pub scene: Scene,
    pub replay: Trail,
}

impl Entry {
    pub fn new(conclusion: Conclusion, control: Control, cases: Vec<Case>) -> Self {
        Self {
            part: None,
            conclusion,
            control,
            cases,
            edge: None,
            declared: None,
        }
    }

    /// A probe that ended before its control had said no.
    pub fn not_tested(reason: impl Into<String>) -> Self {
        let reason = reason.into();
        let control = Control {
            note: reason.clone(),
            ..Control::default()
        };
        Self::new(Conclusion::NotTested(reason), control, Vec::new())
    }
}

impl Finding {
    /// Takes its fails back, as they may be due to something else, which `reason` names.
    pub fn excuse(&mut self, reason: &str) {
        for entry in &mut self.entries {
            if let Conclusion::Fail(breach) = &entry.conclusion {
                entry.conclusion = Conclusion::NotTested(format!(
                    "{reason}, which may be why: {}",
                    breach.summary
                ));
            }
        }
    }
}

impl From<Entry> for Finding {
    fn from(entry: Entry) -> Self {
        Self {
            entries: vec![entry],
            ..Self::default()
        }
    }
}

impl Conclusion {
    /// A fail that `proof` shows.
    pub fn fail(summary: impl Into<String>, expected: impl Into<String>, proof: Proof) -> Self {
        let (summary, expected, actual) = (
            summary.into(),
            expected.into(),
            proof.exchange.reply.to_string(),
        );
        Self::Fail(Box::new(Breach {
            summary,
            expected,
            actual,
            proof: Some(proof),
        }))
    }

    /// The first fail among `cases`, or else the first that was not tested, or else a pass that
    /// says `held`. Cases that are all not applicable prove nothing.
    pub fn of_all<'a>(
        cases: impl Iterator<Item = &'a Self> + Clone,
        held: impl Into<String>,
    ) -> Self {
        let first = |result| cases.clone().find(|case| case.result() == result);
        match (
            first(CaseResult::Fail).or_else(|| first(CaseResult::NotTested)),
            first(CaseResult::Pass),
        ) {
            (Some(worst), _) => worst.clone(),
            (None, Some(_)) => Self::Pass(held.into()),
            (None, None) => Self::NotTested(match cases.clone().next() {
                Some(case) => format!("no case could be tried: {}", case.note()),
                None => "there was no case to try".to_owned(),
            }),
        }
    }

    pub fn result(&self) -> CaseResult {
        match self {
            Self::Pass(_) => CaseResult::Pass,
            Self::Fail(_) => CaseResult::Fail,
            Self::NotTested(_) => CaseResult::NotTested,
            Self::NotApplicable(_) => CaseResult::NotApplicable,
        }
    }

    pub fn note(&self) -> &str {
        match self {
            Self::Pass(note) | Self::NotTested(note) | Self::NotApplicable(note) => note,
            Self::Fail(breach) => &breach.summary,
        }
    }

    /// Adds `more` to the note.
    pub fn add_note(&mut self, more: &str) {
        let note = match self {
            Self::Pass(note) | Self::NotTested(note) | Self::NotApplicable(note) => note,
            Self::Fail(breach) => &mut breach.summary,
        };
        *note = format!("{note}; {more}");
    }

    /// The report's record of a case called `name` that came to this.
    pub fn as_case(&self, name: impl Into<String>) -> Case {
        Case {
            case: name.into(),
            result: self.result(),
            bound: None,
            size: None,
            note: self.note().to_owned(),
        }
    }
}

/// A control that said no.
pub(crate) fn said_no(note: impl Into<String>, clauses: Vec<String>) -> Control {
    Control {
        said_no: true,
        note: note.into(),
        clauses,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fail(summary: &str) -> Conclusion {
        Conclusion::Fail(Box::new(Breach {
            summary: summary.to_owned(),
            expected: String::new(),
            actual: String::new(),
            proof: None,
        }))
    }

    #[test]
    fn the_worst_case_decides_and_none_that_applies_is_no_pass() {
        let cases = [
            Conclusion::NotApplicable("odd".into()),
            Conclusion::Pass("fine".into()),
            Conclusion::NotTested("unsure".into()),
            fail("broken"),
        ];
        let of_first = |count| {
            let conclusion = Conclusion::of_all(cases.iter().take(count), "held");
            format!("{}: {}", conclusion.result(), conclusion.note())
        };
        assert_eq!(
            [0, 1, 2, 3, 4].map(of_first),
            [
                "not tested: there was no case to try",
                "not tested: no case could be tried: odd",
                "pass: held",
                "not tested: unsure",
                "fail: broken"
            ]
        );
    }

    #[test]
    fn a_probe_that_ended_early_says_why_in_its_control_too() {
        let Control { said_no, note, .. } = Entry::not_tested("it is down").control;
        assert_eq!((said_no, note.as_str()), (false, "it is down"));
    }

    #[test]
    fn an_excused_fail_is_not_tested_and_keeps_what_it_said() {
        let mut conclusion = fail("broken");
        conclusion.add_note("twice");
        let mut finding = Finding::from(Entry::new(conclusion, Control::default(), Vec::new()));
        finding.excuse("it is down");
        let case = finding.entries[0].conclusion.as_case("a");
        assert_eq!(
            (case.result, case.note.as_str()),
            (
                CaseResult::NotTested,
                "it is down, which may be why: broken; twice"
            )
        );
    }
}
