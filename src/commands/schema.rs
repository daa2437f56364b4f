//! `fencepost schema`.

use clap::{Args, ValueEnum};
use fencepost_evidence::Team;

use crate::{exit::Exit, terminal};

#[derive(Args)]
pub struct Arguments {
    /// What the schema describes
    #[arg(value_enum, default_value = "spec")]
    of: SchemaName,
}

#[derive(Clone, Copy, ValueEnum)]
enum SchemaName {
    /// A spec file
    Spec,
    /// report.json, team.json and the output of --format json
    Report,
}

pub fn run(arguments: &Arguments) -> Exit {
    match arguments.of {
        SchemaName::Spec => terminal::print(fencepost_specs::SCHEMA.trim_end()),
        SchemaName::Report => terminal::print_json(&Team::schema()),
    }
    Exit::Passed
}
