//! The end of a run: its bugs, what is left behind, the counts and where the evidence is.

use std::path::{MAIN_SEPARATOR, Path};

use console::{Style, style};
use fencepost_evidence::{Bug, Counts, Findings, Report};
use fencepost_probes::Finished;
use itertools::Itertools;

use super::{entry::describe, plain};

/// What follows the results that a run printed as it went.
pub fn summary(testers: &[Finished]) -> String {
    let testers = testers.iter().map(|it| (&it.report, it.folder.as_path()));
    let mut lines = outcome(testers.clone());
    let command = testers.clone().next().map(|(report, _)| &report.command);
    lines.extend(command.map(|command| format!("command:  {}", plain(command))));
    lines.extend(testers.map(|(_, folder)| format!("evidence: {}", shown(folder))));
    lines.join("\n")
}

/// Saved results, and then the same summary.
pub fn team(findings: &Findings<'_>) -> String {
    let mut lines = Vec::new();
    for report in findings.reports {
        let title = |what| format!("{}: {what}", report.tester);
        lines.extend(
            report
                .tested
                .iter()
                .map(|it| describe(&title(&it.what), it)),
        );
        lines.extend(report.measurements.iter().map(|it| {
            format!(
                "  measured  {}: {}",
                style(plain(&title(&it.what))).bold(),
                plain(&it.note)
            )
        }));
    }
    lines.append(&mut outcome(
        findings.reports.iter().map(|it| (it, findings.folder)),
    ));
    lines.push(report_line(&findings.folder.join("report.html")));
    lines.join("\n")
}

/// Says where the HTML report is.
pub fn report_line(page: &Path) -> String {
    format!("report:   {}", shown(page))
}

/// `path` with forward slashes on any system, as the reports have theirs.
pub(super) fn shown(path: &Path) -> String {
    plain(&path.display().to_string().replace(MAIN_SEPARATOR, "/"))
}

/// Each tester comes with the folder that its paths start from.
fn outcome<'a>(testers: impl Iterator<Item = (&'a Report, &'a Path)> + Clone) -> Vec<String> {
    let reports = testers.clone().map(|(report, _)| report);
    let still_down = reports.clone().flat_map(|report| &report.still_down);
    let warning =
        |note: &String| format!("\n{} {}", style("STILL DOWN:").red().bold(), plain(note));
    let mut lines: Vec<_> = still_down.map(warning).collect();
    for (bug, folder) in
        testers.flat_map(|(report, folder)| report.bugs.iter().map(move |bug| (bug, folder)))
    {
        lines.extend(bug_lines(bug, folder));
    }
    let left_behind = reports.clone().flat_map(|report| &report.left_behind);
    let lessons = reports.clone().flat_map(|report| &report.lessons);
    for (title, notes) in [
        (style("Left behind").yellow(), left_behind.collect_vec()),
        (style("Lessons"), lessons.collect_vec()),
    ] {
        lines.extend(notes.first().map(|_| format!("\n{}", title.bold())));
        lines.extend(notes.iter().map(|note| format!("  {}", plain(note))));
    }

    let tally = Counts::of(reports.clone().flat_map(|report| &report.tested));
    let remark = match reports.clone().flat_map(|it| &it.measurements).count() {
        0 if tally.total == 0 => "; there was no probe to run".to_owned(),
        0 => String::new(),
        measured => format!("; {measured} measured"),
    };
    let entries = reports.clone().flat_map(|report| &report.tested);
    let assuming = entries.filter(|entry| entry.rests_on_assumption()).count();
    lines.push(format!("\n{}{remark}", counts(tally, assuming)));
    if reports.clone().any(|report| !report.complete) {
        lines.push(style("The run did not finish.").yellow().to_string());
    }
    lines
}

pub(super) fn bug_lines(bug: &Bug, folder: &Path) -> Vec<String> {
    let mut lines = vec![format!(
        "\n{} {}",
        style(format!("Bug ({}):", bug.severity)).red().bold(),
        style(plain(&bug.title)).bold()
    )];
    let evidence = bug
        .evidence
        .iter()
        .map(|file| shown(&folder.join(file)))
        .join(", ");
    lines.extend(
        [
            ("expected", &bug.expected),
            ("actual", &bug.actual),
            ("evidence", &evidence),
        ]
        .into_iter()
        .filter(|(_, text)| !text.is_empty())
        .map(|(name, text)| format!("{name:>10}  {}", plain(text))),
    );
    lines
}

/// `assuming` of the passes rest on an assumption.
fn counts(counts: Counts, assuming: usize) -> String {
    let part = |count: usize, words: &str, colour: Style| {
        let colour = if count > 0 {
            colour.bold()
        } else {
            Style::new()
        };
        colour.apply_to(format!("{count} {words}"))
    };
    let parts = [
        Some(part(counts.pass, "passed", Style::new().green())),
        (assuming > 0).then(|| part(assuming, "of them on an assumption", Style::new().yellow())),
        Some(part(counts.fail, "failed", Style::new().red())),
        Some(part(counts.not_tested, "not tested", Style::new().yellow())),
    ];
    format!(
        "{}, out of {}",
        parts.iter().flatten().join(", "),
        counts.total
    )
}
