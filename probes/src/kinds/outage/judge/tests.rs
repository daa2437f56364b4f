use fencepost_evidence::CaseResult;
use proptest::{option, prelude::*, test_runner::RngSeed};

use super::*;
use crate::judge::tests::reply;

fn result(account: &Account) -> Option<CaseResult> {
    match account.judge() {
        Judgement::Tested(entry) => Some(entry.conclusion.result()),
        Judgement::Unnoticed(_) | Judgement::Measured(_) => None,
    }
}

prop_compose! {
    fn account()(
        down_ms in prop_oneof![Just(0), 1..5000_u64], held in 0..=2_u64, gave_up: bool, witness: bool,
        max_down in option::of(0..5000_u64), kept in option::of(0..2_u64),
        writes in option::of((0..2_usize, any::<bool>())),
    ) -> Account {
        Account {
            cost: Cost { failed: down_ms.div_ceil(250), down_ms, held_ms: down_ms * held / 2, longest_stall_ms: 1 },
            ending: if gave_up && down_ms > 0 { Ending::GaveUp } else { Ending::Recovered },
            max_down: max_down.map(Duration::from_millis),
            during: kept.map(|kept| (Expectation::statuses([503..=503]), Tally { kept, ..Tally::default() })),
            writes: writes.map(|(lost, doubted)| Audit {
                lost: vec![1; lost],
                doubt: doubted.then(String::new),
                ..Audit::default()
            }),
            signs: witness.then_some(Sign::Witness).into_iter().collect(),
            ..Account::default()
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), cases: 2000, ..ProptestConfig::default() })]

    #[test]
    fn it_fails_exactly_when_a_promise_is_broken(account in account()) {
        let is_broken = account.ending == Ending::GaveUp
            || account.max_down.is_some_and(|most| account.cost.unheld_ms() > millis(most))
            || account.writes.as_ref().is_some_and(|audit| !audit.lost.is_empty());
        prop_assert_eq!(result(&account) == Some(CaseResult::Fail), is_broken);
    }

    #[test]
    fn a_pass_needs_a_sign_and_a_promise_that_was_put_to_the_test(account in account()) {
        if result(&account) == Some(CaseResult::Pass) {
            prop_assert!(account.cost.down_ms > 0 || !account.signs.is_empty());
            prop_assert!(account.max_down.is_some() || account.during.is_some() || account.writes.is_some());
            prop_assert!(account.during.is_none_or(|(_, tally)| tally.kept > 0));
            prop_assert!(account.writes.is_none_or(|audit| audit.doubt.is_none()));
        }
    }
}

/// A second's outage, of which `held_ms` lay in a hold.
fn outage(held_ms: u64) -> Account {
    Account {
        cost: Cost {
            failed: 4,
            down_ms: 1000,
            held_ms,
            longest_stall_ms: 7,
        },
        every: Duration::from_millis(250),
        ..Account::default()
    }
}

fn entry(account: &Account) -> Entry {
    match account.judge() {
        Judgement::Tested(entry) => *entry,
        other => panic!("{other:?}"),
    }
}

/// The result and note of the last promise in `account`.
fn last_case(account: &Account) -> String {
    let case = entry(account).cases.pop().unwrap();
    format!("{}: {}", case.result, case.note)
}

#[test]
fn downtime_passes_up_to_its_limit_if_the_watch_could_have_seen_more() {
    let of = |held_ms, most_ms, ending| {
        last_case(&Account {
            max_down: Some(Duration::from_millis(most_ms)),
            ending,
            ..outage(held_ms)
        })
    };
    let back = Ending::Recovered;
    assert_eq!(of(0, 1000, back), "pass: down for 1 s, within 1 s");
    assert_eq!(
        of(0, 999, back),
        "fail: down for 1 s, over the 999 ms promised"
    );
    assert_eq!(
        of(900, 250, back),
        "pass: down for 100 ms outside the hold, within 250 ms"
    );
    assert!(of(900, 249, back).starts_with("not tested: a watch every 250 ms could miss"));
    assert!(of(0, 1250, Ending::GaveUp).starts_with("not tested: the watch ended"));
}

#[test]
fn during_passes_only_if_each_request_was_seen_to_keep_it() {
    let of = |kept, unknown, breach: Option<Conduct>| {
        let tally = Tally {
            kept,
            broken: breach.map_or(0, |_| 3),
            unknown,
            breach: breach.map(|conduct| (conduct, exchange())),
        };
        last_case(&Account {
            during: Some((Expectation::statuses([503..=503]), tally)),
            ..outage(0)
        })
    };
    assert!(of(1, 0, None).starts_with("pass: 1 request while down got"));
    assert!(of(5, 1, None).starts_with("not tested: 1 of 6 requests"));
    assert_eq!(
        of(5, 2, Some(Conduct::Hung)),
        "fail: 3 of 10 requests while down broke `during`: the first hung for 2.51 s"
    );
}

fn exchange() -> Exchange {
    Exchange {
        ms: 2519.0,
        ..Exchange::of(&reply(500, ""), "", "", &mut Default::default())
    }
}

#[test]
fn with_no_promise_the_figures_say_what_the_watch_saw() {
    let of = |cost, signs| match (Account {
        cost,
        signs,
        ..outage(0)
    })
    .judge()
    {
        Judgement::Measured(figures) => figures,
        other => panic!("{other:?}"),
    };
    let cost = |failed, down_ms| Cost {
        failed,
        down_ms,
        ..Cost::default()
    };
    assert_eq!(
        of(outage(600).cost, vec![]),
        "down for 1 s (600 ms of it held), 4 requests failed, longest stall 7 ms"
    );
    assert!(of(cost(1, 0), vec![]).starts_with("down for 0 ms, 1 request failed"));
    assert!(of(cost(0, 9), vec![]).starts_with("down for 9 ms, 0 requests failed"));
    let database = || Sign::Changed(Change::Container("db".to_owned()));
    assert!(of(cost(0, 0), vec![database()]).ends_with("only if the app uses that container (db)"));
    assert_eq!(
        of(cost(0, 0), vec![database(), Sign::Witness]),
        "a watch every 250 ms saw nothing of it, longest stall 0 ms"
    );
}

#[test]
fn the_control_of_writes_is_a_lookup_that_said_no() {
    let control = |lost, objections| {
        let writes = Some(Audit {
            lost,
            objections,
            ..Audit::default()
        });
        entry(&Account {
            writes,
            ..outage(0)
        })
        .control
    };
    assert!(!control(vec![], vec![]).said_no);
    assert!(control(vec![], vec!["status 200".to_owned()]).said_no);
    let lost = control(vec![1], vec![]);
    assert!(lost.said_no);
    assert_eq!(
        lost.clauses,
        ["4 requests of the watch failed", "writes were lost"]
    );
}
