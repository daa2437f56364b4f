use fencepost_specs::LoadOptions;

use super::*;
use crate::{
    proof::{self, TestResult, decide},
    testing::{outline, probe, reported as result, table},
};

/// The claims in `cell` are marked as in [`outline`].
fn judgement(cell: &str) -> Judgement {
    let mut judgement = Judgement::default();
    for word in cell.split_whitespace() {
        let id = word.trim_start_matches(['!', '?', '~']);
        let is_true = |it: &bool| TestResult::of(*it, || "said no".to_owned());
        let verdict = match &word[..1] {
            "!" => ClaimVerdict::Broken(Box::new(breach(&format!("{id} broke")))),
            "?" => ClaimVerdict::NotTested(format!("{id} had a gap")),
            "~" => ClaimVerdict::Assumed(Assumption::RightPage),
            _ => decide(is_true, [&true], proof::ControlEvidence::Observed(&false)).or_not_tested(),
        };
        let kind = ClaimKind::ALL.iter().find(|it| it.id() == id).unwrap();
        judgement.add(*kind, verdict);
    }
    judgement
}

fn breach(summary: &str) -> Breach {
    Breach {
        summary: summary.to_owned(),
        ..Breach::default()
    }
}

#[test]
fn a_pass_needs_a_proof_and_no_gap() {
    table(
        "good max        | pass
         good ~page      | pass ~page
                         | not tested: no claim was proved
         ~page           | not tested ~page
         good ?max       | not tested ?max: max had a gap
         ?good !max !min | fail ?good !max !min: max broke; min broke
         # An assumption serves only its own claim.
         good ~max       | not tested ?max",
        |[claims]| outline(&result(judgement(claims))),
    );
}

#[test]
fn a_probe_that_stopped_or_has_a_failed_case_does_not_pass() {
    let mut stopped = judgement("good");
    stopped.stopped = Some("why".to_owned());
    assert_eq!(outline(&result(stopped)), "not tested: why");
    for case_result in [CaseResult::Fail, CaseResult::NotTested] {
        let mut judgement = judgement("good");
        judgement.cases.push(case("at", case_result, "why"));
        assert_eq!(outline(&result(judgement)), "not tested: why");
    }
}

#[test]
fn the_control_of_an_entry_is_its_first_proof() {
    let control = |claims| result(judgement(claims)).entries.remove(0).control;
    assert!(control("?max good").said_no && !control("?max ~page").said_no);
    assert_eq!(control("?max good").note, "said no");
}

#[test]
fn a_strict_run_assumes_only_what_the_probe_lists() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("spec.toml");
    table(
        "false | []           | pass ~page
         true  | []           | not tested ?page: assume = [\"page\"]
         true  | ['spelling'] | not tested ?page
         true  | ['page']     | pass ~page",
        |[strict, assume]| {
            let spec = format!(
                "strict = {strict}\ntarget.url = 'http://127.0.0.1:1'\n[[check]]\nname = 'c'\n\
                 send.get = '/a'\ncontrol.send.get = '/b'\nexpect.lacks = 'x'\nassume = {assume}"
            );
            std::fs::write(&path, spec).unwrap();
            let specs = fencepost_specs::load(std::slice::from_ref(&path), &LoadOptions::default());
            let assumptions = specs.unwrap()[0].probes[0].assumptions().clone();
            outline(&judgement("expect ~page").result(&Tested::default(), &assumptions))
        },
    );
}

#[test]
fn a_claim_that_nobody_judged_is_not_tested() {
    let spec = "[[budget]]; name = 'b'; max = 3; send.post = '/'";
    table(
        "                     | locks allows   | pass
                              | locks          | not tested ?allows: ended before
                              | !locks ?allows | fail ?allows !locks
         send.undo.post = '/' | allows locks   | pass ~undo
         send.undo.post = '/' |                | not tested ?allows ?locks ?undo",
        |[keys, claims]| {
            let (prelude, promise) = probe(&format!("{spec}; {keys}"));
            outline(&result(judgement(claims).covering(&prelude, &promise)))
        },
    );
}

#[test]
fn bugs_are_filed_only_while_a_claim_is_broken() {
    let mut broken = judgement("good !max");
    broken.bugs = vec![breach("one"), breach("two")];
    let mut excused = broken.clone();
    excused.excuse("it restarted");
    assert!(broken.is_broken() && !excused.is_broken());
    let [broken, excused] = [broken, excused].map(result);
    assert_eq!(outline(&broken), "fail !max: one, and 1 more");
    assert!(outline(&excused).starts_with("not tested ?max: it restarted"));
    assert_eq!((broken.breaches.len(), excused.breaches.len()), (2, 0));
}

#[test]
fn a_postponed_claim_is_an_entry_of_its_own() {
    let mut judgement = judgement("locks ?resets");
    judgement.postponed = Some(ClaimKind::Resets);
    let blank = Tested {
        what: "login".to_owned(),
        ..Tested::default()
    };
    let result = judgement.result(&blank, &Assumptions::default());
    assert_eq!(
        outline(&result),
        "pass + not tested ?resets: ; resets had a gap"
    );
    assert_eq!(result.entries[1].what, "login (resets)");
}

#[test]
fn it_has_held_only_if_nothing_is_open() {
    let with = |verdict, stopped: Option<&str>| {
        let mut judgement = Judgement {
            stopped: stopped.map(str::to_owned),
            ..Judgement::default()
        };
        judgement.add(ClaimKind::Differ, verdict);
        judgement.has_held()
    };
    let assumed = || ClaimVerdict::Assumed(Assumption::DifferentSubjects);
    assert!(with(assumed(), None) && !with(assumed(), Some("stopped")));
    assert!(!with(ClaimVerdict::NotTested(String::new()), None));
}
