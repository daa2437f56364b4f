use super::*;
use crate::testing::{criteria, items, step, table};

fn admission(keys: &str, answer: &str) -> Admission {
    Admission::of(&step(answer), criteria(keys), &Masker::default())
}

fn words(reception: Reception) -> String {
    match reception {
        Reception::Unclear(reason) => format!("Unclear: {reason}"),
        other => format!("{other:?}"),
    }
}

#[test]
fn an_answer_lets_in_or_keeps_out_as_the_criteria_say() {
    table(
        "                        | 200                    | LetIn
                                 | 400                    | KeptOut
         refused = '4xx'         | 401                    | KeptOut
         refused = 403           | 401                    | Unclear: does not list as a refusal
         refused = '4xx'         | 429                    | Unclear: does not list as a refusal
                                 | 404                    | Neither
                                 | 500                    | Neither
                                 | timeout                | Unclear: no answer
                                 | disturbed              | Unclear: disturbed
                                 | 200 a; expect: { contains = 'b' } | Unclear: `accepted` asks for
                                 | 302; expect: 302       | LetIn
         accepted = 200          | 201; expect: 201       | Unclear: `accepted` asks for
         refused.lacks = 'x'     | 200 y                  | KeptOut
         refused.lacks = 'x'; accepted = 200 | 200 y      | Unclear: both hold
         # A form that worked redirects. So does a site that wants a sign-in.
                                 | 302; location: /done   | LetIn
                                 | 302                    | Unclear: `accepted` asks for
         accepted = 200          | 302; location: /done   | Unclear: `accepted` asks for
                                 | 302; location: /in?next=/a    | Unclear: redirected to /in
                                 | GET /a -> 302; location: /in  | Unclear: redirected to /in",
        |[keys, answer]| words(admission(keys, answer).alone()),
    );
}

#[test]
fn a_yes_by_status_alone_must_resemble_a_real_one() {
    table(
        r#"                      | 200 {"a":1}            | 200 {"a":2}            | LetIn
                                 | 200 {"a":1}            |                        | LetIn
                                 | 200 {}                 | 200 {"a":2}            | Unclear: unlike the reply
                                 | 200 {"why":1}          | 200 {"a":2}            | Unclear: unlike the reply
         accepted.contains = '1' | 200 {"why":1}          | 200 {"a":1}            | LetIn
                                 | 400                    | 200 {"a":1}            | KeptOut
                                 | 302; location: /n/1    | 302; location: /n/2    | LetIn
                                 | 302; location: /n      | 302 <p>; location: /n  | LetIn
                                 | 302; location: /in     | 302; location: /n/2    | Unclear: redirected to /in
                                 | 302; location: /in     |                        | Unclear: redirected to /in
                                 | 200; redirects: 1      | 200                    | Unclear: followed a redirect
                                 | 200                    | 200; redirects: 1      | Unclear: unlike the reply
                                 | 200; redirects: 1      | 200; redirects: 2      | LetIn"#,
        |[keys, answer, admitted]| {
            let admitted = Vec::from_iter(items(admitted).map(|it| admission(keys, it)));
            words(admission(keys, answer).beside(&Vec::from_iter(&admitted)))
        },
    );
}
