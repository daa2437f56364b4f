//! One value that has been tried: its answer, what was kept of it, and what it changed.

use std::collections::HashMap;

use fencepost_specs::{Limit, Path, Unit, Value};
use rust_decimal::Decimal;

use super::{
    measure::Measure,
    recipe::{ValueForm, ValueRecipe},
    stored::{Kept, ReadBack, SentValue},
};
use crate::{
    attempt::{Attempt, AttemptOutcome},
    reads::control_gap,
    snapshot::Snapshot,
    step::StepResult,
};

/// The latest trial of each value.
pub type Trials = HashMap<ValueRecipe, Trial>;

/// A value that has been tried.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Trial {
    /// How it was made.
    pub recipe: ValueRecipe,
    /// How it was taken.
    pub attempt: Attempt,
    /// What `stored` gave back, if it was accepted.
    pub read_back: Option<ReadBack>,
    /// What `unchanged` read before it and after it.
    pub snapshots: Option<(Snapshot, Snapshot)>,
    /// With line feeds for line breaks, however they were sent.
    pub(super) value: Option<Value>,
}

/// `size` with its unit: "5000 characters", "depth 32".
pub fn amount(limit: &Limit, size: Decimal) -> String {
    let size = size.normalize();
    let name = match limit.unit {
        Unit::Number => return size.to_string(),
        Unit::Depth => return format!("depth {size}"),
        Unit::Items => "items",
        unit => Measure::of_unit(unit).name(),
    };
    let name = if size == Decimal::ONE {
        name.trim_end_matches('s')
    } else {
        name
    };
    format!("{size} {name}")
}

impl Trial {
    /// The trial in which `value` was made from `recipe`, if it could be, and taken as `attempt` says.
    pub fn new(recipe: ValueRecipe, value: Option<Value>, attempt: Attempt) -> Self {
        let value = value.map(|value| match (&value, recipe.form) {
            (Value::Text(text), ValueForm::Crlf) => {
                text.to_string().replace("\r\n", "\n").as_str().into()
            }
            _ => value,
        });
        Self {
            recipe,
            attempt,
            read_back: None,
            snapshots: None,
            value,
        }
    }

    /// What `path` finds of the value in the answer to `step`, which is either `send` or a step of
    /// `stored`. `previous` is what was found the last time.
    pub fn find_in(
        &self,
        limit: &Limit,
        step: &StepResult,
        path: Option<&Path>,
        previous: Option<&ReadBack>,
    ) -> ReadBack {
        let sent = SentValue {
            unit: limit.unit,
            recipe: self.recipe,
            value: self.value.as_ref().unwrap_or(&Value::Null),
        };
        let is_own_reply = self.attempt.exchange() == Some(step.exchange.line);
        let found = match step.observation.answer().filter(|_| is_own_reply) {
            Some(answer) => ReadBack::of(answer, step.exchange.reply.to_string(), path, sent),
            None => ReadBack::of_lookup(step, path, sent),
        };
        found.after(previous)
    }

    /// How it was taken.
    pub fn outcome(&self) -> AttemptOutcome {
        self.attempt.outcome
    }

    /// What was kept of it.
    pub fn kept(&self) -> Option<Kept> {
        self.read_back.as_ref().map(ReadBack::kept)
    }

    /// Whether it was accepted, and as far as the spec looks, kept whole.
    pub fn is_taken_whole(&self) -> bool {
        self.outcome() == AttemptOutcome::Accepted
            && self.kept().is_none_or(|kept| kept == Kept::Whole)
    }

    /// Whether it was taken in the same way as `other`.
    pub fn is_like(&self, other: &Self) -> bool {
        self.attempt.is_like(&other.attempt) && self.is_taken_whole() == other.is_taken_whole()
    }

    /// Whether `stored` or `unchanged` shows something wrong that the answer itself does not.
    pub fn has_left_something_wrong(&self) -> bool {
        self.kept().is_some_and(|kept| kept != Kept::Whole)
            || self.outcome().is_refusal() && self.has_changed_the_state() == Some(true)
    }

    /// The value, if it could be made.
    pub fn value(&self) -> Option<&Value> {
        self.value.as_ref()
    }

    pub(super) fn has_changed_the_state(&self) -> Option<bool> {
        self.snapshots
            .as_ref()
            .map(|(before, after)| before != after)
    }

    /// Why it cannot serve as the good value.
    pub fn control_gap(&self, limit: &Limit) -> Option<String> {
        control_gap(&self.attempt, &self.as_good_value(limit)).or_else(|| {
            match self.has_changed_the_state() {
                _ if !self.is_taken_whole() => {
                    Some(format!("the control failed: {}", self.note(limit)))
                }
                Some(false) => Some(
                    "the control failed: `unchanged` reads the same after a good \
                        value, so it could not show a change; let it read something that `send` changes"
                        .to_owned(),
                ),
                Some(true) | None => None,
            }
        })
    }

    pub(super) fn as_good_value(&self, limit: &Limit) -> String {
        format!("a good value ({})", amount(limit, self.recipe.size))
    }

    /// What happened, in words.
    pub(super) fn note(&self, limit: &Limit) -> String {
        let note = &self.attempt.note;
        match (
            self.read_back.as_ref().and_then(ReadBack::complaint),
            &self.snapshots,
        ) {
            (Some(complaint), _) => format!(
                "a value of {} was {note}, {complaint}",
                amount(limit, self.recipe.size)
            ),
            (None, Some((before, after))) if before != after && self.outcome().is_refusal() => {
                format!(
                    "{note}, yet `unchanged` went from {} to {}",
                    before.shown, after.shown
                )
            }
            (None, _) => note.clone(),
        }
    }
}
