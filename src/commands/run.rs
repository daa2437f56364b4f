//! `fencepost run`.

use std::{
    num::NonZeroUsize,
    path::{Path, PathBuf},
    time::Duration,
};

use clap::Args;
use fencepost_evidence::{FolderError, RunResult, Team};
use fencepost_probes::{Display, Finished, Outcome, Plan, RunOptions};

use super::{OutputFormat, browser::BrowserArguments, specs::SpecArguments};
use crate::{
    exit::Exit,
    signals,
    terminal::{self, Progress},
};

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    specs: SpecArguments,
    /// Where each tester's evidence goes
    #[arg(long, value_name = "DIR", default_value = "test-results")]
    out: PathBuf,
    /// How many testers work at a time in the harmless phase
    #[arg(long, value_name = "N", default_value = "8")]
    jobs: NonZeroUsize,
    /// The longest wait for a budget to come back
    #[arg(long, value_name = "TIME", default_value = "60s", value_parser = humantime::parse_duration)]
    max_wait: Duration,
    /// Launch desktop programs on a private Xvfb, and leave your mouse and keyboard alone
    #[arg(long)]
    virtual_display: bool,
    /// What to print
    #[arg(long, value_enum, default_value_t)]
    format: OutputFormat,
    #[command(flatten)]
    browser: BrowserArguments,
}

pub async fn run(arguments: Arguments) -> anyhow::Result<Exit> {
    let plan = arguments.specs.plan()?;
    let options = RunOptions {
        out: arguments.out,
        command: command_line(),
        jobs: arguments.jobs.get(),
        max_wait: arguments.max_wait,
        browser: arguments.browser.choice()?,
        display: if arguments.virtual_display {
            Display::Virtual
        } else {
            Display::Shared
        },
    };
    Ok(carry_out(&plan, &options, arguments.format).await?.1)
}

/// The words that the user typed, for the reports.
pub fn command_line() -> Vec<String> {
    let arguments = std::env::args_os()
        .skip(1)
        .map(|word| word.to_string_lossy().into_owned());
    ["fencepost".to_owned()]
        .into_iter()
        .chain(arguments)
        .collect()
}

/// Runs `plan`, showing its progress and then its results.
pub async fn carry_out(
    plan: &Plan,
    options: &RunOptions,
    format: OutputFormat,
) -> anyhow::Result<(Outcome, Exit)> {
    let interrupt = signals::interrupt(
        "interrupted: cleaning up. Press Ctrl-C again to leave that to `fencepost clean`.",
    )?;
    let progress = Progress::new(plan, format);
    let outcome =
        fencepost_probes::run(plan, options, &interrupt, &|event| progress.show(&event)).await;
    drop(progress);
    let outcome = outcome?;
    let reports = outcome.testers.iter().map(|tester| &tester.report);
    match format {
        OutputFormat::Human => terminal::print(&terminal::summary(&outcome.testers)),
        OutputFormat::Json => terminal::print_json(
            &serde_json::json!({ "testers": reports.clone().collect::<Vec<_>>() }),
        ),
    }
    match (html_report(&outcome.testers, &options.out), format) {
        (Ok(page), OutputFormat::Human) => terminal::print(&terminal::report_line(&page)),
        (Ok(_), OutputFormat::Json) => {}
        (Err(error), _) => terminal::notice(&format!("error: {error}")),
    }
    outcome
        .failure
        .iter()
        .for_each(|failure| terminal::notice(&format!("error: {failure}")));
    let exit = match RunResult::of(reports) {
        _ if interrupt.is_cancelled() => Exit::Interrupted,
        RunResult::Passed if outcome.failure.is_some() => Exit::Unproved,
        standing => standing.into(),
    };
    Ok((outcome, exit))
}

/// The page that shows the whole run. For a team, the joint report is written first.
fn html_report(testers: &[Finished], out: &Path) -> Result<PathBuf, FolderError> {
    let folder = match testers {
        [] => out.to_owned(),
        [only] => only.folder.clone(),
        [first, ..] => {
            let folder = out.join(format!("team-report-{}", first.report.run));
            Team::of_run(
                testers
                    .iter()
                    .map(|it| (it.report.clone(), it.folder.clone())),
            )
            .write(&folder)?;
            folder
        }
    };
    Ok(folder.join("report.html"))
}
