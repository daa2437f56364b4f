use fencepost_evidence::{Claim, ClaimResult, ClaimResult::*};

use super::*;

#[test]
fn a_saved_pass_stays_one_only_with_its_proof() {
    let rechecked = |result, said_no, claims: &[ClaimResult]| {
        let mut entry = Tested::default();
        (entry.result, entry.control.said_no) = (result, said_no);
        for result in claims {
            entry.claims.push_mut(Claim::default()).result = *result;
        }
        let mut reports = [Report::default()];
        reports[0].tested.push(entry);
        recheck(&mut reports);
        assert_eq!(reports[0].counts, Counts::of(&reports[0].tested));
        reports[0].tested[0].result
    };
    for claims in [&[][..], &[Proved, Assumed]] {
        assert_eq!(rechecked(Verdict::Pass, true, claims), Verdict::Pass);
        assert_eq!(rechecked(Verdict::Pass, false, claims), Verdict::NotTested);
        assert_eq!(rechecked(Verdict::Fail, false, claims), Verdict::Fail);
    }
    for claims in [&[Assumed][..], &[Proved, NotTested], &[Proved, Broken]] {
        assert_eq!(rechecked(Verdict::Pass, true, claims), Verdict::NotTested);
    }
}
