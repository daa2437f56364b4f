//! Everything that the command prints. Colour follows the terminal, NO_COLOR and pipes.

mod audit;
mod changes;
mod discovery;
mod entry;
mod grade;
mod grid;
mod problems;
mod progress;
mod summary;
mod timeline;

use fencepost_evidence::CaseResult;
use std::{
    io::{self, Write},
    sync::OnceLock,
    time::Duration,
};

use console::style;
use indicatif::{ProgressBar, ProgressStyle};

use crate::exit::Exit;
pub use audit::{AuditProgress, audit};
pub use changes::changes;
pub use discovery::{DiscoveryProgress, discovery, preview};
pub use grade::{grade, submission_line};
pub use problems::Problems;
pub use progress::Progress;
pub use summary::{report_line, summary, team};

/// The first failure to print. It is no reason to stop a run that still has to clean up.
static LOST_OUTPUT: OnceLock<io::Error> = OnceLock::new();

/// Prints to stdout.
pub fn print(text: &str) {
    // Whoever closes a pipe, as `head` does, has had all that they wanted.
    let written = io::stdout().write_all([text, "\n"].concat().as_bytes());
    if let Some(error) = written
        .err()
        .filter(|it| it.kind() != io::ErrorKind::BrokenPipe)
    {
        LOST_OUTPUT.set(error).ok();
    }
}

/// `exit`, except that a command whose output was lost has not succeeded.
pub fn unless_output_was_lost(exit: Exit) -> Exit {
    let Some(error) = LOST_OUTPUT.get() else {
        return exit;
    };
    notice(&format!("error: the output could not be written: {error}"));
    match exit {
        Exit::Passed => Exit::Unproved,
        exit => exit,
    }
}

/// Prints one JSON document to stdout.
pub fn print_json(document: &impl serde::Serialize) {
    print(&serde_json::to_string_pretty(document).unwrap_or_default());
}

/// Prints one line of plain text to stderr.
pub fn notice(text: &str) {
    writeln!(io::stderr(), "{}", plain(text)).ok();
}

/// Says why the command could not start.
pub fn refuse(error: &anyhow::Error) -> Exit {
    let text = match error.downcast_ref::<Problems>() {
        Some(problems) => problems.to_string(),
        None => format!(
            "{} {}",
            style("error:").for_stderr().red().bold(),
            plain(&format!("{error:#}"))
        ),
    };
    writeln!(io::stderr(), "{text}").ok();
    Exit::Usage
}

/// `text` with whatever would steer a terminal, or reorder a line, spelled out instead.
pub fn plain(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if steers(c) {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown
}

fn steers(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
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

/// A line of progress on stderr, if that is a terminal.
fn spinner(template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template);
    let bar = ProgressBar::no_length()
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_spinner()));
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(100));
    }
    bar
}
