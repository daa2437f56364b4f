use itertools::iproduct;

use super::{TestResult::*, *};

fn verdicts() -> [ClaimVerdict; 4] {
    [
        decide(
            TestResult::clone,
            [&Yes],
            ControlEvidence::Observed(&No("no".into())),
        )
        .or_not_tested(),
        ClaimVerdict::Assumed(Assumption::RightPage),
        ClaimVerdict::NotTested("gap".to_owned()),
        ClaimVerdict::Broken(Box::default()),
    ]
}

#[test]
fn a_proof_takes_a_yes_to_every_case_and_a_no_to_the_control() {
    let results = [Yes, No("no".to_owned()), Unknown("unknown".to_owned())];
    let [yes, no, _] = &results;
    let lists = iproduct!(&results, &results, &results, 0..=3);
    for ((a, b, c, count), control) in iproduct!(lists, &results) {
        let cases = &[a, b, c][..count];
        let decision = decide(
            TestResult::clone,
            cases.to_vec(),
            ControlEvidence::Observed(control),
        );
        let held = count > 0 && cases.iter().all(|case| *case == yes);
        assert_eq!(decision.cases_held(), held, "{cases:?}");
        let verdict = decision.or_broken(|_, _| Breach::default());
        let is_broken = matches!(verdict, ClaimVerdict::Broken(_));
        assert_eq!(
            verdict.is_proved(),
            held && control == no,
            "{cases:?} {control:?}"
        );
        assert_eq!(is_broken, cases.contains(&no), "{cases:?}");
    }
}

#[test]
fn a_claim_can_rest_only_on_a_proved_one() {
    let rests_on =
        |other| decide(TestResult::clone, [&Yes], ControlEvidence::RestsOn(other)).or_not_tested();
    let others = verdicts();
    let [proved, assumed, not_tested, broken] = others.each_ref().map(rests_on);
    assert!(matches!(proved, ClaimVerdict::Proved(proof) if proof.said_no() == "no"));
    assert_eq!(not_tested, others[2]);
    assert!(!assumed.is_proved() && !broken.is_proved());
}

#[test]
fn a_refuted_claim_about_the_probe_blames_nobody() {
    let no = No("no".to_owned());
    let verdict = decide(TestResult::clone, [&no], ControlEvidence::Observed(&no)).or_not_tested();
    assert_eq!(verdict, ClaimVerdict::NotTested("no".to_owned()));
}

#[test]
fn verdicts_rank_from_proved_to_broken() {
    let ranked = verdicts().into_iter().enumerate();
    for ((rank, verdict), (other_rank, other)) in iproduct!(ranked.clone(), ranked) {
        assert_eq!(verdict.is_worse_than(&other), rank > other_rank);
    }
}
