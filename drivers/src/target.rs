//! The driver of `target` steps.

use std::time::{Duration, Instant};

use fencepost_evidence::{Observation, Outcome, Sent};
use fencepost_specs::Operation;

use crate::{Change, Changes, StartedTarget};

/// How often, and how far apart, the port of a target that has ended is checked.
const CHECKS: usize = 200;
const PAUSE: Duration = Duration::from_millis(10);

/// As with a container, a start is done once the process exists: the rest is the app's own time.
pub(crate) async fn perform(
    operation: Operation,
    target: Option<&StartedTarget>,
    changes: &Changes,
) -> Observation {
    let sent = Sent::action(format!("{} the target", operation.name()));
    let Some(target) = target else {
        let reason =
            "fencepost did not start this target; that takes `start` in [target], and no --url";
        return Observation::not_sent(sent, reason);
    };
    let started = Instant::now();
    let mut changed = None;
    if operation != Operation::Start && target.is_running() {
        changes.borrow_mut().push(Change::Target);
        changed = Some(Change::Target);
        end(target, operation).await;
    }
    if matches!(operation, Operation::Start | Operation::Restart) && !target.is_running() {
        if let Err(reason) = target.start().await {
            return Observation::new(sent, Outcome::NotSent(reason), started.elapsed());
        }
        changes.borrow_mut().push(Change::Target);
        changed = Some(Change::Target);
    }
    Observation::new(sent, Change::answer(changed.as_slice()), started.elapsed())
}

async fn end(target: &StartedTarget, operation: Operation) {
    match operation {
        Operation::Kill => target.kill().await,
        _ => target.stop().await,
    }
    // Its children may hold the port a moment longer.
    for _ in 0..CHECKS {
        if target.listening_address().await.is_none() {
            break;
        }
        tokio::time::sleep(PAUSE).await;
    }
}
