use super::*;
use crate::kinds::limit::testing::{limit, seeded};
use proptest::prelude::*;

const FILLERS: &[&str] = &[
    "",
    "alphabet = 'xé😀'",
    "alphabet = ' b '",
    "shape = 'é{{ pad }}@x'",
    "shape = { 'k' = ['{{ pad }}'] }",
];
const FORMS: &[ValueForm] = &[
    ValueForm::Plain,
    ValueForm::TwoByte,
    ValueForm::Astral,
    ValueForm::Mixed(2),
    ValueForm::Combining,
    ValueForm::Newlines,
];

fn made(limit: &Limit, recipe: ValueRecipe, serial: Option<usize>) -> String {
    make(limit, recipe, serial, &Scope::default())
        .unwrap()
        .to_text()
        .to_string()
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn text_has_exactly_the_size_asked_for(
        unit in prop::sample::select(&["chars", "utf16", "graphemes", "bytes"][..]),
        filler in prop::sample::select(FILLERS),
        form in prop::sample::select(FORMS),
        serial in prop::option::of(0..9_usize),
        size in 20..400_usize,
    ) {
        let limit = limit(&format!("max = 9\nunit = '{unit}'\n{filler}"));
        let text = made(&limit, ValueRecipe::new(size.into(), form), serial);
        let measured = match unit {
            "chars" => text.chars().count(),
            "utf16" => text.encode_utf16().count(),
            "graphemes" => text.graphemes(true).count(),
            _ => text.len(),
        };
        prop_assert_eq!((measured, text.trim()), (size, text.as_str()));
        let character = form.character(limit.unit).unwrap_or("");
        prop_assert!(text.trim().replace("\\n", "\n").contains(character), "{text:?}");
    }
}

#[test]
fn a_size_below_the_shape_is_impossible_rather_than_wrong() {
    let limit = limit("max = 9\nunit = 'chars'\nshape = '{{ pad }}@example.com'");
    assert_eq!(
        make(
            &limit,
            ValueRecipe::plain(5.into()),
            None,
            &Scope::default()
        )
        .unwrap_err()
        .cause,
        Cause::NotSent
    );
}

#[test]
fn a_value_has_its_form_once_or_throughout() {
    let of = |filler, recipe| {
        made(
            &limit(&format!("max = 9\nunit = 'graphemes'\n{filler}")),
            recipe,
            None,
        )
    };
    let full = |form| ValueRecipe::new(5.into(), form);
    assert_eq!(of("", full(ValueForm::TwoByte)), "ééééé");
    assert_eq!(
        of("", ValueRecipe::once(5.into(), ValueForm::Astral)),
        "👍🏽aaaa"
    );
    assert_eq!(of("", full(ValueForm::Crlf)), "a\r\na\r\na");
    assert_eq!(of("alphabet = 'x👍🏽y'", full(ValueForm::Plain)), "x👍🏽yx👍🏽");
    assert_eq!(of("alphabet = ' b'", full(ValueForm::Plain)), "b b b");
}

#[test]
fn values_start_with_different_letters_of_the_same_sort() {
    let starts = |filler| {
        let limit = limit(&format!("max = 9\nunit = 'chars'\n{filler}"));
        [1, 2, 3].map(|serial| made(&limit, ValueRecipe::plain(4.into()), Some(serial)))
    };
    assert_eq!(starts(""), ["caaa", "daaa", "eaaa"]);
    assert_eq!(starts("alphabet = 'a1Bc'"), ["c1Ba", "a1Bc", "c1Ba"]);
    assert_eq!(starts("alphabet = 'a'"), ["aaaa"; 3]);
}

#[test]
fn the_longest_letters_lie_at_each_of_four_byte_offsets() {
    let limit = limit("max = 9\nunit = 'chars'");
    let forms = [
        ValueForm::Astral,
        ValueForm::Mixed(1),
        ValueForm::Mixed(2),
        ValueForm::Mixed(3),
    ];
    let offset = |form| {
        made(&limit, ValueRecipe::new(16.into(), form), None)
            .find('\u{20bb7}')
            .unwrap()
            % 4
    };
    assert_eq!(forms.map(offset), [0, 1, 2, 3]);
}
