use itertools::Itertools;

use super::*;
use crate::testing::{step, table};

fn shape(answer: &str) -> ReplyShape {
    ReplyShape::of(step(answer).observation.answer().unwrap())
}

#[test]
fn the_advice_tells_a_good_reply_from_the_other() {
    table(
        r#"200 {"a":true,"ok":true} | 200 {"a":true,"ok":false} | { json = { "$.ok" = true } }
           200 {"a":1,"id":1}       | 200 {"a":1}    | { json = { "$.id" = { exists = true } } }
           200 {}                   | 200 {"why":1}  | { json = { "$.why" = { exists = false } } }
           200 <p>                  | 200            | { headers = { content-type = { contains = "text/html" } } }
           200                      | 200 <p>        | { contains = "…" }"#,
        |[good, other]| shape(good).told_from(&shape(other)),
    );
}

#[test]
fn the_keys_of_a_table_of_data_are_no_part_of_its_shape() {
    let with = |count| {
        let entries = (0..count).map(|key| format!("\"{key}\":1"));
        shape(&format!("200 {{{}}}", entries.format(",")))
    };
    assert_ne!(with(MOST_KEYS), with(0));
    assert_eq!(with(MOST_KEYS + 1), with(0));
}
