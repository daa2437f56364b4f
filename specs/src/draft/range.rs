//! The range of a number, with exclusive bounds moved one step inside.

use rust_decimal::Decimal;

use super::schema::{Schema, SchemaType, common_multiple};

/// How many digits survive a float.
const EXACT_DIGITS: u32 = 15;

/// How many digits survive in a value of `schema`, which for `format: float` has 32 bits.
pub(super) fn exact_digits(schema: &Schema<'_>) -> u32 {
    if schema.format == "float" {
        7
    } else {
        EXACT_DIGITS
    }
}

/// The numbers that a schema allows, with both ends inclusive.
#[derive(Clone, Copy)]
pub(super) struct Range {
    pub min: Option<Decimal>,
    pub max: Option<Decimal>,
    pub step: Decimal,
}

impl Range {
    /// None if no number fits.
    pub fn of(schema: &Schema<'_>) -> Option<Self> {
        let edges = || schema.minimum.into_iter().chain(schema.maximum);
        let decimals = edges().map(|edge| edge.value.scale() + 1).fold(2, u32::max);
        // Exclusive bounds such as ±1000 stand for a count of digits, with its own rule on decimals.
        let counts_digits = schema
            .minimum
            .zip(schema.maximum)
            .is_some_and(|(low, high)| {
                low.is_exclusive
                    && high.is_exclusive
                    && low.value == -high.value
                    && high.value >= Decimal::TEN
                    && high.value.is_integer()
            });
        let step = match schema.multiple_of {
            Some(step) if schema.kind == SchemaType::Number => step,
            Some(step) => common_multiple(step, Decimal::ONE),
            _ if schema.kind == SchemaType::Integer || counts_digits => Decimal::ONE,
            _ => {
                // A step that the number's type cannot show would leave the bound as it is.
                let digits = edges()
                    .map(|edge| edge.value.abs().trunc().to_string().len() as u32)
                    .max();
                let room = exact_digits(schema).saturating_sub(digits.unwrap_or_default());
                let needed = edges()
                    .map(|edge| edge.value.scale())
                    .max()
                    .unwrap_or_default();
                Decimal::new(1, decimals.min(room.max(needed)).min(EXACT_DIGITS))
            }
        };
        // The first multiple of the step that is not below `value`, or is above it.
        let upward = |value: Decimal, is_exclusive: bool| {
            let inside = value.checked_div(step)?.ceil().checked_mul(step)?;
            let past = if is_exclusive && inside == value {
                step
            } else {
                Decimal::ZERO
            };
            inside.checked_add(past)
        };
        let min = schema
            .minimum
            .and_then(|edge| upward(edge.value, edge.is_exclusive));
        let max = schema
            .maximum
            .and_then(|edge| Some(-upward(-edge.value, edge.is_exclusive)?));
        let [min, max] = [min, max].map(|end| end.map(|end| end.normalize()));
        min.zip(max)
            .is_none_or(|(min, max)| min <= max)
            .then_some(Self { min, max, step })
    }

    pub fn holds(self, number: Decimal) -> bool {
        self.min.is_none_or(|min| min <= number)
            && self.max.is_none_or(|max| number <= max)
            && number.checked_rem(self.step) == Some(Decimal::ZERO)
    }

    /// A number in the range: 1, or the nearest to it.
    pub fn ordinary(self) -> Decimal {
        let near_one = if self.holds(Decimal::ONE) {
            Decimal::ONE
        } else {
            self.step
        };
        let capped = self.max.map_or(near_one, |max| max.min(near_one));
        self.min.map_or(capped, |min| min.max(capped))
    }
}
