//! The table of limits that `fencepost discover` has measured. It is read off the results of its probes.

use serde::Serialize;

use crate::{Bound, Case, CaseResult, ClaimResult, Report, Tested, Verdict};

/// The limit of one value of one operation.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Discovered {
    /// "METHOD /path".
    pub operation: String,
    /// The dotted path of a field, or the name of a parameter.
    pub field: String,
    /// What a size counts.
    pub unit: String,
    /// The last size that was handled cleanly and kept whole.
    pub max: Option<serde_json::Number>,
    /// What happens past that.
    pub over: PastLimit,
    /// The largest size that was tried, where no limit was found.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub upto: Option<serde_json::Number>,
}

/// What an app does with a value that is too large.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum PastLimit {
    /// It says no.
    Refuse,
    /// It says yes, and keeps less.
    Clamp,
    /// It crashes.
    Crash,
    /// No size was too large.
    None,
}

/// A report as it is written in JSON: that of a discovery has `discovered` too.
#[derive(Serialize)]
pub(crate) struct WrittenReport<'r> {
    #[serde(flatten)]
    report: &'r Report,
    #[serde(skip_serializing_if = "Option::is_none")]
    discovered: Option<Vec<Discovered>>,
}

impl Report {
    /// The entry of `tools_used` that marks the report of a discovery.
    pub const DISCOVERY: &str = "fencepost discover";

    /// The limits that it has measured, if it is the report of a discovery. Those that exist come first.
    pub fn discovered(&self) -> Option<Vec<Discovered>> {
        let is_discovery = self.tools_used.iter().any(|it| it == Self::DISCOVERY);
        is_discovery.then(|| {
            let mut rows: Vec<_> = self.tested.iter().filter_map(Discovered::of).collect();
            rows.sort_by_key(|it| it.over == PastLimit::None);
            rows
        })
    }

    /// What `report.json` holds.
    pub fn written(&self) -> impl Serialize {
        WrittenReport {
            report: self,
            discovered: self.discovered(),
        }
    }
}

impl Discovered {
    /// What a limit called "METHOD /path field" has measured, if anything.
    pub fn of(entry: &Tested) -> Option<Self> {
        let declared = entry.declared.as_ref().filter(|_| entry.kind == "limit")?;
        let has = |id: &str, result| {
            entry
                .claims
                .iter()
                .any(|it| it.id == id && it.result == result)
        };
        let is_broken = |id| has(id, ClaimResult::Broken);
        let upper = |name: &str| {
            entry
                .cases
                .iter()
                .find(|it| it.case == name && it.bound == Some(Bound::Max))
        };
        let holds = |name| upper(name).is_some_and(|it| it.result == CaseResult::Pass);
        let was_accepted = |case: &Case| case.note.starts_with("accepted");
        let is_cut = is_broken("stored") || entry.note.contains("it says yes and");
        let (max, over) = match (entry.result, &entry.edge) {
            (Verdict::NotTested, _) => return None,
            _ if declared.max.is_none() && declared.upto.is_none() => return None,
            _ if holds("at") && holds("above") => {
                let clamps = entry.claims.iter().any(|it| it.id == "clamp");
                (
                    declared.max.clone(),
                    if clamps {
                        PastLimit::Clamp
                    } else {
                        PastLimit::Refuse
                    },
                )
            }
            // An app that refuses some sizes and takes larger ones has a rule, and no limit.
            (Verdict::Pass, edge) => match (edge, upper("upto").is_some_and(was_accepted)) {
                (Some(_), false) => (edge.clone(), PastLimit::Refuse),
                (None, true) => (None, PastLimit::None),
                _ => return None,
            },
            _ if entry
                .cases
                .iter()
                .find(|it| it.result == CaseResult::Fail)?
                .bound
                != Some(Bound::Max) =>
            {
                return None;
            }
            (_, None) if is_broken("max") && !is_broken("clean") => (None, PastLimit::None),
            (_, None) => return None,
            (_, edge) if is_broken("clean") || entry.note.contains("past that it") => {
                (edge.clone(), PastLimit::Crash)
            }
            (_, edge) if is_cut || is_broken("clamp") => (edge.clone(), PastLimit::Clamp),
            (_, edge) => (edge.clone(), PastLimit::Refuse),
        };
        let (operation, field) = subject(&entry.what)?;
        Some(Self {
            operation: operation.to_owned(),
            field: field.to_owned(),
            unit: declared.unit.clone(),
            upto: declared.upto.clone().filter(|_| over == PastLimit::None),
            max,
            over,
        })
    }

    /// The operation and the value that an entry of a discovery is about.
    pub fn subject(entry: &Tested) -> Option<(&str, &str)> {
        subject(&entry.what)
    }
}

fn subject(name: &str) -> Option<(&str, &str)> {
    let (operation, rest) = name.split_at(name.match_indices(' ').nth(1)?.0);
    let value = rest.split(" (").next()?.trim_start();
    let places = ["query ", "header ", "cookie ", "path "];
    let field = places.iter().find_map(|place| value.strip_prefix(place));
    Some((operation, field.unwrap_or(value))).filter(|(_, field)| !field.is_empty())
}
