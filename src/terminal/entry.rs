//! One probe's result, in a line or three.

use console::{Style, style};
use fencepost_evidence::{Case, CaseResult, Tested, Verdict};
use itertools::Itertools;

use super::plain;

/// The width of the column of verdicts, and the indent of what follows one.
pub(super) const INDENT: &str = "            ";
/// A longer list of cases is shown as a count.
const MOST_NAMED: usize = 6;

/// `entry`, under the name `title`.
pub fn describe(title: &str, entry: &Tested) -> String {
    let (word, colour) = match entry.result {
        Verdict::Pass => ("pass", Style::new().green()),
        Verdict::Fail => ("FAIL", Style::new().red()),
        Verdict::NotTested => ("not tested", Style::new().yellow()),
    };
    let verdict = colour.clone().bold().apply_to(format!("{word:>10}"));
    let note = if entry.result == Verdict::Pass {
        Style::new()
    } else {
        colour
    }
    .apply_to(plain(&entry.note));
    let head = format!("{verdict}  {}: {note}", style(plain(title)).bold());
    if entry.cases.is_empty() && entry.declared.is_none() {
        return head;
    }
    let control = if entry.control.said_no {
        format!("control {}", mark(CaseResult::Pass))
    } else {
        format!("control {}", mark(CaseResult::NotTested))
    };
    format!(
        "{head}\n{INDENT}{}",
        cases(&entry.cases).into_iter().chain([control]).join("  ")
    )
}

/// `below`, `at` and `above` with their sizes, and every other group of cases as one mark.
fn cases(cases: &[Case]) -> Vec<String> {
    let (main, others): (Vec<_>, Vec<_>) = cases.iter().partition(|case| {
        case.size.is_some() && ["below", "at", "above"].contains(&case.case.as_str())
    });
    let tried_wide = others.iter().any(|case| case.case == "wide at");
    let group = |case: &Case| {
        // One mark for both halves of `wide` would hide that only one was tried.
        if tried_wide && case.case == "wide (astral)" && case.result == CaseResult::NotApplicable {
            "astral"
        } else if case.bound.is_some() || case.case.starts_with("wide ") {
            case.case.split(' ').next().unwrap_or_default()
        } else {
            &case.case
        }
        .to_owned()
    };
    let groups: Vec<_> = others.iter().map(|case| group(case)).unique().collect();
    let main = main.iter().map(|case| {
        format!(
            "{} {} {}",
            case.case,
            case.size.iter().join(""),
            mark(case.result)
        )
    });
    if groups.len() > MOST_NAMED {
        let marks = others
            .iter()
            .take(60)
            .map(|case| mark(case.result))
            .join("");
        return main
            .chain([format!("{} cases {marks}", others.len())])
            .collect();
    }
    let worst = |name: &String| {
        let results: Vec<_> = others
            .iter()
            .filter(|case| group(case) == *name)
            .map(|case| case.result)
            .collect();
        [CaseResult::Fail, CaseResult::NotTested, CaseResult::Pass]
            .into_iter()
            .find(|result| results.contains(result))
            .unwrap_or(CaseResult::NotApplicable)
    };
    main.chain(
        groups
            .iter()
            .map(|name| format!("{} {}", plain(name), mark(worst(name)))),
    )
    .collect()
}

fn mark(result: CaseResult) -> String {
    match result {
        CaseResult::Pass => style("✓").green(),
        CaseResult::Fail => style("✗").red().bold(),
        CaseResult::NotTested => style("?").yellow(),
        CaseResult::NotApplicable => style("–").dim(),
    }
    .to_string()
}
