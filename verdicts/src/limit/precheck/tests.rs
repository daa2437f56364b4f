use super::*;
use crate::{
    limit::testing::{limit, recipe, trial},
    testing::table,
};

#[test]
fn a_variant_is_left_out_only_if_the_target_loses_nothing_by_it() {
    let limit = limit("max = 9; stored");
    table(
        "5 wide    | 200               | Applies
         5 wide    | 400               | TurnedDown
         5 wide    | 500               | IsACase
         5 wide    | timeout           | IsACase
         5 wide    | 501               | IsACase
         5 wide    | 200 keeps 4       | IsACase
         5 wide    | 200 keeps garbled | IsACase
         5 wide    | 200 keeps 5       | Rewritten
         5 wide    | 200 keeps 9       | Rewritten
         5 wide    | 200 keeps changed | Rewritten
         5 lines   | 200 keeps 4       | Rewritten
         5 lines   | 200 keeps earlier | IsACase
         5 chunked | timeout           | TurnedDown
         5 chunked | 501               | TurnedDown
         5 chunked | 500               | IsACase
         5 packed  | 500               | TurnedDown
         5 packed  | died              | IsACase",
        |[value, answer]| {
            format!(
                "{:?}",
                Precheck::of(&limit, &trial(&limit, recipe(value), answer))
            )
        },
    );
}

#[test]
fn a_count_may_be_in_any_unit() {
    let limit = limit("max = 9; unit = 'bytes'; stored");
    let mut trial = trial(&limit, recipe("3 wide"), "200 keeps 3");
    assert_eq!(Precheck::of(&limit, &trial), Precheck::IsACase);
    trial.read_back.as_mut().unwrap().content = StoredContent::Number(None);
    assert_eq!(Precheck::of(&limit, &trial), Precheck::Rewritten);
}
