//! Makes values that the stamp picks, for fields that may have to be unique and have no room for the stamp itself.

use rust_decimal::Decimal;

use super::{Naming, Nth, Sampler, fixed_sample};
use crate::draft::{
    fill::Fill,
    nodes::LONGEST_TEXT,
    pattern::Stretchable,
    range::Range,
    schema::{Schema, SchemaType},
};

/// With fewer texts to pick from, a picked one is too likely to be taken, or to mean nothing.
const FEWEST_TO_PICK_FROM: u64 = 1000;

impl<'d> Sampler<'_, 'd> {
    /// Values that are new with each stamp, for a field that may have to be unique. The likeliest comes first.
    pub fn fresh_values(&self, schema: &Schema<'d>, name: &str) -> Vec<Fill> {
        let picked = |alphabet: &str, count: u32| format!("stamp | letters('{alphabet}', {count})");
        match schema.kind {
            _ if !schema.choices.is_empty() || schema.multiple_of.is_some() => Vec::new(),
            // Six digits fit any integer column but the smallest, and four fit that too.
            SchemaType::Integer | SchemaType::Number => {
                let fits = |digits: &u32| {
                    let most = Decimal::from(10_u64.pow(*digits) - 1);
                    Range::of(schema)
                        .is_some_and(|it| it.holds(most) && it.holds(most / Decimal::from(9)))
                };
                let number = |digits| {
                    Fill::expression(format_args!("({} | int)", picked("123456789", digits)))
                };
                [6, 4, 3]
                    .into_iter()
                    .filter(fits)
                    .take(2)
                    .map(number)
                    .collect()
            }
            SchemaType::Text if schema.format == "uuid" => {
                let template = format!("{{{{ ({}) }}}}", picked("0123456789abcdef", 12));
                vec![Fill::Template(format!(
                    "3f2b8c1e-7d4a-4e6b-9c5d-{template}"
                ))]
            }
            SchemaType::Text if schema.format.starts_with("date") => {
                let digits = picked("123456789", 4);
                let month = format!("2{{{{ ({digits})[:3] }}}}-0{{{{ ({digits})[3] }}}}");
                let rest =
                    fixed_sample(schema.format, name).and_then(|it| it.get("2024-01".len()..));
                Vec::from_iter(rest.map(|rest| Fill::Template(month + rest)))
            }
            SchemaType::Text => {
                let made = self
                    .text(schema, name, Nth::Only)
                    .filter(|it| matches!(it, Fill::Template(_)));
                Vec::from_iter(made.or_else(|| self.picked(schema, Nth::Only)))
            }
            _ => Vec::new(),
        }
    }

    /// Text that the stamp picks among those of the schema's pattern, so that records do not collide.
    pub(super) fn picked(&self, schema: &Schema<'d>, nth: Nth) -> Option<Fill> {
        let is_single = self.naming != Naming::Unique && matches!(nth, Nth::Only);
        let length = schema.length.nearest(8).min(LONGEST_TEXT as u64);
        let patterns = schema.patterns.iter().take(8).filter(|_| is_single);
        let mut texts = patterns.filter_map(|it| Stretchable::most_varied(it, length));
        let text = texts.find(|text| {
            text.combinations() >= FEWEST_TO_PICK_FROM && self.allows(schema, &text.instance(0))
        })?;
        self.fewest_choices.update(|it| it.min(text.combinations()));
        Some(text.picked_by("stamp"))
    }
}
