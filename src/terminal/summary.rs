//! The end of a run: its bugs, what is left behind, the counts and where the evidence is.

use console::{Style, style};
use fencepost_evidence::Counts;
use fencepost_probes::Finished;
use itertools::Itertools;

use super::plain;

pub fn summary(testers: &[Finished]) -> String {
    let reports = testers.iter().map(|tester| &tester.report);
    let still_down = reports.clone().flat_map(|report| &report.still_down);
    let warning =
        |note: &String| format!("\n{} {}", style("STILL DOWN:").red().bold(), plain(note));
    let mut lines: Vec<_> = still_down.map(warning).collect();
    for (bug, folder) in testers
        .iter()
        .flat_map(|tester| tester.report.bugs.iter().map(|bug| (bug, &tester.folder)))
    {
        lines.push(format!(
            "\n{} {}",
            style(format!("Bug ({}):", bug.severity)).red().bold(),
            style(plain(&bug.title)).bold()
        ));
        let evidence = bug
            .evidence
            .iter()
            .map(|file| folder.join(file).display().to_string())
            .join(", ");
        lines.extend(
            [
                ("expected", &bug.expected),
                ("actual", &bug.actual),
                ("evidence", &evidence),
            ]
            .map(|(name, text)| format!("{name:>10}  {}", plain(text))),
        );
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

    lines.push(format!(
        "\n{}",
        counts(Counts::of(
            reports.clone().flat_map(|report| &report.tested)
        ))
    ));
    if reports.clone().any(|report| !report.complete) {
        lines.push(style("The run did not finish.").yellow().to_string());
    }
    lines.extend(
        reports
            .clone()
            .next()
            .map(|report| format!("command:  {}", plain(&report.command))),
    );
    lines.extend(
        testers
            .iter()
            .map(|tester| format!("evidence: {}", plain(&tester.folder.display().to_string()))),
    );
    lines.join("\n")
}

fn counts(
    Counts {
        pass,
        fail,
        not_tested,
        total,
    }: Counts,
) -> String {
    let parts = [
        (pass, "passed", Style::new().green()),
        (fail, "failed", Style::new().red()),
        (not_tested, "not tested", Style::new().yellow()),
    ];
    let parts = parts.map(|(count, word, colour)| {
        if count > 0 {
            colour.bold()
        } else {
            Style::new()
        }
        .apply_to(format!("{count} {word}"))
    });
    format!("{} of {total}", parts.iter().join(", "))
}
