//! Chooses what a limit is tried with.

use fencepost_evidence::Bound;
use fencepost_specs::{Limit, Names, Over, Prelude, Step, Unit, Variant};
use fencepost_verdicts::limit::{
    LimitCase, Measure, Side, ValueForm, ValueRecipe, is_inside, outward,
};
use itertools::Itertools;
use rust_decimal::Decimal;

/// Longer text is not tried again in other characters.
pub(super) const LONGEST_VARIED: u64 = 1 << 20;
/// Compressing more than this takes minutes.
const LONGEST_PACKED: u64 = 1 << 30;
/// Shorter text has no room for letters of every width.
const SHORTEST_MIXED: u64 = 16;

pub(super) fn bounds(limit: &Limit) -> impl Iterator<Item = (Bound, Decimal)> {
    let bounds = [(Bound::Min, limit.min), (Bound::Max, limit.max)];
    bounds
        .into_iter()
        .filter_map(|(bound, size)| Some((bound, size?)))
}

/// `below`, `at` and `above` for each bound.
pub(super) fn around_bounds(limit: &Limit) -> Vec<LimitCase> {
    let around = |(bound, size): (Bound, Decimal)| {
        let places = [
            ("below", size - limit.step),
            ("at", size),
            ("above", size + limit.step),
        ];
        places.map(|(name, size)| {
            LimitCase::near(limit, name.to_owned(), bound, ValueRecipe::plain(size))
        })
    };
    bounds(limit).flat_map(around).collect()
}

/// The forms in which the limit is tried again.
pub(super) fn forms(limit: &Limit, prelude: &Prelude) -> Vec<ValueForm> {
    let is_at_most = |most: u64| bounds(limit).all(|(_, size)| size <= most.into());
    let has_value = |names: Names| prelude.vars.sources(names).contains("value");
    let is_short_text = limit.unit.is_text() && is_at_most(LONGEST_VARIED);
    let is_in_a_form = || limit.unit != Unit::Bytes && has_value(limit.send.form_names());
    let own = [
        (ValueForm::TwoByte, is_short_text),
        (ValueForm::Astral, is_short_text),
        (ValueForm::Combining, is_short_text),
        (ValueForm::Newlines, is_short_text),
        (ValueForm::Crlf, is_short_text && is_in_a_form()),
        (ValueForm::Arrays, limit.unit == Unit::Depth),
    ];
    let can_be_seen = |variant: &Variant| {
        !variant.needs_stored() || limit.stored.is_some() && is_at_most(LONGEST_PACKED)
    };
    let framed = limit
        .send
        .framings()
        .filter(can_be_seen)
        .filter(|it| has_value(limit.send.framed_names(*it)));
    let own = own
        .into_iter()
        .filter_map(|(form, fits)| fits.then_some(form));
    let is_wanted = |form: &ValueForm| form.variant().is_none_or(|it| !limit.skip.contains(&it));
    own.chain(framed.map(ValueForm::Framed))
        .filter(is_wanted)
        .collect()
}

/// Both sides of each bound in `form`.
pub(super) fn both_sides(limit: &Limit, form: ValueForm) -> Vec<LimitCase> {
    let sides = |(bound, size): (Bound, Decimal)| {
        let past = if bound == Bound::Min {
            "below"
        } else {
            "above"
        };
        let places = [("at", size), (past, size + outward(limit, bound))];
        places.map(|(place, size)| {
            LimitCase::near(
                limit,
                form.case_name(Some(place)),
                bound,
                ValueRecipe::new(size, form),
            )
        })
    };
    bounds(limit)
        .flat_map(sides)
        .filter(|case| case.recipe.size >= limit.unit.least())
        .collect()
}

/// The longest text again, with its letters of `widest` form at each other byte offset, so that one
/// of them lies across any place where the target stops reading. Keys are typed one letter at a time.
pub(super) fn shifted(limit: &Limit, widest: ValueForm) -> Vec<LimitCase> {
    let is_typed = limit
        .send
        .iter()
        .map(Step::driver)
        .any(|driver| driver.is_visual());
    let forms = match widest {
        ValueForm::Astral => (1..4).map(ValueForm::Mixed).collect(),
        _ => vec![ValueForm::TwoByteShifted],
    };
    let max = limit
        .max
        .filter(|max| *max >= SHORTEST_MIXED.into() && !is_typed);
    let case = |form: ValueForm| {
        Some(LimitCase::near(
            limit,
            form.case_name(Some("at")),
            Bound::Max,
            ValueRecipe::new(max?, form),
        ))
    };
    forms.into_iter().filter_map(case).collect()
}

/// A small value of `form` that is inside the bounds however it is counted.
pub(super) fn precheck(
    limit: &Limit,
    form: ValueForm,
    good: Decimal,
    smallest: Decimal,
) -> Option<ValueRecipe> {
    let Some(character) = form.character(limit.unit) else {
        // It must not read back as the good value does, and an array needs an object around it.
        let must_differ = form == ValueForm::Arrays && good < Decimal::TWO
            || form.variant().is_some_and(Variant::needs_stored);
        let sizes = if must_differ {
            vec![good + limit.step, good - limit.step]
        } else {
            vec![good]
        };
        let size = sizes
            .into_iter()
            .find(|size| is_inside(limit, *size) && *size > smallest || *size == good)?;
        return Some(ValueRecipe::new(size, form));
    };
    let declared = Measure::of_unit(limit.unit).count(character);
    let most = Measure::Bytes.count(character).max(2);
    // A line break needs a letter on each side, and takes two characters in JSON.
    let room = Decimal::from(if character == "\n" { 4 } else { declared });
    let fewest = Measure::Graphemes.count(character);
    let least = limit
        .min
        .map_or(smallest, |min| min + Decimal::from(declared - fewest))
        .max(smallest + room);
    let size = limit.max.map_or(good.max(least), |max| {
        good.max(least).min(max - Decimal::from(most - declared))
    });
    (size >= least).then_some(ValueRecipe::once(size, form))
}

/// The least value with one character of `form`, for a range too narrow for a [`precheck`]. If it is
/// refused, that may be for the character or for its size.
pub(super) fn narrow_precheck(
    limit: &Limit,
    form: ValueForm,
    smallest: Decimal,
) -> Option<ValueRecipe> {
    let text = match form.character(limit.unit)? {
        "\n" => "a\na",
        character => character,
    };
    let least = smallest + Decimal::from(Measure::of_unit(limit.unit).count(text));
    let size = least.max(limit.min.unwrap_or(least));
    is_inside(limit, size).then_some(ValueRecipe::once(size, form))
}

/// The values with the one character of `refused` that are outside the range, and that a target which
/// counts in another unit would take for being of that size.
pub(super) fn miscounted(limit: &Limit, refused: ValueRecipe, smallest: Decimal) -> Vec<LimitCase> {
    let (form, own) = (refused.form, Measure::of_unit(limit.unit));
    let character = form.character(limit.unit).unwrap_or_default();
    let count = |measure: Measure| Decimal::from(measure.count(character));
    let others = [
        Measure::Utf16,
        Measure::Bytes,
        Measure::Chars,
        Measure::Graphemes,
    ];
    let sizes = others
        .into_iter()
        .map(|other| refused.size + count(own) - count(other))
        .unique();
    let case = |size: Decimal| {
        let (place, bound) = if size < refused.size {
            ("below", Bound::Min)
        } else {
            ("above", Bound::Max)
        };
        LimitCase::near(
            limit,
            form.case_name(Some(place)),
            bound,
            ValueRecipe::once(size, form),
        )
    };
    sizes
        .filter(|size| !is_inside(limit, *size) && *size >= smallest + count(own))
        .map(case)
        .collect()
}

/// Values well outside the range, and for a number, far out on a side that has no bound.
pub(super) fn far(limit: &Limit, good: Decimal, smallest: Decimal) -> Vec<LimitCase> {
    let power = |bits: u32| Decimal::from(1_i128 << bits);
    let case =
        |bound, size, side| LimitCase::new("far".to_owned(), bound, ValueRecipe::plain(size), side);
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
        sizes
            .into_iter()
            .filter(is_far)
            .map(move |size| case(bound, size, Side::Far))
    };
    let unbounded = match (limit.unit, limit.min, limit.max.or(limit.upto)) {
        (Unit::Number, Some(_), None) => vec![(Bound::Max, power(31)), (Bound::Max, power(63))],
        (Unit::Number, None, Some(_)) if limit.max.is_some() => {
            let zero = (limit.over == Over::Clamp).then_some(Decimal::ZERO);
            let sizes = zero
                .into_iter()
                .chain([Decimal::ZERO, power(31), power(63)].map(|it| -it - Decimal::ONE));
            sizes.map(|size| (Bound::Min, size)).collect()
        }
        _ => Vec::new(),
    };
    let unbounded = unbounded
        .into_iter()
        .filter(|(_, size)| is_inside(limit, *size));
    let cases = bounds(limit)
        .flat_map(beyond)
        .chain(unbounded.map(|(bound, size)| case(bound, size, Side::Unbounded)));
    cases
        .filter(|_| !limit.skip.contains(&Variant::Far))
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
