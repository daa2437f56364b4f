use fencepost_evidence::Masker;
use fencepost_specs::{Access, Promise};
use itertools::Itertools;

use super::*;
use crate::{
    Admission, Criteria, Effect, Judgement, Snapshot,
    testing::{flags, items, outline, promise, reported, step, table},
};

/// The owner and the editor are allowed, and the stranger is not.
fn access(keys: &str) -> Access {
    let spec = "[[access]]; name = 'a'; signed_in.get = '/me'; \
        actors = { owner.bearer = 'o', editor.bearer = 'e', stranger.bearer = 's' }; \
        routes = [{ put = '/a', allow = ['owner', 'editor'] }]";
    let Promise::Access(access) = promise(&format!("{spec}; {keys}")) else {
        panic!("not an access")
    };
    Access::clone(&access)
}

fn admission(access: &Access, answer: &str) -> Admission {
    let criteria = Criteria::render(&access.answers, &Default::default()).unwrap();
    Admission::of(&step(answer), criteria, &Masker::default())
}

/// Two actors and then nobody, as in `o 200, e 200, - 401`. The first word is the credential.
fn roll_call(access: &Access, cell: &str) -> RollCall {
    let mut all = items(cell)
        .map(|item| {
            let (key, answer) = item.split_once(' ').unwrap();
            (
                key.to_owned(),
                admission(access, &format!("GET /me; key: {key} -> {answer}")),
            )
        })
        .collect_vec();
    let (_, nobody) = all.pop().unwrap();
    RollCall::new(all, nobody)
}

const SIGNED_IN: &str = "o 200, e 200, - 401";

/// One round, in which an answer may end in ` changes`.
fn tries(access: &Access, cell: &str) -> Vec<AccessTry> {
    let read = |text| Snapshot::of(&step(text), None, &Masker::default());
    let one = |item: &str| {
        let (answer, after) = item
            .strip_suffix(" changes")
            .map_or((item, "200 a"), |it| (it, "200 b"));
        let effect = Effect::between(&read("200 a").unwrap(), read(after));
        AccessTry::new(
            admission(access, answer),
            access.unchanged.as_ref().map(|_| effect),
        )
    };
    items(cell).map(one).collect()
}

fn route<'a>(access: &'a Access, first: &str, again: &str) -> RouteObservations<'a> {
    let mut route = RouteObservations::new(&access.routes[0], &access.actors, tries(access, first));
    route.again = tries(access, again);
    route
}

fn judged(access: &Access, route: RouteObservations<'_>, last: &str) -> Judgement {
    let mut seen = AccessObservations::new(access, roll_call(access, SIGNED_IN)).unwrap();
    (seen.routes, seen.last) = (vec![route], Ok(roll_call(access, last)));
    seen.judge()
}

#[test]
fn every_actor_must_be_signed_in_where_nobody_is_not() {
    let access = access("");
    table(
        "o 200, e 200, - 401 | goes on
         o 200, e 401, - 401 | not tested: an actor is not signed in
         o 401, o 401, - 401 | not tested: an actor is not signed in
         o 200, e 200, - 200 | not tested: choose a route that needs credentials
         o 200, e 200, - 500 | not tested: choose a route that needs credentials
         o 200, e 200, - 429 | not tested: `denied` does not hold
         o 200, o 200, - 401 | not tested: the same credentials",
        |[cell]| match AccessObservations::new(&access, roll_call(&access, cell)) {
            Ok(_) => "goes on".to_owned(),
            Err(judgement) => outline(&reported(*judgement)),
        },
    );
}

#[test]
fn a_denial_counts_beside_a_success_and_a_doubtful_one_must_repeat() {
    let access = access("");
    table(
        "200, 200, 403 |               | pass: 2 allowed and 1 denied
         200, 200, 200 |               | fail !denied: stranger can PUT /a
         404, 404, 200 |               | fail ?allowed !denied
         404, 404, 404 |               | not tested ?allowed ?denied: no allowed actor succeeds at PUT /a, so a denial there shows nothing; check the route and `before` (owner
         404, 404, 500 |               | not tested ?allowed ?denied: no allowed actor succeeds
         200, 403, 403 | 200, 403, 403 | fail !allowed: editor is allowed PUT /a, and gets status 403
         200, 403, 403 | 200, 200, 403 | not tested ?allowed: a second round did not confirm
         200, 403, 403 | 403, 403, 403 | not tested ?allowed: a second round did not confirm
         200, 500, 403 |               | fail !allowed
         200, 200, 500 |               | fail !denied: which is no denial
         200, 200, 400 | 200, 200, 400 | fail !denied: which is no denial
         200, 200, 400 | 200, 200, 403 | not tested ?denied: a second round did not confirm
         200, 200, 429 |               | not tested ?denied",
        |[first, again]| outline(&reported(judged(&access, route(&access, first, again), SIGNED_IN))),
    );
}

#[test]
fn once_a_credential_has_died_only_what_got_through_stands() {
    let access = access("");
    table(
        "200, 200, 401 | not tested ?signed_in ?allowed ?denied
         200, 500, 401 | not tested ?signed_in ?allowed ?denied
         200, 200, 200 | fail ?signed_in ?allowed !denied",
        |[first]| {
            outline(&reported(judged(
                &access,
                route(&access, first, ""),
                "o 200, e 401, - 401",
            )))
        },
    );
}

#[test]
fn a_denied_request_must_change_nothing_where_an_allowed_one_does() {
    let access = access("unchanged.get = '/a'");
    table(
        "200 changes, 200, 403         |                               | pass
         200, 200, 403                 |                               | not tested ?unchanged: no allowed request changes
         200 changes, 200, 403 changes |                               | fail !unchanged: takes effect all the same
         200 changes, 200, 403 changes | 200 changes, 200, 403 changes | fail !unchanged
         200 changes, 200, 403 changes | 200, 200, 403                 | fail !unchanged
         200 changes, 200, 403 changes | 200 changes, 200, 403         | not tested ?unchanged: not in a second round
         200 changes, 200, 403         | 200 changes, 200, 403         | pass
         200 changes, 200, 200 changes |                               | fail !denied
         200 changes, 200, 500 changes |                               | fail !denied !unchanged",
        |[first, again]| outline(&reported(judged(&access, route(&access, first, again), SIGNED_IN))),
    );
}

#[test]
fn a_page_that_a_made_up_path_gets_too_lets_nobody_in() {
    let access = access("");
    table(
        "200 <p>app</p> | not tested ?denied: so does a made-up path
         404 <p>app</p> | fail !denied
         200 <p>none</p> | fail !denied
         200 {}         | fail !denied",
        |[made_up]| {
            let mut route = route(
                &access,
                "200 <p>app</p>, 200 <p>app</p>, 200 <p>app</p>",
                "",
            );
            route.made_up_path = Some(admission(&access, made_up));
            outline(&reported(judged(&access, route, SIGNED_IN)))
        },
    );
}

#[test]
fn the_grid_has_each_actors_own_result() {
    let access = access("unchanged.get = '/a'");
    let result = reported(judged(
        &access,
        route(&access, "200 changes, 200, 400", "200, 200, 400"),
        SIGNED_IN,
    ));
    let cells = &result.entries[0].grid.as_ref().unwrap().rows[0].cells;
    assert_eq!(cells.iter().map(|it| it.result).join(" "), "pass pass fail");
    assert_eq!(result.breaches.len(), 1);
}

#[test]
fn a_route_tells_the_probe_what_to_try_next() {
    let access = access("unchanged.get = '/a'");
    table(
        "200, 200, 403         |     |
         200, 403, 403         |     | again
         200, 200, 403 changes |     | again
         200, 200, 400         |     | again
         404, 404, 400         |     |
         200, 200, 403         | 200 | wrong
         200, 200, 200         |     | wrong
         200 <p>, 200, 403     |     |
         200, 200, 200 <p>     |     | wrong page",
        |[first, again]| {
            let route = route(&access, first, again);
            flags([
                ("again", route.needs_second_round()),
                ("wrong", route.looks_wrong()),
                ("page", route.let_in_with_a_page() == Some(2)),
                (
                    "other page",
                    route.let_in_with_a_page().is_some_and(|it| it != 2),
                ),
            ])
        },
    );
}

#[test]
fn a_refusal_counts_beside_a_page_that_a_made_up_path_gets_too() {
    let access = access("");
    let mut route = route(&access, "200 <p>app</p>, 200 <p>app</p>, 403", "");
    route.made_up_path = Some(admission(&access, "200 <p>app</p>"));
    let outline = outline(&reported(judged(&access, route, SIGNED_IN)));
    assert!(outline.starts_with("pass"), "{outline}");
}
