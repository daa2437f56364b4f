//! Something wrong with a spec, and where.

use super::Location;

/// A fault in a spec, found at load or when a step is rendered.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{location}: {message}")]
pub struct Problem {
    /// Where it is.
    pub location: Location,
    /// What is wrong.
    pub message: String,
    /// What to do about it.
    pub help: Option<String>,
}

impl Problem {
    /// A problem at `location`.
    pub fn new(location: &Location, message: impl Into<String>) -> Self {
        Self {
            location: location.clone(),
            message: message.into(),
            help: None,
        }
    }

    /// Adds a remedy.
    pub fn help(&mut self, help: impl Into<String>) -> &mut Self {
        self.help = Some(help.into());
        self
    }

    /// Adds as the remedy the choice nearest to `written`, or else all the choices.
    pub fn suggest(&mut self, written: &str, choices: &[&str]) -> &mut Self {
        match nearest(written, choices) {
            Some(choice) => self.help(format!("did you mean `{choice}`?")),
            None if choices.is_empty() => self,
            None => self.help(format!("expected one of: {}", choices.join(", "))),
        }
    }
}

/// The choice that `written` looks like a slip for.
pub(crate) fn nearest<'a>(written: &str, choices: &[&'a str]) -> Option<&'a str> {
    let written = written.get(..100).unwrap_or(written).to_lowercase();
    let distance = |choice: &str| {
        let is_stem = choice.len().min(written.len()) >= 3
            && (written.starts_with(choice) || choice.starts_with(&written));
        strsim::osa_distance(&written, choice).min(if is_stem { 1 } else { usize::MAX })
    };
    let choice = choices
        .iter()
        .min_by_key(|choice| (distance(choice), strsim::osa_distance(&written, choice)))?;
    (distance(choice) <= (written.chars().count() / 3).max(1)).then_some(choice)
}
