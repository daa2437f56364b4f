//! `exec` and `logs`, which look into containers and leave them running.

use std::time::{Instant, SystemTime};

use fencepost_evidence::{Answer, Extent, Observation, Outcome, ResponseClass, Route};
use fencepost_specs::{Command, ContainerAction, ContainerVerb, Text};
use futures_util::future::try_join_all;

use super::{
    DockerDriver, NO_CONTAINER,
    cli::{Cli, without_times},
    container::Container,
    describe,
};
use crate::{SendOptions, capture, command};

/// How Docker's output starts when it could not start the program.
const NOT_STARTED: &[&str] = &["OCI runtime exec failed", "Error response from daemon"];

impl DockerDriver {
    pub(crate) async fn look_inside(
        &self,
        step: &ContainerAction,
        case_start: SystemTime,
        options: &SendOptions,
    ) -> Observation {
        let cli = self.cli(&step.env, options.timeout.max(Cli::PATIENCE));
        let found = self.find(&step.containers, &cli).await;
        let started = Instant::now();
        let sent = match &step.verb {
            ContainerVerb::Exec { argv, stdin } => {
                let mut sent = describe("exec", &step.containers, &step.env);
                sent.action = format!("{} {}", sent.action, command::words(argv));
                sent.body = stdin.as_ref().map(capture::excerpt);
                sent
            }
            ContainerVerb::Logs => describe("logs", &step.containers, &step.env),
        };
        let outcome = match (found, &step.verb) {
            (Err(reason), _) => Outcome::NotSent(reason),
            (Ok(found), _) if found.is_empty() => Outcome::NotSent(NO_CONTAINER.to_owned()),
            (Ok(found), ContainerVerb::Exec { argv, stdin }) => {
                exec(&found, argv, stdin, cli, options).await
            }
            (Ok(found), ContainerVerb::Logs) => logs(&found, case_start, &cli).await,
        };
        Observation::new(sent, outcome, started.elapsed())
    }
}

/// Runs a program in the first of the `replicas` that is running.
async fn exec(
    replicas: &[Container],
    argv: &[Text],
    stdin: &Option<Text>,
    cli: Cli,
    options: &SendOptions,
) -> Outcome {
    let running = replicas
        .iter()
        .filter(|it| it.state.running && !it.state.paused);
    let Some(container) = running.min_by_key(|it| it.name()) else {
        return Outcome::NotSent("the container is not running; start it first".to_owned());
    };
    let mut words = vec!["docker".to_owned(), "exec".to_owned()];
    words.extend(stdin.iter().map(|_| "--interactive".to_owned()));
    // With a name alone, Docker passes its own value on, which keeps it off the command line.
    words.extend(cli.env.iter().map(|(name, _)| format!("--env={name}")));
    words.push(container.id.clone());
    let command = Command {
        argv: (words.into_iter().map(Text::from))
            .chain(argv.iter().cloned())
            .collect(),
        stdin: stdin.clone(),
        env: cli.env,
        cwd: cli.folder,
    };
    let mut answer = match command::run(&command, options).await.outcome {
        Outcome::Answer(answer) => answer,
        other => return other,
    };
    if answer.status != Some(0) && NOT_STARTED.iter().any(|it| answer.text.starts_with(it)) {
        let said = answer.text.trim();
        return Outcome::NotSent(format!(
            "Docker said \"{said}\"; check that the container has this program"
        ));
    }
    answer.route = Some(Route::Program(argv.iter().map(capture::shown).collect()));
    // Docker reports a program that a signal ended as a shell does.
    Outcome::Answer(match answer.status {
        Some(129..=159) => answer.with_class(ResponseClass::Crashed),
        _ => answer,
    })
}

async fn logs(containers: &[Container], since: SystemTime, cli: &Cli) -> Outcome {
    let logs = match try_join_all(containers.iter().map(|it| cli.logs(&it.id, since, &[]))).await {
        Ok(logs) => logs,
        Err(reason) => return Outcome::NotSent(reason),
    };
    let mut answer = Answer::new(ResponseClass::Succeeded, None, without_times(&logs));
    if logs.iter().any(|log| log.extent == Extent::Head) {
        answer.extent = Extent::Head;
    }
    Outcome::Answer(answer)
}
