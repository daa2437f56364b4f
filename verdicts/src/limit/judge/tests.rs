use proptest::{prelude::*, test_runner::RngSeed};

use super::*;
use crate::{
    ProbeResult, WrongType,
    limit::testing::{limit, observe, recipe, trial},
    testing::{cases, outline, reported, table},
};

fn judged(keys: &str, cell: &str) -> ProbeResult {
    let limit = limit(keys);
    let (seen, trials) = observe(&limit, cell);
    reported(seen.judge("l", &trials))
}

fn outlined([keys, cell]: [&str; 2]) -> String {
    outline(&judged(keys, cell))
}

#[test]
fn a_bound_has_a_yes_on_one_side_and_a_no_on_the_other() {
    table(
        "max = 9 | 9 = 200, 10 = 400                | pass: accepts 9 and refuses 10 characters
         min = 3 | 3 = 200, 2 = 400                 | pass
         max = 9 | 9 = 200, 10 = 200                | fail ?within !max: accepts 10 characters
         min = 3 | 3 = 200, 2 = 200                 | fail ?within !min
         max = 9 | 9 = 400 / 400, 10 = 400          | fail !within: refuses 9 characters
         max = 9 | 9 = 404 / 404, 10 = 400          | fail !within
         max = 9 | 10 = 404 / 404                   | fail !clean: neither accepts nor refuses
         max = 9 | 9 = 302 / 302, 10 = 400          | fail ?within !clean
         max = 9 | 10 = 500                         | fail ?within ?max !clean: answers 500 at 10
         max = 9 | 10 = died                        | fail ?within ?max !clean: died at 10
         max = 9 | 9 = 200                          | not tested ?within ?max
         max = 9 | 10 = timeout                     | not tested ?within ?max ?clean
         max = 9 | 10 = unsent                      | not tested ?within ?max ?clean
         max = 9 | 10 = 400, 10 wide = unsent, far 99 = unsent | pass
         max = 9 | 10 = 400, far 99 = 404           | pass
         max = 9 | 10 = 400, far 99 = 200           | fail !max
         max = 9 | 10 = 200, far 99 = 400           | fail !max
         min = 0; max = 9 | -1 = unsent, 10 = 400   | pass
         min = 1 | 0 = unsent                       | not tested ?within ?min ?clean
         max = 9; unit = 'number' | 10 = 400, unbounded -9 = 302, unbounded -8 = timeout | pass
         max = 9; unit = 'number' | 10 = 200, unbounded -9 = 400 | fail ?within !max
         max = 9; unit = 'number' | 10 = 400, unbounded -9 = 500 | fail !clean",
        outlined,
    );
}

#[test]
fn a_fail_is_confirmed_before_it_is_reported() {
    table(
        r#"9 = 400 / 200, 10 = 400             | not tested ?within ?clean: but not when
           9 = 400 / 429, 10 = 400             | not tested ?within ?clean: the run ended
           9 = 400 / 200 / 400, 10 = 400       | fail !within: (2 of 3 times)
           10 = 502 / 400                      | not tested ?within ?max ?clean
           10 = 502 / 502                      | fail ?within ?max !clean
           10 = 500 / 400                      | fail ?within ?max !clean: (1 of 2 times)
           10 = 200 / 400                      | fail ?within !max
           10 = 400, last 5 = 400              | not tested ?good ?within ?max ?clean: no longer accepted
           10 = 200, last 5 = 400              | fail ?good ?within !max ?clean
           10 = 200, far 99 = 500              | fail ?within !max !clean: it also answers 500 at 99
           10 = 200 {"why":1}                  | not tested ?within ?max ?clean: may be a refusal
           9 = 200 {"id":1}, 10 = 200 {"id":1} | fail ?within !max
           10 = 202                            | not tested ?within ?max ?clean: refuse it later
           10 = 202, far 99 = 400              | fail !max
           10 = 202, 10 wide = 400             | fail !max
           10 = 400, far 99 = 202              | not tested ?max ?clean"#,
        |[cell]| outlined(["max = 9", cell]),
    );
    table(
        "2 = 202, far 0 = 400 | fail !min
         2 = 202, 2 wide = 400 | fail !min
         2 = 400, far 0 = 202 | not tested ?min ?clean",
        |[cell]| outlined(["min = 3", cell]),
    );
}

#[test]
fn what_is_accepted_must_be_kept_whole() {
    table(
        r#"9 = 200, 10 = 400                      | pass
           9 = 200 keeps 8, 10 = 400              | fail !stored: gives back 8
           9 = 200 keeps garbled, 10 = 400        | fail !stored
           9 = 200 keeps list 8, 10 = 400         | not tested ?within ?stored ?clean
           9 = 200 keeps missing / 200, 10 = 400  | not tested ?within ?stored ?clean
           9 = 200 keeps missing / 200 keeps missing, 10 = 400 | fail !stored
           9 = 200 keeps earlier, 10 = 400        | not tested ?within ?stored ?clean: no cache
           10 = 200 {"why":1}                     | fail ?within !max
           10 = 200 {"why":1} keeps missing       | not tested ?within ?max ?clean
           5 = 200                                | not tested ?within ?max ?stored"#,
        |[cell]| outlined(["max = 9; stored", cell]),
    );
}

#[test]
fn a_clamp_keeps_a_part_that_is_within_the_bound() {
    table(
        "9 = 200, 10 = 200 keeps 9        | pass: accepts 9 and cuts 10 characters
         10 = 200 keeps 8                 | pass: of 10 it keeps 8
         10 = 200 keeps 9, far 99 = 413   | pass
         10 = 200                         | fail !clamp: keeps more than
         11 = 200 keeps 10                | fail !clamp
         10 = 200 keeps 0                 | fail !clamp: does not keep the start
         10 = 200 keeps garbled           | fail !clamp
         10 = 400 / 400                   | fail !clamp: instead of bringing it
         9 = 200 keeps 8, 10 = 200 keeps 8 | fail !stored
         10 = 200 keeps earlier           | not tested ?clamp ?clean",
        |[cell]| outlined(["max = 9; clamp", cell]),
    );
    table(
        "min = 0; max = 9 | -1 = 200 keeps 0                          | pass
         max = 9 | 10 = 200 keeps 9, unbounded -1 = 200 keeps 9       | pass
         max = 9 | 10 = 200 keeps 9, unbounded -1 = 400               | pass
         max = 9 | 10 = 200 keeps 9, unbounded -1 = 200 keeps 10      | fail !clamp: does not bring -1
         max = 9 | 10 = 200 keeps list 0 / 200 keeps list 0           | fail !clamp
         # A page size.
         max = 9 | good 5 = 200 keeps list whole, 10 = 200 keeps list 9 | pass ~clamp
         max = 9 | good 5 = GET /a -> 200, 10 = 200 keeps 9           | pass ~clamp",
        |[keys, cell]| outlined([&format!("{keys}; unit = 'number'; clamp"), cell]),
    );
}

#[test]
fn a_refusal_must_change_nothing() {
    table(
        "max = 9        | 9 = 200, 10 = 400              | pass
         max = 9        | 10 = 400 changes / 400 changes | fail !unchanged: keeps a part
         max = 9        | 10 = 400 changes / 400         | not tested ?within ?max ?unchanged ?clean
         max = 9        | 9 = 200, 10 = 200              | fail ?within !max ?unchanged
         max = 9; clamp | 10 = 200 keeps 9               | pass
         upto = 99; stored | upto 99 = 200               | pass
         upto = 99      | 6 = 400 changes / 400 changes  | fail !unchanged",
        |[keys, cell]| outlined([&format!("{keys}; unchanged"), cell]),
    );
}

#[test]
fn upto_finds_an_edge_and_wants_clean_answers() {
    table(
        "        | upto 6 = 200, upto 7 = 200, upto 8 = 400, upto 99 = 400 | pass edge 7: the largest accepted is 7
                 | upto 7 = 200, upto 8 = 400, 6 wide = unsent | pass edge 7
                 | upto 99 = 200                               | not tested ?reads ?clean
                 | upto 7 = 200, upto 8 = timeout, upto 99 = 400 | not tested ?clean
                 | upto 7 = 200, upto 8 = 500, upto 9 = 500, upto 10 = 429, upto 99 = 400 | fail !clean: again from 99
         stored  | upto 99 = 200                               | pass
         stored  | upto 5 = 200                                | not tested ?reads ?stored ?clean
         stored  | upto 99 = 200 keeps 9                       | fail ?reads !stored ?clean
         clamp   | search 6 = 200, upto 99 = 200 keeps 9       | pass
         max = 9 | upto 9 = 200, 10 = 400, upto 99 = 404       | pass
         max = 9 | 10 = 400, upto 9 = 200                      | pass
         max = 9 | 10 = 400, upto 99 = 200                     | fail !max
         max = 9 | 9 = 200, 10 = 200                           | fail ?within !max
         max = 9 | upto 9 = 200, upto 10 = 400                 | pass
         min = 0 | 0 = 200, upto 7 = 200, upto 8 = 400         | pass edge 7",
        |[keys, cell]| outlined([&format!("upto = 99; {keys}"), cell]),
    );
}

#[test]
fn an_edge_that_upto_found_is_reported_only_if_it_is_stable() {
    let limit = limit("upto = 99");
    let (mut seen, trials) = observe(&limit, "upto 7 = 200, upto 8 = 400");
    seen.measure = Some(Measure::Bytes);
    let result = reported(seen.judge("l", &trials));
    assert_eq!(result.measurements[0].value, Some(7.into()));
    assert_eq!(result.lessons, ["l counts bytes"]);
    seen.edge = Edge::Unstable;
    assert_eq!(reported(seen.judge("l", &trials)).entries[0].edge, None);
}

#[test]
fn a_wrong_type_is_needed_only_while_nothing_else_shows_the_reading() {
    table(
        "upto = 99 | upto 99 = 200 | pass ~reads
         upto = 99 | upto 99 = 400 | needless
         upto = 99 | upto 99 = 500 | needless
         max = 9   | 9 = 200       | needless",
        |[keys, cell]| {
            let limit = limit(keys);
            let (mut seen, trials) = observe(&limit, cell);
            seen.wrong_type = WrongType::Impossible;
            match seen.needs_wrong_type(&trials) {
                true => outline(&reported(seen.judge("l", &trials))),
                false => "needless".to_owned(),
            }
        },
    );
}

#[test]
fn the_report_lists_each_case_and_each_variant_that_was_left_out() {
    let limit = limit("max = 9; stored");
    let (mut seen, trials) = observe(&limit, "9 = 200, 10 = 200, 11 = 429, far 99 = unsent");
    for (value, answer) in [("5 lines", "200 keeps 4"), ("5 wide", "400")] {
        seen.skip(
            recipe(value).form,
            Some(&trial(&limit, recipe(value), answer)),
        );
    }
    let result = reported(seen.judge("l", &trials));
    assert_eq!(
        cases(&result),
        "at pass, 10 fail, 11 not tested, 99 not applicable, newlines not applicable, wide not applicable"
    );
    assert!(matches!(&result.lessons[..], [only] if only.contains("`newlines`")));
    let entry = &result.entries[0];
    assert!(entry.cases[0].bound.is_some() && entry.cases[0].size == Some(9.into()));
    assert!(!entry.control.clauses.is_empty());
    for entry in [
        entry,
        &reported(not_tested(&limit, String::new())).entries[0],
    ] {
        assert_eq!(
            entry.declared.as_ref().unwrap().to_string(),
            "at most 9 chars"
        );
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn noise_never_hides_a_wrong_edge_and_never_blames_a_right_one(
        edge in 8..=10, noisy in 9..=14,
        noise in prop::sample::select(vec!["timeout", "401", "429", "502", "503; retry-after: 1", "unsent"]),
    ) {
        let cell = [9, 10, 11].map(|size| {
            let answer = if size <= edge { "200" } else { "400" };
            format!("{size} = {} / {answer}", if size == noisy { noise } else { answer })
        });
        let outline = outlined(["max = 9", &cell.join(", ")]);
        prop_assert_eq!(outline.starts_with("pass"), edge == 9 && noisy > 11, "{}", outline);
        prop_assert!(!outline.starts_with("fail") || edge != 9, "{outline}");
    }
}

#[test]
fn a_fail_is_steady_only_if_it_repeats() {
    let limit = limit("max = 9");
    let is_steady = |cell| observe(&limit, cell).0.cases[0].fails_steadily(&limit);
    assert!(is_steady("10 = 200 / 200") && !is_steady("10 = 200 / 400"));
}

#[test]
fn the_control_of_a_bound_is_the_value_at_it() {
    let result = judged("max = 9", "8 = 200, 9 = 200, 10 = 400");
    let max = result.entries[0].claims.iter().find(|it| it.id == "max");
    assert!(max.unwrap().note.contains("9 characters"));
    assert_eq!(
        cases(&judged(
            "max = 9; unit = 'number'",
            "unbounded -9 = timeout"
        )),
        "-9 not applicable"
    );
}

#[test]
fn only_the_plain_climb_says_how_much_is_accepted() {
    let limit = limit("upto = 99");
    let (mut seen, _) = observe(&limit, "");
    for sizes in [["8", "16"], ["2 wide", "4 wide"]] {
        let rungs = sizes.into_iter().zip(["200", "400"]);
        let rungs = rungs.map(|(size, answer)| trial(&limit, recipe(size), answer));
        seen.case_of_climb(rungs.collect());
        assert_eq!(seen.largest_accepted, Some(8.into()));
    }
}
