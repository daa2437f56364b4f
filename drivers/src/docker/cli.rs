//! Calls Docker's own command-line tools, which know about `DOCKER_HOST`, contexts and TLS.

use std::{
    path::PathBuf,
    time::{Duration, SystemTime},
};

use fencepost_evidence::{Answer, Class, Outcome};
use fencepost_specs::{Command, Stack, Text};

use crate::{SendOptions, command};

/// How many of a container's latest lines are kept.
const KEPT_LINES: &str = "10000";

/// What to try, by a phrase of Docker's complaint.
const REMEDIES: &[(&str, &str)] = &[
    ("no such container", "`docker ps --all` lists the names"),
    (
        "permission denied",
        "run as a user who may use Docker, such as one in the `docker` group",
    ),
    (
        "connect to the docker",
        "start Docker, or check DOCKER_HOST and `docker context ls`",
    ),
];

/// Where and how the tools are run.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Cli {
    pub folder: PathBuf,
    pub env: Vec<(String, Text)>,
    pub timeout: Duration,
}

/// The two ways in which Compose is installed.
#[derive(Clone, Copy, Debug)]
pub(super) enum Compose {
    /// `docker compose`.
    Plugin,
    /// `docker-compose`.
    Standalone,
}

impl Compose {
    pub fn name(self) -> &'static str {
        match self {
            Self::Plugin => "docker compose",
            Self::Standalone => "docker-compose",
        }
    }
}

impl Cli {
    /// Docker's own work may take this long. A step's timeout is meant for the target.
    pub const PATIENCE: Duration = Duration::from_secs(30);

    /// Runs `docker ARGS IDS`.
    pub async fn docker(&self, args: &[&str], ids: &[String]) -> Result<Answer, String> {
        let ids = ids.iter().map(String::as_str);
        let argv = ["docker"].into_iter().chain(args.iter().copied());
        self.run("Docker", argv.chain(ids).map(Text::from).collect())
            .await
    }

    pub async fn find_compose(&self) -> Compose {
        match self.docker(&["compose", "version"], &[]).await {
            Ok(_) => Compose::Plugin,
            Err(_) => Compose::Standalone,
        }
    }

    /// Runs Compose on `stack`.
    pub async fn compose(
        &self,
        compose: Compose,
        stack: &Stack,
        args: &[&str],
    ) -> Result<Answer, String> {
        let mut argv: Vec<String> = compose.name().split(' ').map(str::to_owned).collect();
        // Compose 1 overlooks DOCKER_CONTEXT, and would act on another machine than Docker does.
        if let (Compose::Standalone, None) = (compose, self.variable("DOCKER_HOST")) {
            let context = self.variable("DOCKER_CONTEXT");
            argv.extend(context.map(|context| format!("--context={context}")));
        }
        for file in &stack.files {
            if !file.is_file() {
                return Err(format!(
                    "there is no file {}; `compose` is relative to the spec's folder",
                    file.display()
                ));
            }
            argv.push(format!("--file={}", file.display()));
        }
        argv.extend((stack.project.iter()).map(|name| format!("--project-name={name}")));
        let argv = argv.iter().map(String::as_str).chain(args.iter().copied());
        self.run("Compose", argv.map(Text::from).collect()).await
    }

    /// The latest that a container has written since `start`, or the reason why that cannot be had.
    pub async fn latest_logs(&self, id: &str, start: SystemTime, more_args: &[&str]) -> String {
        let args = [&["--tail", KEPT_LINES], more_args].concat();
        match self.logs(id, start, &args).await {
            Ok(answer) => in_order([&answer]).flat_map(|line| [line, "\n"]).collect(),
            Err(reason) => format!("no log: {reason}\n"),
        }
    }

    /// What a container has written since `start`, each line after its time.
    pub async fn logs(
        &self,
        id: &str,
        start: SystemTime,
        more_args: &[&str],
    ) -> Result<Answer, String> {
        let since = format!("--since={}", timestamp(start));
        let args = [&["logs", "--timestamps", &since], more_args].concat();
        self.docker(&args, &[id.to_owned()]).await
    }

    fn variable(&self, name: &str) -> Option<String> {
        let own = self.env.iter().find(|(own, _)| own == name);
        own.map(|(_, value)| value.to_string())
            .or_else(|| std::env::var(name).ok())
            .filter(|value| !value.is_empty())
    }

    async fn run(&self, tool: &str, argv: Vec<Text>) -> Result<Answer, String> {
        let command = Command {
            argv,
            stdin: None,
            env: self.env.clone(),
            cwd: self.folder.clone(),
        };
        let options = SendOptions {
            timeout: self.timeout,
            ..SendOptions::default()
        };
        match command::run(&command, &options).await.outcome {
            Outcome::Answer(answer) if answer.class == Class::Succeeded => Ok(answer),
            Outcome::Answer(answer) => Err(refusal(tool, &answer.text)),
            Outcome::NoAnswer(_, detail) => Err(format!("{tool} did not answer: {detail}")),
            Outcome::NotSent(reason) => Err(format!("{reason}; install {tool}, or add it to PATH")),
        }
    }
}

/// `time` as Docker's options take it.
pub(super) fn timestamp(time: SystemTime) -> String {
    let time = (time.duration_since(SystemTime::UNIX_EPOCH)).unwrap_or_default();
    format!("{}.{:09}", time.as_secs(), time.subsec_nanos())
}

/// The lines of `logs` in order, as they were written.
pub(super) fn without_times(logs: &[Answer]) -> String {
    let lines = in_order(logs).map(|line| line.split_once(' ').map_or("", |(_time, text)| text));
    lines.flat_map(|line| [line, "\n"]).collect()
}

/// The lines of `logs` by their times, as streams and containers are read apart.
pub(super) fn in_order<'a>(
    logs: impl IntoIterator<Item = &'a Answer>,
) -> impl Iterator<Item = &'a str> {
    let streams = logs
        .into_iter()
        .flat_map(|log| [log.result(), log.stderr()]);
    let mut lines: Vec<_> = streams.flat_map(str::lines).collect();
    lines.sort_by_key(|line| line.split(' ').next());
    lines.into_iter()
}

/// The end of `output`, where the cause is, and what to try.
fn refusal(tool: &str, output: &str) -> String {
    let lines = output.lines().map(str::trim);
    let lines: Vec<_> = lines.filter(|line| !line.is_empty()).collect();
    let complaint = lines.rchunks(2).next().unwrap_or_default().join(" ");
    let lower_case = complaint.to_lowercase();
    let remedy = REMEDIES
        .iter()
        .find(|(phrase, _)| lower_case.contains(phrase))
        .map_or("try the same command by hand", |(_, remedy)| remedy);
    format!("{tool} said \"{complaint}\"; {remedy}")
}
