//! `fencepost compare`.

use std::path::PathBuf;

use clap::Args;
use fencepost_evidence::{Comparison, Direction, Team};

use super::OutputFormat;
use crate::{exit::Exit, terminal};

#[derive(Args)]
pub struct Arguments {
    /// The earlier results: a folder of runs, or a JSON report
    before: PathBuf,
    /// The later results
    after: PathBuf,
    /// What to print
    #[arg(long, value_enum, default_value_t)]
    format: OutputFormat,
}

pub fn run(arguments: Arguments) -> anyhow::Result<Exit> {
    let mut before = Team::read(&[arguments.before])?;
    let mut after = Team::read(&[arguments.after])?;
    fencepost_verdicts::recheck(&mut before.reports);
    fencepost_verdicts::recheck(&mut after.reports);
    let comparison = Comparison::of(&before.reports, &after.reports);
    match arguments.format {
        OutputFormat::Human => terminal::print(&terminal::changes(&comparison)),
        OutputFormat::Json => terminal::print_json(&comparison),
    }
    Ok(match comparison.count(Direction::Worse) {
        0 => Exit::Passed,
        _ => Exit::Failed,
    })
}
