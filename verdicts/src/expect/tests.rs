use std::time::Duration;

use fencepost_evidence::{Answer, Class, Extent, Outcome, Sent, Silence};

use super::*;
use crate::testing::{expectation, observed, reply};

#[test]
fn each_clause_holds_and_says_no_where_it_should() {
    let mut answer = Answer::new(
        Class::Succeeded,
        Some(201),
        r#" {"n": 2.0, "s": "héllo", "l": [12, {"r": "x"}], "t": [1, 1]} "#.to_owned(),
    );
    answer
        .headers
        .push(("retry-after".to_owned(), "30".to_owned()));
    let observation = observed(answer);
    for (holds, says_no) in [
        ("'2xx'", "[200, '4xx']"),
        ("{ contains = 'héllo' }", "{ contains = ['héllo', 'bye'] }"),
        ("{ lacks = 'bye' }", "{ lacks = 'héllo' }"),
        ("{ matches = '^[{]' }", "{ text = 'héllo' }"),
        ("{ within = '10ms' }", "{ within = '9ms' }"),
        ("{ json.'$.n' = 2 }", "{ json.'$.n' = '2' }"),
        (
            "{ json.'$.n' = { min = 2, max = 2 } }",
            "[{ json.'$.n'.min = 3 }, { json.'$.n'.max = 1 }]",
        ),
        ("{ json.'$.s'.length = 5 }", "{ json.'$.l'.length = 1 }"),
        (
            "{ json.'$.l'.contains = [12, 'x', 'r', { r = 'x' }] }",
            "[{ json.'$.l'.contains = 1 }, { json.'$.l'.lacks = 'x' }]",
        ),
        (
            "{ json.'$.l' = [12, { r = 'x' }] }",
            "[{ json.'$.l' = [12] }, { json.'$.t' = [1, 1, 1] }, { json.'$.l[1]' = { r = 'y' } }]",
        ),
        ("{ json.'$.t[*]' = 1 }", "{ json.'$.l[*]' = 12 }"),
        (
            "{ json.'$.no'.exists = false }",
            "[{ json.'$.no'.lacks = 'x' }, { json.'$.n'.exists = false }]",
        ),
        (
            "{ headers.Retry-After = { min = 1, equals = 30 } }",
            "{ headers.other.lacks = 'x' }",
        ),
    ] {
        assert_eq!(
            Evaluation::of(&expectation(holds), &observation).truth(),
            Truth::Yes,
            "{holds}"
        );
        assert_eq!(
            Evaluation::of(&expectation(says_no), &observation).truth(),
            Truth::No,
            "{says_no}"
        );
    }
}

#[test]
fn the_start_of_a_reply_cannot_show_that_something_is_absent() {
    let mut answer = Answer::new(Class::Succeeded, Some(200), "[\"start".to_owned());
    answer.extent = Extent::Head;
    let observation = observed(answer);
    let truth = |toml| Evaluation::of(&expectation(toml), &observation).truth();
    assert_eq!(
        [
            "{ lacks = 'x' }",
            "{ contains = 'x' }",
            "{ json.'$.x'.exists = false }"
        ]
        .map(truth),
        [Truth::Unknown; 3]
    );
    assert_eq!(
        ["{ contains = 'start' }", "{ lacks = 'start' }"].map(truth),
        [Truth::Yes, Truth::No]
    );
    assert_eq!(
        [r#"{ text = '["started' }"#, "{ text = 'other' }"].map(truth),
        [Truth::Unknown, Truth::No]
    );
}

#[test]
fn json_is_compared_by_what_it_means() {
    let holds = |text, toml: &str| meets(Some(&expectation(toml)), &reply(200, text));
    for (toml, yes, no) in [
        ("{ json.'$' = true }", "true", "false"),
        ("{ json.'$' = '{{ none }}' }", "null", "0"),
        (
            "{ json.'$' = 9007199254740993 }",
            "9007199254740993",
            "9007199254740992",
        ),
        (
            "{ json.'$' = 0.30000000000000001 }",
            "0.30000000000000001",
            "0.3",
        ),
        (
            "{ json.'$.a' = { equals = { k = 1 } } }",
            r#"{"a": {"k": 1}}"#,
            r#"{"a": {"k": 1, "l": 2}}"#,
        ),
        ("{ json.'$[*]' = [1, 2] }", "[1, 2]", "[2, 1]"),
        ("{ json.'$[*]'.length = 1 }", "[[1, 2]]", "[1, 2]"),
        ("{ json.'$'.length = 1 }", r#"{"a": 1}"#, "{}"),
        ("{ json.'$'.min = 1 }", r#""2""#, r#""0""#),
        ("{ json.'$'.contains = 1 }", r#"["1"]"#, "[12]"),
        ("{ json.'$'.contains = 1 }", "[1.0]", "[[2]]"),
        (
            "{ json.'$'.contains = { k = 1 } }",
            r#"{"k": 1, "l": 2}"#,
            r#"{"k": 2}"#,
        ),
        (
            "{ json.'$'.contains = { k = 1 } }",
            r#"{"a": {"k": 1, "l": 2}}"#,
            r#"{"a": 1}"#,
        ),
        ("{ json.'$'.contains = [[1]] }", "[[1]]", "[[2]]"),
        (
            "{ json.'$'.contains = 'k' }",
            r#"{"k": 1}"#,
            r#"{"key": 1}"#,
        ),
        (
            "{ contains = '/etc' }",
            r#"{"\u002fetc": 1}"#,
            r#"{"\u002fusr": 1}"#,
        ),
        (
            "{ lacks = '/etc' }",
            r#"{"a": ["\u002fusr"]}"#,
            r#"{"a": ["\u002fetc"]}"#,
        ),
    ] {
        assert!(holds(yes, toml) && !holds(no, toml), "{toml}");
    }
}

#[test]
fn a_page_cannot_show_that_a_json_field_is_absent() {
    let truth =
        |toml, status, text| Evaluation::of(&expectation(toml), &reply(status, text)).truth();
    let absent = "{ json.'$.x'.exists = false }";
    assert_eq!(truth(absent, 200, "<p>"), Truth::Unknown);
    assert_eq!(
        [truth(absent, 204, ""), truth(absent, 404, "<p>")],
        [Truth::Yes; 2]
    );
    assert_eq!(truth("{ json.'$.x' = 1 }", 200, "<p>"), Truth::No);
}

#[test]
fn an_objection_says_what_was_found() {
    let objections = |toml, text| {
        Evaluation::of(&expectation(toml), &reply(200, text)).objections(&Masker::default())
    };
    assert_eq!(
        objections("{ status = 200, lacks = 'b' }", "a\nab\nc"),
        [r#"text lacks "b" (found ab\nc)"#]
    );
    assert_eq!(
        objections("{ contains = 'b' }", ""),
        [r#"text contains "b" (it is empty)"#]
    );
}

#[test]
fn no_answer_satisfies_nothing() {
    let silence = Observation::new(
        Sent::default(),
        Outcome::NoAnswer(Silence::Broken, String::new()),
        Duration::ZERO,
    );
    for toml in [
        "{ lacks = 'x' }",
        "{ within = '1s' }",
        "{ json.'$.x'.exists = false }",
    ] {
        assert!(!meets(Some(&expectation(toml)), &silence), "{toml}");
    }
}

#[test]
fn with_no_expectation_only_a_success_will_do() {
    let succeeded = Expectation([vec![Clause::Succeeded]].into());
    for expectation in [None, Some(&succeeded)] {
        assert!(meets(expectation, &reply(200, "")) && !meets(expectation, &reply(404, "")));
    }
}

#[test]
fn a_nested_value_is_equal_only_at_its_own_depth() {
    let twice = serde_json::json!({ "a": { "a": 1 } });
    let is_equal = |depth| values::equal(&twice, &fencepost_specs::Value::Nested(depth));
    assert_eq!([1, 2, 3].map(is_equal), [false, true, false]);
}

#[test]
fn numbers_count_by_their_digits_and_any_valid_json_is_read() {
    let text = r#"{"id": 9007199254740993, "long": 0.12345678901234567891, "huge": 1e999, "rounded": 1e16,
        "odd": "a\ud83d", "twice": 1, "twice": 2, "it's": [1], "a\"*": [1, 2]}"#;
    let observation = observed(Answer::new(Class::Succeeded, Some(200), text.to_owned()));
    for (clause, holds, says_no) in [
        ("'$.id'", "9007199254740993", "9007199254740992"),
        ("'$.id'.max", "9007199254740993", "9007199254740992"),
        ("'$.id'.min", "9007199254740993", "9007199254740994"),
        (
            "'$.long'",
            "0.12345678901234567891",
            "0.12345678901234567892",
        ),
        ("'$.rounded'", "10000000000000000", "9999999999999999"),
        ("'$.huge'", "{ min = 1e27 }", "{ max = 1e27 }"),
        ("'$.odd'.length", "2", "1"),
        ("'$.twice'", "2", "1"),
        (r#""$[\"it's\"][*]".length"#, "1", "2"),
        (r#"'$["a\"*"]'"#, "[1, 2]", "{ min = 1 }"),
    ] {
        let meets = |test| {
            meets(
                Some(&expectation(&format!("{{ json.{clause} = {test} }}"))),
                &observation,
            )
        };
        assert!(meets(holds) && !meets(says_no), "{clause}");
    }
}

#[test]
fn a_search_at_any_depth_is_refused_where_it_would_explode() {
    let truth = |path: &str, text: &str| {
        let toml = format!("{{ json.'{path}'.exists = true }}");
        Evaluation::of(&expectation(&toml), &reply(200, text)).truth()
    };
    let nested =
        |depth, core: &str| format!("{}{core}{}", r#"{"a":"#.repeat(depth), "}".repeat(depth));
    assert_eq!(truth("$..a..a..a..a", &nested(9, "1")), Truth::Yes);
    assert_eq!(truth("$..a..a..a..a", &nested(100, "1")), Truth::Unknown);
    let heavy = nested(100, &format!("{:?}", "x".repeat(700_000)));
    assert_eq!(
        [truth("$..a", &heavy), truth("$.a", &heavy)],
        [Truth::Unknown, Truth::Yes]
    );
}

#[test]
fn a_page_has_a_console_and_an_address_and_no_headers() {
    let masker = fencepost_evidence::Masker::default();
    let seen = |console: &str| {
        let mut answer = Answer::new(
            Class::Succeeded,
            Some(200),
            "Menu\nSaved\u{a0}it".to_owned(),
        );
        if console != "no page" {
            let page = answer.page.get_or_insert_default();
            page.url = "http://app.test/caf%C3%A9".to_owned();
            page.console =
                (console != "hidden").then(|| console.lines().map(str::to_owned).collect());
        }
        crate::testing::observed(answer)
    };
    crate::testing::table(
        "{ console = [] }                    |         | Yes
         { console = [] }                    | boom    | No
         { console.exists = true }           | boom    | Yes
         { console = [], status = 200 }      | hidden  | Unknown: this browser does not give it
         { console = [] }                    | no page | Unknown: only a page step
         { url = '/café' }                   |         | Yes
         { url.lacks = 'é' }                 |         | No
         { headers.server.exists = false }   |         | Unknown: has no `headers`
         { contains = 'Saved it' }           |         | No: Saved\\u{a0}it",
        |[toml, console]| {
            let (expectation, seen) = (expectation(toml), seen(console));
            let evaluation = Evaluation::of(&expectation, &seen);
            format!(
                "{:?}: {} {:?}",
                evaluation.truth(),
                evaluation.why_unknown(&seen),
                evaluation.objections(&masker)
            )
            .replace("\\\\", "\\")
        },
    );
    let line = matched_line([&expectation("{ contains = 'Saved' }")], &seen(""), &masker);
    assert!(line.unwrap().starts_with("status 200: Saved"));
}

#[test]
fn nested_arrays_are_equal_only_at_their_own_depth() {
    let is_kept = |text| {
        equal(
            &serde_json::from_str(text).unwrap(),
            &fencepost_specs::Value::NestedArrays(3),
        )
    };
    assert!(is_kept(r#"{"a":[[1]]}"#) && !is_kept(r#"{"a":[[[1]]]}"#));
}
