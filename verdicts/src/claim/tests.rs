use itertools::Itertools;

use super::*;
use crate::testing::{probe, table};

fn claims(spec: &str) -> String {
    let (prelude, promise) = probe(spec);
    claims_of(&prelude, &promise).iter().join(" ")
}

#[test]
fn a_limit_claims_what_its_keys_promise() {
    let spec = "[[limit]]; name = 'l'; unit = 'chars'; send.get = '/{{ value }}'";
    table(
        "max = 9                                           | good within max clean
         min = 1                                           | good within min clean
         min = 0; max = 9                                  | good within max clean
         min = 0; upto = 9                                 | good reads within clean
         upto = 9                                          | good reads clean
         max = 9; upto = 99; unchanged.get = '/'           | good within max unchanged clean
         min = 1; max = 9; over = 'clamp'; stored.get = '/' | good within clamp stored clean
         upto = 9; over = 'clamp'; stored.get = '/'        | good reads stored clean",
        |[keys]| claims(&format!("{spec}; {keys}")),
    );
}

#[test]
fn a_check_claims_more_where_it_looks_for_an_absence() {
    let spec = "[[check]]; name = 'c'; send.get = '/a'; control.send.get = '/b'";
    table(
        "403                             | expect spelling
         { lacks = 'x' }                 | expect page spelling
         { lacks = ['x', 'y'] }          | expect absent page spelling
         { lacks = 'x', contains = 'y' } | expect absent spelling
         { lacks = 'x', status = 403 }   | expect spelling
         { contains = ['x', 'y'] }       | expect spelling",
        |[expect]| claims(&format!("{spec}; expect = {expect}")),
    );
}

#[test]
fn the_other_kinds_claim_what_their_keys_promise() {
    table(
        "budget | max = 3; send.get = '/'                                      | allows locks
         budget | max = 3; send.get = '/'; resets = '1s'; race = true          | allows locks lasts resets race
         budget | max = 3; send.get = '/'; bystander.get = '/'; locked.x.get = '/' | allows locks bystander locked:x
         input  | good = 'a'; each = ['b']; send.get = '/{{ value }}'          | good reads clean
         alike  | a.get = '/a'; b.get = '/b'; control.get = '/c'               | answers timing differ
         outage | watch.get = '/'; disturb.post = '/'                          | arrives recovers
         outage | watch.get = '/'; disturb.post = '/'; max_down = '1s'; during = 503 | arrives recovers max_down during",
        |[kind, keys]| claims(&format!("[[{kind}]]; name = 'p'; {keys}")),
    );
}

#[test]
fn an_undo_is_a_claim_until_gone_checks_it() {
    let spec = "[[budget]]; name = 'b'; max = 3; send.get = '/'";
    table(
        "before    | { delete = '/' }                   | allows locks undo
         bystander | { delete = '/' }                   | allows locks bystander undo
         before    | { delete = '/' }; before.gone = { get = '/', expect = 404 } | allows locks",
        |[key, undo]| claims(&format!("{spec}; {key}.post = '/'; {key}.undo = {undo}")),
    );
}

#[test]
fn a_claim_with_a_natural_control_is_never_assumed() {
    use ClaimKind::*;
    assert!(Reads.may_be_assumed() && !Max.may_be_assumed() && !Expect.may_be_assumed());
}

#[test]
fn a_log_and_an_access_claim_what_their_keys_promise() {
    table(
        "lacks = 'x'    | marker lacks:x
         secrets = true | marker secrets",
        |[keys]| {
            claims(&format!(
                "target.logs.file = 'log'; [[log]]; name = 'l'; {keys}"
            ))
        },
    );
    let spec = "[[access]]; name = 'a'; signed_in.get = '/me'; actors = { a.bearer = 'a', b.bearer = 'b' }";
    table(
        "['a']      |                     | signed_in allowed denied
         ['a']      | unchanged.get = '/' | signed_in allowed denied unchanged
         ['a', 'b'] | unchanged.get = '/' | signed_in allowed",
        |[allow, keys]| {
            claims(&format!(
                "{spec}; routes = [{{ get = '/', allow = {allow} }}]; {keys}"
            ))
        },
    );
}
