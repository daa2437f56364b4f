use super::*;
use crate::testing::{attempt, criteria, flags, table};

fn described(attempt: &Attempt) -> String {
    format!("{:?}: {}", attempt.outcome(), attempt.note())
}

#[test]
fn an_answer_is_a_yes_or_a_no_only_as_the_criteria_say() {
    table(
        r#"| 201                                  | Accepted: accepted with status 201
           | 422                                  | Refused: refused with status 422
           | 404                                  | OtherRefusal
           | 302                                  | OtherSuccess: `accepted` asks for
           | 200; expect: 201                     | OtherSuccess: own `expect`
           | 201; expect: 201                     | Accepted
           | 500                                  | Crashed: status 500
           | 502                                  | Unavailable
           | 503; retry-after: 1                  | Unclear: says nothing about the value
           | 401                                  | Unclear: says nothing about the value
           | timeout                              | Silent
           | disturbed                            | Unclear: no answer
           | unsent                               | NotSent
           | unreached                            | Unreached
           | turned down                          | TurnedDownEarly
           | died                                 | Died: the target died
         # A crash, or a no about the caller, counts only if the spec names its status.
         refused = '4xx'                   | 429                 | Unclear
         refused = 429                     | 429                 | Refused
         accepted = 401                    | 401                 | Accepted
         refused = 500                     | 500                 | Refused
         refused.contains = 'no'           | 500 no              | Crashed
         refused = 1                       | $ x -> 1; traceback | Crashed
         refused = { status = 401, contains = 'no' } | 401       | Unclear
         # Content.
         refused.contains = 'no'           | 200 no              | Refused
         accepted = 200; refused.contains = 'no' | 200 no        | Both: narrow one
         accepted.contains = 'ok'          | 200 x; cut          | Unclear: cannot look into
         refused.contains = 'no'           | 200 x; cut          | Unclear
         # A GraphQL error is no yes by default.
                                           | 200 {"errors":[{"message":1}]} | Unclear: GraphQL
         refused.contains = 'errors'       | 200 {"errors":[{"message":1}]} | Refused
         accepted.contains = 'errors'      | 200 {"errors":[{"message":1}]} | Accepted
                                           | 200 {"errors":[{"field":1}]}   | Accepted
                                           | 200 {"errors":[{"message":1}],"id":1} | Accepted"#,
        |[keys, answer]| described(&attempt(&criteria(keys), None, answer)),
    );
}

#[test]
fn a_default_yes_must_have_the_media_type_of_the_control() {
    table(
        "                        | 200 {}   | 200 {}  | Accepted
                                 | 200 <p>  | 200 {}  | Unclear: a reply in text/html
                                 | 400 <p>  | 200 {}  | Refused
                                 | 204; content-type: text/html | 200 {} | Accepted
         accepted.lacks = 'x'    | 200 <p>  | 200 {}  | Unclear
         accepted.contains = 'p' | 200 <p>  | 200 {}  | Accepted",
        |[keys, answer, control]| {
            let [own, control] = [answer, control].map(|it| attempt(&criteria(keys), None, it));
            described(&own.compared_with(Some(&control)))
        },
    );
}

#[test]
fn silence_is_a_crash_only_if_the_good_value_meets_it_too() {
    table(
        "timeout   | Died
         unreached | Died
         200       | Silent: alive",
        |[afterwards]| {
            let [mut silent, good] =
                ["timeout", afterwards].map(|it| attempt(&criteria(""), None, it));
            silent.explain_silence(&good);
            described(&silent)
        },
    );
}

#[test]
fn a_value_is_seen_to_come_back_only_if_that_is_no_chance() {
    table(
        r#"abcd  | 200 <p>abcd               | Echoed
           abcd  | 200 {"a":[1,"abcd"]}      | Echoed
           abcd  | 200 {"a":[1,"abcde"]}     | Unseen
           abcd  | 200 <p>abce               | Unseen
           abc   | 200 abc                   | Unseen
           1234  | POST /a {} -> 200 [1234]  | Echoed
           1e999 | POST /a {} -> 400         | Malformed
           1e999 | POST /a n=1 -> 400        | Unseen
           1e999 | POST /a; accept: json -> 400 | Unseen"#,
        |[value, answer]| {
            let value = match value.parse::<f64>() {
                Ok(_) => Value::number(value),
                Err(_) => value.into(),
            };
            let trace = attempt(&criteria(""), Some(&value), answer)
                .sent
                .unwrap()
                .value;
            format!("{trace:?}").replace('(', ": ")
        },
    );
}

#[test]
fn an_attempt_tells_the_probe_what_to_try_next() {
    let of = |answer| attempt(&criteria(""), None, answer);
    assert_eq!(of("200; line: 7").exchange(), Some(7));
    table(
        "200            | alike
         200 <p>        | alike page
         $ x -> 200 <p> | alike page
         201            |
         400 <p>        |",
        |[answer]| {
            let own = attempt(&criteria(""), None, answer);
            flags([
                ("alike", own.is_like(&of("200"))),
                ("page", own.is_accepted_with_a_page()),
            ])
        },
    );
}

#[test]
fn a_breach_shows_the_reply_and_its_exchange() {
    let breach = |answer| {
        attempt(&criteria("refused = 400"), None, answer).breach(String::new(), Criteria::refusal)
    };
    let Breach {
        expected,
        actual,
        exchange,
        ..
    } = breach("200 ok; line: 7");
    assert_eq!(
        (&*expected, &*actual, exchange),
        ("status 400", "status 200: ok", Some(7))
    );
    assert!(breach("died").actual.ends_with("the target died"));
}
