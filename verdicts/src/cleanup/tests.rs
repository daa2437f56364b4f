use super::*;
use crate::testing::{step, table};

fn undo(text: &str) -> UndoResult {
    let cause = match text {
        "no capture" => Cause::NotSent,
        "stopped" => Cause::WrongAnswer,
        _ => return UndoResult::of(&step(text), Some("application/json"), &Masker::default()),
    };
    StepError::new(cause, text).into()
}

fn described(it: impl std::fmt::Debug) -> String {
    format!("{it:?}").replacen('(', ": ", 1)
}

#[test]
fn a_step_may_have_made_something_unless_it_was_plainly_refused() {
    table(
        "201               | Some: Made
         500               | Some: Crashed
         timeout           | Some: Unanswered
         404; redirects: 1 | Some: Redirected
         404               | None
         unreachable       | None
         unsent            | None",
        |[answer]| described(Existence::of(&step(answer).observation)),
    );
}

#[test]
fn an_undo_is_done_only_by_an_answer_that_shows_it() {
    table(
        "204                                 | Done
         404; expect: 404                    | Done
         500; expect: 500                    | Done
         404                                 | Failed
         200 <p>; expect: { lacks = 'p' }    | Failed
         200 <p>; expect: 404                | Failed
         timeout                             | Unanswered
         429                                 | Unanswered
         500; expect: { lacks = 'x' }        | Unanswered
         200 <p>; expect: { lacks = 'x' }    | Stopped: text/html
         404 <p>; expect: { lacks = 'x' }    | Done
         200 <p>; expect: { contains = 'p' } | Done
         302; location: /login?next=/a       | Failed: sign in first
         302; location: /login?next=/a; expect: 302 | Done
         302; location: /list?next=/b        | Done
         302; location: /list?removed=a      | Done",
        |[answer]| described(undo(answer)),
    );
}

#[test]
fn a_thing_is_proved_gone_only_if_gone_said_no_while_it_was_there() {
    table(
        "# The step | `gone` before | the undo | `gone` after
         made       | 404     | 204        | 200        | Removed
         made       | 404     | 404        | 200        | Removed
         made       | 200     | 204        | 200        | Left: did not say no
         made       | timeout | 204        | 200        | Left: did not say no
         made       | 404     | 204        | 404        | Left: still there
         made       | 404     | 204        | 503        | Postponed
         made       | 404     | 204        | stopped    | Left
         made       | 404     | 401        | 401; expect: 401 | Left: stale token
         made       | 200     | 204        |            | Assumed
         made       | 200     | 403        |            | Left: its undo failed
         made       | 200     | 503        |            | Postponed
         made       | 200     | no capture |            | Left: cannot run
         refused    | 200     | no capture |            | Removed
         crashed    | 200     | no capture |            | Doubtful
         redirected | 200     | no capture |            | Left
         unanswered | 200     | no capture |            | Left
         unanswered | 200     | 404        |            | Removed
         unanswered | 200     | 401        |            | Left
         unanswered | 200     | 503        | 200        | Removed
         unanswered | 200     | 204        | 404        | Left: still there",
        |[existence, before, undone, after]| {
            let existence = serde_json::from_value(existence.into()).unwrap();
            let (control, gone) = (
                GoneControl::of(&undo(before)),
                (!after.is_empty()).then(|| undo(after)),
            );
            described(removal(existence, control, &undo(undone), gone.as_ref()))
        },
    );
}
