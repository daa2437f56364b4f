use super::*;
use crate::testing::{step, table};

/// The prefix is `fp-x`, and the link `/notes/abc` has been captured.
fn compare<T>(requests: [&str; 2], by: impl Fn(&Issued, &Route, &Route) -> T) -> T {
    let mut scope = Scope::default();
    for (name, value) in [("prefix", "fp-x"), ("link", "/notes/abc"), ("typed", "b")] {
        scope.set(name, value.into());
    }
    let route = |request| {
        step(&format!("{request} -> 200"))
            .observation
            .answer()?
            .route
            .clone()
    };
    let [ours, theirs] = requests.map(|request| route(request).unwrap());
    by(
        &Issued::of(&scope, &["link".to_owned()].into()),
        &ours,
        &theirs,
    )
}

#[test]
fn routes_are_the_same_if_only_their_subjects_differ() {
    table(
        "GET /a?x=1    | GET /a?y=2         | true
         GET /a/1      | GET /a/2           | true
         GET /a/ann    | GET /a/fp-x-bob    | true
         GET /a/abc    | GET /a/b           | true
         $ login u1    | $ login u2         | true
         GET /a/a      | GET /a/b           | false
         GET /a        | GET /a/1           | false
         GET /a        | PUT /a             | false
         GET //h:1/a   | GET //h:2/a        | false
         $ python2 a   | $ python3 a        | false",
        |requests| compare(requests, |it, a, b| it.is_same_route(Some(a), Some(b))).to_string(),
    );
    let has_none =
        |it: &Issued, a: &Route, _: &Route| [None, Some(a)].map(|a| it.is_same_route(a, None));
    assert_eq!(compare(["GET /a"; 2], has_none), [true, false]);
}

#[test]
fn only_a_typed_word_can_be_mistyped() {
    table(
        "GET /a/b/c        | GET /a/c | b c
         GET /a/abc/fp-x-1 | GET /a   |",
        |requests| compare(requests, Issued::typed_only_in).join(" "),
    );
}
