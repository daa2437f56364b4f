//! `fencepost report`.

use std::path::PathBuf;

use clap::{Args, builder::PossibleValuesParser};
use fencepost_evidence::{Findings, Format, RunResult, Team};

use crate::{exit::Exit, terminal};

#[derive(Args)]
pub struct Arguments {
    /// Folders to search for runs, or JSON reports
    #[arg(required = true, value_name = "DIR")]
    paths: Vec<PathBuf>,
    /// Where the team's report goes
    #[arg(long, value_name = "DIR", default_value = "team-report")]
    out: PathBuf,
    /// What to print
    #[arg(long, default_value = "human", value_parser = format_names())]
    format: String,
    /// Accept that --phase or --only left some probes out of every run
    #[arg(long)]
    partial: bool,
}

fn format_names() -> PossibleValuesParser {
    let files = Format::ALL.iter().map(|format| format.name);
    PossibleValuesParser::new(["human", "json"].into_iter().chain(files))
}

pub fn run(arguments: &Arguments) -> anyhow::Result<Exit> {
    let mut team = Team::read(&arguments.paths)?;
    fencepost_verdicts::recheck(&mut team.reports);
    if arguments.partial {
        team.excuse_left_out();
    }
    team.write(&arguments.out)?;
    let findings = Findings {
        reports: &team.reports,
        folder: &arguments.out,
    };
    let format = Format::ALL.iter().find(|it| it.name == arguments.format);
    terminal::print(&match format {
        Some(format) => format.render(&findings)?,
        None if arguments.format == "json" => team.to_json()?,
        None => terminal::team(&findings),
    });
    Ok(RunResult::of(&team.reports).into())
}
