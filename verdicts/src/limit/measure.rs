//! The ways in which text can be counted.

use fencepost_specs::{Text, Unit, Value};
use unicode_segmentation::UnicodeSegmentation;

/// A way in which a target may count text.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Measure {
    /// Code points.
    Chars,
    /// Bytes of UTF-8.
    Bytes,
    /// UTF-16 code units.
    Utf16,
    /// What a reader sees as one character.
    Graphemes,
    /// As in a form that a browser sends.
    LineBreaksTwice,
    /// Code points other than line breaks.
    WithoutLineBreaks,
    /// Bytes in a URL.
    PercentEncoded,

    /// As JSON with everything outside ASCII escaped.
    Escaped,
}

impl Measure {
    pub(super) const ALL: [Self; 8] = [
        Self::Chars,
        Self::Bytes,
        Self::Utf16,
        Self::Graphemes,
        Self::LineBreaksTwice,
        Self::WithoutLineBreaks,
        Self::PercentEncoded,
        Self::Escaped,
    ];

    /// The way in which `unit` counts.
    pub fn of_unit(unit: Unit) -> Self {
        match unit {
            Unit::Utf16 => Self::Utf16,
            Unit::Graphemes => Self::Graphemes,
            Unit::Bytes => Self::Bytes,
            _ => Self::Chars,
        }
    }

    /// The size of `text`.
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

    pub(super) fn name(self) -> &'static str {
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
