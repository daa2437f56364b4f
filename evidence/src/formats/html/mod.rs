//! `report.html`: one file, with no script and nothing to fetch.

mod attachments;
mod grades;
mod number_line;
mod timeline;

use std::collections::BTreeMap;

use serde::Serialize;

use super::{
    Findings, Format,
    overview::{self, Overview, by_tester},
    text::fill,
};
use crate::{
    Bug, Case, Claim, Control, Counts, Exchange, Grid, Intent, Measurement, Report, Tested, Verdict,
};
use attachments::{Attachments, ShownFile};
use number_line::Stop;
use timeline::Timeline;

pub(super) const FORMAT: Format = Format {
    name: "html",
    file: "report.html",
    render,
};

const TEMPLATE: &str = concat!(
    include_str!("../../../templates/parts.html"),
    include_str!("../../../templates/grid.html"),
    include_str!("../../../templates/head.html"),
    "<style>\n",
    include_str!("../../../templates/report.css"),
    "</style>\n",
    include_str!("../../../templates/body.html"),
);

/// Past this many, passes get a line each: nobody reads a thousand drawings, and browsers stall.
const MOST_DRAWN_PASSES: usize = 200;

#[derive(Serialize)]
struct Page<'a> {
    overview: Overview<'a>,
    testers: Vec<TesterView<'a>>,
    /// A number for each tester, as a name cannot safely stand in a style rule.
    tester_numbers: BTreeMap<&'a str, usize>,
    /// The choices of the filter, each with how much it shows.
    results: Vec<(String, usize)>,
    discovered: Vec<crate::Discovered>,
    bugs: Vec<BugView<'a>>,
    failed: Vec<EntryView<'a>>,
    not_tested: Vec<EntryView<'a>>,
    assumptions: Vec<(&'a str, &'a str, &'a Claim)>,
    passed: Vec<EntryView<'a>>,
    more_passed: Vec<[&'a str; 3]>,
    outages: Vec<(&'a str, Timeline<'a>)>,
    measurements: Vec<(&'a str, &'a Measurement)>,
    left_behind: Vec<(&'a str, &'a String)>,
    lessons: Vec<(&'a str, &'a String)>,
}

#[derive(Serialize)]
struct TesterView<'a> {
    name: &'a str,
    counts: Counts,
    target: Option<&'a str>,
    started: &'a str,
    runs: Vec<String>,
    tools: &'a [String],
}

#[derive(Serialize)]
struct BugView<'a> {
    tester: &'a str,
    bug: &'a Bug,
    /// What was sent, and what came back.
    transcript: Option<[String; 2]>,
    attachments: Vec<ShownFile<'a>>,
    /// Where its entry is in [`Page::failed`].
    entry: Option<usize>,
}

#[derive(Serialize)]
struct EntryView<'a> {
    tester: &'a str,
    what: &'a str,
    kind: &'a str,
    intent: Intent,
    result: Verdict,
    note: &'a str,
    source: &'a str,
    declared: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    grid: Option<&'a Grid>,
    stops: Vec<Stop<'a>>,
    cases: &'a [Case],
    control: &'a Control,
    claims: &'a [Claim],
    attachments: Vec<ShownFile<'a>>,
}

fn render(findings: &Findings<'_>) -> Result<String, minijinja::Error> {
    let reports = findings.reports;
    if let Some(page) = grades::render(reports) {
        return page;
    }
    let entries = |result| overview::entries(reports, result).into_iter();
    let mut failed: Vec<_> = entries(Verdict::Fail).map(EntryView::of).collect();
    let mut attachments = Attachments::within(findings.folder);
    failed.sort_by_key(|entry| (entry.tester, entry.what));
    let bugs = overview::bugs(reports).into_iter().map(|(tester, bug)| {
        let key = (tester, bug.what.as_str());
        BugView {
            tester,
            bug,
            transcript: bug.exchange.as_ref().map(halves),
            attachments: bug.evidence.iter().map(|it| attachments.get(it)).collect(),
            entry: (failed.binary_search_by_key(&key, |it| (it.tester, it.what))).ok(),
        }
    });
    let bugs: Vec<_> = bugs.collect();
    let mut not_tested: Vec<_> = entries(Verdict::NotTested).map(EntryView::of).collect();
    for entry in &mut not_tested {
        let files = entry.claims.iter().flat_map(|claim| &claim.evidence);
        entry.attachments = files.map(|it| attachments.get(it)).collect();
    }
    let mut passes = entries(Verdict::Pass);
    let page = Page {
        overview: Overview::of(reports),
        testers: reports.iter().map(TesterView::of).collect(),
        tester_numbers: (reports.iter().map(|it| it.tester.as_str()).zip(1..)).collect(),
        results: results(reports),
        discovered: reports
            .iter()
            .filter_map(Report::discovered)
            .flatten()
            .collect(),
        bugs,
        failed,
        assumptions: overview::assumptions(reports),
        not_tested,
        passed: (passes.by_ref().take(MOST_DRAWN_PASSES).map(EntryView::of)).collect(),
        more_passed: (passes.map(|(tester, it)| [tester, &it.what, &it.note])).collect(),
        outages: by_tester(reports, |report| &report.outages)
            .map(|(tester, outage)| (tester, Timeline::of(outage)))
            .collect(),
        measurements: by_tester(reports, |report| &report.measurements).collect(),
        left_behind: by_tester(reports, |report| &report.left_behind).collect(),
        lessons: by_tester(reports, |report| &report.lessons).collect(),
    };
    fill(FORMAT.file, TEMPLATE, page)
}

/// Each severity and each other result that `reports` have, the worst first, with its count.
fn results(reports: &[Report]) -> Vec<(String, usize)> {
    let bugs = overview::bugs(reports);
    let severities = bugs.chunk_by(|(_, one), (_, other)| one.severity == other.severity);
    let severities =
        severities.filter_map(|same| Some((same.first()?.1.severity.to_string(), same.len())));
    let others = [
        (
            "not-tested",
            overview::entries(reports, Verdict::NotTested).len(),
        ),
        ("assumed", overview::assumptions(reports).len()),
        ("pass", overview::entries(reports, Verdict::Pass).len()),
    ];
    let others = others.into_iter().filter(|(_, count)| *count > 0);
    severities
        .chain(others.map(|(name, count)| (name.to_owned(), count)))
        .collect()
}

/// Shown as one, a long request would push the reply out of sight.
fn halves(exchange: &Exchange) -> [String; 2] {
    let transcript = exchange.to_string();
    let (sent, reply) = transcript.split_once("\n<").unwrap_or((&transcript, ""));
    [sent.to_owned(), format!("<{reply}")]
}

impl<'a> TesterView<'a> {
    fn of(report: &'a Report) -> Self {
        let label = |run: &str, shard: Option<crate::Shard>| match shard {
            Some(shard) => format!("{run} (shard {shard})"),
            None => run.to_owned(),
        };
        let own_shard = report.selection.as_ref().and_then(|it| it.shard);
        Self {
            name: &report.tester,
            counts: Counts::of(&report.tested),
            target: report.target.as_deref(),
            started: &report.started,
            runs: match report.merged_from.as_slice() {
                [] => vec![label(&report.run, own_shard)],
                runs => runs.iter().map(|it| label(&it.run, it.shard)).collect(),
            },
            tools: &report.tools_used,
        }
    }
}

impl<'a> EntryView<'a> {
    fn of((tester, entry): (&'a str, &'a Tested)) -> Self {
        Self {
            tester,
            what: &entry.what,
            kind: &entry.kind,
            intent: entry.intent,
            result: entry.result,
            note: &entry.note,
            source: &entry.source,
            declared: entry.declared.as_ref().map(ToString::to_string),
            grid: entry.grid.as_ref(),
            stops: number_line::stops(entry),
            cases: &entry.cases,
            control: &entry.control,
            claims: &entry.claims,
            attachments: Vec::new(),
        }
    }
}
