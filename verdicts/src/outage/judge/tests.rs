use std::time::Duration;

use fencepost_evidence::Masker;
use fencepost_specs::Promise;

use super::*;
use crate::{
    ProbeResult,
    outage::{RequestExtent, WriteLookup},
    testing::{expectation, items, outline, promise, reported, step, table},
};

const EVERY_MS: u64 = 250;

fn outage(keys: &str) -> Outage {
    let spec = "[[outage]]; name = 'o'; watch.get = '/'; disturb.post = '/'; disturb.undo.delete = '/'; every = '250ms'";
    let Promise::Outage(outage) = promise(&format!("{spec}; patience = '8s'; {keys}")) else {
        panic!("not an outage")
    };
    Outage::clone(&outage)
}

/// The answers in `cell`, where `3 x 503` is three of them, and after those the last for ever.
fn answers(cell: &str) -> impl Iterator<Item = &str> {
    let repeated = |item| {
        let (count, answer) = str::split_once(item, " x ").unwrap_or(("1", item));
        vec![answer; count.parse().unwrap()]
    };
    let answers = items(cell).flat_map(repeated).collect_vec();
    let last = std::iter::repeat(answers[answers.len() - 1]);
    answers.into_iter().chain(last)
}

/// Adds the next request of a watch, and gives the time at which it started.
fn request(log: &mut WatchLog, answer: &str) -> u64 {
    let (at_ms, step) = (log.slots.len() as u64 * EVERY_MS, step(answer));
    let extent = if answer.contains("part") {
        RequestExtent::Part
    } else {
        RequestExtent::Whole
    };
    let slot = log.start(at_ms);
    log.finish(slot, step.observation.elapsed, step, extent);
    at_ms
}

fn settle(log: &mut WatchLog, cell: &str) -> Result<(), String> {
    let settled = answers(cell).take(99).find_map(|answer| {
        let now = request(log, answer);
        log.settle(now)
    });
    settled.unwrap()
}

/// A service that starts late, is calm for a second, and once it is disturbed answers as `cell` says.
fn observe<'o>(outage: &'o Outage, during: &str, cell: &str) -> OutageObservations<'o> {
    let mut log = WatchLog::new((!during.is_empty()).then(|| expectation(during)));
    settle(&mut log, "unreachable, 200 {}").unwrap();
    let disturbed_ms = log.slots.len() as u64 * EVERY_MS;
    let hold = disturbed_ms..disturbed_ms + millis(outage.hold);
    let ending = answers(cell).take(99).find_map(|answer| {
        let now = request(&mut log, answer);
        log.ending(now, hold.end, outage.patience)
    });
    let times = OutageTimes {
        signalled_ms: None,
        disturbed_ms,
        hold,
        undone_ms: None,
    };
    OutageObservations::new(outage, log, times, ending.unwrap())
}

fn judged(keys: &str, during: &str, cell: &str) -> ProbeResult {
    reported(observe(&outage(keys), during, cell).judge("o"))
}

#[test]
fn only_a_steady_service_is_disturbed() {
    table(
        "200            | untroubled
         503, 200       | steady
         404            | not steady: it got status 404
         200; expect: 201 | not steady: not status 201
         200, 503       | not steady: with no disturbance
         200 {}, 200 <p> | not steady: text/html
         200 {}, 200 <p>; expect: { contains = 'p' } | untroubled",
        |[cell]| {
            let mut log = WatchLog::new(None);
            match settle(&mut log, cell) {
                Ok(()) if log.is_untroubled() => "untroubled".to_owned(),
                Ok(()) => "steady".to_owned(),
                Err(reason) => format!("not steady: {reason}"),
            }
        },
    );
}

#[test]
fn the_downtime_must_be_seen_to_be_within_max_down() {
    table(
        "4 x 503, 200               | pass: down for 1 s, 4 requests failed
         5 x 503, 200               | fail !max_down: down for 1.25 s, over the 1 s promised
         5 x 200 <p>, 200           | fail !max_down
         200; ms: 1020, 200         | not tested
         200; ms: 1021, 200         | pass: down for 250 ms, 0 requests failed
         503                        | fail !recovers !max_down: did not come back within 8 s
         200                        | not tested: nothing shows that the disturbance arrived
         503, 401                   | fail !recovers ?max_down: signed out
         503, unsent                | not tested: could not be carried out
         # A throttled request shows neither up nor down.
         503, 3 x 429, 200          | pass
         503, 4 x 429, 200          | not tested ?max_down: throttled
         503, 20 x 429, 200         | not tested ?max_down
         503, 21 x 429, 200         | not tested: about the caller
         20 x 503, 429              | not tested: could not see the service come back
         429, 200                   | not tested: about the caller",
        |[cell]| outline(&judged("max_down = '1s'", "", cell)),
    );
    table(
        "max_down = '1s'; hold = '2s' | 12 x 503, 200 | pass: (2 s of it on purpose)
         max_down = '1s'; hold = '2s' | 13 x 503, 200 | fail !max_down: outside the hold
         max_down = '250ms'           | 503, 200      | pass
         max_down = '249ms'; hold = '1s' | 503, 200   | not tested ?max_down: could miss
         max_down = '99s'             | 503           | fail !recovers ?max_down
                                      | 503           | fail !recovers",
        |[keys, cell]| outline(&judged(keys, "", cell)),
    );
}

#[test]
fn every_request_that_meets_the_service_down_must_get_during() {
    table(
        "503 | 503, 503, 200            | pass
         503 | 503, 429, 200            | pass
         429 | 429, 200                 | pass
         503 | 200; ms: 3000, 200       | pass
         503 | 503, 500, 500; part, 200 | fail !during: 1 of 3 requests while down broke `during`: the first got
         503 | timeout; ms: 3000, 200   | fail !during: hung for 3 s
         503 | 500; part; ms: 1020, 200 | not tested ?during
         503 | 503, 500; part, 200      | not tested ?during: 1 of 2 requests
         503 | 500, 401                 | fail !recovers !during
         503 | 503, 401                 | fail !recovers
         { within = '500ms' } | unreachable, 200   | pass
         { within = '500ms' } | 200; ms: 501, 200  | fail !during: hung",
        |[during, cell]| outline(&judged(&format!("during = {during}"), during, cell)),
    );
}

#[test]
fn another_sign_may_show_what_the_watch_did_not_see() {
    let with = |keys, during, sign| {
        let outage = outage(keys);
        let mut seen = observe(&outage, during, "200");
        seen.signs.push(sign);
        outline(&reported(seen.judge("o")))
    };
    assert!(with("max_down = '1s'", "", Sign::Witness).starts_with("pass ~max_down:"));
    assert!(with("max_down = '1ms'", "", Sign::Target).starts_with("not tested ?max_down:"));
    assert!(with("during = 503", "503", Sign::Target).starts_with("not tested ?during:"));
    assert!(with("max_down = '1s'", "", Sign::RestlessWitness).starts_with("not tested:"));
    let outage = outage("write.post = '/{{ unique }}'; survives.get = '/{{ unique }}'");
    table(
        "200      | 404 | fail !survives
         200      | 200 | not tested
         503, 200 | 200 | pass: all 1 write kept",
        |[cell, found]| {
            let mut seen = observe(&outage, "", cell);
            let audit = seen.writes.insert(WriteAudit::new(b"a", 1));
            audit.add(0, WriteLookup::of(step(found), &Masker::default()));
            audit.add_control(WriteLookup::of(step("404"), &Masker::default()));
            outline(&reported(seen.judge("o")))
        },
    );
}

#[test]
fn an_outage_that_promises_nothing_is_a_measurement() {
    let result = judged("", "", "timeout, dropped, unreachable, 200");
    assert!(result.entries.is_empty());
    assert_eq!(result.measurements[0].value, Some(750.into()));
    let samples = result.outages[0].samples.iter().skip(5).take(5);
    let outcomes = samples.map(|it| it.outcome).join(" ");
    assert_eq!(outcomes, "healthy hung dropped unreachable healthy");
}

#[test]
fn a_bug_keeps_its_exchanges_and_an_open_request_gets_its_time() {
    let outage = outage("");
    let seen = observe(
        &outage,
        "{ status = 503, within = '3s' }",
        "500; line: 7, 503; line: 8, 200",
    );
    assert_eq!(
        seen.exchanges().map(|it| it.line).dedup().collect_vec(),
        [7, 8]
    );
    assert_eq!(seen.watch.grace(), Duration::from_secs(3));
}

/// Requests start every 250 ms, and so many of them before the disturbance.
#[test]
fn a_request_that_is_under_way_must_be_answered() {
    let outage = outage("drains = true");
    table(
        "# Before | the signal's delay | the watch
         1 |      | 200; ms: 900, unreachable, 200                  | pass
         1 |      | dropped; ms: 400, unreachable, 200              | fail !drains: sent 250 ms before
         2 |      | 200; ms: 900, dropped; ms: 400, 200             | fail !drains: sent 250 ms before
         1 |      | dropped; ms: 400, dropped, 200                  | fail !drains: sent 250 ms before
         1 |      | 200; ms: 3000, unreachable, 200                 | pass
         0 |      | dropped; ms: 400, unreachable, 200              | not tested ?drains
         1 |      | 200; ms: 310, unreachable, 200                  | not tested ?drains: no request is known
         1 |      | 200; ms: 311, unreachable, 200                  | pass
         # The signal may have come as late as the first failure, unless its time is known.
         1 |      | 200; ms: 900, dropped; ms: 900, 200             | not tested ?drains
         1 | 100  | 200; ms: 900, dropped; ms: 900, 200             | pass
         1 |      | 200; ms: 300, 200; ms: 900, 503; ms: 300, 200   | pass
         1 |      | 200; ms: 299, 200; ms: 900, 503; ms: 300, 200   | not tested ?drains",
        |[before, delay, cell]| {
            let mut log = WatchLog::new(None);
            settle(&mut log, "200").unwrap();
            let disturbed_ms = (log.slots.len() as u64 + before.parse::<u64>().unwrap()) * EVERY_MS;
            let returned = disturbed_ms + 2000;
            let ending = answers(cell).take(99).find_map(|answer| {
                let now = request(&mut log, answer);
                log.ending(now, returned, outage.patience)
            });
            let times = OutageTimes {
                signalled_ms: delay.parse().ok().map(|delay: u64| disturbed_ms + delay),
                disturbed_ms,
                hold: returned..returned,
                undone_ms: None,
            };
            outline(&reported(OutageObservations::new(&outage, log, times, ending.unwrap()).judge("o")))
        },
    );
}
