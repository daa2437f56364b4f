use super::{Direction::*, Topic::*, *};
use crate::{
    Declared,
    Verdict::{Fail, NotTested, Pass},
    samples::report,
};

fn changes(before: Report, after: Report) -> Vec<(Topic, Direction)> {
    let changes = Comparison::of(&[before], &[after]).changes;
    changes.iter().map(|it| (it.topic, it.direction)).collect()
}

#[test]
fn every_pair_of_verdicts_has_its_direction() {
    let table = [
        (Some(Pass), Some(Pass), None),
        (Some(Pass), Some(Fail), Some((NewBug, Worse))),
        (None, Some(Fail), Some((NewBug, Worse))),
        (Some(Fail), Some(Pass), Some((Fixed, Better))),
        (Some(Fail), Some(Fail), Some((StillFailing, Neutral))),
        (Some(Fail), Some(NotTested), Some((NoLongerTested, Worse))),
        (Some(Fail), None, Some((NoLongerTested, Worse))),
        (Some(Pass), None, Some((NoLongerTested, Worse))),
        (Some(NotTested), Some(Pass), Some((NewlyTested, Better))),
        (Some(NotTested), None, None),
    ];
    for (was, is, expected) in table {
        let [before, after] = [was, is].map(|it| report(it.map(|it| ("a", it)).as_slice()));
        let expected = Vec::from_iter(expected);
        assert_eq!(changes(before, after), expected, "{was:?} to {is:?}");
    }
}

#[test]
fn an_edge_is_worse_the_farther_it_is_from_its_bound() {
    let with_edge = |edge: Option<u64>| {
        let mut report = report(&[("a", Fail)]);
        report.tested[0].edge = edge.map(Number::from);
        report.tested[0].declared = Some(Declared {
            max: Some(100.into()),
            ..Declared::default()
        });
        report
    };
    for (was, is, direction) in [
        (Some(99), Some(50), Worse),
        (Some(101), Some(200), Worse),
        (Some(101), None, Worse),
        (Some(50), Some(99), Better),
        (Some(99), Some(101), Neutral),
    ] {
        let found = changes(with_edge(was), with_edge(is));
        assert_eq!(found[0], (MovedEdge, direction), "{was:?} to {is:?}");
    }
}

/// A report whose one probe failed, with one case.
fn with_case(name: &str, result: CaseResult) -> Report {
    let mut report = report(&[("a", Fail)]);
    report.tested[0].cases.push(Case {
        case: name.to_owned(),
        result,
        bound: None,
        size: None,
        note: String::new(),
    });
    report
}

#[test]
fn a_second_bug_does_not_hide_behind_the_first() {
    for (was, is) in [("far", "far"), ("sec-run1", "sec-run2")] {
        let after = || with_case(is, CaseResult::Fail);
        let found = changes(with_case(was, CaseResult::Pass), after());
        assert_eq!(found, [(NewBug, Worse)]);
        let found = changes(with_case(was, CaseResult::Fail), after());
        assert_eq!(found, [(StillFailing, Neutral)]);
    }
}

#[test]
fn a_crash_past_a_bound_that_holds_is_worse_the_sooner_it_comes() {
    let failing = |case, edge: u64| {
        let mut report = with_case(case, CaseResult::Fail);
        report.tested[0].edge = Some(edge.into());
        report.tested[0].declared = Some(Declared {
            max: Some(100.into()),
            ..Declared::default()
        });
        report
    };
    for (before, direction) in [
        (failing("far", 3000), Worse),
        (failing("far", 150), Better),
        (failing("above", 101), Neutral),
    ] {
        assert_eq!(
            changes(before, failing("far", 250))[0],
            (MovedEdge, direction)
        );
    }
}

#[test]
fn downtime_counts_only_past_the_noise_and_the_hold() {
    let down = |down_ms, hold_ms| Report {
        outages: vec![Outage {
            down_ms,
            hold_ms,
            ..Outage::default()
        }],
        ..report(&[])
    };
    for (after, direction) in [
        (down(2500, 0), Neutral),
        (down(2501, 0), Worse),
        (down(1499, 0), Better),
        (down(9100, 7000), Neutral),
    ] {
        let found = changes(down(2000, 0), after);
        assert_eq!(found, [(ChangedDowntime, direction)]);
    }
}

#[test]
fn an_unfinished_run_or_a_lost_tester_is_worse() {
    let before = report(&[("a", Pass)]);
    let unfinished = Report {
        complete: false,
        ..before.clone()
    };
    assert_eq!(
        changes(before.clone(), unfinished),
        [(NoLongerTested, Worse)]
    );
    assert_eq!(Comparison::of(&[before], &[]).count(Worse), 1);
}

#[test]
fn a_variant_that_is_no_longer_tried_is_not_fixed() {
    let limit = |verdict, case, result| {
        let mut report = with_case(case, result);
        report.tested[0].result = verdict;
        report.tested[0].declared = Some(Declared::default());
        report
    };
    let failed = || limit(Fail, "wide at", CaseResult::Fail);
    let passed = || limit(Pass, "wide above", CaseResult::Pass);
    let skipped = || limit(Pass, "wide", CaseResult::NotApplicable);
    assert_eq!(changes(failed(), passed()), [(Fixed, Better)]);
    assert_eq!(changes(failed(), skipped()), [(NoLongerTested, Worse)]);
    assert_eq!(changes(passed(), skipped()), [(NoLongerTested, Worse)]);
    assert_eq!(changes(skipped(), passed()), []);
}
