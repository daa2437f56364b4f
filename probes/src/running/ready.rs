//! Waits until a target that fencepost started is up.

use std::time::Duration;

use fencepost_drivers::StartedTarget;
use fencepost_evidence::{Observation, Outcome, Silence};
use fencepost_specs::{Action, Operation};

use super::{
    case::{CaseRun, Duty},
    runner::Runner,
    steps::{Polling, StepOptions},
};

/// How long a target gets to come up, unless `ready` has an `until`.
const PATIENCE: Duration = Duration::from_secs(60);
const PAUSE: Duration = Duration::from_millis(20);

impl CaseRun<'_> {
    /// Holds up a step that has started the target until that is ready, unless a watch is timing it.
    pub(super) async fn await_started_target(
        &self,
        action: &Action,
        observation: &mut Observation,
    ) {
        let runner = self.runner;
        if matches!(
            action,
            Action::Target(Operation::Start | Operation::Restart)
        ) && observation.answer().is_some()
            && !runner.shared.services.are_watched()
            && let Some(target) = runner.drivers.target()
            && let Err(reason) = is_up(&target, runner, self.duty).await
        {
            observation.outcome = Outcome::NoAnswer(Silence::Broken, reason);
        }
    }
}

pub(super) async fn is_up(
    target: &StartedTarget,
    runner: &Runner<'_>,
    duty: Duty,
) -> Result<(), String> {
    tokio::select! {
        up = comes_up(target, runner, duty) => up,
        reason = ends(target, runner) => Err(reason),
    }
}

async fn comes_up(target: &StartedTarget, runner: &Runner<'_>, duty: Duty) -> Result<(), String> {
    let setting = &runner.setting;
    let (Some(ready), Some(start)) = (setting.ready(), &setting.start) else {
        let listening = async {
            while !target.is_listening().await {
                tokio::time::sleep(PAUSE).await;
            }
        };
        return tokio::time::timeout(PATIENCE, listening)
            .await
            .map_err(|_| {
                format!(
                    "nothing listens at its `url` after {} s; check that `start` \
                        uses the port of `url`",
                    PATIENCE.as_secs()
                )
            });
    };
    runner.announce("set-up", "ready");
    let mut case = CaseRun::new(runner, "set-up", "ready".to_owned(), start.scope.clone());
    case.duty = duty;
    let options = StepOptions {
        polling: Polling::AtLeast(PATIENCE),
        ..StepOptions::default()
    };
    let result = case
        .send(&ready.map_err(|problem| problem.to_string())?, &options)
        .await
        .map_err(|error| error.reason)?;
    if result.went_well() {
        Ok(())
    } else {
        Err(format!(
            "`ready` never held; it last got {}",
            result.exchange.reply
        ))
    }
}

async fn ends(target: &StartedTarget, runner: &Runner<'_>) -> String {
    loop {
        let status = target.exit_status();
        // The pause also lets its last words arrive.
        tokio::time::sleep(PAUSE).await;
        match status {
            Some(status) if status.success() => {
                return "it ended at once; `start` must keep the server in the foreground"
                    .to_owned();
            }
            Some(status) => {
                let output = runner.shared.mask(&target.output());
                let last_line = output
                    .lines()
                    .rfind(|line| !line.trim().is_empty())
                    .unwrap_or("it printed nothing");
                return format!(
                    "it ended with {status}: {}; see target.log",
                    runner.shared.quote(last_line)
                );
            }
            None => {}
        }
    }
}
