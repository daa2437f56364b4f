use super::*;
use crate::judge::tests::{expectation, observed, reply};

fn verdict(
    expect: &str,
    control: &Observation,
    case: &Observation,
) -> Result<CaseVerdict, ControlVerdict> {
    let expect = expectation(expect);
    match of_control(&expect, control) {
        ControlVerdict::SaidNo(baseline) => Ok(of_case(&expect, case, &baseline)),
        failed => Err(failed),
    }
}

fn exit(class: Class, code: i32, stdout: &str, stderr: &str) -> Observation {
    let mut answer = Answer::new(class, Some(code), stdout.to_owned());
    answer.text.push_str(stderr);
    answer.missing = Some(stderr.to_owned()).filter(|stderr| stderr.contains("No such file"));
    observed(answer)
}

#[test]
fn a_control_must_try_the_clauses_about_content() {
    let expect = "{ status = 200, json.'$.role' = 'user' }";
    let user = reply(200, r#"{"role":"user"}"#);
    assert_eq!(
        verdict(expect, &reply(404, "{}"), &user),
        Err(ControlVerdict::ContentUntried)
    );
    assert_eq!(verdict(expect, &user, &user), Err(ControlVerdict::Held));
    assert_eq!(
        verdict(expect, &reply(200, r#"{"role":"admin"}"#), &user),
        Ok(CaseVerdict::Held)
    );
    assert_eq!(
        verdict(
            "{ json.'$.id'.exists = true }",
            &reply(400, "{}"),
            &reply(200, r#"{"id":1}"#)
        ),
        Ok(CaseVerdict::Held)
    );
}

#[test]
fn a_search_in_the_wrong_place_finds_nothing_and_proves_nothing() {
    let found = exit(Class::Succeeded, 0, "needle", "");
    let no_folder = |class, code| exit(class, code, "", "grep: logs: No such file or directory");
    let lacks = "{ lacks = 'needle' }";
    assert_eq!(
        verdict(lacks, &found, &exit(Class::Refused, 1, "", "")),
        Ok(CaseVerdict::Held)
    );
    assert_eq!(
        verdict(lacks, &found, &no_folder(Class::Denied, 2)),
        Ok(CaseVerdict::Denied)
    );
    assert_eq!(
        verdict(lacks, &reply(200, "needle"), &reply(302, "")),
        Ok(CaseVerdict::LookedNowhere)
    );
    assert_eq!(
        verdict(
            lacks,
            &reply(200, "needle"),
            &reply(200, r#"["n\u0065edle"]"#)
        ),
        Ok(CaseVerdict::Broken)
    );
    let absent = "{ json.'$.hash'.exists = false }";
    assert_eq!(
        verdict(
            absent,
            &reply(200, r#"{"hash":1}"#),
            &reply(200, r#"{"a":NaN,"hash":1}"#)
        ),
        Ok(CaseVerdict::PastLimit)
    );
    assert_eq!(
        verdict(lacks, &found, &no_folder(Class::Succeeded, 0)),
        Ok(CaseVerdict::LookedNowhere)
    );
    assert_eq!(
        verdict(lacks, &found, &exit(Class::Refused, 2, "", "")),
        Ok(CaseVerdict::LookedNowhere)
    );
    assert_eq!(
        verdict(lacks, &reply(200, "needle"), &reply(404, "no such page")),
        Ok(CaseVerdict::LookedNowhere)
    );
    assert_eq!(
        verdict(
            "{ status = 404, lacks = 'needle' }",
            &reply(200, "needle"),
            &reply(404, "")
        ),
        Ok(CaseVerdict::Held)
    );
    assert_eq!(
        verdict("{ text = '' }", &no_folder(Class::Denied, 2), &found),
        Err(ControlVerdict::ContentUntried)
    );
}

#[test]
fn the_same_stray_error_twice_is_no_bug() {
    assert_eq!(
        verdict("403", &reply(404, ""), &reply(404, "")),
        Ok(CaseVerdict::SameErrorAsControl)
    );
    assert_eq!(
        verdict("403", &reply(200, ""), &reply(200, "")),
        Ok(CaseVerdict::Broken)
    );
    assert_eq!(
        verdict("403", &reply(429, ""), &reply(403, "")),
        Err(ControlVerdict::RateLimited)
    );
    assert_eq!(
        verdict("200", &reply(404, ""), &reply(404, "")),
        Ok(CaseVerdict::Broken)
    );
    assert_eq!(
        verdict("'4xx'", &reply(200, ""), &reply(401, "")),
        Ok(CaseVerdict::Denied)
    );
}

#[test]
fn a_control_that_only_complained_has_not_tried_the_content() {
    let says_no = |expect, control| {
        matches!(
            of_control(&expectation(expect), &control),
            ControlVerdict::SaidNo(_)
        )
    };
    let lacks = "{ lacks = 'x' }";
    assert!(says_no(lacks, exit(Class::Denied, 2, "x", "No such file")));
    assert!(!says_no(lacks, exit(Class::Crashed, 139, "", "x")));
    assert!(
        says_no("429", reply(200, "")) && says_no("{ status = 429, lacks = 'x' }", reply(429, "x"))
    );
    assert!(!says_no(
        "{ json.'$.a'.exists = true, json.'$.b' = 1 }",
        reply(200, "{}")
    ));
}

#[test]
fn an_error_proves_an_absence_only_if_the_check_is_about_that_error() {
    use CaseVerdict::{Held, LookedNowhere};
    let after = |expect, control: &Observation, case| verdict(expect, control, &case).unwrap();
    let (lacks, found) = ("{ lacks = 'x' }", exit(Class::Succeeded, 0, "x", ""));
    let piped = || exit(Class::Succeeded, 0, "", "No such file");
    assert_eq!(
        after("{ status = 0, lacks = 'x' }", &found, piped()),
        LookedNowhere
    );
    assert_eq!(after("{ contains = 'No such' }", &found, piped()), Held);
    assert_eq!(
        after(
            "{ status = 2, lacks = 'x' }",
            &found,
            exit(Class::Denied, 2, "", "No such file")
        ),
        Held
    );
    assert_eq!(
        after(lacks, &found, exit(Class::Refused, 2, "none", "")),
        Held
    );
    assert_eq!(after(lacks, &reply(404, "x"), reply(404, "")), Held);
    assert_eq!(
        after("{ text = '' }", &reply(200, "x"), reply(404, "")),
        LookedNowhere
    );
    assert_eq!(
        after("{ text = 'gone' }", &reply(200, "x"), reply(404, "gone")),
        Held
    );
    assert_eq!(
        after(
            "{ contains = 'gone' }",
            &reply(200, "x"),
            reply(404, "gone")
        ),
        Held
    );

    let redirected = |text: &str| {
        let mut answer = Answer::new(Class::Succeeded, Some(200), text.to_owned());
        answer.redirects = 1;
        observed(answer)
    };
    assert_eq!(
        after(lacks, &reply(200, "x"), redirected("")),
        LookedNowhere
    );
    assert_eq!(after(lacks, &redirected("x"), redirected("")), Held);
}

#[test]
fn an_error_that_the_check_is_about_is_a_bug_even_if_the_control_got_it_too() {
    use CaseVerdict::{Broken, SameErrorAsControl};
    let twice =
        |expect, observation: Observation| verdict(expect, &observation, &observation).unwrap();
    assert_eq!(
        twice("{ status = 404, lacks = 'x' }", reply(404, "x")),
        Broken
    );
    assert_eq!(twice("{ lacks = 'x' }", reply(404, "x")), Broken);
    assert_eq!(twice("0", exit(Class::Refused, 1, "", "")), Broken);
    assert_eq!(
        twice("0", exit(Class::Errored, 127, "", "")),
        SameErrorAsControl
    );
    assert_eq!(verdict("403", &reply(400, ""), &reply(404, "")), Ok(Broken));
}
