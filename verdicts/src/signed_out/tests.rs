use super::*;
use crate::{
    ClaimKind,
    testing::{flags, outline, promise, reported, step, table},
};

#[test]
fn a_401_that_nobody_foresaw_means_signed_out() {
    let check = "[[check]]; name = 'c'; send.get = '/a'; control.send.get = '/b'";
    table(
        "expect = 200                | 401              | out
         expect = 401                | 401              | out foreseen
         expect = 200; refused = 401 | 401              | out foreseen
         expect = 200                | 401; expect: 401 |
         expect = 200                | 403              |",
        |[keys, answer]| {
            let (promise, step) = (promise(&format!("{check}; {keys}")), step(answer));
            flags([
                ("out", is_signed_out(&step)),
                ("foreseen", is_foreseen(&promise, &step)),
            ])
        },
    );
}

#[test]
fn it_breaks_the_claim_that_it_kept_from_being_tested() {
    let result = |bugs| {
        let mut judgement = Judgement {
            bugs,
            ..Judgement::default()
        };
        judgement.add(ClaimKind::Expect, ClaimVerdict::NotTested(String::new()));
        reported(judgement.signed_out_by_restart(&step("401").exchange))
    };
    assert!(outline(&result(Vec::new())).starts_with("fail !expect: a request that worked"));
    assert_eq!(result(vec![Breach::default()]).breaches.len(), 2);
}
