use fencepost_evidence::{Bound, Masker, RelayedRequest, Verdict};
use rust_decimal::Decimal;

use super::{transcript::Reaction, *};

fn said(output: &str) -> Transcript {
    Transcript::of(ScriptExit::Code(0), output)
}

#[test]
fn a_healthy_run_in_any_style_reports_no_fail() {
    for output in [
        "below: pass\nat: pass\nabove: pass",
        "4 passed, 0 failed",
        "Passed: 4  Failed: 0",
        "passed=4 failed=0",
        "Tests run: 4, Failures: 0, Errors: 0, Skipped: 0",
        "# pass 4\n# fail 0",
        "ok 1 - a long note should fail",
        "test result: ok. 4 passed; 0 failed; 0 ignored",
        "No failures.",
        "failures: []",
        r#"{"passed": 4, "failed": 0}"#,
        "PASS: the upload failed with 413",
        "✓ fails above the limit",
        "✔ 4 passed  ✘ 0 failed",
        "test_above_fails (__main__.T.test_above_fails) ... ok\nRan 1 test\nOK",
        "above: 422 {\"error\": \"validation failed\"}\nabove: PASS",
        "locked after 10 failed logins: pass",
        "failed login 1: 401\nfailed login 2: 401\nat: pass",
        "attempt 3 failed with 401",
        "above failed as expected",
        "A short title does not fail. ... ok",
        "control, which has to say no: fail",
        "negative control (expected to fail): FAIL",
        "above: expected fail, got fail -> pass",
        "4/4 passed (0 failures)",
    ] {
        assert!(said(output).is_success(), "{output}");
    }
}

#[test]
fn a_fail_in_any_style_is_found() {
    for output in [
        "below fail",
        "at: FAIL",
        "[FAIL] at the limit",
        "✗ 5000 characters",
        "❌ above",
        "not ok 2 - at",
        "3 passed, 1 failed",
        "Failed: 2",
        "FAILED (failures=1)",
        "above failed",
        "below: pass, at: fail, above: pass",
        r#"{"below": "pass", "at": "fail"}"#,
        "passed: false",
        "control: fail",
        "at: fail (expected 201, got 422)",
    ] {
        assert!(!said(output).is_success(), "{output}");
    }
}

#[test]
fn a_fault_is_noticed_by_a_fail_or_by_a_pass_held_back() {
    let healthy = said("at pass\nabove pass");
    for (exit, output, reaction) in [
        (
            ScriptExit::Code(0),
            "at pass\nabove fail",
            Reaction::Noticed,
        ),
        (ScriptExit::Code(0), "at pass", Reaction::Noticed),
        (
            ScriptExit::Code(1),
            "at pass\nabove pass",
            Reaction::Noticed,
        ),
        (
            ScriptExit::Code(0),
            "above pass\nat pass",
            Reaction::SaidPass,
        ),
        (ScriptExit::Code(3), "not tested", Reaction::NotTested),
        (ScriptExit::Hung, "at fail", Reaction::Stopped),
    ] {
        assert_eq!(
            Transcript::of(exit, output).reaction(&healthy),
            reaction,
            "{output}"
        );
    }
}

#[test]
fn only_a_change_in_what_is_always_printed_is_a_verdict() {
    for (first, second, faulty, changes) in [
        ("at True", "at True", "at False", true),
        ("at 201", "at 201", "at 422", true),
        ("took 1.2s", "took 1.2s", "took 1.3s", false),
        ("user abc", "user def", "user ghi", false),
        (
            "starting",
            "starting",
            "starting\nTraceback\nAssertionError",
            false,
        ),
        ("", "", "fail", false),
    ] {
        assert_eq!(
            said(faulty).changes_a_result_of(&[&said(first), &said(second)]),
            changes,
            "{faulty}"
        );
    }
}

#[test]
fn each_flaw_touches_only_its_own_sizes() {
    let touched = |bound, flaw| {
        let edge = GradedEdge::new("it", bound, 3.into(), "");
        Vec::from_iter((1..=5).filter(|size| edge.is_affected(flaw, Decimal::from(*size))))
    };
    assert_eq!(
        EdgeFlaw::ALL.map(|it| touched(Bound::Max, it)),
        [vec![3], vec![4], vec![4, 5], vec![4, 5]]
    );
    assert_eq!(
        EdgeFlaw::ALL.map(|it| touched(Bound::Min, it)),
        [vec![3], vec![2], vec![1, 2], vec![1, 2]]
    );
}

#[test]
fn a_criterion_is_met_only_with_its_control() {
    let edge = GradedEdge::new("it", Bound::Max, 3.into(), "");
    let rubric = Rubric {
        faults: vec![edge.fault(EdgeFlaw::Lax)],
        edges: vec![edge],
        points: CriterionKind::ALL
            .map(|kind| (kind, Decimal::new(15, 1)))
            .into(),
        ..Rubric::default()
    };
    let sound = AppRecord {
        requests: vec![RelayedRequest::default()],
        sizes: [("it".to_owned(), [2, 3, 4].map(Decimal::from).into())].into(),
        leftovers: Leftovers::None,
        in_use: Leftovers::Found("a user".to_owned()),
        ..AppRecord::default()
    };
    let missed = |app: &AppRecord, healthy: &str, faulty: &str| {
        let (mut seen, run) = (GradeObservations::new(&rubric), |output| {
            ScriptRun::new(said(output), app.clone())
        });
        (seen.healthy, seen.faulty) = (
            vec![run(healthy), run(healthy)],
            vec![(&rubric.faults[0], run(faulty))],
        );
        let (grade, _) = seen.grade(&Masker::default());
        let missed = grade
            .criteria
            .iter()
            .filter(|it| it.result != Verdict::Pass);
        format!(
            "{} {}",
            grade.score,
            itertools::join(missed.map(|it| &it.id), " ")
        )
    };
    assert_eq!(missed(&sound, "pass", "fail"), "9 ");
    assert_eq!(missed(&sound, "pass", "pass"), "6 verdicts faults");
    assert_eq!(
        missed(&sound, "fail", "fail"),
        "4.5 healthy verdicts faults"
    );
    let blind = AppRecord {
        in_use: Leftovers::None,
        ..sound
    };
    assert_eq!(missed(&blind, "pass", "fail"), "7.5 cleanup");
    assert!(missed(&AppRecord::default(), "pass", "fail").starts_with("0 "));
}
