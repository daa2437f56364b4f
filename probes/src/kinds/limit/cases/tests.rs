use super::*;
use crate::kinds::limit::testing::{limit, seeded};
use proptest::prelude::*;

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn cases_lie_on_the_side_that_they_claim(
        min in prop::option::of(-50..50_i64),
        span in 0..60_i64,
        step in prop::sample::select(&["1", "0.01", "5"][..]),
    ) {
        let max = min.unwrap_or(-20) + span;
        let min = min.map_or(String::new(), |min| format!("min = {min}"));
        let limit = limit(&format!("unit = 'number'\nstep = {step}\nmax = {max}\n{min}"));
        let goods = good_sizes(&limit, limit.unit.least());
        prop_assert!(!goods.is_empty() && goods.iter().all(|good| is_inside(&limit, *good)));
        let far = far(&limit, goods[0], limit.unit.least());
        let is_placed = |it: &LimitCase| is_inside(&limit, it.recipe.size) == (it.side == Side::Unbounded);
        prop_assert!(far.len() >= 5 && far.iter().all(is_placed));
        let cases = around_bounds(&limit);
        let above = cases.last().unwrap();
        prop_assert_eq!((above.side, above.recipe.size - Decimal::from(max)), (Side::Outside, limit.step));
        prop_assert!(cases.iter().filter(|case| case.name == "at").all(|case| case.side == Side::Inside));
    }

    #[test]
    fn a_precheck_is_inside_the_bounds_however_it_is_counted(
        unit in prop::sample::select(&["chars", "utf16", "graphemes", "bytes"][..]),
        form in prop::sample::select(&[ValueForm::TwoByte, ValueForm::Astral, ValueForm::Newlines][..]),
        min in 0..12_u64,
        span in 0..20_u64,
    ) {
        let limit = limit(&format!("unit = '{unit}'\nmin = {min}\nmax = {}", min + span));
        let good = good_sizes(&limit, Decimal::ZERO)[0];
        let Some(precheck) = precheck(&limit, form, good, Decimal::ZERO) else {
            prop_assert!(span < 8);
            return Ok(());
        };
        let value = super::super::values::make(&limit, precheck, None, &Default::default()).unwrap();
        for measure in [Measure::Chars, Measure::Bytes, Measure::Utf16, Measure::Graphemes, Measure::LineBreaksTwice] {
            prop_assert!(is_inside(&limit, measure.size_of(&value).into()), "{measure:?} of {value}");
        }
    }
}

#[test]
fn the_control_is_small_and_then_just_inside_the_bound() {
    let sizes =
        |keys: &str, smallest: i64| good_sizes(&limit(keys), smallest.into()).iter().join(" ");
    assert_eq!(sizes("unit = 'chars'\nmax = 5000", 0), "1 4999 2500");
    assert_eq!(sizes("unit = 'chars'\nmax = 50", 30), "31 49 40");
    assert_eq!(sizes("unit = 'chars'\nmin = 10", 0), "12 22");
    assert_eq!(sizes("unit = 'chars'\nmax = 1", 0), "1 0");
}

#[test]
fn the_ladder_doubles_and_ends_at_upto() {
    assert_eq!(
        ladder(&limit("unit = 'depth'\nupto = 40"), Decimal::ONE, 40.into())
            .iter()
            .join(" "),
        "1 2 4 8 16 32 40"
    );
}

fn listed(cases: &[LimitCase]) -> String {
    let word = |case: &LimitCase| format!("{} {} {:?}", case.name, case.recipe.size, case.side);
    cases.iter().map(word).join(", ")
}

#[test]
fn each_bound_is_tried_one_step_to_either_side() {
    assert_eq!(
        listed(&around_bounds(&limit(
            "unit = 'number'\nmin = 2\nmax = 10\nstep = 0.5"
        ))),
        "below 1.5 Outside, at 2 Inside, above 2.5 Inside, below 9.5 Inside, at 10 \
             Inside, above 10.5 Outside"
    );
    let again = |keys, form| listed(&both_sides(&limit(keys), form));
    assert_eq!(
        again("unit = 'chars'\nmin = 2\nmax = 5", ValueForm::TwoByte),
        "wide at 2 Inside, wide below 1 Outside, wide at 5 Inside, wide above 6 Outside"
    );
    assert_eq!(
        again("unit = 'chars'\nmin = 0\nmax = 5", ValueForm::Astral),
        "wide at (astral) 0 Inside, wide at (astral) 5 Inside, wide above (astral) 6 Outside"
    );
}

#[test]
fn only_short_text_is_tried_in_other_characters() {
    let of = |keys: &str| {
        forms(&limit(keys), &Prelude::default())
            .iter()
            .map(|it| it.case_name(None))
            .join(", ")
    };
    assert_eq!(
        of("unit = 'chars'\nmax = '1 MiB'"),
        "wide, wide (astral), wide (combining), newlines, chunked"
    );
    assert_eq!(
        of("unit = 'chars'\nmax = 5\nskip = ['wide']"),
        "newlines, chunked"
    );
    assert_eq!(of("unit = 'chars'\nmax = 1048577"), "chunked");
    assert_eq!(
        of("unit = 'number'\nmax = 5\nstored.get = '/'"),
        "chunked, packed"
    );
    assert_eq!(of("unit = 'depth'\nmax = 5\nskip = ['chunked']"), "arrays");
    let form = "max = 5\nskip = ['wide']\nsend = { post = '/', form.a = '{{ value }}' }";
    assert_eq!(
        of(&format!("unit = 'chars'\n{form}")),
        "newlines, newlines (CRLF)"
    );
    assert_eq!(of(&format!("unit = 'bytes'\n{form}")), "newlines");
}

#[test]
fn a_narrow_range_is_also_tried_as_another_unit_would_count() {
    let sizes = |keys, size: u64| {
        listed(&miscounted(
            &limit(keys),
            ValueRecipe::once(size.into(), ValueForm::Astral),
            0.into(),
        ))
    };
    assert_eq!(
        sizes("unit = 'chars'\nmin = 6\nmax = 6", 6),
        "wide below (astral) 5 Outside, wide below (astral) 3 Outside"
    );
    assert_eq!(
        sizes("unit = 'utf16'\nmin = 2\nmax = 2", 2),
        "wide above (astral) 3 Outside"
    );
    assert_eq!(sizes("unit = 'chars'\nmax = 1", 1), "");
}

#[test]
fn a_number_is_also_tried_on_the_side_that_has_no_bound() {
    let open = |keys: &str| {
        let cases = far(
            &limit(&format!("unit = 'number'\n{keys}")),
            7.into(),
            0.into(),
        );
        cases
            .iter()
            .filter(|it| it.side == Side::Unbounded)
            .map(|it| it.recipe.size)
            .join(" ")
    };
    assert_eq!(open("min = 1"), "2147483648 9223372036854775808");
    assert_eq!(open("max = 9"), "-1 -2147483649 -9223372036854775809");
    assert!(open("max = 9\nover = 'clamp'\nstored.pick = '$.a'").starts_with("0 -1 "));
    assert_eq!(open("min = 1\nmax = 9"), "");
}

#[test]
fn a_precheck_stays_as_near_the_good_value_as_it_can() {
    for (keys, form, good, smallest, size) in [
        (
            "unit = 'chars'\nmax = 10",
            ValueForm::TwoByte,
            1,
            0,
            Some(1),
        ),
        (
            "unit = 'chars'\nmax = 10",
            ValueForm::Astral,
            10,
            0,
            Some(7),
        ),
        (
            "unit = 'chars'\nmax = 10",
            ValueForm::Newlines,
            1,
            3,
            Some(7),
        ),
        (
            "unit = 'chars'\nmax = 10",
            ValueForm::Framed(Variant::Chunked),
            10,
            0,
            Some(10),
        ),
        (
            "unit = 'bytes'\nmin = 5\nmax = 10",
            ValueForm::Astral,
            5,
            0,
            Some(8),
        ),
        (
            "unit = 'bytes'\nmin = 8\nmax = 10",
            ValueForm::Astral,
            8,
            0,
            None,
        ),
    ] {
        let precheck = precheck(&limit(keys), form, good.into(), smallest.into());
        assert_eq!(
            precheck.map(|it| it.size),
            size.map(Decimal::from),
            "{keys} {form:?}"
        );
    }
}

#[test]
fn far_is_twice_the_bound_and_where_integers_end_or_wrap() {
    let sizes = |keys: &str, most| {
        let cases = far(&limit(keys), 7.into(), 1.into());
        cases
            .iter()
            .filter(|it| it.side == Side::Far)
            .take(most)
            .map(|it| it.recipe.size)
            .join(" ")
    };
    assert_eq!(sizes("unit = 'chars'\nmin = 5\nmax = 10", 9), "1 20");
    assert_eq!(sizes("unit = 'chars'\nmin = 2\nmax = 10", 9), "20");
    assert_eq!(sizes("unit = 'chars'\nmax = 10\nskip = ['far']", 9), "");
    assert_eq!(
        sizes("unit = 'number'\nmin = 5", 9),
        "0 -2147483648 -9223372036854775808 -4294967289 -18446744073709551609"
    );
    assert_eq!(sizes("unit = 'number'\nmin = 1", 1), "-1");
    assert_eq!(sizes("unit = 'number'\nmin = -5", 1), "-10");
    assert_eq!(sizes("unit = 'number'\nmax = 5\nstep = 5", 1), "15");
}

#[test]
fn a_good_number_lies_on_a_step_from_the_bound() {
    for (keys, sizes) in [
        ("max = 10", "1 9 5"),
        ("max = 10\nstep = 4", "2 6 10"),
        ("max = -5", "-7 -6 -5"),
        ("min = 10\nmax = 100\nstep = 5", "20 95 55"),
        ("min = 0\nmax = 2", "1 2"),
        ("min = 0\nstep = 5", "10 60"),
    ] {
        let limit = limit(&format!("unit = 'number'\n{keys}"));
        assert_eq!(
            good_sizes(&limit, limit.unit.least()).iter().join(" "),
            sizes
        );
    }
}

#[test]
fn a_narrow_range_is_prechecked_at_its_least_size_that_has_room() {
    let size = |keys, form, smallest: u64| {
        narrow_precheck(&limit(keys), form, smallest.into()).map(|it| it.size.to_string())
    };
    assert_eq!(
        size("unit = 'chars'\nmax = 3", ValueForm::Astral, 1).unwrap(),
        "2"
    );
    assert_eq!(
        size("unit = 'chars'\nmax = 3", ValueForm::Newlines, 0).unwrap(),
        "3"
    );
    assert_eq!(
        size("unit = 'chars'\nmin = 6\nmax = 6", ValueForm::TwoByte, 0).unwrap(),
        "6"
    );
    assert_eq!(size("unit = 'bytes'\nmax = 3", ValueForm::Astral, 0), None);
}

#[test]
fn far_is_measured_from_the_bound_in_fractional_steps_too() {
    let cases = far(
        &limit("unit = 'number'\nmax = 1\nstep = 0.25"),
        0.into(),
        0.into(),
    );
    assert_eq!(cases[0].recipe.size, 2.into());
}

#[test]
fn a_good_text_is_short_and_empty_only_as_a_last_resort() {
    let sizes = |keys| good_sizes(&limit(keys), 0.into()).iter().join(" ");
    assert_eq!(sizes("unit = 'chars'\nmin = 0\nmax = 1"), "1 0");
    assert_eq!(sizes("unit = 'chars'\nmax = 10"), "1 9 5");
}
