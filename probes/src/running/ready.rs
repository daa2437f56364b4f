//! Waits until a target that fencepost has started, or whose containers it has restored, is up.

use std::time::{Duration, Instant};

use fencepost_drivers::{Change, StartedTarget};
use fencepost_evidence::{Observation, Outcome, Silence};
use fencepost_specs::{Action, Operation, Problem, Scope, Steps};

use super::{
    case::{CaseRun, Duty, READY},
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

impl Runner<'_> {
    /// Whether a container has been stopped or started since they were last waited for.
    pub fn has_changed_containers(&self) -> bool {
        let changes = self.drivers.changes();
        let mut latest = changes.iter().skip(self.awaited_changes.get());
        latest.any(|change| matches!(change, Change::Container(_)))
    }

    /// Waits for `ready`, or else for the containers' health checks.
    pub async fn await_containers(&self) {
        let services = &self.shared.services;
        if services.are_watched() || self.target_down().is_some() {
            return;
        }
        self.awaited_changes.set(self.drivers.changes().len());
        let scope = self.scope.borrow().clone();
        let wait = async {
            if let Some(ready) = self.setting.ready_in(&scope) {
                let scope = self
                    .setting
                    .start
                    .as_ref()
                    .map_or(scope, |it| it.scope.clone());
                return holds(ready, scope, self, Duty::CleanUp).await;
            }
            let started = Instant::now();
            while self.drivers.docker().is_any_starting().await && started.elapsed() < PATIENCE {
                tokio::time::sleep(10 * PAUSE).await;
            }
            Ok(())
        };
        match self.shared.interrupt.run_until_cancelled(wait).await {
            Some(Err(reason)) => {
                self.note_service_down(format!("after its containers were restored, {reason}"))
            }
            _ => services.note_containers_started(),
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
    holds(ready, start.scope.clone(), runner, duty).await
}

async fn holds(
    ready: Result<Steps, Problem>,
    scope: Scope,
    runner: &Runner<'_>,
    duty: Duty,
) -> Result<(), String> {
    runner.announce("set-up", "ready");
    let mut case = CaseRun::new(runner, "set-up", READY.to_owned(), scope);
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
