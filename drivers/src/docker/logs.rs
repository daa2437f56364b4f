//! Gathers the logs of the containers that Docker steps touch, for as long as someone asks.

use std::{collections::BTreeMap, time::SystemTime};

use futures_util::future::join_all;

use super::{cli::Cli, container::Container};

/// What one container wrote. It has not been masked.
#[derive(Debug, Default)]
pub struct ContainerLog {
    /// The lines, each with its time.
    pub text: String,
    /// The container's environment, which holds the secrets that it could have written.
    pub environment: Vec<(String, String)>,
}

/// The logs wanted since some moment.
#[derive(Debug)]
pub(super) struct LogRecording {
    pub start: SystemTime,
    /// The containers to ask at the end, by id.
    sources: BTreeMap<String, (Cli, Container)>,
    logs: BTreeMap<String, ContainerLog>,
}

impl LogRecording {
    pub fn new() -> Self {
        Self {
            start: SystemTime::now(),
            sources: BTreeMap::new(),
            logs: BTreeMap::new(),
        }
    }

    pub fn include(&mut self, cli: &Cli, containers: &[Container]) {
        let source =
            |container: &Container| (container.id.clone(), (cli.clone(), container.clone()));
        self.sources.extend(containers.iter().map(source));
    }

    /// Keeps `text` as all that there will be from `container`. One that takes its name adds to it.
    pub fn keep(&mut self, container: &Container, text: &str) {
        self.sources.remove(&container.id);
        let log = self.logs.entry(container.name().to_owned()).or_default();
        log.text.push_str(text);
        log.environment.extend(container.environment());
    }

    /// Every log, by its container's name.
    pub async fn finish(mut self) -> BTreeMap<String, ContainerLog> {
        let sources = std::mem::take(&mut self.sources);
        let asked = (sources.iter()).map(|(id, (cli, _))| cli.latest_logs(id, self.start, &[]));
        for (text, (_, container)) in join_all(asked).await.iter().zip(sources.values()) {
            self.keep(container, text);
        }
        self.logs
    }
}
