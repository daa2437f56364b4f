//! The Docker driver. Compose only finds, creates and removes containers; the rest is done to them
//! directly, which is quicker and the same under every version of Compose. No volume is removed.

mod cli;
mod container;
mod inside;
mod logs;
mod service_log;

use std::{
    cell::{Cell, RefCell},
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
    time::{Duration, Instant, SystemTime, UNIX_EPOCH},
};

use fencepost_evidence::{Observation, Outcome, Sent};
use fencepost_specs::{Containers, Docker, Operation, Stack, Text};
use futures_util::future::join_all;

use crate::{Change, Changes, SendOptions, capture};
use cli::{Cli, Compose};
use container::Container;
pub use logs::ContainerLog;
use logs::LogRecording;
pub(crate) use service_log::ServiceLog;

const NO_CONTAINER: &str =
    "the stack has no container; bring it up first, or give its `project` name";

/// One tester's way to Docker.
#[derive(Debug, Default)]
pub struct DockerDriver {
    folder: PathBuf,
    compose: Cell<Option<Compose>>,
    /// The names of projects. Asking Compose again would add up to a second to an outage.
    projects: RefCell<Vec<(Stack, Cli, String)>>,
    recording: RefCell<Option<LogRecording>>,
    /// The ids of the containers that a step has stopped.
    stopped: RefCell<BTreeSet<String>>,
    /// The containers that steps have acted on, by id, each with the way to reach it.
    changed: RefCell<BTreeMap<String, Cli>>,
}

impl DockerDriver {
    pub(crate) fn new(folder: &Path) -> Self {
        Self {
            folder: folder.to_owned(),
            ..Self::default()
        }
    }

    /// Starts to gather the logs of the containers and stacks that later steps touch.
    pub fn record_logs(&self) {
        self.recording.replace(Some(LogRecording::new()));
    }

    /// Ends that, and gives the logs by their containers' names.
    pub async fn take_logs(&self) -> BTreeMap<String, ContainerLog> {
        match self.recording.take() {
            Some(recording) => recording.finish().await,
            None => BTreeMap::new(),
        }
    }

    /// The Compose that has been used, if any has.
    pub(crate) fn compose_name(&self) -> Option<&'static str> {
        self.compose.get().map(Compose::name)
    }

    pub(crate) async fn perform(
        &self,
        step: &Docker,
        options: &SendOptions,
        changes: &Changes,
    ) -> Observation {
        let timeout = options.timeout;
        let cli = self.cli(&step.env, timeout);
        let started = Instant::now();
        let outcome = match tokio::time::timeout(timeout, self.operate(step, &cli, changes)).await {
            Ok(Ok(changed)) => Change::answer(&changed),
            Ok(Err(reason)) => Outcome::NotSent(reason),
            Err(_) => capture::timed_out(timeout),
        };
        Observation::new(
            describe(step.operation.name(), &step.containers, &step.env),
            outcome,
            started.elapsed(),
        )
    }

    async fn operate(
        &self,
        step: &Docker,
        cli: &Cli,
        changes: &Changes,
    ) -> Result<Vec<Change>, String> {
        let before = self.find(&step.containers, cli).await?;
        let done = match (step.operation, &step.containers) {
            (Operation::Up, Containers::Composed(stack, _)) => self
                .compose(cli, stack, &["up", "--detach"])
                .await
                .map(drop),
            (Operation::Down, Containers::Composed(stack, _)) => {
                self.down(stack, &before, cli).await
            }
            (_, Containers::Composed(..)) if before.is_empty() => Err(NO_CONTAINER.to_owned()),
            (operation, _) => apply(operation, &self.meant(operation, &before), cli).await,
        };
        // What was refused may still have been done in part.
        let after = self.find(&step.containers, cli).await.unwrap_or_default();
        (self.changed.borrow_mut()).extend(after.iter().map(|it| (it.id.clone(), cli.clone())));
        let is_changed = |was: &&Container| {
            !(after.iter()).any(|now| now.id == was.id && now.state == was.state)
        };
        let changed: Vec<_> = (before.iter().filter(is_changed))
            .map(|container| Change::Container(container.name().to_owned()))
            .collect();
        changes.borrow_mut().extend(changed.iter().cloned());
        done.map(|()| changed)
    }

    /// Those of `found` that `operation` is for. A stack may have a job that has ended, which must not
    /// be run again by a restart, or by the start that follows a stop.
    fn meant(&self, operation: Operation, found: &[Container]) -> Vec<Container> {
        let mut stopped = self.stopped.borrow_mut();
        let is_meant = |container: &&Container| match operation {
            Operation::Start => stopped.contains(&container.id),
            _ => container.state.running,
        };
        let meant: Vec<_> = found.iter().filter(is_meant).cloned().collect();
        if matches!(operation, Operation::Stop | Operation::Kill) {
            stopped.extend(meant.iter().map(|it| it.id.clone()));
        }
        if meant.is_empty() {
            found.to_vec()
        } else {
            meant
        }
    }

    /// The names of the containers that `step` would take down, unless that is all that it names.
    pub async fn running_part(&self, step: &Docker) -> Option<Vec<String>> {
        use Operation::{Kill, Restart, Stop};
        if !matches!(
            (step.operation, &step.containers),
            (Stop | Kill | Restart, Containers::Composed(..))
        ) {
            return None;
        }
        let cli = self.cli(&step.env, Cli::PATIENCE);
        let found = self.find(&step.containers, &cli).await.ok()?;
        let running = found.iter().filter(|it| it.state.running);
        let names: Vec<_> = running.map(|it| it.name().to_owned()).collect();
        (1..found.len()).contains(&names.len()).then_some(names)
    }

    /// When Docker first signalled a container that a step has changed, from `start` on.
    pub async fn first_signal(&self, start: SystemTime) -> Option<SystemTime> {
        let seconds = |time: SystemTime| Some(time.duration_since(UNIX_EPOCH).ok()?.as_secs_f64());
        let (since, until) = (seconds(start)?, seconds(SystemTime::now())?);
        let changed = self.changed.borrow().clone();
        let containers =
            Vec::from_iter(changed.keys().map(|id| format!("--filter=container={id}")));
        let (since, until) = (format!("--since={since:.3}"), format!("--until={until:.3}"));
        let arguments = [
            "events",
            &since,
            &until,
            "--filter=event=kill",
            "--format={{.TimeNano}}",
        ];
        let events = changed
            .values()
            .next()?
            .docker(&arguments, &containers)
            .await
            .ok()?;
        Some(UNIX_EPOCH + Duration::from_nanos(events.text.lines().next()?.parse().ok()?))
    }

    /// Whether the health check of a container that a step has changed is still to pass.
    pub async fn is_any_starting(&self) -> bool {
        let changed = self.changed.borrow().clone();
        for (id, cli) in changed {
            let found = Container::inspect(&cli, &[id]).await.unwrap_or_default();
            if found.iter().any(Container::awaits_health_check) {
                return true;
            }
        }
        false
    }

    fn cli(&self, env: &[(String, Text)], timeout: Duration) -> Cli {
        Cli {
            folder: self.folder.clone(),
            env: env.to_vec(),
            timeout,
        }
    }

    async fn find(&self, containers: &Containers, cli: &Cli) -> Result<Vec<Container>, String> {
        let (mut found, service) = match containers {
            Containers::Named(name) => {
                let ids = std::slice::from_ref(name);
                (Container::inspect(cli, ids).await?, None)
            }
            Containers::Composed(stack, service) => {
                (self.members(stack, cli).await?, service.as_ref())
            }
        };
        // When the database goes, it is the app's log that tells what happened.
        if let Some(recording) = self.recording.borrow_mut().as_mut() {
            recording.include(cli, &found);
        }
        let Some(service) = service.filter(|_| !found.is_empty()) else {
            return Ok(found);
        };
        let services: BTreeSet<_> = found.iter().filter_map(Container::service).collect();
        if !services.contains(service.as_str()) {
            return Err(format!(
                "the service `{service}` has no container; those that have are: {}",
                Vec::from_iter(services).join(", ")
            ));
        }
        found.retain(|container| container.service() == Some(service));
        Ok(found)
    }

    async fn members(&self, stack: &Stack, cli: &Cli) -> Result<Vec<Container>, String> {
        let known = (self.projects.borrow().iter())
            .find(|(known, asked, _)| known == stack && asked.env == cli.env)
            .map(|(.., project)| project.clone());
        if let Some(project) = known {
            return Container::of_project(cli, &project).await;
        }
        // Docker says in a line that it is out of reach, where Compose 1 gives a traceback.
        cli.docker(&["ps", "--quiet"], &[]).await?;
        let listing = self
            .compose(cli, stack, &["ps", "--all", "--quiet"])
            .await?;
        let listed = Container::listed(cli, &listing).await?;
        let Some(project) = listed.iter().find_map(Container::project) else {
            return Ok(Vec::new());
        };
        (self.projects.borrow_mut()).push((stack.clone(), cli.clone(), project.to_owned()));
        Container::of_project(cli, project).await
    }

    async fn compose(&self, cli: &Cli, stack: &Stack, args: &[&str]) -> Result<String, String> {
        let compose = match self.compose.get() {
            Some(compose) => compose,
            None => cli.find_compose().await,
        };
        self.compose.set(Some(compose));
        let answer = cli.compose(compose, stack, args).await?;
        Ok(answer.result().to_owned())
    }

    /// A log is removed with its container, so it is followed while that happens.
    async fn down(&self, stack: &Stack, members: &[Container], cli: &Cli) -> Result<(), String> {
        let start = self.recording.borrow().as_ref().map(|it| it.start);
        let follow = |start| {
            join_all(members.iter().map(move |container| async move {
                let text = cli.latest_logs(&container.id, start, &["--follow"]).await;
                if let Some(recording) = self.recording.borrow_mut().as_mut() {
                    recording.keep(container, &text);
                }
            }))
        };
        let mut logs = std::pin::pin!(futures_util::future::maybe_done(join_all(
            start.map(follow)
        )));
        let mut down = std::pin::pin!(self.compose(cli, stack, &["down"]));
        let done = tokio::select! {
            done = &mut down => done,
            () = &mut logs => down.await,
        };
        // A container that is not in the file keeps running, and its log never ends.
        tokio::time::timeout(Duration::from_millis(500), logs)
            .await
            .ok();
        done.map(drop)
    }
}

async fn apply(operation: Operation, containers: &[Container], cli: &Cli) -> Result<(), String> {
    if matches!(operation, Operation::Stop | Operation::Kill)
        && let Some(container) = containers.iter().find(|it| it.vanishes_when_stopped())
    {
        return Err(format!(
            "{} was run with --rm, so stopping it would delete it and its volumes; \
                 run it without that, or use \"restart\" or \"pause\"",
            container.name()
        ));
    }
    // An undo may run twice, and Docker refuses to unpause what is not paused.
    let ids: Vec<_> = (containers.iter())
        .filter(|container| operation != Operation::Unpause || container.state.paused)
        .map(|container| container.id.clone())
        .collect();
    if ids.is_empty() {
        return Ok(());
    }
    cli.docker(&[operation.name()], &ids).await.map(drop)
}

/// The step as one would type it.
fn describe(operation: &str, containers: &Containers, env: &[(String, Text)]) -> Sent {
    let action = match containers {
        Containers::Named(name) => format!("docker {operation} {name}"),
        Containers::Composed(Stack { files, project }, service) => {
            let mut words = vec!["docker compose".to_owned()];
            words.extend(files.iter().map(|file| format!("-f {}", file.display())));
            words.extend(project.iter().map(|name| format!("-p {name}")));
            words.push(operation.to_owned());
            words.extend((operation == Operation::Up.name()).then(|| "-d".to_owned()));
            words.extend(service.clone());
            words.join(" ")
        }
    };
    let env = env.iter();
    Sent {
        headers: env
            .map(|(name, value)| (name.clone(), capture::shown(value)))
            .collect(),
        ..Sent::action(action)
    }
}
