//! Makes a value of an exact size.

use fencepost_specs::{Limit, Scope, Text, Unit, Value};
use rust_decimal::{Decimal, prelude::ToPrimitive};
use unicode_segmentation::UnicodeSegmentation;

use crate::running::{Cause, Obstacle};

/// Enough to show how line breaks count, and few enough to type quickly.
pub(super) const LINE_BREAKS: u64 = 10;

/// What a value is like, apart from its size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Flavour {
    Plain,
    /// Letters of two bytes.
    Wide,
    /// Characters of four bytes and two UTF-16 units.
    Astral,
    Newlines,
    /// Plain, and sent without a length.
    Chunked,
}

/// How much of a value has its flavour.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Dose {
    Full,
    /// One character, to see whether the target takes such characters at all.
    Taste,
}

/// A value to try.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Sample {
    pub size: Decimal,
    pub flavour: Flavour,
    pub dose: Dose,
}

/// A way in which a target may count text.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Measure {
    Chars,
    Bytes,
    Utf16,
    Graphemes,
    /// As in a form that a browser sends.
    LineBreaksTwice,
    WithoutLineBreaks,
    PercentEncoded,

    /// As JSON with everything outside ASCII escaped.
    Escaped,
}

impl Measure {
    pub const ALL: [Self; 8] = [
        Self::Chars,
        Self::Bytes,
        Self::Utf16,
        Self::Graphemes,
        Self::LineBreaksTwice,
        Self::WithoutLineBreaks,
        Self::PercentEncoded,
        Self::Escaped,
    ];

    pub fn of_unit(unit: Unit) -> Self {
        match unit {
            Unit::Utf16 => Self::Utf16,
            Unit::Graphemes => Self::Graphemes,
            Unit::Bytes => Self::Bytes,
            _ => Self::Chars,
        }
    }

    pub fn count(self, text: &str) -> u64 {
        let escaped = |c: char| {
            if c.is_ascii() {
                1 + usize::from(c == '\n')
            } else {
                6 * c.len_utf16()
            }
        };
        let count = match self {
            Self::Chars => text.chars().count(),
            Self::Bytes => text.len(),
            Self::Utf16 => text.encode_utf16().count(),
            Self::Graphemes => text.graphemes(true).count(),
            Self::LineBreaksTwice => text.chars().count() + text.matches('\n').count(),
            Self::WithoutLineBreaks => text.chars().filter(|c| *c != '\n').count(),
            Self::PercentEncoded => return Text::from(text).percent_encoded().len(),
            Self::Escaped => text.chars().map(escaped).sum(),
        };
        count as u64
    }

    /// The size of `value`; a table counts as compact JSON.
    pub fn size_of(self, value: &Value) -> u64 {
        value.to_text().measure(&|text| self.count(text), 1)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Chars => "characters",
            Self::Bytes => "bytes",
            Self::Utf16 => "UTF-16 units",
            Self::Graphemes => "graphemes",
            Self::LineBreaksTwice => "each line break twice (as CRLF)",
            Self::WithoutLineBreaks => {
                "no line breaks (if it strips them on purpose, skip `newlines`)"
            }
            Self::PercentEncoded => "percent-encoded bytes",
            Self::Escaped => "the bytes of escaped JSON",
        }
    }
}

impl Flavour {
    /// The character that gives text this flavour.
    pub fn character(self, unit: Unit) -> Option<&'static str> {
        match (self, unit) {
            (Self::Wide, _) => Some("é"),
            (Self::Astral, Unit::Graphemes) => Some("👍🏽"),
            // A letter, which fields that take only letters accept as well.
            (Self::Astral, _) => Some("\u{20bb7}"),
            (Self::Newlines, _) => Some("\n"),
            (Self::Plain | Self::Chunked, _) => None,
        }
    }
}

impl Sample {
    pub fn new(size: Decimal, flavour: Flavour) -> Self {
        Self {
            size: size.normalize(),
            flavour,
            dose: Dose::Full,
        }
    }

    pub fn plain(size: Decimal) -> Self {
        Self::new(size, Flavour::Plain)
    }

    pub fn make(self, limit: &Limit, scope: &Scope) -> Result<Value, Obstacle> {
        let count = || self.size.to_u64().ok_or_else(|| self.impossible(limit));
        match limit.unit {
            Unit::Number => Ok(Value::number(self.size)),
            Unit::Items => Ok(limit.filler.items(count()?, scope)?),
            Unit::Depth => Ok(Value::Nested(count()?)),
            Unit::Chars | Unit::Utf16 | Unit::Graphemes | Unit::Bytes => {
                let mould = Mould::new(limit, scope)?;
                let value = mould.cast(self.pad(&mould, count()?)?)?;
                if mould.measure.size_of(&value) == count()? {
                    Ok(value)
                } else {
                    Err(self.impossible(limit))
                }
            }
        }
    }

    fn impossible(self, limit: &Limit) -> Obstacle {
        Obstacle::new(
            Cause::NoSuchValue,
            format!(
                "no value of exactly {} {} can be made from `shape` and `alphabet`",
                self.size, limit.unit
            ),
        )
    }

    /// The flavour's characters, then the alphabet over and over, then whatever fills the rest.
    fn pad(self, mould: &Mould<'_>, size: u64) -> Result<Text, Obstacle> {
        let limit = mould.limit;
        let alphabet = limit.filler.alphabet.as_deref().unwrap_or("a");
        let letters: Vec<_> = match limit.unit {
            Unit::Graphemes => alphabet.graphemes(true).collect(),
            _ => alphabet.split_inclusive(|_| true).collect(),
        };
        let mut room = size.saturating_sub(mould.fixed);
        let mut pad = Text::default();
        let mut add = |text: &str, most: u64, spare: u64| -> Result<u64, Obstacle> {
            let cost = mould.cost(text)?.max(1);
            let times = most.min(room.saturating_sub(spare) / cost);
            room -= times * cost;
            pad.push(Text::repeat(text, times));
            Ok(times)
        };
        let most = |full| if self.dose == Dose::Taste { 1 } else { full };
        // A target may trim what it is sent, so text neither starts nor ends with a space.
        let solid = letters
            .iter()
            .copied()
            .find(|letter| !letter.trim().is_empty())
            .unwrap_or("a");
        let spare = if alphabet.contains(char::is_whitespace) && !alphabet.trim().is_empty() {
            mould.cost(solid)?
        } else {
            0
        };
        let added = match self.flavour.character(limit.unit) {
            // Each break has a letter before and after it, out of the reach of trimming.
            Some("\n") => add(&format!("{solid}\n"), most(LINE_BREAKS), 1)?,
            Some(character) => add(character, most(u64::MAX), 0)?,
            None => 1,
        };
        if added == 0 {
            return Err(self.impossible(limit));
        }
        add(solid, u64::from(spare > 0), 0)?;
        add(alphabet, u64::MAX, spare)?;
        for letter in letters.iter().take(10_000) {
            add(letter, 1, spare)?;
        }
        add(solid, u64::MAX, 0)?;
        add("a", u64::MAX, 0)?;
        Ok(pad)
    }
}

/// A limit's `shape`, ready to have a pad poured in.
pub(super) struct Mould<'m> {
    limit: &'m Limit,
    scope: &'m Scope,
    measure: Measure,
    /// The size of the shape with an empty pad.
    pub fixed: u64,
}

impl<'m> Mould<'m> {
    pub fn new(limit: &'m Limit, scope: &'m Scope) -> Result<Self, Obstacle> {
        let mut mould = Self {
            limit,
            scope,
            measure: Measure::of_unit(limit.unit),
            fixed: 0,
        };
        mould.fixed = mould.cost("")?;
        Ok(mould)
    }

    fn cast(&self, pad: Text) -> Result<Value, Obstacle> {
        let Some(shape) = &self.limit.filler.shape else {
            return Ok(pad.into());
        };
        let mut scope = self.scope.clone();
        scope.set("pad", pad.into());
        Ok(shape.render(&scope)?)
    }

    /// How much `text` in the pad adds to the size, which in JSON may be more than its own.
    fn cost(&self, text: &str) -> Result<u64, Obstacle> {
        Ok(self
            .measure
            .size_of(&self.cast(text.into())?)
            .saturating_sub(self.fixed))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{judge::tests::seeded, kinds::limit::tests::limit};
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn text_has_exactly_the_size_asked_for(
            unit in prop::sample::select(&["chars", "utf16", "graphemes", "bytes"][..]),
            filler in prop::sample::select(&["", "alphabet = 'xé😀'", "alphabet = ' b '", "shape = 'é{{ pad }}@x'", "shape = { 'k' = ['{{ pad }}'] }"][..]),
            flavour in prop::sample::select(&[Flavour::Plain, Flavour::Wide, Flavour::Astral, Flavour::Newlines][..]),
            size in 20..400_usize,
        ) {
            let limit = limit(&format!("max = 9\nunit = '{unit}'\n{filler}"));
            let text = Sample::new(size.into(), flavour).make(&limit, &Scope::default()).unwrap().to_text().to_string();
            let measured = match unit {
                "chars" => text.chars().count(),
                "utf16" => text.encode_utf16().count(),
                "graphemes" => text.graphemes(true).count(),
                _ => text.len(),
            };
            prop_assert_eq!((measured, text.trim()), (size, text.as_str()));
            let character = flavour.character(limit.unit).unwrap_or("");
            prop_assert!(text.trim().replace("\\n", "\n").contains(character), "{text:?}");
        }
    }

    #[test]
    fn a_size_below_the_shape_is_impossible_rather_than_wrong() {
        let limit = limit("max = 9\nunit = 'chars'\nshape = '{{ pad }}@example.com'");
        assert_eq!(
            Sample::plain(5.into())
                .make(&limit, &Scope::default())
                .unwrap_err()
                .cause,
            Cause::NoSuchValue
        );
    }

    #[test]
    fn each_measure_counts_in_its_own_way() {
        let counts = Measure::ALL.map(|measure| measure.count("ab\n👍🏽é"));
        assert_eq!(counts, [6, 13, 8, 5, 7, 5, 35, 34]);
    }

    #[test]
    fn a_taste_has_one_character_of_its_flavour() {
        let made = |filler, flavour, dose| {
            let limit = limit(&format!("max = 9\nunit = 'graphemes'\n{filler}"));
            let sample = Sample {
                size: 5.into(),
                flavour,
                dose,
            };
            sample
                .make(&limit, &Scope::default())
                .unwrap()
                .to_text()
                .to_string()
        };
        assert_eq!(made("", Flavour::Wide, Dose::Full), "ééééé");
        assert_eq!(made("", Flavour::Astral, Dose::Taste), "👍🏽aaaa");
        assert_eq!(made("", Flavour::Newlines, Dose::Full), "a\na\na");
        assert_eq!(
            made("alphabet = 'x👍🏽y'", Flavour::Plain, Dose::Full),
            "x👍🏽yx👍🏽"
        );
        assert_eq!(made("alphabet = ' b'", Flavour::Plain, Dose::Full), "b b b");
    }

    #[test]
    fn each_measure_has_a_name_of_its_own() {
        let names = std::collections::BTreeSet::from(Measure::ALL.map(Measure::name));
        assert_eq!(names.len(), Measure::ALL.len());
    }
}
