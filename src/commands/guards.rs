//! `fencepost guards`.

use std::{path::PathBuf, time::Duration};

use anyhow::ensure;
use clap::Args;
use console::style;
use fencepost_probes::{GuardOptions, GuardResult, Removal, Selection, remove_guards};
use fencepost_specs::{Commands, Hosts, LoadOptions, random_text};

use super::{OutputFormat, specs};
use crate::{exit::Exit, signals, terminal};

#[derive(Args)]
#[command(after_help = "Exit codes:
    0  every guard was caught
    1  a guard survived
    2  bad usage, a bad spec, or a `find` that does not match one place
    3  it could not tell, as when the edited app does not start")]
pub struct Arguments {
    /// A spec whose probes have a `guard`
    spec: PathBuf,
    /// Set a variable, over the spec's own value
    #[arg(long = "var", value_name = "NAME=VALUE", value_parser = specs::assignment)]
    vars: Vec<(String, String)>,
    /// Only the guards of the probes with this name or glob
    #[arg(long, value_name = "NAME")]
    only: Vec<String>,
    /// Allow a host other than loopback
    #[arg(long = "allow-host", value_name = "HOST")]
    hosts: Vec<String>,
    /// Refuse a spec that would run programs on this machine
    #[arg(long)]
    no_commands: bool,
    /// How long the build or the test command may take
    #[arg(long, value_name = "TIME", default_value = "10m", value_parser = humantime::parse_duration)]
    timeout: Duration,
    /// Keep the evidence of each run of a probe in this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// What to print
    #[arg(long, value_enum, default_value_t)]
    format: OutputFormat,
    /// The project's own test command, to run instead of the probes
    #[arg(last = true, value_name = "COMMAND")]
    command: Vec<String>,
}

pub async fn run(arguments: Arguments) -> anyhow::Result<Exit> {
    ensure!(
        !arguments.spec.is_dir(),
        "{} is a folder; name one spec",
        arguments.spec.display()
    );
    let options = GuardOptions {
        spec: arguments.spec,
        load: LoadOptions {
            run: random_text(8),
            vars: arguments.vars,
            hosts: Hosts::allowing(arguments.hosts),
            commands: if arguments.no_commands {
                Commands::Refused
            } else {
                Commands::Allowed
            },
            ..LoadOptions::default()
        },
        selection: Selection {
            only: arguments.only,
            ..Selection::default()
        },
        command: arguments.command,
        timeout: arguments.timeout,
        out: arguments.out,
    };
    let interrupt =
        signals::interrupt("interrupted: removing the copy. Your own files were not changed.")?;
    let show = |removal: &Removal| {
        if arguments.format == OutputFormat::Human {
            terminal::print(&describe(removal));
        }
    };
    let removals = remove_guards(&options, &interrupt, &show)
        .await
        .map_err(specs::refusal)?;

    let count = |fate| {
        removals
            .iter()
            .filter(|removal| removal.result == fate)
            .count()
    };
    let [caught, survived, unknown] = [
        GuardResult::Caught,
        GuardResult::Survived,
        GuardResult::Unknown,
    ]
    .map(count);
    match arguments.format {
        OutputFormat::Human => terminal::print(&format!(
            "\n{caught} caught, {survived} survived, {unknown} could not tell"
        )),
        OutputFormat::Json => terminal::print_json(&serde_json::json!({ "guards": removals })),
    }
    Ok(match (survived, unknown) {
        _ if interrupt.is_cancelled() => Exit::Interrupted,
        (0, 0) => Exit::Passed,
        (0, _) => Exit::Unproved,
        _ => Exit::Failed,
    })
}

fn describe(removal: &Removal) -> String {
    let word = match removal.result {
        GuardResult::Caught => style("caught").green(),
        GuardResult::Survived => style("SURVIVED").red(),
        GuardResult::Unknown => style("could not tell").yellow(),
    };
    let Removal {
        file,
        line,
        what,
        note,
        ..
    } = removal;
    let place = style(terminal::plain(&format!("{file}:{line}"))).bold();
    format!(
        "{:>14}  {place}  {}",
        word.bold(),
        terminal::plain(&format!("{what}: {note}"))
    )
}
