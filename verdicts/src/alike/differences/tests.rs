use itertools::Itertools;

use super::*;
use crate::testing::{path, step, table};

fn between(a: &str, b: &str, ignore: &str) -> String {
    let ignore = Vec::from_iter(path(ignore));
    let [a, b] = [a, b].map(|it| step(it).observation);
    assert_eq!(differences(&a, &b, &ignore), differences(&b, &a, &ignore));
    differences(&a, &b, &ignore).iter().join(", ")
}

#[test]
fn answers_differ_wherever_ignore_does_not_excuse_it() {
    table(
        r#"200 same               | 200 same               |
           200 same               | 201 same               | the status
           200 sent               | 200 lost               | the body
           200 {"id":1,"l":[1]}   | 200 {"l":[1],"id":2}   |
           200 {"id":1}           | 200 {"hint":1}         | $.hint, $.id
           200 {"l":[1,{"k":2}]}  | 200 {"l":[1,{"k":3}]}  | $.l[1].k
           200 [1]                | 200 [1,1]              | $
           200; date: 1           | 200; date: 2; connection: close |
           200; x-user: 1         | 200                    | the header x-user
           200; set-cookie: a=1   | 200; set-cookie: a=2   |
           200; set-cookie: a=1   | 200                    | the cookie a"#,
        |[a, b]| between(a, b, "$.id"),
    );
}

#[test]
fn redirects_may_differ_only_in_what_echoes_the_request() {
    table(
        "u=ann | /sent?to=ann | u=bob | /sent?to=bob  | false
         u=ann | /sent/ann    | u=bob | /sent/bob     | false
         u=a%40x | /?to=a@x   | u=b%40x | /?to=b@x    | false
         u=ann | /sent        | u=bob | /lost         | true
         u=ann | /?to=ann     | u=bob | /?error=bob   | true
         u=ann | /?ok=yes     | u=bob | /?ok=no       | true
         u=ann | /#yes        | u=bob | /#no          | true
         u=1   | /?ok=1       | u=0   | /?ok=0        | true
         yes=no | /yes        | yes=no | /no          | true",
        |[a, a_to, b, b_to]| {
            let [a, b] = [(a, a_to), (b, b_to)]
                .map(|(body, to)| format!("POST / {body} -> 302; location: {to}"));
            between(&a, &b, "").contains("redirect").to_string()
        },
    );
}

#[test]
fn long_bodies_differ_by_what_was_not_kept_too() {
    let [a, mut b] = ["200 start"; 2].map(|it| step(it).observation);
    if let fencepost_evidence::Outcome::Answer(answer) = &mut b.outcome {
        answer.hash = blake3::hash(b"start and more");
    }
    assert_eq!(differences(&a, &b, &[]), [AnswerDifference::Body].into());
}
