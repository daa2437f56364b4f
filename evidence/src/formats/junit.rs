//! `junit.xml`: a suite for each tester and a test case for each probe.

use std::collections::HashMap;

use serde::Serialize;

use super::{Findings, Format, text::fill};
use crate::{Bug, Claim, Counts, Report, Tested, Verdict};

pub(super) const FORMAT: Format = Format {
    name: "junit",
    file: "junit.xml",
    render,
};

#[derive(Serialize)]
struct Suites<'a> {
    suites: Vec<JunitSuite<'a>>,
}

#[derive(Serialize)]
struct JunitSuite<'a> {
    name: &'a str,
    started: &'a str,
    run: &'a str,
    command: &'a str,
    tests: usize,
    failures: usize,
    skipped: usize,
    /// A run that did not finish gets a test case of its own, in error, so that no viewer shows green.
    errors: usize,
    seconds: String,
    cases: Vec<TestCase<'a>>,
    measurements: &'a [crate::Measurement],
    left_behind: &'a [String],
}

#[derive(Serialize)]
struct TestCase<'a> {
    name: &'a str,
    result: Verdict,
    note: &'a str,
    seconds: String,
    bugs: Vec<&'a Bug>,
    claims: &'a [Claim],
}

fn render(findings: &Findings<'_>) -> Result<String, minijinja::Error> {
    let suites = findings.reports.iter().map(JunitSuite::of).collect();
    let template = include_str!("../../templates/junit.xml");
    fill(FORMAT.file, template, Suites { suites })
}

impl<'a> JunitSuite<'a> {
    fn of(report: &'a Report) -> Self {
        let mut bugs: HashMap<&str, Vec<&Bug>> = HashMap::new();
        for bug in &report.bugs {
            bugs.entry(&bug.what).or_default().push(bug);
        }
        let case = |entry: &'a Tested| TestCase {
            name: &entry.what,
            result: entry.result,
            note: &entry.note,
            seconds: seconds(entry.ms),
            claims: &entry.claims,
            bugs: bugs.remove(entry.what.as_str()).unwrap_or_default(),
        };
        let counts = Counts::of(&report.tested);
        let errors = usize::from(!report.complete);
        let times = report.tested.iter().map(|entry| entry.ms);
        Self {
            name: &report.tester,
            started: &report.started,
            run: &report.run,
            command: &report.command,
            tests: counts.total + errors,
            failures: counts.fail,
            skipped: counts.not_tested,
            errors,
            seconds: seconds(times.fold(0, u64::saturating_add)),
            cases: report.tested.iter().map(case).collect(),
            measurements: &report.measurements,
            left_behind: &report.left_behind,
        }
    }
}

fn seconds(ms: u64) -> String {
    format!("{}.{:03}", ms / 1000, ms % 1000)
}
