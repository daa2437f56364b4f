use super::*;
use crate::{
    limit::{
        Trial,
        testing::{limit, recipe, trial},
    },
    testing::{path, step, table},
};

/// What the last of `answers` shows of `value`, which is JSON.
fn kept([unit, size, value, pick, answers]: [&str; 5]) -> String {
    let item = if unit == "items" { "item = 1" } else { "" };
    let limit = limit(&format!("max = 9; unit = '{unit}'; {item}"));
    let value = Value::from(&serde_json::from_str::<Json>(value).unwrap());
    let trial = Trial::new(
        recipe(size),
        Some(value),
        trial(&limit, recipe(size), "200; line: 7").attempt,
    );
    let read = answers.split(" / ").fold(None, |previous, answer| {
        let answer = step(&answer.replace('¶', "\r\n"));
        Some(trial.find_in(&limit, &answer, path(pick).as_ref(), previous.as_ref()))
    });
    format!("{:?}", read.unwrap().kept())
}

#[test]
fn a_value_comes_back_as_itself_or_as_its_size() {
    table(
        r#"chars  | 3       | "abc"    | "abc"         | Whole
           chars  | 3       | "abc"    | 3             | Whole
           chars  | 3       | "abc"    | "3"           | Whole
           chars  | 3       | "abc"    | [0,0,0]       | Whole
           chars  | 3       | "abc"    | "ab"          | Resized(2)
           chars  | 3       | "abc"    | ""            | Resized(0)
           chars  | 3       | "abc"    | 2             | Resized(2)
           chars  | 3       | "abc"    | "12345"       | Resized(12345)
           chars  | 3       | "333"    | "3"           | Resized(1)
           chars  | 3       | "abc"    | "bc"          | Replaced(2)
           chars  | 3       | "abc"    | "abd"         | Changed
           chars  | 3       | "aéc"    | "a?c"         | Garbled
           chars  | 3       | "a?c"    | "a?"          | Resized(2)
           chars  | 3       | "abc"    | {"a":1}       | Changed
           chars  | 3       | "abc"    | null          | Missing
           chars  | 3       | "a\nb"   | "a\r\nb"      | Resized(4)
           chars  | 3 lines | "a\nb"   | "a\r\nb"      | Whole
           chars  | 3 crlf  | "a\r\nb" | "a\nb"        | Whole
           bytes  | 3       | [1]      | [1]           | Whole
           bytes  | 3       | [1]      | [12]          | Resized(4)
           number | 3       | 3        | 3.0           | Whole
           number | 3       | 3        | "3.00"        | Whole
           number | 3       | 3        | "4"           | Resized(4)
           number | 3       | 3        | "many"        | Changed
           number | 3       | 3        | [1]           | Resized(1)
           items  | 1       | [1]      | "[1]"         | Whole
           items  | 2       | [1,1]    | {"x":1,"y":2} | Whole
           items  | 2       | [1]      | [1]           | Resized(1)
           depth  | 3       | {}       | {"a":[1]}     | Resized(2)"#,
        |[unit, size, value, found]| {
            kept([unit, size, value, "$.v", &format!("200 {{\"v\":{found}}}")])
        },
    );
}

#[test]
fn only_a_real_answer_shows_what_was_kept() {
    table(
        r#"chars |        | 200 abc         | Whole
           chars |        | 200 abc¶        | Whole
           chars |        | 200 "abc"       | Whole
           chars |        | 200 abd         | Changed
           chars |        | 200 ab          | Resized(2)
           bytes |        | 200 abc; cut    | Whole
           bytes |        | 200 abd; cut    | Changed
           bytes |        | 200 ab; cut     | Resized(2)
           chars |        | 200 ab; cut     | Unknown
           chars | $.v    | 200 {; cut      | Unknown
           chars | $.v    | 200 {}          | Missing
           chars | $.v    | 200 <p>         | Missing
           chars | $.v[*] | 200 {"v":[]}    | Resized(0)
           chars |        | 404 abc         | Missing
           chars |        | 404 abc; line: 7 | Whole
           chars |        | 401             | Unknown
           chars |        | 502             | Unknown
           chars |        | 502 abc; expect: 502 | Whole
           chars |        | timeout         | Unknown
           # A wrong reading that has not changed may come from a cache.
           chars |        | 200 ab / 200 ab | Earlier
           chars |        | 200 a / 200 ab  | Resized(2)
           chars |        | 200 [1] / 200 [2] | Earlier
           chars |        | 200 2 / 200 2.0 | Earlier
           chars |        | 200 abc / 200 abc | Whole
           chars |        | 404 / 404       | Missing"#,
        |[unit, pick, answers]| kept([unit, "3", "\"abc\"", pick, answers]),
    );
}

#[test]
fn the_good_value_must_be_kept_and_must_change_what_unchanged_reads() {
    let limit = limit("max = 9; stored; unchanged");
    let gap = |trial: &Trial| trial.control_gap(&limit).unwrap_or_default();
    let mut good = trial(&limit, recipe("5"), "200");
    assert_eq!(
        (gap(&good), good.value()),
        (String::new(), Some(&"aaaaa".into()))
    );
    good.snapshots = trial(&limit, recipe("5"), "400").snapshots;
    assert!(gap(&good).contains("could not show a change"));
    assert!(gap(&trial(&limit, recipe("5"), "200 keeps 4")).contains("gives back 4"));
    assert!(
        gap(&trial(&limit, recipe("5"), "400")).contains("a good value (5 characters) was not")
    );
}
