use super::*;
use crate::{
    ProbeResult,
    testing::{attempt, cases, criteria, items, outline, reported, table},
};

/// Each item of `seen` is `VALUE = ANSWER`, with a ` / ` before the answer to each repeat. The good value
/// gets a 200 unless `good` or `last` is given. `typed` is the value of the wrong type.
fn observe(keys: &str, seen: &str) -> Result<InputObservations, Box<Judgement>> {
    let (criteria, good) = (criteria(keys), Value::from("good"));
    let seen = items(seen)
        .map(|it| it.split_once(" = ").unwrap())
        .collect_vec();
    let answer = |name| seen.iter().find(|it| it.0 == name).map(|it| it.1);
    let of_good = |answer| attempt(&criteria, Some(&good), answer);
    let mut input = InputObservations::new(of_good(answer("good").unwrap_or("200")))?;
    input.last = Some(answer("last").unwrap_or("200"))
        .filter(|it| *it != "none")
        .map(of_good);
    input.wrong_type = match answer("typed") {
        None => WrongType::NotSent,
        Some("none") => WrongType::Impossible,
        Some(answer) => WrongType::Sent(attempt(&criteria, None, answer)),
    };
    for (name, answers) in seen
        .iter()
        .filter(|it| !["good", "last", "typed"].contains(&it.0))
    {
        let value = match name.strip_prefix("forged ").map(Into::into) {
            Some(token) => Value::Forged { how: "", token },
            None if *name == "NaN" => Value::number(name),
            None => Value::from(*name),
        };
        let mut attempts = answers
            .split(" / ")
            .map(|it| attempt(&criteria, Some(&value), it));
        let mut case = InputCase::new(name, &value, Some(&good), attempts.next().unwrap());
        case.repeats.extend(attempts);
        input.values.push(case);
    }
    Ok(input)
}

fn judged(keys: &str, seen: &str) -> ProbeResult {
    reported(observe(keys, seen).map_or_else(|it| *it, |it| it.judge()))
}

#[test]
fn nothing_counts_unless_the_good_value_works_first_and_last() {
    table(
        "good = 400             | not tested: was not accepted
         good = timeout         | not tested: is the target running?
         good = 401             | not tested: the control failed: status 401
         a = 400, last = 400    | not tested ?good ?clean: no longer accepted
         a = 400, last = none   | not tested ?good ?clean: the run ended
         a = 404 / 404, b = 400, last = 401 | not tested ?good ?clean
         # A crash stands regardless.
         a = 500, b = 400, last = 401       | fail ?good !clean",
        |[seen]| outline(&judged("", seen)),
    );
}

#[test]
fn every_value_must_get_a_clean_answer() {
    table(
        "a = 200                | pass: (2 tried)
         a = 202                | pass
         a = unsent             | pass: 1 could not be sent
         a = 500 / 200          | fail !clean: a gets status 500 (1 of 2 times)
         a = 500, b = 500       | fail !clean: it also fails on b
         a = died               | fail !clean
         a = 404 / 404          | fail !clean
         a = 502 / 502          | fail !clean
         a = 502 / 200          | not tested ?clean: but not when
         a = 404                | not tested ?clean
         a = timeout            | not tested ?clean
         a = 429                | not tested ?clean",
        |[seen]| outline(&judged("", &format!("{seen}, z = 400"))),
    );
    let none_sent = outline(&judged("", "a = unsent, typed = 400"));
    assert!(none_sent.starts_with("not tested ?clean: no case could be tried: not sent"));
    assert_eq!(
        cases(&judged("", "a = 200, b = 500, c = unsent, d = 429")),
        "a pass, b fail, c not applicable, d not tested"
    );
}

#[test]
fn a_pass_needs_a_sign_that_the_app_reads_the_value() {
    table(
        r#"| a = 200                                  | not tested ?reads ?clean: ended before
           | a = 200, typed = 200                     | not tested ?reads ?clean: may never read it
           | a = 200, typed = 429                     | not tested ?reads ?clean
           | a = 200, typed = 502                     | not tested ?reads ?clean
           | a = 200, typed = 400                     | pass
           | a = 200, typed = 500                     | pass
           | a = 200, typed = 200 {"why":1}           | pass
           | a = 200, typed = 200 {"errors":[{"message":1}]} | pass
           | a = 200, typed = none                    | pass ~reads
           accepted.lacks = 'x' | a = 200, typed = 200 | pass ~reads
           accepted.lacks = 'x' | a = 200, typed = 400 | pass
           # Two values come back.
           | good = 200 good, four = 200 four         | pass
           | good = 200 good, four = 200 good         | not tested ?reads ?clean
           | good = 200 good four, four = 200 good four | not tested ?reads ?clean
           | four = 200 four 1, four = 200 four 2     | not tested ?reads ?clean
           # A parser refuses broken JSON whatever the field is called.
           | NaN = POST /a {} -> 400                  | not tested ?reads ?clean"#,
        |[keys, seen]| outline(&judged(keys, seen)),
    );
    table(
        "a = 200 | true
         a = 400 | false
         a = 500 | false",
        |[seen]| observe("", seen).unwrap().needs_wrong_type().to_string(),
    );
}

#[test]
fn a_forged_token_must_be_refused() {
    table(
        r#"forged a = 401                  | pass
           forged a = 200, b = 401         | fail !forged: accepts a forged token
           forged a = 500, b = 401         | fail !clean ?forged
           forged a = 200 {"why":1}, b = 401 | not tested ?forged: may be a refusal
           forged a = 202, b = 401         | fail !forged
           forged a = 202, typed = 401     | not tested ?forged: refuse it later
           # What is just the real token is no forgery.
           forged good = 200, b = 401      | pass"#,
        |[seen]| outline(&judged("refused = 401", seen)),
    );
}
