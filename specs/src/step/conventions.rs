//! What a protocol gives a probe without being told: its yes, its no, and other ways to send a value.

use std::ops::RangeInclusive;

/// The defaults and variants that one driver declares.
#[derive(Debug)]
pub(crate) struct Conventions {
    /// The statuses of a yes. With none, any success is one.
    pub accepted: Option<RangeInclusive<i32>>,
    /// The statuses with which a value is turned down.
    pub refused_value: &'static [i32],
    /// The statuses with which one attempt too many is turned down.
    pub refused_attempt: &'static [i32],
    /// The variants that wrap a value differently, each with the keys whose content it wraps.
    pub framings: &'static [(Variant, &'static [&'static str])],
}

/// Further cases of a limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Variant {
    /// Multi-byte letters and combining marks.
    Wide,
    /// Text with line breaks.
    Newlines,
    /// A body with no Content-Length.
    Chunked,
    /// Values well outside the range.
    Far,
    /// Nested arrays, for a depth.
    Arrays,
    /// A gzip body.
    Packed,
    /// A message in several frames.
    Fragmented,
}

impl Conventions {
    /// For a driver whose specs must say what a refusal looks like.
    pub const NONE: Self = Self {
        accepted: None,
        refused_value: &[],
        refused_attempt: &[],
        framings: &[],
    };
}

impl Variant {
    /// How its values differ, in words that can follow a size.
    pub fn description(self) -> &'static str {
        match self {
            Self::Wide => "in multi-byte text",
            Self::Newlines => "with line breaks",
            Self::Chunked => "without Content-Length",
            Self::Far => "far outside the range",
            Self::Arrays => "in nested arrays",
            Self::Packed => "packed with gzip",
            Self::Fragmented => "in fragments",
        }
    }

    /// Whether a target that does not know it may say yes all the same, so that only what is stored
    /// shows that it applies.
    pub fn needs_stored(self) -> bool {
        self == Self::Packed
    }
}
