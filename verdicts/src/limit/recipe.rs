//! What a limit is tried with: a size, a form, and where that lies.

use fencepost_evidence::Bound;
use fencepost_specs::{Limit, Unit, Variant};
use rust_decimal::Decimal;

/// What a value is like, apart from its size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ValueForm {
    /// The limit's own alphabet or items.
    Plain,
    /// Letters of two bytes.
    TwoByte,
    /// The same, one byte further on.
    TwoByteShifted,
    /// Letters of four bytes and two UTF-16 units.
    Astral,
    /// Letters of one to four bytes, with the longest so many bytes further on than in `Astral`.
    Mixed(u8),
    /// Letters with a combining mark, which have no composed form.
    Combining,
    /// Text with line feeds.
    Newlines,
    /// The same with CRLF, as a browser sends a form. Each break counts as one character.
    Crlf,
    /// Nested arrays.
    Arrays,
    /// Plain, and wrapped as this variant of the driver's says.
    Framed(Variant),
}

/// How much of a value has its form.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Coverage {
    /// As much as fits.
    Full,
    /// One character, to see whether the target takes such characters at all.
    Once,
}

/// How to make a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct ValueRecipe {
    /// Its size, in the limit's unit.
    pub size: Decimal,
    /// Its form.
    pub form: ValueForm,
    /// How much of it has that form.
    pub coverage: Coverage,
}

/// Where a size lies.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Side {
    /// Within the bounds.
    Inside,
    /// Just past a bound, where the declared refusal is due.
    Outside,
    /// Well past one, where any clean refusal will do.
    Far,
    /// Under `upto` on a limit with no `max`, where any clean answer will do.
    Open,
    /// Far out on the side of a number that has no bound, where only a crash is wrong.
    Unbounded,
}

/// A case that a limit is to be tried with.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct LimitCase {
    /// Its name in the report.
    pub name: String,
    /// The end of the range that it is about.
    pub bound: Bound,
    /// Its value.
    pub recipe: ValueRecipe,
    /// Where that lies.
    pub side: Side,
}

/// Whether `size` is within the bounds of `limit`.
pub fn is_inside(limit: &Limit, size: Decimal) -> bool {
    limit.min.is_none_or(|min| size >= min) && limit.max.is_none_or(|max| size <= max)
}

/// One step away from the inside of the range, at `bound`.
pub fn outward(limit: &Limit, bound: Bound) -> Decimal {
    match bound {
        Bound::Min => -limit.step,
        Bound::Max => limit.step,
    }
}

impl ValueForm {
    /// The character that gives text this form.
    pub fn character(self, unit: Unit) -> Option<&'static str> {
        match (self, unit) {
            (Self::TwoByte | Self::TwoByteShifted, _) => Some("é"),
            (Self::Astral, Unit::Graphemes) => Some("👍🏽"),
            // A letter, which fields that take only letters accept as well.
            (Self::Astral | Self::Mixed(_), _) => Some("\u{20bb7}"),
            (Self::Combining, _) => Some("q\u{301}"),
            (Self::Newlines | Self::Crlf, _) => Some("\n"),
            (Self::Plain | Self::Arrays | Self::Framed(_), _) => None,
        }
    }

    /// The variant that `skip` leaves it out by.
    pub fn variant(self) -> Option<Variant> {
        match self {
            Self::Plain => None,
            Self::TwoByte
            | Self::TwoByteShifted
            | Self::Astral
            | Self::Mixed(_)
            | Self::Combining => Some(Variant::Wide),
            Self::Newlines | Self::Crlf => Some(Variant::Newlines),
            Self::Arrays => Some(Variant::Arrays),
            Self::Framed(variant) => Some(variant),
        }
    }

    /// The name of its case at `place`, or with none, of all its cases.
    pub fn case_name(self, place: Option<&str>) -> String {
        let detail = match self {
            Self::TwoByteShifted => Some("(offset 1)".to_owned()),
            Self::Astral => Some("(astral)".to_owned()),
            Self::Mixed(offset) => Some(format!("(offset {offset})")),
            Self::Combining => Some("(combining)".to_owned()),
            Self::Crlf => Some("(CRLF)".to_owned()),
            _ => None,
        };
        let variant = self.variant().map(|it| it.to_string());
        itertools::join(
            [variant, place.map(str::to_owned), detail]
                .into_iter()
                .flatten(),
            " ",
        )
    }

    /// Words that follow a size, with a space before them.
    pub(super) fn description(self) -> String {
        let words = match self {
            Self::Astral => Some("in astral text"),
            Self::Combining => Some("with combining marks"),
            Self::Crlf => Some("with CRLF line breaks"),
            _ => self.variant().map(Variant::description),
        };
        words.map(|words| format!(" {words}")).unwrap_or_default()
    }
}

impl ValueRecipe {
    /// A value that has `form` throughout.
    pub fn new(size: Decimal, form: ValueForm) -> Self {
        Self {
            size: size.normalize(),
            form,
            coverage: Coverage::Full,
        }
    }

    /// A value of the limit's own alphabet or items.
    pub fn plain(size: Decimal) -> Self {
        Self::new(size, ValueForm::Plain)
    }

    /// A value with one character of `form`.
    pub fn once(size: Decimal, form: ValueForm) -> Self {
        Self {
            coverage: Coverage::Once,
            ..Self::new(size, form)
        }
    }
}

impl LimitCase {
    /// A case at a bound of `limit`, or just past it.
    pub fn near(limit: &Limit, name: String, bound: Bound, recipe: ValueRecipe) -> Self {
        let side = if is_inside(limit, recipe.size) {
            Side::Inside
        } else {
            Side::Outside
        };
        Self::new(name, bound, recipe, side)
    }

    /// A case on `side`.
    pub fn new(name: String, bound: Bound, recipe: ValueRecipe, side: Side) -> Self {
        Self {
            name,
            bound,
            recipe,
            side,
        }
    }

    /// The size of its bound, or with no such bound, its own.
    pub fn declared(&self, limit: &Limit) -> Decimal {
        let bound = if self.bound == Bound::Min {
            limit.min
        } else {
            limit.max
        };
        bound.unwrap_or(self.recipe.size)
    }
}
