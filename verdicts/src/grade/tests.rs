use fencepost_evidence::{Bound, Masker, RelayedRequest, Verdict};
use rust_decimal::Decimal;

use super::{transcript::Reaction, *};
use crate::testing::{step, table};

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
        "size 3 × 4: pass",
        "the limit must fail. ... ok",
        "may fail ... ok",
        "PASS: too long: fail",
        "at: pass\nreply: 'fail'",
        "reply: 'fail'",
        "reply: 'fail'\nkey: 'ok'\nat: pass",
        "at: pass\nfailed",
        "logins failed: 2",
        "2 failed logins",
        "attempt 2 failed",
        "failed login",
        "requests fail when long",
        "failed: false",
        "0 failed: good",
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
        "× at the limit",
        "at: pass\nabove failed",
        "expected pass, got fail",
        "expected fail: fail",
        "fail ... ok then",
        "at: pass\n[failed: 2]",
        "at: pass\n1 of 2 failed",
        "at: pass\n2 failed in 3s",
        "above: failed because of 201",
        "too long fail",
        "✗ 0 bytes",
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
        (ScriptExit::Code(3), "at pass", Reaction::Noticed),
        (
            ScriptExit::Code(0),
            "at pass\nabove pass",
            Reaction::SaidPass,
        ),
        (
            ScriptExit::Code(0),
            "at pass\nbelow pass",
            Reaction::SaidNothing,
        ),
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
        ("took 1234", "took 1234", "took 1235", false),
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

#[test]
fn a_verdict_at_either_end_of_a_long_line_counts() {
    let value = "a".repeat(2000);
    assert!(!said(&format!("{value} FAIL")).is_success());
    assert!(said(&format!("{value} FAIL {value}")).is_success());
    assert_eq!(said("").reaction(&said("")), Reaction::SaidNothing);
}

/// The feedback and the advice, for runs that are each `EXIT OUTPUT`. The last is that under a fault.
fn feedback(runs: [&str; 3], app: &AppRecord, leftovers: Leftovers) -> String {
    let edge = GradedEdge::new("it", Bound::Max, 2.into(), " items");
    let rubric = Rubric {
        faults: vec![edge.fault(EdgeFlaw::Lax)],
        edges: vec![edge],
        points: CriterionKind::ALL.map(|kind| (kind, Decimal::ONE)).into(),
        ..Rubric::default()
    };
    let [first, second, mut faulty] = runs.map(|run| {
        let (exit, output) = run.split_once(' ').unwrap_or((run, ""));
        let exit = exit.parse().map_or(ScriptExit::Hung, ScriptExit::Code);
        ScriptRun::new(Transcript::of(exit, output), app.clone())
    });
    faulty.app.leftovers = leftovers;
    let mut seen = GradeObservations::new(&rubric);
    (seen.healthy, seen.faulty) = (vec![first, second], vec![(&rubric.faults[0], faulty)]);
    let (grade, entries) = seen.grade(&Masker::default());
    assert!(
        entries
            .iter()
            .all(|it| it.control.said_no == (it.result == Verdict::Pass))
    );
    assert_eq!(seen.outcomes().len(), rubric.criterion_ids().len() / 2);
    let missed = grade
        .criteria
        .iter()
        .filter(|it| it.result != Verdict::Pass);
    let mark = |result| if result == Verdict::Fail { '!' } else { '?' };
    let ids = itertools::join(
        missed
            .clone()
            .map(|it| format!("{}{}", mark(it.result), it.id)),
        " ",
    );
    let lines = missed.flat_map(|it| &it.feedback).chain(&grade.advice);
    format!("{ids}: {}.", itertools::join(lines, " / "))
}

/// What an app records of a sound script that got these statuses.
fn record(statuses: &str) -> AppRecord {
    let request = |status: &str| {
        let mut request = RelayedRequest::default();
        (request.route, request.status) = ("POST /a".to_owned(), status.parse().ok());
        request
    };
    AppRecord {
        requests: statuses.split_whitespace().map(request).collect(),
        sizes: [("it".to_owned(), [1, 2, 3].map(Decimal::from).into())].into(),
        leftovers: Leftovers::None,
        in_use: Leftovers::Found("a user".to_owned()),
        ..AppRecord::default()
    }
}

#[test]
fn feedback_is_true_to_what_the_script_printed() {
    table(
        "0 pass   | 0 pass    | 0 fail | : .
         0 pass   | 0 pass    | 0 pass | !verdicts !faults: the same verdicts whatever
         0 pass   | 0 pass    | 0 pass | !verdicts !faults: and your script still said pass
         0 hello  | 0 hello   | 0 hello | !verdicts !faults: nothing that your script prints
         0        | 0         | 1      | !verdicts: printed nothing
         0 fail   | 0 fail    | 0 pass | !healthy ?faults: reported a fail: fail
         1 oops   | 1 oops    | 0 pass | !healthy ?verdicts ?faults: exit code 1. Its last line: oops
         hung pass | hung pass | 0 fail | !healthy ?verdicts ?faults: did not end within
         0 pass   | 1 pass    | 0 fail | !healthy !stable ?verdicts ?faults: unstable
         0 at pass | 0 below pass | 0 fail | !stable ?verdicts ?faults: unstable",
        |runs| feedback(runs, &record("200"), Leftovers::None),
    );
}

#[test]
fn feedback_is_true_to_what_the_app_got() {
    table(
        "        | 0 pass | none      | ?healthy ?stable !cases ?verdicts ?cleanup ?faults: below (1 item), at (2 items)
                 | 0 pass | all       | ?healthy ?stable ?verdicts ?cleanup ?faults: sent nothing
         400 200 | 0 pass | none      | !cases: it gave 400 to POST /a.
         200     | 0 pass | some      | !cases: it got 1. Only the sizes next to a limit show where it is.
         429     | 0 pass | some      | !cases: show where it is.
         429 429 | 0 pass | some      | !cases: where it is / your script seems to have locked itself out
         429     | 0 fail | all       | !healthy !verdicts ?faults: is a pass / your script seems to have locked
         429     | 0 fail | a budget  | !healthy !verdicts ?faults: is a pass / your script printed the same
         200     | 0 pass | untidy    | : Clean up in a `finally`
         200     | 0 pass | messy     | !cleanup: before it ends.
         200     | 0 pass | two names | : no common prefix",
        |[statuses, run, oddity]| {
            let (mut app, mut leftovers) = (record(statuses), Leftovers::None);
            match oddity {
                "none" => app.sizes.clear(),
                "some" => app.sizes = [("it".to_owned(), [Decimal::ONE].into())].into(),
                "a budget" => app.caller_fields = [("it".to_owned(), String::new())].into(),
                "untidy" => leftovers = app.in_use.clone(),
                "messy" => (leftovers, app.leftovers) = (app.in_use.clone(), app.in_use.clone()),
                "two names" => app.accounts = vec!["ada".to_owned(), "bob".to_owned()],
                _ => {}
            }
            feedback([run, run, "0 fail"], &app, leftovers)
        },
    );
}

#[test]
fn only_a_real_answer_shows_what_is_left() {
    table(
        "200; expect: 200 | None
         200; expect: 404 | Found
         500; expect: 404 | Unknown
         401; expect: 404 | Unknown
         timeout          | Unknown",
        |[answer]| {
            format!("{:?}", Leftovers::of(Ok(step(answer)), &Masker::default()))
                .replacen('(', ": ", 1)
        },
    );
    let has_made = |statuses, sizes: &[u8]| {
        let sizes = [(
            "it".to_owned(),
            sizes.iter().map(|it| Decimal::from(*it)).collect(),
        )]
        .into();
        AppRecord {
            sizes,
            ..record(statuses)
        }
        .has_made_anything()
    };
    assert!(has_made("201", &[]) && has_made("", &[1]) && !has_made("400", &[]));
}
