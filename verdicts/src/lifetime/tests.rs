use fencepost_evidence::Masker;
use fencepost_specs::Promise;

use super::*;
use crate::{
    Criteria,
    testing::{items, outline, promise, reported, step, table},
};

fn lifetime(keys: &str) -> Lifetime {
    let spec = "[[lifetime]]; name = 'l'; before.get = '/new'; send.get = '/a'";
    let Promise::Lifetime(lifetime) = promise(&format!("{spec}; {keys}")) else {
        panic!("not a lifetime")
    };
    Lifetime::clone(&lifetime)
}

fn admission(lifetime: &Lifetime, answer: &str) -> Admission {
    let criteria = Criteria::render(&lifetime.answers, &Default::default()).unwrap();
    Admission::of(&step(answer), criteria, &Masker::default())
}

fn observed<'l>(lifetime: &'l Lifetime, last: &str) -> LifetimeObservations<'l> {
    let mut seen = LifetimeObservations::new(lifetime, admission(lifetime, "200")).unwrap();
    seen.last = items(last).next().map(|it| admission(lifetime, it));
    seen
}

#[test]
fn the_same_request_must_be_refused_while_a_fresh_one_works() {
    let lifetime = lifetime("ends.post = '/out'");
    table(
        "401 | 200 | pass
         401 | 401 | not tested ?ends ?fresh: a fresh one got status 401 too
         401 |     | not tested ?ends ?fresh: the run ended
         200 | 200 | fail !ends ?fresh: still works
         200 | 401 | fail !ends ?fresh: still works
         500 | 401 | fail !ends ?fresh: is not the refusal
         409 | 401 | not tested ?ends ?fresh
         429 | 200 | not tested ?ends ?fresh",
        |[ended, last]| {
            let mut seen = observed(&lifetime, last);
            seen.ended = Some(Ok(admission(&lifetime, ended)));
            outline(&reported(seen.judge()))
        },
    );
    assert!(LifetimeObservations::new(&lifetime, admission(&lifetime, "401")).is_err());
    table(
        "200, 200 | none
         401, 200 | gap: before `ends`
         200, 410 | gap: even without `ends`",
        |[uses]| {
            let uses = Vec::from_iter(items(uses).map(|it| admission(&lifetime, it)));
            LifetimeObservations::gap_before_ends(&uses)
                .map_or("none".to_owned(), |it| format!("gap: {it}"))
        },
    );
}

/// Each use is `AGE = ANSWER`, or `AGE..OLDEST = ANSWER`. The first two are those around `max`.
#[test]
fn a_thing_must_live_until_max_and_no_longer() {
    let lifetime = lifetime("max = '20s'");
    table(
        "18 = 200, 22 = 401                     | 200 | pass: works after 18 s, and is refused after 22 s
         18 = 200, 22 = 401                     | 401 | not tested ?expires ?fresh
         18 = 200, 22 = 200, 40 = 200           | 200 | fail ?lives !expires ?fresh: still works after 40 s
         18 = 200, 22 = 200, 30 = 200, 40 = 401 | 200 | fail ?lives !expires: after about 35 s
         18 = 200, 22 = 200, 40 = 401           | 200 | fail ?lives !expires: between 22 s and 40 s
         18 = 401, 22 = 401, 4 = 200, 5 = 401, 5 = 200 | 200 | fail !lives: after about 5 s
         18 = 401, 22 = 401, 0.5 = 401          | 200 | fail !lives: after about 300 ms
         18 = 401, 22 = 401, 5 = 401            | 401 | not tested ?lives ?expires ?fresh
         18 = 401, 22 = 401, 17 = 200           | 200 | not tested ?lives: no other one confirmed
         18 = 401, 22 = 401, 19..20 = 401       | 200 | not tested ?lives: no other one confirmed
         18..20 = 401, 22 = 401, 5 = 401        | 200 | not tested ?lives: may have been 20 s old
         18 = 500, 22 = 401                     | 200 | fail !lives: got status 500
         18 = 429, 22 = 401                     | 200 | not tested ?lives: does not list",
        |[uses, last]| {
            let seconds = |text: &str| Duration::from_secs_f64(text.parse().unwrap());
            let mut uses = items(uses).map(|item| {
                let (age, answer) = item.split_once(" = ").unwrap();
                let (age, oldest) = age.split_once("..").unwrap_or((age, age));
                AgedUse::new(seconds(age), seconds(oldest), admission(&lifetime, answer))
            });
            let mut expiry = Expiry::new(uses.next().unwrap(), uses.next().unwrap());
            expiry.search = uses.collect();
            let mut seen = observed(&lifetime, last);
            seen.expiry = Some(Ok(expiry));
            outline(&reported(seen.judge()))
        },
    );
}
