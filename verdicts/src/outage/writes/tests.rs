use super::*;
use crate::{
    ClaimKind, Judgement,
    testing::{items, outline, reported, step, table},
};

fn lookup(answer: &str) -> WriteLookup {
    WriteLookup::of(step(answer), &Masker::default())
}

fn outlined(audit: &WriteAudit) -> String {
    let mut judgement = Judgement::default();
    judgement.add(ClaimKind::Survives, audit.verdict());
    outline(&reported(judgement))
}

#[test]
fn an_error_is_not_a_loss() {
    table(
        r#"200                                    | Found
           404                                    | Missing
           200 y; expect: { contains = 'x' }      | Missing
           200 y; cut; expect: { contains = 'x' } | Unclear
           500                                    | Unclear
           429                                    | Unclear
           timeout                                | Unclear
           200 {"errors":[{"message":1}]}         | Unclear
           200 {"errors":[{"message":1}]}; expect: { contains = '1' } | Found"#,
        |[answer]| format!("{:?}", lookup(answer)).replace('(', ": "),
    );
}

#[test]
fn every_write_must_be_found_and_one_that_never_happened_must_not() {
    table(
        "# The id of each write, two of which came before the disturbance | their lookups | the control
         ab   | 200, 200           | 404 | pass
         a    | 200                | 404 | pass
         abc  | 200, 404, 404      | 404 | fail !survives: 2 of 3 acknowledged writes lost, from write 2 on
         ab   | 500, 404           | 200 | fail !survives
         abbc | 200, 200, 200, 200 | 404 | fail !survives: 1 of 4 acknowledged writes lost, from write 2 on
         aab  | 200, 200, 200      | 404 | not tested ?survives: in the same way
         ab   | 200, 500           | 404 | not tested ?survives: write 2 could not be looked up
         ab   | 200, 200           | 200 | not tested ?survives: also holds
         ab   | 200, 200           | 500 | not tested ?survives: no clear no
         ab   | 200, 200           |     | not tested ?survives
              |                    | 404 | not tested ?survives",
        |[ids, lookups, control]| {
            let mut audit = WriteAudit::new(ids.as_bytes(), 2);
            items(lookups).enumerate().for_each(|(index, it)| audit.add(index, lookup(it)));
            items(control).for_each(|it| audit.add_control(lookup(it)));
            assert_eq!(audit.first_loss().is_some(), lookups.contains("404"));
            assert_eq!(audit.lost() > 0, outlined(&audit).starts_with("fail"));
            outlined(&audit)
        },
    );
    assert!(!WriteAudit::new(b"aaa", 1).is_sound());
}

#[test]
fn writes_must_go_on_right_up_to_the_disturbance() {
    let is_sound = |ms| {
        let mut audit = WriteAudit::new(b"ab", 2);
        audit.note_lull(Duration::from_millis(ms), "");
        audit.is_sound()
    };
    assert_eq!([0, 500, 501].map(is_sound), [true, true, false]);
}
