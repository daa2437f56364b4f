//! What changed between two runs.

use console::style;
use fencepost_evidence::{Change, Comparison, Direction};

use super::plain;

pub fn changes(comparison: &Comparison) -> String {
    let mut lines = Vec::new();
    for group in comparison.changes.chunk_by(|a, b| a.topic == b.topic) {
        let heading = group.first().map(|change| change.topic.heading());
        lines.extend(heading.map(|heading| style(heading).bold().to_string()));
        lines.extend(group.iter().map(describe));
        lines.push(String::new());
    }
    lines.push(
        match [Direction::Worse, Direction::Better].map(|it| comparison.count(it)) {
            _ if comparison.changes.is_empty() => "Nothing changed.".to_owned(),
            [0, better] => format!("Nothing got worse, and {better} got better."),
            [worse, better] => format!("{worse} got worse, and {better} got better."),
        },
    );
    lines.join("\n")
}

fn describe(change: &Change) -> String {
    let direction = match change.direction {
        Direction::Worse => style("worse").red().bold(),
        Direction::Better => style("better").green(),
        Direction::Neutral => style(""),
    };
    let Change {
        tester, what, note, ..
    } = change;
    format!(
        "{direction:>8}  {}",
        plain(&format!("{tester}: {what}: {note}"))
    )
}
