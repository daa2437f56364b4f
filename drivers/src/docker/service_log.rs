//! The log of a target that runs in containers.

use std::{
    cell::RefCell,
    collections::BTreeMap,
    path::Path,
    time::{Duration, SystemTime},
};

use fencepost_evidence::{Answer, Extent};
use fencepost_specs::Containers;
use tokio::task::JoinHandle;

use super::{
    DockerDriver, NO_CONTAINER,
    cli::{Cli, timestamp, without_times},
};
use crate::LogText;

/// Longer than any run.
const FOLLOWED_FOR: Duration = Duration::from_secs(24 * 60 * 60);

pub(crate) struct ServiceLog {
    docker: DockerDriver,
    containers: Containers,
    /// The logs of containers that may be removed, by id. A log goes with its container.
    followed: RefCell<BTreeMap<String, JoinHandle<Result<Answer, String>>>>,
    /// What came of those that were removed, each with the time at which that was noticed.
    saved: RefCell<Vec<(SystemTime, Result<LogText, String>)>>,
}

impl ServiceLog {
    pub fn new(folder: &Path, containers: Containers) -> Self {
        Self {
            docker: DockerDriver::new(folder),
            containers,
            followed: RefCell::default(),
            saved: RefCell::default(),
        }
    }

    /// Starts to copy what the containers have written since `start`, until they end.
    pub async fn follow(&self, start: SystemTime) {
        let cli = self.docker.cli(&[], Cli::PATIENCE);
        let found = self.docker.find(&self.containers, &cli).await;
        for container in found.unwrap_or_default() {
            let (cli, id) = (self.docker.cli(&[], FOLLOWED_FOR), container.id.clone());
            let copy = tokio::spawn(async move { cli.logs(&id, start, &["--follow"]).await });
            let earlier = self.followed.borrow_mut().insert(container.id, copy);
            earlier.iter().for_each(JoinHandle::abort);
        }
    }

    pub async fn read(&self, from: SystemTime, to: SystemTime) -> Result<LogText, String> {
        let cli = self.docker.cli(&[], Cli::PATIENCE);
        let found = self.docker.find(&self.containers, &cli).await?;
        let is_removed = |id: &String, _: &mut _| found.iter().all(|it| it.id != *id);
        let removed: Vec<_> = self
            .followed
            .borrow_mut()
            .extract_if(.., is_removed)
            .collect();
        for (_, copy) in removed {
            let log = copy.await.unwrap_or_else(|error| Err(error.to_string()));
            self.saved
                .borrow_mut()
                .push((SystemTime::now(), log.map(|it| text_of(&[it]))));
        }
        let saved = self.saved.borrow().clone().into_iter();
        let saved = saved.filter(|(at, _)| *at >= from).map(|(_, log)| log);
        let mut parts = saved.collect::<Result<Vec<_>, _>>()?;
        let mut logs = Vec::new();
        let until = format!("--until={}", timestamp(to));
        for container in &found {
            logs.push(cli.logs(&container.id, from, &[&until]).await?);
        }
        if logs.is_empty() && parts.is_empty() {
            return Err(NO_CONTAINER.to_owned());
        }
        parts.push(text_of(&logs));
        Ok(LogText {
            extent: extent_of(parts.iter().map(|it| it.extent)),
            text: parts.into_iter().map(|it| it.text).collect(),
        })
    }
}

fn text_of(logs: &[Answer]) -> LogText {
    LogText {
        text: without_times(logs),
        extent: extent_of(logs.iter().map(|it| it.extent)),
    }
}

fn extent_of(mut parts: impl Iterator<Item = Extent>) -> Extent {
    parts
        .find(|it| *it != Extent::Whole)
        .unwrap_or(Extent::Whole)
}
