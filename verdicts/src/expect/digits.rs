//! Compares numbers by their digits, however many they have.

use std::cmp::Ordering;

/// A decimal number as 0.`digits` × 10^`exponent`.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Digits {
    /// How it compares with zero.
    sign: Ordering,
    exponent: i128,
    /// With no zero at either end.
    digits: String,
}

impl Digits {
    /// The number that `text` spells.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
        let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let (all, exponent) = ([whole, fraction].concat(), exponent.parse::<i128>().ok()?);
        if all.is_empty() || !all.bytes().all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        let digits = all.trim_start_matches('0');
        let exponent = exponent.saturating_add(digits.len() as i128 - fraction.len() as i128);
        let (sign, exponent) = match digits {
            "" => (Ordering::Equal, 0),
            _ if text.starts_with('-') => (Ordering::Less, exponent),
            _ => (Ordering::Greater, exponent),
        };
        let digits = digits.trim_end_matches('0').to_owned();
        Some(Self {
            sign,
            exponent,
            digits,
        })
    }

    pub fn compare(&self, other: &Self) -> Ordering {
        let size = (self.exponent, &self.digits).cmp(&(other.exponent, &other.digits));
        let is_negative = self.sign == Ordering::Less;
        self.sign
            .cmp(&other.sign)
            .then(if is_negative { size.reverse() } else { size })
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};
    use rust_decimal::Decimal;

    use super::*;

    #[test]
    fn spelling_does_not_count_and_every_digit_does() {
        let compare = |a, b| {
            Digits::parse(a)
                .unwrap()
                .compare(&Digits::parse(b).unwrap())
        };
        assert!(compare("1e+16", "10000000000000000.0").is_eq());
        assert!(compare("-0", "0e7").is_eq());
        assert!(compare("9999999999999999", "1e16").is_lt());
        assert!(compare("1e999", "9e998").is_gt());
        for word in ["", "NaN", "Infinity", "1e", ".", "--1", "1.2.3"] {
            assert_eq!(Digits::parse(word), None, "{word}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn the_order_is_that_of_decimals(numbers in prop::array::uniform2((-120..120_i64, 0..4_u32))) {
            let [a, b] = numbers.map(|(mantissa, scale)| Decimal::new(mantissa, scale));
            let scientific = Digits::parse(&format!("{}e-{}", a.mantissa(), a.scale())).unwrap();
            prop_assert_eq!(scientific.compare(&Digits::parse(&b.to_string()).unwrap()), a.cmp(&b));
        }
    }
}
