//! The subcommands, one file each.

mod audit;
mod browser;
mod clean;
mod compare;
mod completions;
mod demo;
mod discover;
mod grade;
mod guards;
mod init;
mod plan;
mod practice;
mod report;
mod run;
mod schema;
mod specs;

use clap::{Subcommand, ValueEnum};

use crate::exit::Exit;

#[derive(Subcommand)]
pub enum FencepostCommand {
    /// Run specs against their targets
    Run(run::Arguments),
    /// Check specs and show who would do what, and when; sends nothing
    Plan(plan::Arguments),
    /// Finish the clean-up of runs that died
    Clean(clean::Arguments),
    /// Merge the latest saved run of each tester and shard into one team report
    Report(report::Arguments),
    /// Show what changed between two runs; exits 1 if anything got worse
    Compare(compare::Arguments),
    /// Print the JSON Schema of a spec or a report
    Schema(schema::Arguments),
    /// Print a script that makes a shell complete fencepost's arguments
    Completions(completions::Arguments),
    /// Write a first spec, or draft one from an OpenAPI document
    Init(init::Arguments),
    /// Find an API's limits and crashes from its address, and write a spec that guards them
    Discover(discover::Arguments),
    /// Remove each guard from a copy of the app, and require a fail
    Guards(guards::Arguments),
    /// Read a test suite, and find the tests that cannot fail
    Audit(audit::Arguments),
    /// Grade students' test scripts on an assignment or a built-in exercise, or list the exercises
    Grade(grade::Arguments),
    /// Serve the practice app, a diary whose limits can be broken on purpose
    Practice(fencepost_practice::Options),
    /// Run the examples against the practice app, with a few faults planted
    Demo(demo::Arguments),
}

impl FencepostCommand {
    /// An error is bad usage, or something else that kept the command from starting.
    pub async fn run(self) -> anyhow::Result<Exit> {
        match self {
            Self::Run(arguments) => run::run(arguments).await,
            Self::Plan(arguments) => plan::run(&arguments),
            Self::Clean(arguments) => clean::run(&arguments).await,
            Self::Report(arguments) => report::run(&arguments),
            Self::Compare(arguments) => compare::run(arguments),
            Self::Schema(arguments) => Ok(schema::run(&arguments)),
            Self::Completions(arguments) => Ok(completions::run(&arguments)),
            Self::Init(arguments) => init::run(arguments).await,
            Self::Discover(arguments) => discover::run(arguments).await,
            Self::Guards(arguments) => guards::run(arguments).await,
            Self::Audit(arguments) => audit::run(&arguments),
            Self::Grade(arguments) => grade::run(arguments).await,
            Self::Practice(options) => practice::run(options).await,
            Self::Demo(arguments) => demo::run(arguments).await,
        }
    }
}

/// What goes to stdout.
#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub enum OutputFormat {
    /// Text for people
    #[default]
    Human,
    /// One JSON document, and nothing else
    Json,
}
