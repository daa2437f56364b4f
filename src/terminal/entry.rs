//! One probe's result: its verdict, its cases and its claims.

use console::{Style, style};
use fencepost_evidence::{Case, CaseResult, Claim, ClaimResult, Tested, Verdict};
use itertools::Itertools;

use super::{grid, mark, plain};

/// The width of the column of verdicts, and the indent of what follows one.
pub(super) const INDENT: &str = "            ";
/// A longer list of cases is shown as a count.
const MOST_NAMED: usize = 8;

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
    let control = if entry.control.said_no {
        CaseResult::Pass
    } else {
        CaseResult::NotTested
    };
    let marks = cases(&entry.cases)
        .into_iter()
        .chain([format!("control {}", mark(control))])
        .join("  ");
    let marks = (!entry.cases.is_empty() || entry.declared.is_some()).then_some(marks);
    let marks = (entry.grid.as_ref()).map_or_else(|| Vec::from_iter(marks), grid::lines);
    // A probe that never began has one reason for all its claims, and that has been given.
    let has_begun = entry
        .claims
        .iter()
        .any(|claim| claim.note != entry.note || claim.result != ClaimResult::NotTested);
    let claims = entry
        .claims
        .iter()
        .filter(|_| has_begun)
        .map(|it| claim(it, entry));
    [head]
        .into_iter()
        .chain(marks)
        .chain(claims)
        .join(&format!("\n{INDENT}"))
}

/// A claim of `entry`, with what said no, what is assumed, or what is wrong.
fn claim(claim: &Claim, entry: &Tested) -> String {
    let [id, statement, note] = [&claim.id, &claim.statement, &claim.note].map(|it| plain(it));
    let result = style(format!("{:10}", claim.result.to_string()));
    let result = match claim.result {
        ClaimResult::Proved => {
            return format!(
                "{} {}",
                result.green(),
                style(format!("{id} (control: {note})")).dim()
            );
        }
        ClaimResult::Broken => result.red().bold(),
        _ => result.yellow().bold(),
    };
    let is_news = !entry.note.starts_with(&claim.note);
    let note = if is_news {
        format!(": {note}")
    } else {
        String::new()
    };
    format!("{result} {id} ({statement}){note}")
}

/// `below`, `at` and `above` with their sizes, and every other group of cases as one mark.
fn cases(cases: &[Case]) -> Vec<String> {
    let (main, others): (Vec<_>, Vec<_>) = cases.iter().partition(|case| {
        case.size.is_some() && ["below", "at", "above"].contains(&case.case.as_str())
    });
    let entry_is_sized = cases.iter().any(|case| case.bound.is_some());
    let has_skipped = |name: &str| {
        others
            .iter()
            .any(|it| it.case == name && it.result == CaseResult::NotApplicable)
    };
    let group = |case: &Case| {
        let variant = case.case.split(' ').next().unwrap_or_default();
        let detail = case
            .case
            .split_once('(')
            .map(|(_, it)| it.trim_end_matches(')'));
        match detail {
            // One mark for all of a variant would hide that a part of it was not tried.
            Some(detail) if entry_is_sized && has_skipped(&case.case) && !has_skipped(variant) => {
                detail
            }
            _ if entry_is_sized && (case.bound.is_some() || detail.is_some()) => variant,
            _ => &case.case,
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
