//! Chooses what a limit is tried with.

use fencepost_evidence::Bound;
use fencepost_specs::{Limit, Prelude, Unit, Variant};
use itertools::Itertools;
use rust_decimal::Decimal;

use super::sample::{Dose, Flavour, Measure, Sample};

/// Longer text is not tried again in other characters.
const LONGEST_VARIED: u64 = 1 << 20;

/// Where a size lies.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Side {
    Inside,
    /// Just past a bound, where the declared refusal is due.
    Outside,
    /// Well past one, where any clean refusal will do.
    Far,
    /// Past `min` on a limit with no `max`, where any clean answer will do.
    Open,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Planned {
    pub name: String,
    pub bound: Bound,
    pub sample: Sample,
    pub side: Side,
}

pub(super) fn bounds(limit: &Limit) -> impl Iterator<Item = (Bound, Decimal)> {
    [(Bound::Min, limit.min), (Bound::Max, limit.max)]
        .into_iter()
        .filter_map(|(bound, size)| Some((bound, size?)))
}

/// One step away from the inside of the range, at `bound`.
pub(super) fn outward(limit: &Limit, bound: Bound) -> Decimal {
    match bound {
        Bound::Min => -limit.step,
        Bound::Max => limit.step,
    }
}

pub(super) fn is_inside(limit: &Limit, size: Decimal) -> bool {
    limit.min.is_none_or(|min| size >= min) && limit.max.is_none_or(|max| size <= max)
}

fn plan(limit: &Limit, name: String, bound: Bound, sample: Sample) -> Planned {
    Planned {
        name,
        bound,
        sample,
        side: if is_inside(limit, sample.size) {
            Side::Inside
        } else {
            Side::Outside
        },
    }
}

/// `below`, `at` and `above` for each bound.
pub(super) fn around_bounds(limit: &Limit) -> Vec<Planned> {
    let around = |(bound, size): (Bound, Decimal)| {
        [
            ("below", size - limit.step),
            ("at", size),
            ("above", size + limit.step),
        ]
        .map(|(name, size)| plan(limit, name.to_owned(), bound, Sample::plain(size)))
    };
    bounds(limit).flat_map(around).collect()
}

/// The flavours in which both sides of each bound are tried again.
pub(super) fn flavours(limit: &Limit, prelude: &Prelude) -> Vec<Flavour> {
    let is_short_text =
        limit.unit.is_text() && bounds(limit).all(|(_, size)| size <= LONGEST_VARIED.into());
    let is_streamed = prelude
        .vars
        .sources(limit.send.streamed_names())
        .contains("value");
    let variants = [
        (Variant::Wide, Flavour::Wide, is_short_text),
        (Variant::Wide, Flavour::Astral, is_short_text),
        (Variant::Newlines, Flavour::Newlines, is_short_text),
        (Variant::Chunked, Flavour::Chunked, is_streamed),
    ];
    variants
        .into_iter()
        .filter(|(variant, _, fits)| *fits && !limit.skip.contains(variant))
        .map(|(_, flavour, _)| flavour)
        .collect()
}

/// The name of a case, or with no `place`, of all the cases of a flavour.
pub(super) fn name(flavour: Flavour, place: Option<&str>) -> String {
    let (variant, detail) = match flavour {
        Flavour::Plain => (None, None),
        Flavour::Wide => (Some("wide"), None),
        Flavour::Astral => (Some("wide"), Some("(astral)")),
        Flavour::Newlines => (Some("newlines"), None),
        Flavour::Chunked => (Some("chunked"), None),
    };
    [variant, place, detail].into_iter().flatten().join(" ")
}

/// Both sides of each bound in `flavour`.
pub(super) fn both_sides(limit: &Limit, flavour: Flavour) -> Vec<Planned> {
    let sides = |(bound, size): (Bound, Decimal)| {
        let past = if bound == Bound::Min {
            "below"
        } else {
            "above"
        };
        [("at", size), (past, size + outward(limit, bound))].map(|(place, size)| {
            plan(
                limit,
                name(flavour, Some(place)),
                bound,
                Sample::new(size, flavour),
            )
        })
    };
    bounds(limit)
        .flat_map(sides)
        .filter(|case| case.sample.size >= limit.unit.least())
        .collect()
}

/// A value with one character of `flavour` that is inside the bounds however it is counted.
pub(super) fn taste(
    limit: &Limit,
    flavour: Flavour,
    good: Decimal,
    smallest: Decimal,
) -> Option<Sample> {
    let Some(character) = flavour.character(limit.unit) else {
        return Some(Sample::new(good, flavour));
    };
    let declared = Measure::of_unit(limit.unit).count(character);
    let most = Measure::Bytes.count(character).max(2);
    // A line break needs a letter on each side, and takes two characters in JSON.
    let room = Decimal::from(if flavour == Flavour::Newlines {
        4
    } else {
        declared
    });
    let least = limit
        .min
        .map_or(smallest, |min| min + Decimal::from(declared - 1))
        .max(smallest + room);
    let size = limit.max.map_or(good.max(least), |max| {
        good.max(least).min(max - Decimal::from(most - declared))
    });
    (size >= least).then_some(Sample {
        size,
        flavour,
        dose: Dose::Taste,
    })
}

/// The least value with one character of `flavour`, for a range too narrow for a [`taste`]. If it is
/// refused, that may be for the character or for its size.
pub(super) fn narrow_taste(limit: &Limit, flavour: Flavour, smallest: Decimal) -> Option<Sample> {
    let text = match flavour {
        Flavour::Newlines => "a\na",
        _ => flavour.character(limit.unit)?,
    };
    let least = smallest + Decimal::from(Measure::of_unit(limit.unit).count(text));
    let size = least.max(limit.min.unwrap_or(least));
    is_inside(limit, size).then_some(Sample {
        size,
        flavour,
        dose: Dose::Taste,
    })
}

/// Values well outside the range. `smallest` is the size of an empty value.
pub(super) fn far(limit: &Limit, good: Decimal, smallest: Decimal) -> Vec<Planned> {
    let power = |bits: u32| Decimal::from(1_i128 << bits);
    let beyond = |(bound, size): (Bound, Decimal)| {
        let direction = outward(limit, bound) / limit.step;
        let mut sizes = vec![match bound {
            Bound::Min if limit.unit != Unit::Number => smallest,
            Bound::Min if size > limit.step => Decimal::ZERO,
            _ => size + direction * size.abs().max(limit.step * Decimal::TWO),
        }];
        if limit.unit == Unit::Number {
            // Where 32- and 64-bit integers end, and what wraps around to a valid value.
            sizes.extend([power(31), power(63)].map(|power| direction * power));
            sizes.extend([power(32), power(64)].map(|power| good + direction * power));
        }
        let is_far = move |far: &Decimal| (*far - size) * direction > limit.step;
        sizes.into_iter().filter(is_far).map(move |size| Planned {
            name: "far".to_owned(),
            bound,
            sample: Sample::plain(size),
            side: Side::Far,
        })
    };
    bounds(limit)
        .filter(|_| !limit.skip.contains(&Variant::Far))
        .flat_map(beyond)
        .collect()
}

/// The sizes that the control may have, in the order to try them: small, just inside the bound,
/// and in the middle, for a target whose real bound is lower than it says.
pub(super) fn good_sizes(limit: &Limit, smallest: Decimal) -> Vec<Decimal> {
    if let Some(good) = limit.good {
        return vec![good];
    }
    let step = limit.step;
    let small = match limit.min {
        Some(min) => min + step * Decimal::TWO,
        None if limit.unit == Unit::Number => {
            let steps_to_one = limit
                .max
                .and_then(|max| (max - Decimal::ONE).checked_div(step))
                .map(|steps| steps.floor());
            limit
                .max
                .zip(steps_to_one)
                .map_or(Decimal::ONE, |(max, steps)| {
                    max - steps.max(Decimal::TWO) * step
                })
        }
        None => Decimal::ONE,
    };
    let small = if limit.unit == Unit::Number {
        small
    } else {
        small.max(smallest + Decimal::ONE)
    };
    let sizes = match limit.max {
        Some(max) => {
            let low = limit.min.unwrap_or(small.min(max));
            let middle = low
                + ((max - low)
                    .checked_div(step * Decimal::TWO)
                    .unwrap_or_default())
                .floor()
                    * step;
            vec![
                if small < max { small } else { middle },
                max - step,
                middle,
                max,
            ]
        }
        None => vec![small, small + step * Decimal::TEN],
    };
    let is_possible = |size: &Decimal| is_inside(limit, *size) && *size >= smallest;
    // An empty value is a poor stand-in for a good one, unless there is no other.
    let is_empty = |size: &Decimal| limit.unit != Unit::Number && *size == smallest;
    sizes
        .into_iter()
        .filter(is_possible)
        .sorted_by_key(is_empty)
        .map(|size| size.normalize())
        .unique()
        .take(3)
        .collect()
}

/// The sizes that `upto` climbs: doubling from `start`.
pub(super) fn ladder(limit: &Limit, start: Decimal, upto: Decimal) -> Vec<Decimal> {
    let distances = std::iter::successors(Some(limit.step), |distance| {
        distance.checked_mul(Decimal::TWO)
    });
    let rungs =
        distances.map_while(|distance| start.checked_add(distance * Decimal::TWO - limit.step));
    [start]
        .into_iter()
        .chain(rungs.take_while(|size| *size < upto))
        .chain([upto])
        .dedup()
        .collect()
}

#[cfg(test)]
mod tests;
