//! What every report for people opens with.

use std::cmp::Reverse;

use serde::Serialize;

use crate::{Bug, Claim, ClaimResult, Counts, Report, RunResult, Tested, Verdict};

/// The outcome of a set of reports at a glance.
#[derive(Serialize)]
pub(super) struct Overview<'a> {
    /// The tester's name, or how many there are.
    pub subject: String,
    pub headline: String,
    /// The verdict whose colour the headline takes.
    pub tone: Verdict,
    pub counts: Counts,
    /// How many of the passes rest on an assumption.
    pub assuming: usize,
    /// The command lines of the runs, each once.
    pub commands: Vec<&'a str>,
    /// The testers whose results are not all there.
    pub incomplete: Vec<&'a str>,
    /// The services that could not be brought back.
    pub still_down: Vec<&'a str>,
}

impl<'a> Overview<'a> {
    pub fn of(reports: &'a [Report]) -> Self {
        let counts = Counts::of(reports.iter().flat_map(|report| &report.tested));
        let entries = reports.iter().flat_map(|report| &report.tested);
        let assuming = entries.filter(|it| it.rests_on_assumption()).count();
        let still_down: Vec<_> = reports
            .iter()
            .filter_map(|it| it.still_down.as_deref())
            .collect();
        let (tone, headline) = match (RunResult::of(reports), counts.fail) {
            _ if !still_down.is_empty() => (Verdict::Fail, "A service was left down".into()),
            (RunResult::Failed, 1) => (Verdict::Fail, "1 promise is broken".into()),
            (RunResult::Failed, many) => (Verdict::Fail, format!("{many} promises are broken")),
            (RunResult::Unproved, _) => (Verdict::NotTested, unproved(reports, counts).into()),
            (RunResult::Passed, _) if counts.pass == 0 => {
                (Verdict::NotTested, "Measured, with no promise".into())
            }
            (RunResult::Passed, _) if assuming > 0 => (
                Verdict::Pass,
                "No promise was broken, if the assumptions hold".into(),
            ),
            (RunResult::Passed, _) => (Verdict::Pass, "Every promise tested was kept".into()),
        };
        let mut commands = Vec::new();
        for report in reports {
            let merged = report.merged_from.iter().map(|run| run.command.as_str());
            for command in merged.chain([report.command.as_str()]) {
                if !commands.contains(&command) {
                    commands.push(command);
                }
            }
        }
        let incomplete = reports.iter().filter(|report| !report.complete);
        Self {
            subject: match reports {
                [only] => only.tester.clone(),
                team => format!("{} testers", team.len()),
            },
            headline,
            tone,
            counts,
            assuming,
            commands,
            still_down,
            incomplete: incomplete.map(|report| report.tester.as_str()).collect(),
        }
    }
}

fn unproved(reports: &[Report], counts: Counts) -> &'static str {
    if counts.pass == 0 {
        "Nothing was proved"
    } else if reports.iter().any(|report| !report.left_behind.is_empty()) {
        "Something was left behind"
    } else {
        "Not everything was tested"
    }
}

/// Every bug with its tester, the worst first.
pub(super) fn bugs(reports: &[Report]) -> Vec<(&str, &Bug)> {
    let mut bugs: Vec<_> = by_tester(reports, |report| &report.bugs).collect();
    bugs.sort_by_key(|(_, bug)| Reverse(bug.severity));
    bugs
}

/// The entries that have `result`, each with its tester.
pub(super) fn entries(reports: &[Report], result: Verdict) -> Vec<(&str, &Tested)> {
    let entries = by_tester(reports, |report| &report.tested);
    entries.filter(|(_, it)| it.result == result).collect()
}

/// The assumptions that passes rest on, each with its tester and its probe.
pub(super) fn assumptions(reports: &[Report]) -> Vec<(&str, &str, &Claim)> {
    let passes = entries(reports, Verdict::Pass).into_iter();
    let claims = passes.flat_map(|(tester, it)| {
        it.claims
            .iter()
            .map(move |claim| (tester, it.what.as_str(), claim))
    });
    claims
        .filter(|(.., claim)| claim.result == ClaimResult::Assumed)
        .collect()
}

/// The members of one list of every report, each with its tester.
pub(super) fn by_tester<'a, T: 'a>(
    reports: &'a [Report],
    list: fn(&Report) -> &Vec<T>,
) -> impl Iterator<Item = (&'a str, &'a T)> {
    (reports.iter())
        .flat_map(move |report| list(report).iter().map(|it| (report.tester.as_str(), it)))
}
