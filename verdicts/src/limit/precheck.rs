//! Decides, from one small value of a variant, whether the variant applies to the target.

use fencepost_evidence::ResponseClass;
use fencepost_specs::{Limit, Variant};

use super::{
    measure::Measure,
    recipe::ValueForm,
    stored::{Kept, StoredContent},
    trial::Trial,
};
use crate::attempt::AttemptOutcome;

/// What one small value of a variant shows.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Precheck {
    /// The target takes such values, so the bounds are tried with them.
    Applies,
    /// It turns them down.
    TurnedDown,
    /// It takes them and rewrites them, with nothing lost.
    Rewritten,
    /// The value is a case like any other, which failed or proved nothing.
    IsACase,
}

impl Precheck {
    /// What `trial` shows.
    pub fn of(limit: &Limit, trial: &Trial) -> Self {
        use AttemptOutcome::*;
        let form = trial.recipe.form;
        let is_framed = matches!(form, ValueForm::Framed(_));
        match (trial.outcome(), trial.kept()) {
            _ if trial.is_taken_whole() => Self::Applies,
            (Died, _) => Self::IsACase,
            // To a target that does not know this framing, the body is nonsense.
            _ if form.variant().is_some_and(Variant::needs_stored) => Self::TurnedDown,
            (Accepted, Some(Kept::Earlier | Kept::Unknown)) => Self::IsACase,
            (Accepted, _)
                if form.variant() == Some(Variant::Wide) && loses_characters(limit, trial) =>
            {
                Self::IsACase
            }
            (Accepted, _) => Self::Rewritten,
            (Refused | OtherRefusal | OtherSuccess | TurnedDownEarly | NotSent, _) => {
                Self::TurnedDown
            }
            (Silent, _) if is_framed => Self::TurnedDown,
            _ if is_framed && trial.attempt.class() == Some(ResponseClass::Unsupported) => {
                Self::TurnedDown
            }
            _ => Self::IsACase,
        }
    }
}

fn loses_characters(limit: &Limit, trial: &Trial) -> bool {
    let Some((read_back, value)) = trial.read_back.as_ref().zip(trial.value.as_ref()) else {
        return false;
    };
    // A count may be in any unit, and none gives less than graphemes do.
    let measure = match read_back.content {
        StoredContent::Number(_) => Measure::Graphemes,
        _ => Measure::of_unit(limit.unit),
    };
    match read_back.kept {
        Kept::Resized(size) | Kept::Replaced(size) => size < measure.size_of(value).into(),
        kept => matches!(kept, Kept::Garbled | Kept::Missing),
    }
}

#[cfg(test)]
mod tests;
