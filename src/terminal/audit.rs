//! What an audit found, and how far it has got.

use std::{
    sync::atomic::{AtomicU64, Ordering},
    time::Instant,
};

use console::style;
use fencepost_audit::{Audit, Finding, PassRate};
use indicatif::{ProgressBar, ProgressStyle};
use itertools::Itertools;

use super::{notice, plain};

/// How often a log, which has no bar, gets a line.
const SECONDS_BETWEEN_LINES: u64 = 2;
/// The widest rule's name.
const RULE_WIDTH: usize = 15;

pub struct AuditProgress {
    /// Hidden unless stderr is a terminal.
    bar: ProgressBar,
    started: Instant,
    lines: AtomicU64,
}

impl AuditProgress {
    pub fn new() -> Self {
        let style = ProgressStyle::with_template("reading {pos} of {len} files {wide_bar:.cyan}");
        Self {
            bar: ProgressBar::no_length()
                .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar())),
            started: Instant::now(),
            lines: AtomicU64::new(0),
        }
    }

    pub fn show(&self, done: usize, total: usize) {
        self.bar.set_length(total as u64);
        self.bar.inc(1);
        let due = self.started.elapsed().as_secs() / SECONDS_BETWEEN_LINES;
        if self.bar.is_hidden() && self.lines.fetch_max(due, Ordering::Relaxed) < due {
            notice(&format!("read {done} of {total} files"));
        }
    }
}

impl Drop for AuditProgress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

pub fn audit(audit: &Audit, results: Option<&PassRate>) -> String {
    let mut lines = Vec::new();
    // Neighbours with one cause share its explanation.
    for alike in audit
        .findings
        .chunk_by(|a, b| a.file == b.file && a.explanation() == b.explanation())
    {
        lines.extend(alike.iter().map(heading));
        lines.extend(alike.first().into_iter().flat_map(explanation));
        lines.push(String::new());
    }
    for unread in &audit.unread {
        lines.push(format!(
            "{:>RULE_WIDTH$}  {}",
            style("unread").yellow().bold(),
            style(plain(&unread.file)).bold()
        ));
        lines.push(indented(&format!(
            "Its tests were not judged, because {}.",
            unread.reason
        )));
        lines.push(String::new());
    }
    lines.push(style(summary(audit)).bold().to_string());
    lines.extend(results.map(|rate| style(pass_rate(rate)).bold().to_string()));
    lines.push(
        "Reading cannot tell whether a test would notice a real bug. `fencepost guards` can."
            .to_owned(),
    );
    lines.join("\n")
}

fn heading(finding: &Finding) -> String {
    let rule = style(finding.rule).bold();
    let rule = if finding.is_explained_skip() {
        rule.yellow()
    } else {
        rule.red()
    };
    let place = style(plain(&format!("{}:{}", finding.file, finding.line))).bold();
    let test = finding
        .test
        .as_ref()
        .map(|title| format!("  {}", plain(title)));
    format!("{rule:>RULE_WIDTH$}  {place}{}", test.unwrap_or_default())
}

fn explanation(finding: &Finding) -> Vec<String> {
    let advice =
        (!finding.advice.is_empty()).then(|| style(indented(finding.advice)).dim().to_string());
    [indented(&finding.explanation())]
        .into_iter()
        .chain(advice)
        .collect()
}

fn indented(text: &str) -> String {
    format!("{:RULE_WIDTH$}  {}", "", plain(text))
}

fn summary(audit: &Audit) -> String {
    let unread = (audit.unread.len(), "unread file", "unread files");
    if audit.tests == 0 {
        return format!(
            "No test was found{}. Is this the project's folder?",
            also([unread])
        );
    }
    let files = if audit.files == 1 { "file" } else { "files" };
    let hollow = audit.tests - audit.can_fail - audit.skipped - audit.measurements;
    let rest = also([
        (hollow, "cannot", "cannot"),
        (audit.skipped, "skipped", "skipped"),
        (audit.measurements, "measurement", "measurements"),
        (audit.allowed, "finding allowed", "findings allowed"),
        unread,
    ]);
    format!(
        "{} of {} tests in {} {files} can fail{rest}",
        audit.can_fail, audit.tests, audit.files
    )
}

fn pass_rate(rate: &PassRate) -> String {
    let rest = also([
        (rate.failed, "failed", "failed"),
        (rate.measurements, "measurement", "measurements"),
        (
            rate.unmatched,
            "pass has no test in the source",
            "passes have no test in the source",
        ),
    ]);
    let PassRate {
        passed,
        can_fail,
        skipped,
        never_ran,
        ..
    } = rate;
    format!(
        "{passed} passed, of which {can_fail} can fail; {skipped} skipped; {never_ran} never ran{rest}"
    )
}

/// The counts that are not zero, each with its word for one or for several.
fn also<const N: usize>(counts: [(usize, &str, &str); N]) -> String {
    let shown = counts.into_iter().filter(|(count, ..)| *count > 0);
    shown
        .map(|(count, one, several)| {
            format!("; {count} {}", if count == 1 { one } else { several })
        })
        .join("")
}
