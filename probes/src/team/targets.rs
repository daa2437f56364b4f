//! Starts the targets that specs ask for, once each, and waits until they are up.

use std::{cell::RefCell, rc::Rc, sync::Arc, time::Duration};

use fencepost_drivers::StartedTarget;
use fencepost_evidence::{Observation, Outcome, Silence};
use fencepost_specs::{Action, Command, Operation, Setting};
use tokio::sync::OnceCell;
use url::Url;

use crate::running::{Case, Duty, How, Polling, Runner};

/// How long a target gets to come up, unless `ready` has an `until`.
const PATIENCE: Duration = Duration::from_secs(60);
const PAUSE: Duration = Duration::from_millis(20);

#[derive(Default)]
pub(crate) struct Targets(RefCell<Vec<Rc<Target>>>);

struct Target {
    identity: (Command, Option<Url>),
    process: Rc<StartedTarget>,
    came_up: OnceCell<Result<(), String>>,
}

impl Targets {
    /// The program that `setting` starts, if any. Testers with the same `start` and `url` share it.
    pub fn of(&self, setting: &Setting) -> Option<Rc<StartedTarget>> {
        self.target(setting)
            .map(|target| Rc::clone(&target.process))
    }

    fn target(&self, setting: &Setting) -> Option<Rc<Target>> {
        let identity = (setting.start.as_ref()?.command.clone(), setting.url.clone());
        let mut targets = self.0.borrow_mut();
        if let Some(known) = targets.iter().find(|target| target.identity == identity) {
            return Some(Rc::clone(known));
        }
        let process = Rc::new(StartedTarget::new(identity.0.clone(), identity.1.as_ref()));
        Some(Rc::clone(targets.push_mut(Rc::new(Target {
            identity,
            process,
            came_up: OnceCell::new(),
        }))))
    }

    /// Starts the target of `setting` unless another tester has, and waits until it is up.
    pub async fn start(&self, runner: &Runner<'_>, setting: &Arc<Setting>) -> Result<(), String> {
        let Some(target) = self.target(setting) else {
            return Ok(());
        };
        target
            .identity
            .0
            .argv
            .first()
            .into_iter()
            .for_each(|program| runner.drivers.note_tool(&program.to_string()));
        runner.drivers.adopt(Rc::clone(&target.process));
        let start = async {
            target.process.start().await?;
            is_up(&target.process, runner, Duty::Test).await
        };
        target
            .came_up
            .get_or_init(|| start)
            .await
            .clone()
            .map_err(|reason| format!("the target did not start: {reason}"))
    }

    pub async fn stop_all(&self) {
        let targets = self.0.borrow().clone();
        futures_util::future::join_all(targets.iter().map(|target| target.process.stop())).await;
    }
}

/// Holds up a step that has started the target until that is ready, unless a watch is timing it.
pub(crate) async fn await_started_target(
    case: &Case<'_>,
    action: &Action,
    observation: &mut Observation,
) {
    let runner = case.runner;
    if matches!(
        action,
        Action::Target(Operation::Start | Operation::Restart)
    ) && observation.answer().is_some()
        && !runner.shared.services.are_watched()
        && let Some(target) = runner.drivers.target()
        && let Err(reason) = is_up(&target, runner, case.duty).await
    {
        observation.outcome = Outcome::NoAnswer(Silence::Broken, reason);
    }
}

async fn is_up(target: &StartedTarget, runner: &Runner<'_>, duty: Duty) -> Result<(), String> {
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
                    "nothing listens at its `url` after {} s",
                    PATIENCE.as_secs()
                )
            });
    };
    let mut case = runner.case("set-up", "ready");
    (case.scope, case.duty) = (start.scope.clone(), duty);
    let how = How {
        polling: Polling::AtLeast(PATIENCE),
        ..How::default()
    };
    let seen = case
        .send(&ready.map_err(|problem| problem.to_string())?, &how)
        .await
        .map_err(|obstacle| obstacle.reason)?;
    if seen.went_well() {
        Ok(())
    } else {
        Err(format!(
            "`ready` never held; it last got {}",
            seen.exchange.reply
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
