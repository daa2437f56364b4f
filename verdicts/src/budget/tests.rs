use std::time::Duration;

use fencepost_specs::{Budget, Promise, Scope};
use itertools::Itertools;

use super::*;
use crate::{
    Attempt, Criteria, Issued, ProbeResult,
    testing::{attempt, cases, flags, items, outline, promise, reported, table},
};

const SECOND: Duration = Duration::from_secs(1);

fn budget(keys: &str) -> Budget {
    let Promise::Budget(budget) =
        promise(&format!("[[budget]]; name = 'b'; send.post = '/a'; {keys}"))
    else {
        panic!("not a budget")
    };
    Budget::clone(&budget)
}

fn sent(budget: &Budget, text: &str) -> Attempt {
    attempt(
        &Criteria::render(&budget.answers, &Scope::default()).unwrap(),
        None,
        text,
    )
}

/// The attempts that `cell` lists. As a shorthand, `..x` is two that are allowed and one that is refused.
fn attempts(budget: &Budget, cell: &str) -> Vec<Attempt> {
    let expand = |item| match item {
        _ if !str::starts_with(item, ['.', 'x']) => vec![item],
        _ => item
            .chars()
            .map(|it| if it == '.' { "200" } else { "429" })
            .collect(),
    };
    items(cell)
        .flat_map(expand)
        .map(|it| sent(budget, it))
        .collect()
}

/// A series with an attempt each second, after `spent` others.
fn series(budget: &Budget, spent: u64, cell: &str) -> AttemptSeries {
    let mut attempts = attempts(budget, cell).into_iter();
    let mut series = AttemptSeries::new(budget.max, spent, attempts.next().unwrap());
    attempts
        .zip(1..)
        .for_each(|(it, seconds)| series.push(it, seconds * SECOND));
    series
}

fn judged(
    budget: &Budget,
    series: AttemptSeries,
    more: impl FnOnce(&mut BudgetObservations<'_>),
) -> ProbeResult {
    if let Some(gap) = series.control_gap() {
        return reported(not_tested(budget, gap));
    }
    let mut seen = BudgetObservations::new(budget, series, Issued::default());
    more(&mut seen);
    reported(seen.judge("b"))
}

/// The result of a budget of 2 that locked where it should, and then saw `more`.
fn once_locked(keys: &str, more: impl FnOnce(&Budget, &mut BudgetObservations<'_>)) -> String {
    let budget = budget(&format!("max = 2; {keys}"));
    outline(&judged(&budget, series(&budget, 0, "..x"), |seen| {
        more(&budget, seen)
    }))
}

#[test]
fn a_budget_allows_just_its_attempts() {
    table(
        r#"max = 3  | ...x          | pass: allows 3 attempts
           max = 1  | .x            | pass
           max = 3  | ..x           | fail !allows ?locks edge 2: locks after 2, not 3; this assumes
           max = 3  | ....x         | fail !locks edge 4: locks after 4, not 3
           max = 3  | ......        | fail ?allows !locks: no edge up to 6 attempts; reaching `max` took 3.0 s
           max = 3  | ...., timeout | fail ?allows !locks
           max = 3  | ..., 500      | fail ?allows !locks edge 3: attempt 4 is neither
           max = 3  | ., 404        | fail !allows ?locks edge 1: attempt 2 is neither
           max = 3  | ..., 502      | not tested ?allows ?locks: attempt 4
           max = 3  | ., timeout    | not tested ?allows ?locks: attempt 2
           max = 3  | x             | not tested: already spent
           max = 3  | timeout       | not tested: is the target running?
           max = 3  | 404           | not tested: was not allowed
           max = 1; allowed = 200; refused.contains = 'no' | ., 200 no | not tested: both hold
           upto = 3 | ..x           | pass edge 2
           upto = 3 | ...x          | pass edge 3
           upto = 3 | ....x         | fail !locks edge 4
           upto = 3 | ., 500        | fail !allows ?locks edge 1
           max = 3; resets = '3s' | ....x | not tested ?allows ?locks: took longer
           max = 3; resets = '4s' | ....x | fail !locks edge 4
           # A yes that is unlike the others may be the lock, unless a real lock follows.
           max = 1  | ., 200 {"why":1}    | not tested ?allows ?locks: attempt 2: it got
           max = 1  | ., 200 {"why":1}, x | fail !locks edge 2
           max = 1  | 200 {}, 200 <p>     | not tested ?allows ?locks"#,
        |[keys, cell]| {
            let budget = budget(keys);
            let series = series(&budget, 0, cell);
            let is_as_promised = series.is_as_promised(&budget);
            let outline = outline(&judged(&budget, series, |_| ()));
            assert_eq!(is_as_promised, outline.starts_with("pass"), "{cell}");
            outline
        },
    );
}

#[test]
fn a_count_that_may_be_wrong_blames_nobody() {
    let budget = budget("max = 3");
    table(
        "# Spent | the series | the doubt
         1 | ..x    | none     | pass: earlier steps had spent 1
         1 | ...x   | none     | fail !locks edge 4
         1 | ...x   | expired  | not tested ?allows ?locks: may have expired
         1 | ....x  | expired  | fail !locks edge 5
         0 | ....x  | refills  | not tested ?allows ?locks: refills so fast
         0 | ...x   | other    | not tested ?allows ?locks: may have come from that one
         0 | ., 500 | other    | fail !allows ?locks edge 1",
        |[spent, cell, doubt]| {
            let mut series = series(&budget, spent.parse().unwrap(), cell);
            match doubt {
                "expired" => series.doubt(SeriesDoubt::SpentMayHaveExpired),
                "refills" => series.doubt(SeriesDoubt::Refills),
                "other" => series.doubt(SeriesDoubt::OtherBudgetRanOut),
                _ => {}
            }
            assert_eq!(
                series.has_steady_lock(),
                cell.ends_with('x') && doubt != "refills"
            );
            outline(&judged(&budget, series, |_| ()))
        },
    );
}

#[test]
fn the_report_has_the_attempts_around_the_bound() {
    let budget = budget("max = 3");
    table(
        "0 | ...x  | below pass, at pass, above pass
         0 | ..x   | below pass, at fail, above not tested
         0 | ..... | below pass, at pass, above fail
         2 | .x    | below not applicable, at pass, above pass",
        |[spent, cell]| {
            cases(&judged(
                &budget,
                series(&budget, spent.parse().unwrap(), cell),
                |_| (),
            ))
        },
    );
    let series = series(&budget, 2, "200; line: 5, 200; line: 6, 429; line: 7");
    assert_eq!(
        (series.allowed(), series.exchanges().collect_vec()),
        (4, vec![5, 7, 6])
    );
    let entry = judged(&budget, series, |_| ()).entries.remove(0);
    let sizes = entry
        .cases
        .iter()
        .map(|it| Some(format!("{} {}", it.bound?, it.size.as_ref()?)));
    assert_eq!(sizes.flatten().join(", "), "max 2, max 3, max 4");
    assert_eq!(entry.declared.unwrap().to_string(), "at most 3 attempts");
    assert!(!entry.control.clauses.is_empty());
    assert!(
        reported(not_tested(&budget, String::new())).entries[0]
            .declared
            .is_some()
    );
}

#[test]
fn a_lock_must_last_and_then_lift() {
    table(
        "# Each series straight after a refusal | the series after the wait
         x         | ..x     | pass
         .x        | ..x     | pass
         ..x / x   | ..x     | pass
         ..x / ..x | ..x     | fail !lasts ?resets: does not last
         ..x       | ..x     | not tested ?lasts ?resets: could not be tried again
         timeout   | ..x     | not tested ?lasts ?resets
                   | ..x     | not tested ?resets
         x         | x       | fail !resets: is still locked 9s after
         x         | .x      | fail !resets: only 1 of 2
         x         | ...x    | fail !resets: it locks after 3
         x         | .., 500 | fail !resets: is neither
         x         | timeout | not tested ?resets
         x         |         | pass + not tested ?resets",
        |[straight_after, after_wait]| {
            once_locked("resets = '9s'", |budget, seen| {
                let straight_after = straight_after.split_terminator(" / ");
                seen.straight_after = straight_after.map(|it| series(budget, 0, it)).collect();
                let waited = items(after_wait)
                    .next()
                    .map(|_| series(budget, 0, after_wait));
                seen.after_wait = Some(waited.ok_or("too long".to_owned()));
            })
        },
    );
}

#[test]
fn a_locked_step_must_be_refused_by_the_lock_alone() {
    table(
        r#"# While locked | after seconds | without the lock
           429            | 1 | 201            | pass
           429            | 1 | 200 {"key":1}  | pass
           429            | 1 | GET /b -> 200  | pass
           429            | 1 | 200            | pass ~locked:s
           429            | 1 | 404            | pass ~locked:s
           429            | 1 |                | pass ~locked:s
           429            | 1 | 429            | not tested ?locked:s: without the lock too
           429            | 1 | 500            | not tested ?locked:s: crashes
           429            | 1 | timeout        | not tested ?locked:s
           429            | 1 | 503; retry-after: 1 | not tested ?locked:s
           timeout        | 1 | 201            | not tested ?locked:s
           200            | 1 |                | fail !locked:s: gets past the lock
           423            | 1 | 201            | fail !locked:s: tells it from any other
           404            | 1 |                | fail !locked:s
           GET /b -> 200  | 1 |                | fail !locked:s
           GET /b -> 404  | 1 |                | not tested ?locked:s: check its method
           200            | 9 |                | not tested ?locked:s: `resets` had passed"#,
        |[locked, seconds, unlocked]| {
            once_locked("resets = '9s'; refused = [423, 429]", |budget, seen| {
                let elapsed = SECOND * seconds.parse().unwrap();
                let step =
                    seen.locked
                        .push_mut(LockedStep::new("s", sent(budget, locked), elapsed));
                assert_eq!(step.was_refused(), locked.starts_with("42"));
                step.unlocked = attempts(budget, unlocked)
                    .pop()
                    .map_or(Unlocked::Impossible, Unlocked::Sent);
            })
        },
    );
}

#[test]
fn a_bystander_gets_through_while_the_caller_does_not() {
    table(
        "200                        | 429 | pass
         302                        | 429 | pass
         401                        | 429 | pass
         404; expect: 404           | 429 | pass
         429                        | 429 | fail !bystander
         200                        | 200 | not tested ?bystander: no longer refused
         500                        | 429 | not tested ?bystander
         200; expect: 201           | 429 | not tested ?bystander
         GET /b -> 200              | 429 | pass ~bystander
         GET /b -> 401              | 429 | not tested ?bystander: give it an `expect`
         GET /b -> 401; expect: 401 | 429 | pass ~bystander",
        |[bystander, caller]| {
            once_locked("allowed = [200, 401]", |budget, seen| {
                seen.bystander = Some(BystanderCase::new(
                    sent(budget, bystander),
                    sent(budget, caller),
                ));
            })
        },
    );
    let budget = budget("max = 2");
    table(
        "200 | 429 | contrast
         200 | 200 | lifted
         429 | 429 |
         429 | 200 |",
        |[bystander, caller]| {
            let case = BystanderCase::new(sent(&budget, bystander), sent(&budget, caller));
            flags([
                ("contrast", case.shows_the_contrast()),
                ("lifted", case.may_have_met_no_lock()),
            ])
        },
    );
}

#[test]
fn a_race_must_not_overrun_the_budget() {
    table(
        "x.x.           | 1 | pass
         xxx.           | 1 | pass
         x, timeout, .x | 1 | pass
         .x..           | 1 | fail !race: allows 3 of 4
         .xx, 500       | 1 | fail !race: crashes
         .xx, 500       | 9 | fail !race: crashes
         .x..           | 9 | not tested ?race: took longer
         x.., timeout   | 1 | not tested ?race: at once?
         x.., 502       | 1 | not tested ?race
         xxxx           | 1 | not tested ?race: fresh budget",
        |[cell, seconds]| {
            let mut steering = String::new();
            let outline = once_locked("resets = '9s'", |budget, seen| {
                let round =
                    RaceRound::new(2, attempts(budget, cell), SECOND * seconds.parse().unwrap());
                steering = flags([
                    ("pass", round.has_held(budget)),
                    ("fail", round.has_failed(budget)),
                ]);
                seen.race = Some(Ok((round, 1)));
            });
            assert_eq!(steering, outline[..4].replace("not ", ""), "{cell}");
            outline
        },
    );
}

#[test]
fn an_attempt_with_no_answer_says_neither_yes_nor_no() {
    let budget = budget("max = 3");
    table(
        "429 | Yes
         200 | No
         500 | No
         timeout | Unknown",
        |[answer]| {
            let attempt = sent(&budget, answer);
            let result = series::came_out_as(crate::AttemptOutcome::Refused, "it", &attempt);
            format!("{result:?}").replacen('(', ": ", 1)
        },
    );
}
