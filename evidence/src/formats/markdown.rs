//! `report.md`, for a pull request, a ticket or a CI job's summary.

use std::fmt::{self, Write};

use super::{
    Findings, Format,
    overview::{self, Overview, by_tester},
    visible,
};
use crate::{Bug, Report, Verdict};

pub(super) const FORMAT: Format = Format {
    name: "markdown",
    file: "report.md",
    render,
};

/// Sites cap the size of a comment or a summary, and a long list of passes is the first thing to go.
const MOST_PASSES: usize = 200;

fn render(findings: &Findings<'_>) -> Result<String, minijinja::Error> {
    let (reports, mut page) = (findings.reports, String::new());
    write_overview(&mut page, &Overview::of(reports))?;
    for (index, (tester, bug)) in overview::bugs(reports).into_iter().enumerate() {
        if index == 0 {
            writeln!(page, "\n## Bugs")?;
        }
        write_bug(&mut page, tester, bug)?;
    }
    write_lists(&mut page, reports)?;
    Ok(page)
}

fn write_overview(page: &mut String, overview: &Overview<'_>) -> fmt::Result {
    let (counts, subject) = (overview.counts, inline(&overview.subject));
    writeln!(page, "# {}\n", overview.headline)?;
    for note in &overview.still_down {
        writeln!(page, "> **Still down:** {}\n", inline(note))?;
    }
    writeln!(
        page,
        "{subject}: **{} pass, {} fail, {} not tested** out of {}.\n",
        counts.pass, counts.fail, counts.not_tested, counts.total
    )?;
    write_block(page, &overview.commands.join("\n"))?;
    for tester in &overview.incomplete {
        let tester = inline(tester);
        writeln!(
            page,
            "\n> **Incomplete:** the run of {tester} did not finish, or a shard of it is missing."
        )?;
    }
    Ok(())
}

fn write_bug(page: &mut String, tester: &str, bug: &Bug) -> fmt::Result {
    writeln!(page, "\n### {}\n", inline(&bug.title))?;
    writeln!(
        page,
        "Severity: {}. Tester: {}.\n",
        bug.severity,
        inline(tester)
    )?;
    for (number, step) in (1..).zip(&bug.steps) {
        writeln!(page, "{number}. {}", inline(step))?;
    }
    writeln!(page, "\n**Expected:** {}", inline(&bug.expected))?;
    writeln!(page, "\n**Actual:** {}", inline(&bug.actual))?;
    if let Some(exchange) = &bug.exchange {
        writeln!(page)?;
        write_block(page, &exchange.to_string())?;
    }
    writeln!(page, "\n**Evidence:** {}", inline(&bug.evidence.join(", ")))
}

fn write_lists(page: &mut String, reports: &[Report]) -> fmt::Result {
    let entries = |result| {
        let entries = overview::entries(reports, result).into_iter();
        entries.map(|(tester, entry)| (tester, format!("{}: {}", entry.what, entry.note)))
    };
    let texts = |list| by_tester(reports, list).map(|(tester, text)| (tester, String::clone(text)));
    let outages = by_tester(reports, |report| &report.outages).map(|(tester, it)| {
        let cost = format!(
            "{}: down for {} ms, {} failed requests, longest stall {} ms",
            it.what, it.down_ms, it.failed, it.longest_stall_ms
        );
        (tester, cost)
    });
    let measurements = by_tester(reports, |report| &report.measurements)
        .map(|(tester, it)| (tester, format!("{}: {}", it.what, it.note)));
    write_list(page, "Not tested", entries(Verdict::NotTested))?;
    let assumptions = overview::assumptions(reports)
        .into_iter()
        .map(|(tester, what, claim)| {
            (
                tester,
                format!(
                    "{what} assumes that {} ({}): {}",
                    claim.statement, claim.id, claim.note
                ),
            )
        });
    write_list(page, "Assumed", assumptions)?;
    write_list(page, "Left behind", texts(|report| &report.left_behind))?;
    write_list(page, "Outages", outages)?;
    write_list(page, "Measurements", measurements)?;
    write_list(page, "Lessons", texts(|report| &report.lessons))?;
    let mut passes = entries(Verdict::Pass);
    write_list(page, "Passed", passes.by_ref().take(MOST_PASSES))?;
    match passes.len() {
        0 => Ok(()),
        more => writeln!(page, "- and {more} more"),
    }
}

fn write_list<'a>(
    page: &mut String,
    heading: &str,
    items: impl Iterator<Item = (&'a str, String)>,
) -> fmt::Result {
    for (index, (tester, text)) in items.enumerate() {
        if index == 0 {
            writeln!(page, "\n## {heading}\n")?;
        }
        writeln!(page, "- **{}** · {}", inline(tester), inline(&text))?;
    }
    Ok(())
}

/// A code block whose fence is longer than any in `text`.
fn write_block(page: &mut String, text: &str) -> fmt::Result {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    writeln!(page, "{fence}text\n{}\n{fence}", visible(text).trim_end())
}

/// `text` on one line, with nothing in it that Markdown would take for markup or a link.
fn inline(text: &str) -> String {
    let mut escaped = String::new();
    for c in visible(text).trim().chars() {
        if r"\`*_[]<>|~&#$@".contains(c) {
            escaped.push('\\');
        }
        escaped.push(if c == '\n' { ' ' } else { c });
    }
    escaped.replace("://", r"\://").replace("www.", r"www\.")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_cannot_start_a_line_a_tag_or_a_link() {
        assert_eq!(
            inline("a\n# <img> ![x](http://b)"),
            r"a \# \<img\> !\[x\](http\://b)"
        );
    }

    #[test]
    fn text_cannot_close_its_block() {
        let mut page = String::new();
        write_block(&mut page, "````\n<b>").unwrap();
        assert_eq!(page, "`````text\n````\n<b>\n`````\n");
    }
}
