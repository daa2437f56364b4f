use super::*;
use crate::{
    limit::testing::{limit, recipe},
    testing::{flags, items, step, table},
};

/// The answers to the value, to it with its last character changed, and perhaps with its first.
fn trial(cell: &str) -> WorksTrial {
    let mut replies = cell.split(" / ").map(|it| WorksReply::from(Ok(&step(it))));
    let mut trial = WorksTrial::new(
        recipe("9"),
        replies.next().unwrap(),
        replies.next().unwrap(),
    );
    trial.first_changed = replies.next();
    trial
}

#[test]
fn a_value_must_work_and_its_last_character_must_count() {
    table(
        "200 / 401, 200 / 401       | pass
         200 / 2                    | pass
         200 / 401, 200 / 200 / 401 | fail: also works with its last character changed
         200 / 401, 200 / 200 / 200 | not tested: whatever the value was
         200 / 401, 200 / 200       | not tested: whatever the value was
         200 / 401, 401 / 401       | fail: was accepted, and does not work
         200 / 401, 500 / 401       | fail: was accepted, and does not work
         200 / 401, 503 / 401       | not tested: check that step
         200 / 401, 429 / 401       | not tested: check that step
         401 / 401                  | not tested: check that step
         200 / 500                  | not tested: changed, `works` got
         200 / 429                  | not tested: changed, `works` got",
        |[trials]| {
            let verdict = verdict(
                &limit("max = 9"),
                &Vec::from_iter(items(trials).map(trial)),
                None,
            );
            let (result, note) = verdict.as_case("");
            format!("{result}: {note}")
        },
    );
    table(
        "200 / 401       | holds
         401 / 401       |
         200 / 200 / 401 | cut
         401 / 200 / 401 |
         200 / 500 / 401 |",
        |[cell]| {
            flags([
                ("holds", trial(cell).holds()),
                ("cut", trial(cell).is_cut()),
            ])
        },
    );
}
