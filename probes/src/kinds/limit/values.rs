//! Makes a value of an exact size.

use fencepost_specs::{Limit, Scope, Text, Unit, Value};
use fencepost_verdicts::{
    Cause, StepError,
    limit::{Coverage, Measure, ValueForm, ValueRecipe},
};
use itertools::Itertools;
use rust_decimal::prelude::ToPrimitive;
use unicode_segmentation::UnicodeSegmentation;

/// Enough to show how line breaks count, and few enough to type quickly.
pub(super) const LINE_BREAKS: u64 = 10;
/// What text starts with in place of the default `a`. They are hexadecimal digits, as `a` is.
const FIRST_LETTERS: [&str; 5] = ["b", "c", "d", "e", "f"];

/// The value of `recipe`. Text with another `serial` starts with another letter, where the alphabet allows.
pub(super) fn make(
    limit: &Limit,
    recipe: ValueRecipe,
    serial: Option<usize>,
    scope: &Scope,
) -> Result<Value, StepError> {
    let impossible = || {
        let reason = format!(
            "no value of exactly {} {} can be made from `shape` and `alphabet`",
            recipe.size, limit.unit
        );
        StepError::new(Cause::NotSent, reason)
    };
    let count = || recipe.size.to_u64().ok_or_else(impossible);
    match limit.unit {
        Unit::Number => Ok(Value::number(recipe.size)),
        Unit::Items => Ok(limit.filler.items(count()?, scope)?),
        Unit::Depth if recipe.form == ValueForm::Arrays => Ok(Value::NestedArrays(count()?)),
        Unit::Depth => Ok(Value::Nested(count()?)),
        Unit::Chars | Unit::Utf16 | Unit::Graphemes | Unit::Bytes => {
            let shape = TextShape::new(limit, scope)?;
            let pad = Pad {
                shape: &shape,
                room: count()?.saturating_sub(shape.fixed),
                text: Text::default(),
            };
            match shape.around(pad.fill(recipe, serial)?.ok_or_else(impossible)?)? {
                value if shape.measure.size_of(&value) != count()? => Err(impossible()),
                Value::Text(text) if recipe.form == ValueForm::Crlf => {
                    Ok(text.to_string().replace('\n', "\r\n").as_str().into())
                }
                value => Ok(value),
            }
        }
    }
}

/// A limit's `shape`, in which a pad stretches.
pub(super) struct TextShape<'s> {
    limit: &'s Limit,
    scope: &'s Scope,
    measure: Measure,
    /// The size of the shape with an empty pad.
    pub fixed: u64,
}

impl<'s> TextShape<'s> {
    pub fn new(limit: &'s Limit, scope: &'s Scope) -> Result<Self, StepError> {
        let mut shape = Self {
            limit,
            scope,
            measure: Measure::of_unit(limit.unit),
            fixed: 0,
        };
        shape.fixed = shape.cost("")?;
        Ok(shape)
    }

    fn around(&self, pad: Text) -> Result<Value, StepError> {
        let Some(shape) = &self.limit.filler.shape else {
            return Ok(pad.into());
        };
        let mut scope = self.scope.clone();
        scope.set("pad", pad.into());
        Ok(shape.render(&scope)?)
    }

    /// How much `text` in the pad adds to the size, which in JSON may be more than its own.
    fn cost(&self, text: &str) -> Result<u64, StepError> {
        Ok(self
            .measure
            .size_of(&self.around(text.into())?)
            .saturating_sub(self.fixed))
    }
}

/// A pad that is being filled.
struct Pad<'p> {
    shape: &'p TextShape<'p>,
    room: u64,
    text: Text,
}

impl Pad<'_> {
    /// Adds `text` up to `most` times, leaving `spare` room, and says how often it fitted.
    fn add(&mut self, text: &str, most: u64, spare: u64) -> Result<u64, StepError> {
        let cost = self.shape.cost(text)?.max(1);
        let times = most.min(self.room.saturating_sub(spare) / cost);
        self.room -= times * cost;
        self.text.push(Text::repeat(text, times));
        Ok(times)
    }

    /// A first letter, the form's characters, the alphabet over and over, then whatever fills the rest.
    /// Gives none if there is no room for the form's character.
    fn fill(
        mut self,
        recipe: ValueRecipe,
        serial: Option<usize>,
    ) -> Result<Option<Text>, StepError> {
        let limit = self.shape.limit;
        let letters = letters(limit, serial);
        // A target may trim what it is sent, so text neither starts nor ends with a space.
        let is_solid = |letter: &&str| !letter.trim().is_empty();
        let solid = letters.iter().copied().find(is_solid).unwrap_or("a");
        let has_both = letters.iter().any(is_solid) && !letters.iter().all(is_solid);
        let spare = if has_both { self.shape.cost(solid)? } else { 0 };

        let character = recipe.form.character(limit.unit);
        let needed = match character {
            // Each break has a letter before and after it, out of the reach of trimming.
            Some("\n") => self.shape.cost(&format!("{solid}\n"))? + 1,
            Some(character) => self.shape.cost(character)?,
            None => 0,
        };
        let first = serial
            .filter(|_| limit.filler.alphabet.is_none())
            .and_then(|it| FIRST_LETTERS.get(it % FIRST_LETTERS.len()));
        if let Some(first) = first.copied().or(serial.and(character).map(|_| solid)) {
            self.add(first, 1, needed)?;
        }
        match recipe.form {
            ValueForm::TwoByteShifted => drop(self.add("a", 1, needed)?),
            // With the five bytes of the two letters, that shifts what follows by `offset` bytes in four.
            ValueForm::Mixed(offset) => {
                self.add("a", (u64::from(offset) + 3) % 4, needed)?;
                self.add("é語", 1, needed)?;
            }
            _ => {}
        }
        let most = |full| {
            if recipe.coverage == Coverage::Once {
                1
            } else {
                full
            }
        };
        let added = match character {
            Some("\n") => self.add(&format!("{solid}\n"), most(LINE_BREAKS), 1)?,
            Some(character) => self.add(character, most(u64::MAX), 0)?,
            None => 1,
        };
        self.add(solid, u64::from(has_both), 0)?;
        self.add(&letters.concat(), u64::MAX, spare)?;
        for letter in letters.iter().take(10_000) {
            self.add(letter, 1, spare)?;
        }
        self.add(solid, u64::MAX, 0)?;
        self.add("a", u64::MAX, 0)?;
        Ok((added > 0).then_some(self.text))
    }
}

/// The letters of the alphabet. By `serial`, the first swaps places with another of its sort, since an
/// app may want a name to start with a letter.
fn letters(limit: &Limit, serial: Option<usize>) -> Vec<&str> {
    let alphabet = limit.filler.alphabet.as_deref().unwrap_or("a");
    let mut letters: Vec<_> = match limit.unit {
        Unit::Graphemes => alphabet.graphemes(true).collect(),
        _ => alphabet.split_inclusive(|_| true).collect(),
    };
    let sort = |letter: &str| {
        let first = letter.chars().next().filter(|it| it.is_alphanumeric())?;
        Some((
            letter.len(),
            first.is_lowercase(),
            first.is_uppercase(),
            first.is_numeric(),
        ))
    };
    let wanted = letters.first().and_then(|first| sort(first));
    let places = letters
        .iter()
        .positions(|letter| wanted.is_some() && sort(letter) == wanted && *letter != "0")
        .collect_vec();
    if let Some(place) = serial.and_then(|it| places.get(it.checked_rem(places.len())?)) {
        letters.swap(0, *place);
    }
    letters
}

#[cfg(test)]
mod tests;
