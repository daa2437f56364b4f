//! `fencepost discover`.

use std::{
    io::{self, BufRead},
    path::PathBuf,
};

use anyhow::{Context, ensure};
use clap::Args;
use fencepost_evidence::{Masker, Report};
use fencepost_probes::{DiscoveryError, DiscoveryOutcome, RunOptions};
use fencepost_specs::{
    ApiDescription, Discovery, DiscoveryOptions, Hosts, LARGEST_RECORDING, LoadOptions,
};
use url::Url;

use super::{OutputFormat, init::create, run::command_line, specs::refusal};
use crate::{
    description::{self, Fetcher},
    exit::Exit,
    signals,
    terminal::{self, DiscoveryProgress, Problems},
};

#[derive(Args)]
pub struct Arguments {
    /// The API's address
    #[arg(value_parser = LoadOptions::parse_url)]
    url: Url,
    /// The spec to write; it must not exist yet
    spec: PathBuf,
    /// Start without asking, though it writes real data
    #[arg(long)]
    yes: bool,
    /// The Swagger 2.0 or OpenAPI 3 document, if it is not at a usual address
    #[arg(long, value_name = "FILE_OR_URL")]
    openapi: Option<PathBuf>,
    /// Take the operations from the requests in this HAR file
    #[arg(long, value_name = "FILE", conflicts_with = "openapi")]
    har: Option<PathBuf>,
    /// Send this header with every request, as in "Authorization: Bearer TOKEN"
    #[arg(long = "header", value_name = "NAME: VALUE")]
    headers: Vec<String>,
    /// Probe only the operations that match, as in "POST /shops*"
    #[arg(long, value_name = "GLOB")]
    only: Vec<String>,
    /// Never send the operations that match
    #[arg(long, value_name = "GLOB")]
    skip: Vec<String>,
    /// The longest text to try, instead of 70000; a smaller number holds for lists and depth too
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(2..=10_000_000))]
    upto: Option<u64>,
    /// Where the evidence goes
    #[arg(long, value_name = "DIR", default_value = "test-results")]
    out: PathBuf,
    /// Allow a host other than loopback
    #[arg(long = "allow-host", value_name = "HOST")]
    hosts: Vec<String>,
    /// What to print
    #[arg(long, value_enum, default_value_t)]
    format: OutputFormat,
}

pub async fn run(arguments: Arguments) -> anyhow::Result<Exit> {
    let name = arguments.spec.display().to_string();
    ensure!(
        arguments.spec.symlink_metadata().is_err(),
        "{name} exists already, and discover never overwrites a file; choose another name"
    );
    let folder = std::path::absolute(&arguments.spec)?.with_file_name("");
    let nearest = folder.ancestors().find(|it| it.exists()).unwrap_or(&folder);
    tempfile::tempfile_in(nearest).with_context(|| format!("cannot write {name}"))?;
    let discovery = arguments.discovery().await?;
    discovery.target("").map_err(Problems)?;
    let preview = discovery.preview()?;
    ensure!(
        preview.reads.len() + preview.writes.len() + preview.left_alone.len() > 0
            || arguments.only.is_empty(),
        "--only matches no operation that has a value to probe; write it as \"POST /path\", with the path as the \
         document has it"
    );
    terminal::preview(&preview, &arguments.url, arguments.yes);
    ensure!(
        arguments.yes || is_confirmed(),
        "nothing was written; to start without being asked, pass --yes"
    );

    let interrupt = signals::interrupt(
        "interrupted: cleaning up. Press Ctrl-C again to leave records behind.",
    )?;
    let options = RunOptions {
        out: arguments.out.clone(),
        command: command_line(),
        ..RunOptions::default()
    };
    let (progress, tester) = (DiscoveryProgress::new(), arguments.tester());
    let outcome = fencepost_probes::discover(&discovery, &tester, &options, &interrupt, &|it| {
        progress.show(&it)
    })
    .await;
    drop(progress);
    let outcome = outcome.map_err(|error| match error {
        DiscoveryError::Plan(error) => refusal(error),
        other => other.into(),
    })?;
    let report = &outcome.finished.report;
    // With nothing in it, it would only stand in the way of the next try.
    let is_worth_keeping = report.counts.pass + report.counts.fail > 0 || interrupt.is_cancelled();
    let written = is_worth_keeping.then(|| create(&arguments.spec, &outcome.spec));
    match arguments.format {
        OutputFormat::Human => terminal::print(&terminal::discovery(&outcome.finished)),
        OutputFormat::Json => {
            terminal::print_json(&serde_json::json!({ "testers": [report.written()] }))
        }
    }
    match &written {
        Some(Ok(())) => arguments.say_what_is_next(&outcome),
        Some(Err(error)) => terminal::notice(&format!("error: {error:#}")),
        None => terminal::notice(&format!(
            "Nothing could be measured, so {name} is not written."
        )),
    }
    (outcome.stopped.iter()).for_each(|reason| terminal::notice(&format!("stopped: {reason}")));
    Ok(match exit(report) {
        _ if interrupt.is_cancelled() => Exit::Interrupted,
        Exit::Passed if outcome.stopped.is_some() || matches!(written, Some(Err(_))) => {
            Exit::Unproved
        }
        exit => exit,
    })
}

/// As for `run`, except that values out of reach do not count while something was measured.
fn exit(report: &Report) -> Exit {
    match report.counts {
        counts if counts.fail > 0 => Exit::Failed,
        counts if counts.pass == 0 || !report.left_behind.is_empty() => Exit::Unproved,
        _ => Exit::Passed,
    }
}

fn is_confirmed() -> bool {
    terminal::notice("Go on? [y/N]");
    let answer = io::stdin().lock().lines().next().and_then(Result::ok);
    answer.is_some_and(|it| ["y", "yes"].contains(&it.trim().to_lowercase().as_str()))
}

/// The message does not repeat the header, which may hold a token.
fn header(written: &str) -> anyhow::Result<(String, String)> {
    let is_name = |name: &str| {
        !name.is_empty()
            && name
                .bytes()
                .all(|it| it.is_ascii_alphanumeric() || b"-_.".contains(&it))
    };
    let parts = written
        .split_once(':')
        .map(|(name, value)| (name.trim(), value.trim()));
    let parts = parts.filter(|(name, value)| is_name(name) && !value.contains(char::is_control));
    let (name, value) = parts.context("write each --header as \"Name: value\", on one line")?;
    Ok((name.to_owned(), value.to_owned()))
}

impl Arguments {
    async fn discovery(&self) -> anyhow::Result<Discovery> {
        let mut options = DiscoveryOptions::default();
        options.headers = self
            .headers
            .iter()
            .map(|it| header(it))
            .collect::<Result<_, _>>()?;
        (options.only, options.skip, options.upto) =
            (self.only.clone(), self.skip.clone(), self.upto);
        options.hosts = Hosts::allowing(self.hosts.clone());
        options.hosts.check(&self.url)?;
        ensure!(
            self.url.username().is_empty() && self.url.password().is_none(),
            "leave the user and password out of the address, and pass --header \"Authorization: Basic …\""
        );
        let fetcher =
            Fetcher::new(options.hosts.clone()).signed_in(&self.url, options.headers.clone());
        let masker = Masker::default();
        let source =
            |path: &PathBuf| format!("cannot read {}", masker.mask(&path.to_string_lossy()));
        let description = match (&self.har, &self.openapi) {
            (Some(path), _) => description::read(path, LARGEST_RECORDING)
                .and_then(|text| {
                    Ok(ApiDescription::of_recording(&text, &self.url, &|it| {
                        masker.is_secret_name(it)
                    })?)
                })
                .with_context(|| source(path))?,
            (_, Some(path)) => fetcher.open(path).await.with_context(|| source(path))?.0,
            (None, None) => {
                let (description, url) = fetcher.find(&self.url).await?;
                terminal::notice(&format!(
                    "Found the API's description at {}",
                    masker.mask(url.as_str())
                ));
                description
            }
        };
        Ok(Discovery::new(description, self.url.clone(), options))
    }

    /// The spec's name, as far as a folder can have it.
    fn tester(&self) -> String {
        let stem = self.spec.file_stem().unwrap_or_default().to_string_lossy();
        let plain = stem.replace(|it: char| !it.is_alphanumeric() && !"-_".contains(it), "-");
        Some(format!("{plain:.24}"))
            .filter(|it| !it.is_empty())
            .unwrap_or("discover".to_owned())
    }

    fn say_what_is_next(&self, outcome: &DiscoveryOutcome) {
        let name = self.spec.display().to_string();
        let variables = outcome.environment.iter().map(|it| format!("{it}=… "));
        let hosts = self.hosts.iter().map(|it| format!(" --allow-host {it}"));
        let line = format!(
            "Wrote {name}. To check these limits again: {}fencepost run {}{}",
            variables.collect::<String>(),
            shlex::try_quote(&name).unwrap_or_default(),
            hosts.collect::<String>()
        );
        match self.format {
            OutputFormat::Human => terminal::print(&format!("\n{}", terminal::plain(&line))),
            OutputFormat::Json => terminal::notice(&line),
        }
    }
}
