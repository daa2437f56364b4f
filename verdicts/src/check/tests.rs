use fencepost_evidence::Masker;
use fencepost_specs::Promise;

use super::*;
use crate::{
    Cause, Issued, ProbeResult, StepError,
    testing::{cases, expectation, items, outline, probe, reported, step, table},
};

const OWN_STEPS: &str = "send.get = '/a'; control.send.get = '/b'";

/// The result of a check with `keys`, whose cases got `answers`.
fn judged(keys: &str, expect: &str, answers: &str, control: &str) -> ProbeResult {
    let (prelude, promise) = probe(&format!("[[check]]; name = 'c'; expect = {expect}; {keys}"));
    let Promise::Check(check) = &promise else {
        panic!("not a check")
    };
    let asked = |text| CheckAnswer::new(step(text), expectation(&expect.replace("{{ v }}", "x")));
    let mut seen = CheckObservations::new(check, &prelude);
    for text in items(answers) {
        let answer = match text {
            "no value" => Err(StepError::new(Cause::NotSent, text)),
            "stopped" => Err(StepError::new(Cause::WrongAnswer, text)),
            _ => Ok(asked(text)),
        };
        match control {
            "none" => seen.add_without_control(text, "no control"),
            _ => {
                _ = seen.add(
                    text,
                    answer.as_ref(),
                    &asked(control),
                    &Issued::default(),
                    &Masker::default(),
                )
            }
        }
    }
    reported(seen.judge())
}

fn outlined([expect, case, control]: [&str; 3]) -> String {
    outline(&judged(OWN_STEPS, expect, case, control))
}

#[test]
fn expect_must_hold_for_the_case_and_not_for_the_control() {
    table(
        "403                | 403               | 200          | pass
         403                | 200               | 200          | fail !expect: expected status 403 (found 200)
         403                | 500               | 200          | fail !expect
         403                | 403; expect: { contains = 'x' } | 200 | fail !expect: contains
         403                | timeout; expect: 403 | 200       | not tested ?expect
         403                | 403               | 403          | not tested ?expect: holds for it too
         403                | 403               | timeout      | not tested ?expect
         403                | 403               | none         | not tested ?expect: no control
         403                | unsent            | 200          | not tested ?expect
         403                | stopped           | 200          | not tested ?expect
         { lacks = 'x' }    | 200 y; cut        | 200 x        | not tested ?expect: cannot look",
        outlined,
    );
}

#[test]
fn a_control_must_be_a_real_answer() {
    table(
        r#"403                | 403         | 500         | not tested ?expect: it crashed
           200                | 200         | 500         | pass
           { contains = 'x' } | 200 x       | 500 y       | not tested ?expect: it crashed
           403                | 403         | 429         | not tested ?expect
           { status = 429, contains = 'x' } | 429 x | 429 y | pass
           { status = 200, lacks = 'x' }    | 200 y | 404 y | not tested ?expect: would pass on any reply
           { json.'$.n' = 1 } | 200 {"n":1} | 200 {"n":2} | pass
           { json.'$.n' = 1 } | 200 {"n":1} | 200 {}      | not tested ?expect
           { json.'$.n'.exists = true }     | 200 {"n":1} | 200 {} | pass
           { json.'$.n'.exists = true, json.'$.m' = 1 } | 200 {"n":1,"m":1} | 200 {} | not tested ?expect"#,
        outlined,
    );
}

#[test]
fn a_case_that_never_reached_the_subject_shows_nothing() {
    table(
        r#"403             | 401               | 200     | not tested ?expect: did not ask for
           401             | 401               | 200     | pass
           200             | 503; retry-after: 1 | 404   | fail !expect
           503             | 503; retry-after: 1 | 200   | pass
           200             | 503               | 404     | fail !expect
           403             | 404               | 404     | not tested ?expect: just as the control did
           403             | 404               | 200     | fail !expect
           200             | 404               | 404     | fail !expect
           { contains = 'x' } | 404 y          | 404 y   | fail !expect
           { status = 403, lacks = 'x' } | 403 x | 403 x | fail !expect
           { lacks = 'x' } | 404 y             | 200 x   | not tested ?expect: any error or redirect
           { lacks = 'x' } | 404 y             | 404 x   | pass ~spelling
           { lacks = 'x' } | 404 <p>           | 404 {"x":1} | pass ~spelling
           { lacks = 'x' } | 200 y; redirects: 1 | 200 x | not tested ?expect
           { lacks = 'x' } | 200 y; redirects: 1 | 200 x; redirects: 1 | pass
           { lacks = 'x' } | 200 <p>           | 200 {"x":1} | not tested ?expect: text/html
           { lacks = 'x', status = 200 }  | 200 y; redirects: 1 | 200 x | pass
           { lacks = 'x', status = 404 }  | 404 y   | 200 x       | pass
           { contains = 'y' }             | 404 y   | 200 x       | pass
           { contains = 'p' }             | 200 <p> | 200 {"x":1} | pass
           200                            | 200 <p> | 404 {}      | pass
           [{ lacks = 'x' }, { contains = 'p' }] | 200 <p> | 200 {"x":1} | pass"#,
        outlined,
    );
}

#[test]
fn a_program_that_complains_has_not_looked() {
    table(
        "{ lacks = 'x' } | 1                   | 0 x                 | pass
         { lacks = 'x' } | 1; stderr: no       | 0 x                 | not tested ?expect
         { lacks = 'x' } | 0; stderr: hm       | 0 x; stderr: hm     | pass
         { lacks = 'x' } | 2                   | 0 x                 | not tested ?expect
         { lacks = 'x' } | 2; stderr: no x     | 0 x                 | not tested ?expect: could not look
         { lacks = 'x' } | 2 x; stderr: no     | 0 x                 | fail !expect
         { lacks = 'x' } | 0; stderr: x        | 0 x                 | fail !expect
         { lacks = 'y' } | 2; stderr: y        | 0 y                 | fail !expect
         { lacks = 'x' } | 1                   | 2; stderr: no x     | not tested ?expect
         1               | 1; stderr: no       | 0                   | pass
         2               | 2; stderr: no       | 0                   | pass
         1               | 1; traceback        | 0                   | fail !expect: crash report
         1               | 2; stderr: no       | 0                   | not tested ?expect: could not look
         1               | 0; stderr: hm       | 0                   | fail !expect
         1               | 2                   | 0                   | fail !expect
         0               | 2; stderr: no       | 1                   | fail !expect
         0               | 2                   | 2                   | not tested ?expect: just as
         { contains = 'x' } | 1 x; traceback   | 0 y                 | pass
         { text = '' }   | 2; stderr: no       | 0 x                 | not tested ?expect
         { text = '' }   | 0; stderr: hm       | 0 x                 | fail !expect
         { text = '' }   | 0; stderr: hm       | 0 x; stderr: hm     | not tested ?expect
         { text = '' }   | 0 x; stderr: hm     | 0 x; stderr: hm     | fail !expect
         { text = 'a' }  | 0 a; stderr: hm     | 0 x                 | not tested ?expect
         { status = 1, lacks = 'x' } | 2; stderr: no | 0 x           | not tested ?expect",
        |[expect, case, control]| {
            let [case, control] = [case, control].map(|it| format!("$ grep x -> {it}"));
            let keys = "vars.v = 1; send.get = '/{{ v }}'; control.vars.v = 2";
            outline(&judged(keys, expect, &case, &control))
        },
    );
}

#[test]
fn an_absence_is_assumed_unless_the_control_shows_it_in_the_same_place() {
    table(
        r#"{ lacks = ['x', 'y'] }          | 200 z          | 200 x y            | pass
           { lacks = ['x', 'y'] }          | 200 z          | 200 x              | pass ~absent
           { lacks = 'x', contains = 'z' } | 200 z          | 200 y              | pass ~absent
           [{ lacks = 'x' }, { lacks = 'y' }] | 200 x       | 200 x y            | pass
           { lacks = 'x' } | GET /1 -> 200 z                | GET /2 -> 200 x    | pass ~page
           { lacks = 'x' } | GET /a?q=1 -> 200 z            | GET /a?q=2 -> 200 x | pass ~page
           { lacks = 'x' } | PUT /a q=1 -> 200 z            | PUT /a q=2 -> 200 x | pass ~page
           { lacks = 'x' } | GET /a?q=1 -> 200 {"l":1}      | GET /a?q=2 -> 200 {"l":"x"} | pass
           { lacks = 'x' } | GET /a?q=1 -> 200 {"m":1}      | GET /a?q=2 -> 200 {"l":"x"} | pass ~page
           { lacks = 'x' } | GET /1 -> 200 {"l":1}          | GET /2 -> 200 {"l":"x"} | pass ~page
           { lacks = 'x' } | GET /a; key: 1 -> 200 z        | GET /a; key: 2 -> 200 x | pass ~page
           { lacks = 'x' } | GET /a -> 200 z                | GET /a; key: 2 -> 200 x | pass ~page
           { lacks = 'x' } | $ ls -> 0 z                    | $ ls -> 0 x        | pass ~page
           { contains = 'z' } | GET /1 -> 200 z             | GET /2 -> 200 x    | pass
           [{ lacks = 'x' }, { contains = 'z' }] | GET /1 -> 200 z | GET /2 -> 200 x | pass"#,
        outlined,
    );
    let sought = "vars.v = 'x'; send.get = '/a'; control.vars.v = 'y'";
    let result = judged(
        sought,
        "{ lacks = '{{ v }}' }",
        "GET /1 -> 200",
        "GET /2 -> 200 x",
    );
    assert!(outline(&result).starts_with("pass:"));
}

#[test]
fn a_name_that_only_the_case_uses_is_assumed_to_be_spelt_right() {
    table(
        r#"403 | GET /b -> 403                    | GET /a -> 200                 | pass ~spelling
           403 | GET /a/1 -> 403                  | GET /a/2 -> 200               | pass
           404 | GET /a/1 -> 404                  | GET /a/2 -> 200               | pass ~spelling
           403 | GET /a -> 403                    | GET /a -> 404                 | pass ~spelling
           200 | GET /b -> 200                    | GET /a -> 404                 | pass
           200 | GET /b -> 200                    | GET /a -> 403                 | pass ~spelling
           { contains = 'x' } | GET /b -> 200 x   | GET /a -> 200 y               | pass
           { contains = 'x' } | $ ls b -> 0 x     | $ ls a -> 0 y                 | pass ~spelling
           # A name that is the only difference must be what made it.
           403 | GET /a; x: 1 -> 403              | GET /a -> 200                 | pass
           403 | GET /a; k: 1; x: 1 -> 403        | GET /a; k: 1 -> 200           | pass
           403 | GET /a; k: 1; j: 2; x: 1 -> 403  | GET /a; k: 1; j: 2 -> 200     | pass
           403 | GET /a; k: 1; x: 1 -> 403        | GET /a; k: 2 -> 200           | pass ~spelling
           403 | GET /a; x: 1; y: 1 -> 403        | GET /a -> 200                 | pass ~spelling
           403 | GET /a; x: 1; y: 1 -> 403        | GET /a; z: 1 -> 200           | pass ~spelling
           403 | GET /1; x: 1 -> 403              | GET /2 -> 200                 | pass ~spelling
           403 | GET /a; content-length: 1; x: 1 -> 403 | GET /a; content-length: 2 -> 200 | pass
           403 | GET /1; Cookie: 1 -> 403         | GET /2 -> 200                 | pass
           403 | GET /a?x=1 -> 403                | GET /a?y=1 -> 200             | pass ~spelling
           403 | PUT /a x=1 -> 403                | PUT /a y=1 -> 200             | pass ~spelling
           403 | PUT /a {"x":1} -> 403            | PUT /a {"y":1} -> 200         | pass ~spelling
           403 | PUT /a {"x":1} -> 403            | PUT /a {"x":2} -> 200         | pass"#,
        outlined,
    );
}

#[test]
fn of_several_values_the_worst_decides() {
    let keys = "each = [1, 2]; send.get = '/{{ value }}'; control.send.get = '/b'";
    table(
        "403, 403           | pass: held for 2 values
         403, unsent        | pass
         403, no value      | pass
         no value           | not tested: no case could be tried: no value
         403, stopped       | not tested ?expect: for stopped
         403, 200, timeout  | fail !expect: for 200
         403, GET /b -> 403 | pass ~spelling",
        |[answers]| outline(&judged(keys, "403", answers, "200")),
    );
    let result = judged(keys, "403", "403, 200, unsent", "200");
    assert_eq!(cases(&result), "403 pass, 200 fail, unsent not applicable");
    assert_eq!(
        result.entries[0].control.clauses,
        ["status 403 (found 200)"]
    );
}

#[test]
fn refused_names_a_no_and_unchanged_needs_a_control_that_changes() {
    let masker = Masker::default();
    let read = |text| crate::Snapshot::of(&step(text), None, &masker);
    table(
        "403 | 403              | 200 changes | right pass; pass
         403 | 403 changes      | 200 changes | wrong fail !unchanged; fail
         403 | 403              | 200         | right not tested ?unchanged; not tested
         403 | 403; expect: 404 | 200 changes | wrong fail !expect; fail
         200 | 429              | 404         | wrong fail !expect; fail
         200 | 401              | 404         | wrong not tested ?expect; not tested",
        |[expect, case, control]| {
            let spec = format!(
                "[[check]]; name = 'c'; expect = {expect}; unchanged.get = '/'; {OWN_STEPS}"
            );
            let (prelude, Promise::Check(check)) = probe(&spec) else {
                panic!("not a check")
            };
            let [case, control] = [case, control].map(|text| {
                let (text, after) = text
                    .strip_suffix(" changes")
                    .map_or((text, "200 a"), |it| (it, "200 b"));
                let mut answer = CheckAnswer::new(step(text), expectation(expect));
                answer.refused = Some(expectation("429"));
                answer.effect = Some(crate::Effect::between(&read("200 a").unwrap(), read(after)));
                answer
            });
            let mut seen = CheckObservations::new(&check, &prelude);
            seen.add("check", Ok(&case), &control, &Issued::default(), &masker);
            let result = reported(seen.judge());
            let look = if case.looks_wrong(&masker) {
                "wrong"
            } else {
                "right"
            };
            let outline = outline(&result);
            format!(
                "{look} {}; {}",
                outline.split(':').next().unwrap(),
                result.entries[0].cases[0].result
            )
        },
    );
}

#[test]
fn only_the_claims_that_the_spec_makes_are_listed() {
    let result = judged(OWN_STEPS, "403", "403", "200");
    let ids = Vec::from_iter(result.entries[0].claims.iter().map(|it| it.id.as_str()));
    assert_eq!(ids, ["spelling", "expect"]);
}
