use super::*;
use crate::testing::{path, step, table};

#[test]
fn two_readings_are_the_same_by_their_status_and_what_is_picked() {
    table(
        r#"    | 200 a             | 200 a             | same
               | 200 a             | 200 b             | other: changes by itself
               | 404               | 200               | other
               | 404               | 404               | same
           $.n | 200 {"n":1,"t":1} | 200 {"n":1,"t":2} | same
           $.n | 200 {"n":1}       | 200 {}            | other
               | 200               | 500               | unreadable: status 500
               | 200               | 401               | unreadable
               | 200               | timeout           | unreadable
               | 200               | 404; expect: 200  | unreadable
               | 200               | 401; expect: 401  | other
           $.n | 200 {}            | 200 {; cut        | unreadable: cannot look"#,
        |[pick, before, after]| {
            let read = |it| Snapshot::of(&step(it), path(pick).as_ref(), &Masker::default());
            match read(after).map(|after| read(before).unwrap().require_steady(&after)) {
                Ok(Ok(())) => "same".to_owned(),
                Ok(Err(error)) => format!("other: {}", error.reason),
                Err(error) => format!("unreadable: {}", error.reason),
            }
        },
    );
}
