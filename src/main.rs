//! The `fencepost` command: arguments in, terminal output and an exit code out.

mod commands;
mod description;
mod exit;
mod grade;
mod signals;
mod terminal;

use std::{path::Path, process::ExitCode, thread};

use clap::{
    Parser,
    error::{ContextKind, ContextValue},
};
use tracing::Level;
use tracing_subscriber::{filter::Targets, prelude::*};

use commands::FencepostCommand;
use exit::Exit;

/// A step makes hundreds of small allocations, which glibc is slow at.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Replies may nest thousands of levels deep. Only the part that is used takes memory.
const STACK_BYTES: usize = 256 << 20;

/// Tries an app's promises below, at and above their limits, and proves that each check could have failed.
#[derive(Parser)]
#[command(version, after_help = Exit::HELP)]
struct Arguments {
    #[command(subcommand)]
    command: FencepostCommand,
    /// Trace each step on stderr
    #[arg(short, long, global = true)]
    verbose: bool,
}

/// Says so if a spec or a folder stands where the command belongs.
fn with_hint(mut error: clap::Error) -> clap::Error {
    let word = error
        .get(ContextKind::InvalidSubcommand)
        .map(ToString::to_string);
    if let Some(spec) = word.filter(|it| it.ends_with(".toml") || Path::new(it).exists()) {
        let hint = format!(
            "to run this spec, type `fencepost run {}`",
            terminal::plain(&spec)
        );
        error.remove(ContextKind::SuggestedSubcommand);
        error.insert(
            ContextKind::Suggested,
            ContextValue::StyledStrs(vec![hint.into()]),
        );
    }
    error
}

fn warn_of_rewritten_arguments() {
    for argument in std::env::args_os().skip(1) {
        let argument = argument.to_string_lossy();
        if let Some(typed) = fencepost_drivers::sys::before_rewriting(&argument) {
            terminal::notice(&format!(
                "warning: Git Bash seems to have turned `{typed}` into `{argument}`. To keep it as you typed it, \
                 put MSYS_NO_PATHCONV=1 before the command."
            ));
        }
    }
}

fn main() -> ExitCode {
    let arguments = Arguments::try_parse().unwrap_or_else(|error| with_hint(error).exit());
    if arguments.verbose {
        // Other crates would trace requests with their secrets in them.
        let own = Targets::new().with_target("fencepost", Level::DEBUG);
        let layer = tracing_subscriber::fmt::layer()
            .with_writer(std::io::stderr)
            .with_ansi(console::colors_enabled_stderr());
        tracing_subscriber::registry().with(layer).with(own).init();
    }
    warn_of_rewritten_arguments();
    // A race needs a connection for each attempt, and a team needs files for each tester.
    fencepost_drivers::sys::raise_file_limit();

    let work = || {
        tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?
            .block_on(arguments.command.run())
    };
    let exit = match thread::Builder::new()
        .stack_size(STACK_BYTES)
        .spawn(work)
        .map(thread::JoinHandle::join)
    {
        Ok(Ok(Ok(exit))) => exit,
        Ok(Ok(Err(error))) => terminal::refuse(&error),
        Err(error) => terminal::refuse(&error.into()),
        // The panic has printed its message. Whatever it was doing is not proved.
        Ok(Err(_)) => Exit::Unproved,
    };
    ExitCode::from(terminal::unless_output_was_lost(exit) as u8)
}
