use fencepost_specs::Promise;

use super::*;
use crate::testing::{flags, outline, promise, reported, step, table};

fn alike(keys: &str) -> Alike {
    let spec = "[[alike]]; name = 'a'; a.get = '/a'; b.get = '/b'; control.get = '/c'";
    let Promise::Alike(alike) = promise(&format!("{spec}; tolerance = '10ms'; {keys}")) else {
        panic!("not an alike")
    };
    Alike::clone(&alike)
}

/// Up to 20 rounds. Each side gives its answers, which are parted by ` / `, in turn.
fn observe<'a>(alike: &'a Alike, [a, b, control]: [&str; 3]) -> AlikeObservations<'a> {
    let [mut a, mut b] = [a, b].map(|it| it.split(" / ").cycle().map(step));
    let mut both = || (a.next().unwrap(), b.next().unwrap());
    let mut seen = AlikeObservations::new(alike);
    for _ in 0..20 {
        if seen.is_open() {
            let (a, b) = both();
            let mut round = Round::new(a, b);
            round.again = round.needs_second_look(alike).then(&mut both);
            round.control = seen.needs_control().then(|| step(control));
            seen.add(&round, &Masker::default());
        }
    }
    seen
}

fn outlined(answers: [&str; 3]) -> String {
    outline(&reported(observe(&alike(""), answers).judge()))
}

#[test]
fn the_answers_must_agree_where_that_of_the_control_does_not() {
    table(
        "200          | 200          | 400 | pass ~differ
         200          | 404          | 400 | fail !answers: the status
         200 a        | 200 b        | 400 | fail !answers: the body
         200; x: 1    | 200          | 400 | fail !answers: the header x
         200          | 200 / 404    | 400 | fail !answers
         200 a        | 200 b / 200 c | 400 | fail !answers
         200 a        | 200 b / 429  | 400 | not tested: run it again
         200          | 404          | 200 | fail !answers
         200          | 200          | 200 | not tested: cannot be told from
         200          | 200          | 500 | not tested: the control crashed
         200          | 200          | 500; expect: 500 | pass ~differ
         404          | 404          | 400 | not tested: neither
         200          | 429          | 400 | not tested: `b` got status 429
         200          | 200; expect: 201 | 400 | not tested: did not meet
         # What differs between two answers to one request says nothing.
         200 a / 200 b | 200 c       | 400 | not tested: list it in `ignore`
         200; x: 1 / 200 | 200       | 400 | pass ~differ
         200          | 200; x: 1 / 200 | 400 | pass ~differ
         200; x: 1 / 200 | 200       | 200 | not tested: cannot be told from
         200; x: 1 / 429 | 200       | 400 | not tested: run it again
         # A passing 502 is no leak, and a steady one is.
         200 a        | 502 b / 200 a | 400 | not tested: run it again
         502          | 200          | 400 | fail !answers",
        outlined,
    );
}

#[test]
fn timing_passes_only_with_the_power_to_see_a_gap() {
    table(
        "200; ms: 15             | 200; ms: 5  | 400 | pass ~differ: 10.0 ms apart
         200; ms: 5              | 200; ms: 15 | 400 | pass ~differ
         200; ms: 16             | 200; ms: 5  | 400 | fail !timing ~differ: `a` takes 11 ms longer
         200; ms: 5              | 200; ms: 16 | 400 | fail !timing ~differ: `b` takes 11 ms longer
         200; ms: 0 / 200; ms: 80 | 200; ms: 40 | 400 | pass ~differ + not tested ?timing: the noise
         200                     | 200 / 429   | 400 | pass ~differ + not tested ?timing: after 1 samples",
        outlined,
    );
}

#[test]
fn an_ignore_that_matches_every_key_leaves_nothing_to_test() {
    table(
        "$    | not tested
         $.*  | not tested
         $..* | not tested
         $.id | pass ~differ",
        |[path]| {
            let alike = alike(&format!("ignore = ['{path}']"));
            outline(&reported(observe(&alike, ["200", "200", "400"]).judge()))
        },
    );
}

#[test]
fn it_tells_the_probe_what_to_send_next() {
    let alike = alike("");
    table(
        "200                      | 200         | 400 | open
         200; ms: 0 / 200; ms: 80 | 200; ms: 40 | 400 | open noisy
         200                      | 404         | 200 | noisy control",
        |answers| {
            let seen = observe(&alike, answers);
            flags([
                ("open", seen.is_open()),
                ("noisy", seen.is_noisy()),
                ("control", seen.needs_control()),
            ])
        },
    );
    table(
        "200 a | 200 b | true
         200 a | 200 a | false
         200 a | 404 b | false
         404 a | 404 b | false",
        |[a, b]| {
            Round::new(step(a), step(b))
                .needs_second_look(&alike)
                .to_string()
        },
    );
    assert_eq!(
        observe(&alike, ["200", "404; line: 7", "400"]).exchange(),
        Some(7)
    );
}
