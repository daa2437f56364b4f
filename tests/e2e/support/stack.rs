//! The example Compose stack, as a project of its own that is removed afterwards.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

use super::{FreePort, Project, Run, Running, repository};

const NEWER_COMPOSE: &str = "target/test-tools/compose/bin";

/// Which Compose fencepost finds.
#[derive(Clone, Copy)]
pub enum Compose {
    /// Debian's `docker-compose`, version 1.
    Older,
    /// conda-forge's, as `docker-compose`.
    Newer,
    /// conda-forge's, as `docker compose`.
    Plugin,
}

/// A folder with the example's `compose.yaml` and `stack.toml`, and their containers.
pub struct Stack {
    pub project: Project,
    compose: String,
    port: FreePort,
}

impl Stack {
    /// Brings it up, with `settings` as lines of its `.env` file.
    pub fn up(compose: Compose, settings: &str) -> Self {
        let port = FreePort::reserve();
        let (id, number) = (std::process::id(), port.number);
        let example =
            |name| fs::read(repository(&format!("specs/examples/outage/{name}"))).unwrap();
        let mut project = Project::new()
            .file("compose.yaml", example("compose.yaml"))
            .file("stack.toml", example("stack.toml"))
            .file(".env", format!("COMPOSE_PROJECT_NAME=fencepost-test-{id}-{number}\nAPI_PORT={number}\n{settings}\n"));
        let newer = repository(&format!("{NEWER_COMPOSE}/docker-compose"));
        let program = match compose {
            Compose::Older => "/usr/bin/docker-compose".to_owned(),
            Compose::Newer => {
                let path = std::env::var("PATH").unwrap();
                project = project.env("PATH", &format!("{}:{path}", repository(NEWER_COMPOSE)));
                newer
            }
            Compose::Plugin => {
                let config = project.path("docker");
                fs::create_dir_all(config.join("cli-plugins")).unwrap();
                symlink(&newer, config.join("cli-plugins/docker-compose")).unwrap();
                project = project.env("DOCKER_CONFIG", config.to_str().unwrap());
                newer
            }
        };
        let stack = Self {
            project,
            compose: program,
            port,
        };
        output_of(stack.compose().args(["up", "--detach"]));
        stack
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port.number)
    }

    /// Runs the named probes of the example spec, with `more` arguments.
    pub fn run_example(&self, probes: &[&str], more: &[&str]) -> Run {
        let url = self.url();
        let only = probes.iter().flat_map(|probe| ["--only", probe]);
        let args = ["run", "stack.toml", "--url", &url].into_iter().chain(only);
        self.project
            .run(&args.chain(more.iter().copied()).collect::<Vec<_>>())
    }

    /// Starts a run of `probes`, which get the set-up and the named steps of the example.
    pub fn spawn(&self, probes: &str) -> Running {
        let spec = format!("include = [\"stack.toml\"]\n{probes}");
        let project = self.project.clone().file("spec.toml", spec);
        project.spawn(&["run", "spec.toml", "--url", &self.url()])
    }

    /// The id of a service's container.
    pub fn container(&self, service: &str) -> String {
        output_of(self.compose().args(["ps", "--all", "--quiet", service]))
    }

    fn compose(&self) -> Command {
        let mut command = Command::new(&self.compose);
        command
            .arg("--file=compose.yaml")
            .current_dir(self.project.path(""));
        command
    }
}

impl Drop for Stack {
    fn drop(&mut self) {
        // A failure here must not hide the test's own.
        let _ = self
            .compose()
            .args(["down", "--volumes", "--timeout=0"])
            .output();
    }
}

/// What `docker ARGS` prints. It must succeed.
#[track_caller]
pub fn docker(args: &[&str]) -> String {
    output_of(Command::new("docker").args(args))
}

/// A container's state: `running`, `paused`, `exited` and so on.
pub fn state_of(container: &str) -> String {
    docker(&["inspect", "--format={{.State.Status}}", container])
}

#[track_caller]
fn output_of(command: &mut Command) -> String {
    let output =
        (command.output()).unwrap_or_else(|error| panic!("{command:?}: {error}; run scripts/test"));
    let complaint = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{command:?}: {complaint}");
    String::from_utf8_lossy(&output.stdout).trim().to_owned()
}
