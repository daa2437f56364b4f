//! `fencepost schema`.

use clap::{Args, ValueEnum};
use fencepost_evidence::Team;

use crate::{exit::Exit, terminal};

#[derive(Args)]
pub struct Arguments {
    /// What the schema describes
    #[arg(value_enum, default_value = "spec")]
    of: Document,
}

#[derive(Clone, Copy, ValueEnum)]
enum Document {
    /// A spec file
    Spec,
    /// report.json, team.json and the output of --format json
    Report,
}

pub fn run(arguments: &Arguments) -> Exit {
    match arguments.of {
        Document::Spec => terminal::print(fencepost_specs::SCHEMA.trim_end()),
        Document::Report => terminal::print_json(&Team::schema()),
    }
    Exit::Passed
}
