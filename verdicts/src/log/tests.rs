use fencepost_specs::Promise;

use super::*;
use crate::testing::{items, outline, promise, reported, table};

/// The result of a `[[log]]` with `keys` on `log`, in which `M1` is the marker and `/` ends a line.
fn judged([keys, held, seen, log]: [&str; 4]) -> String {
    let Promise::Log(promise) = promise(&format!("[[log]]; name = 'l'; {keys}")) else {
        panic!("not a log")
    };
    let (mut secrets, mut masker) = (TesterSecrets::default(), Masker::default());
    items(held).for_each(|secret| secrets.held.add(secret));
    items(seen).for_each(|secret| secrets.seen.add(secret));
    (items(held).chain(items(seen))).for_each(|secret| masker.add(secret));
    let extent = if log.ends_with('…') {
        Extent::Head
    } else {
        Extent::Whole
    };
    let text = log.replace(" / ", "\n").replace('~', &"x".repeat(300));
    outline(&reported(
        RunLog::new(&text, extent, "M1").judge(&promise, &secrets, &masker),
    ))
}

#[test]
fn a_text_is_absent_only_from_a_whole_log_that_shows_the_marker() {
    table(
        r#"
        lacks = 'Oops'         | | | a / M1           | pass: no "Oops" in 2 lines
        lacks = 'Oops'         | | | a / b Oops c / M1 | fail !lacks:Oops: "Oops", first in line 2: b Oops c
        lacks = ['Oops', 'Ow'] | | | Ow / M1          | fail !lacks:Ow: first in line 1: Ow
        lacks = 'Oops'         | | | a                | not tested ?lacks:Oops ?marker: does not show the marker M1
        lacks = 'Oops'         | | | Oops             | fail !lacks:Oops ?marker
        lacks = 'Oops'         | | | M1 …             | not tested ?lacks:Oops: grew past
        lacks = 'Oops'         | | | M1 Oops …        | fail !lacks:Oops
        lacks = 'Oops'         | | | ~ Oops ~ M1      | fail !lacks:Oops: line 1: …xxx
        lacks = 'Oops'         | | | ~ Oops ~ M1      | fail !lacks:Oops: x Oops x
        "#,
        judged,
    );
}

#[test]
fn a_secret_is_told_from_what_a_log_has_by_chance() {
    table(
        "
        secrets = true | hunter22      |                  | M1                     | pass: no secret
        secrets = true | hunter22      |                  | pw hunter22 / M1       | fail !secrets: line 1: pw ***
        secrets = true | a&b=c1d       |                  | M1 / ?q=a%26b%3Dc1d    | fail !secrets: line 2: ?q=***
        secrets = true |               |                  | M1                     | not tested ?secrets: no tester had
        secrets = true | expiredword   |                  | M1 expiredword         | not tested ?secrets: plain word
        secrets = true | correcthorse  |                  | M1 correcthorse        | fail !secrets
        secrets = true | 123456        |                  | M1 10:00:00.123456     | pass
        secrets = true | 123456        |                  | M1 a123456 123456b     | pass
        secrets = true | 123456        |                  | M1 code 123456.        | fail !secrets
        secrets = true | abc123        |                  | M1 xabc123x            | fail !secrets
        secrets = true |               | required         | M1 required            | pass
        secrets = true |               | abcdefghijklmnop | M1 abcdefghijklmnop    | pass
        secrets = true |               | at least 8 letters | M1 at least 8 letters | pass
        secrets = true |               | abcdefghijklmn1  | M1 abcdefghijklmn1     | pass
        secrets = true |               | abcdefghijklmno1 | M1 abcdefghijklmno1    | fail !secrets
        ",
        judged,
    );
}
