//! Shows what is wrong with specs, each problem at its line.

use std::{collections::HashMap, fmt, sync::Arc};

use fencepost_evidence::blank_secrets;
use fencepost_specs::Problem;
use miette::{
    GraphicalReportHandler, GraphicalTheme, LabeledSpan, MietteDiagnostic, NamedSource, Report,
};

use super::{plain, steers};

/// Past this many, more of them help nobody.
const MOST_SHOWN: usize = 100;
/// A longer line is named and not shown.
const LONGEST_LINE: usize = 2000;

/// Specs that were refused.
#[derive(Debug)]
pub struct Problems(pub Vec<Problem>);

impl std::error::Error for Problems {}

impl fmt::Display for Problems {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let theme = if console::colors_enabled_stderr() {
            GraphicalTheme::unicode()
        } else {
            GraphicalTheme::unicode_nocolor()
        };
        let handler = GraphicalReportHandler::new_themed(theme)
            .with_context_lines(1)
            .with_wrap_lines(false);
        let mut sources = HashMap::new();
        for Problem {
            location,
            message,
            help,
        } in self.0.iter().take(MOST_SHOWN)
        {
            let source: &Arc<String> = sources
                .entry(location.path())
                .or_insert_with(|| showable(location.text()).into());
            let mut diagnostic = MietteDiagnostic::new(plain(&format!("{location}: {message}")));
            diagnostic.help = help.as_deref().map(plain);
            let span = location.span();
            let line_start = source
                .get(..span.start)
                .and_then(|before| before.rfind('\n'))
                .map_or(0, |at| at + 1);
            let line = source
                .get(line_start..)
                .and_then(|rest| rest.lines().next())
                .unwrap_or_default();
            if !line.is_empty() && line.len() <= LONGEST_LINE {
                let end = span.end.min(line_start + line.len()).max(span.start);
                diagnostic.labels = Some(vec![LabeledSpan::underline(span.start..end)]);
            }
            let report = Report::new(diagnostic).with_source_code(NamedSource::new(
                plain(&location.path().display().to_string()),
                Arc::clone(source),
            ));
            handler.render_report(f, report.as_ref())?;
            writeln!(f)?;
        }
        match self.0.len() {
            1 => write!(f, "1 problem; nothing was sent."),
            count => write!(f, "{count} problems; nothing was sent."),
        }
    }
}

/// The spec with no secret and no control character, and with every offset as it was.
fn showable(source: &str) -> String {
    let harmless = |c: char| {
        if steers(c) && !"\n\t".contains(c) {
            "?".repeat(c.len_utf8())
        } else {
            c.into()
        }
    };
    blank_secrets(source).chars().map(harmless).collect()
}
