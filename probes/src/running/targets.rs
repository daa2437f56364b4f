//! Starts the targets that specs ask for, once each, and waits until they are up.

use std::{cell::RefCell, rc::Rc};

use fencepost_drivers::StartedTarget;
use fencepost_specs::{Command, TargetConfig};
use tokio::sync::OnceCell;
use url::Url;

use super::{case::Duty, ready::is_up, runner::Runner};

#[derive(Default)]
pub(crate) struct Targets(RefCell<Vec<Rc<Target>>>);

struct Target {
    identity: (Command, Option<Url>),
    process: Rc<StartedTarget>,
    came_up: OnceCell<Result<(), String>>,
}

impl Targets {
    /// The program that `setting` starts, if any. Testers with the same `start` and `url` share it.
    pub fn of(&self, setting: &TargetConfig) -> Option<Rc<StartedTarget>> {
        self.target(setting)
            .map(|target| Rc::clone(&target.process))
    }

    fn target(&self, setting: &TargetConfig) -> Option<Rc<Target>> {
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
    pub async fn start(&self, runner: &Runner<'_>, setting: &TargetConfig) -> Result<(), String> {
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
