//! What Docker says about a container.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::cli::Cli;

const PROJECT_LABEL: &str = "com.docker.compose.project";
const SERVICE_LABEL: &str = "com.docker.compose.service";
/// Marks what `compose run` has made, which is not the service.
const ONE_OFF_LABEL: &str = "com.docker.compose.oneoff";

/// The part of `docker container inspect` that is used here.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct Container {
    pub id: String,
    name: String,
    pub state: ContainerState,
    config: Config,
    host_config: HostConfig,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct ContainerState {
    pub paused: bool,
    pub running: bool,
    started_at: String,
    health: Option<Health>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Health {
    status: String,
}

/// Health comes and goes by itself, and is no change that a step has made.
impl PartialEq for ContainerState {
    fn eq(&self, other: &Self) -> bool {
        (self.paused, self.running, &self.started_at)
            == (other.paused, other.running, &other.started_at)
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Config {
    env: Option<Vec<String>>,
    labels: Option<BTreeMap<String, String>>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "PascalCase")]
struct HostConfig {
    #[serde(default)]
    auto_remove: bool,
}

impl Container {
    /// The containers with these names or ids.
    pub async fn inspect(cli: &Cli, ids: &[String]) -> Result<Vec<Self>, String> {
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        let answer = cli.docker(&["container", "inspect"], ids).await?;
        serde_json::from_str(answer.result())
            .map_err(|error| format!("cannot read Docker's account of the container: {error}"))
    }

    /// The containers whose ids are the lines of `listing`.
    pub async fn listed(cli: &Cli, listing: &str) -> Result<Vec<Self>, String> {
        let ids: Vec<_> = listing.split_whitespace().map(str::to_owned).collect();
        Self::inspect(cli, &ids).await
    }

    /// The containers of a Compose project's services, running or not.
    pub async fn of_project(cli: &Cli, project: &str) -> Result<Vec<Self>, String> {
        let filters = [
            format!("--filter=label={PROJECT_LABEL}={project}"),
            format!("--filter=label={ONE_OFF_LABEL}=False"),
        ];
        let listing = cli.docker(&["ps", "--all", "--quiet"], &filters).await?;
        Self::listed(cli, listing.result()).await
    }

    pub fn name(&self) -> &str {
        self.name.trim_start_matches('/')
    }

    pub fn project(&self) -> Option<&str> {
        self.label(PROJECT_LABEL)
    }

    pub fn service(&self) -> Option<&str> {
        self.label(SERVICE_LABEL)
    }

    /// Whether Docker deletes it, and its unnamed volumes, when it stops.
    pub fn vanishes_when_stopped(&self) -> bool {
        self.host_config.auto_remove
    }

    pub fn awaits_health_check(&self) -> bool {
        let ContainerState {
            running,
            paused,
            health,
            ..
        } = &self.state;
        *running && !paused && health.as_ref().is_some_and(|it| it.status == "starting")
    }

    pub fn environment(&self) -> impl Iterator<Item = (String, String)> {
        let pairs = (self.config.env.iter().flatten()).filter_map(|pair| pair.split_once('='));
        pairs.map(|(name, value)| (name.to_owned(), value.to_owned()))
    }

    fn label(&self, name: &str) -> Option<&str> {
        self.config.labels.as_ref()?.get(name).map(String::as_str)
    }
}
