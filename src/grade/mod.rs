//! Grades a student's script by running it against the practice app, healthy and with faults.

mod criteria;
mod evidence;
mod exercise;

use std::{
    path::PathBuf,
    time::{Duration, SystemTime},
};

use anyhow::Context;
use fencepost_drivers::FinishedProcess;
use fencepost_practice::{App, Fault, Flaw, Options, Record};
use fencepost_specs::Command;
use fencepost_verdicts::grade::{ScriptRun, Transcript};

pub use criteria::Grade;
pub use evidence::save;
pub use exercise::{Exercise, Task};

/// A script, and how long one run of it may take.
pub struct Script {
    pub words: Vec<String>,
    pub timeout: Duration,
}

/// One run of the script, against an app of its own.
pub struct Attempt {
    run: ScriptRun,
    record: Record,
    process: FinishedProcess,
}

/// All the runs of a script.
#[derive(Default)]
pub struct Attempts {
    /// When the first began (RFC 3339).
    started: String,
    /// Two, unless the first hung, and one more after the faulty ones.
    healthy: Vec<Attempt>,
    /// None, unless the healthy runs give something to compare with.
    faulty: Vec<(Flaw, Attempt)>,
}

/// Runs `script` as often as it takes. An error means that it, or the app, could not start.
pub async fn examine(task: &Task, script: &Script) -> anyhow::Result<Attempts> {
    let started = humantime::format_rfc3339_seconds(SystemTime::now()).to_string();
    let mut attempts = Attempts {
        started,
        ..Attempts::default()
    };
    for _ in 0..2 {
        let attempt = attempts
            .healthy
            .push_mut(attempt(task, script, None).await?);
        if attempt.process.status.is_none() {
            break;
        }
    }
    if attempts.baseline().is_some() {
        for flaw in task.flaws() {
            attempts
                .faulty
                .push((flaw, attempt(task, script, Some(flaw)).await?));
        }
        // A script that has merely stopped working would seem to notice every fault.
        attempts.healthy.push(attempt(task, script, None).await?);
        if attempts.baseline().is_none() {
            attempts.faulty.clear();
        }
    }
    Ok(attempts)
}

impl Attempts {
    /// What the script says to a healthy app, if that is success and the same each time.
    fn baseline(&self) -> Option<&Transcript> {
        ScriptRun::baseline(&self.healthy.iter().map(|it| &it.run).collect::<Vec<_>>())
    }
}

async fn attempt(task: &Task, script: &Script, flaw: Option<Flaw>) -> anyhow::Result<Attempt> {
    let faults = Vec::from_iter(flaw.map(|flaw| Fault::Limit(task.limit(), flaw)));
    let app = App::start(Options {
        faults,
        ..task.options()
    })
    .await?;
    let mut command =
        Command::from_words(&script.words, Some(&app.url().parse()?), PathBuf::from("."));
    // Many HTTP clients would send even a request for loopback to a configured proxy.
    command
        .env
        .extend(["NO_PROXY", "no_proxy"].map(|name| (name.to_owned(), "127.0.0.1".into())));
    let process = FinishedProcess::run(command, script.timeout).await;
    let record = app.record();
    app.shutdown().await;
    let process = process
        .map_err(anyhow::Error::msg)
        .context("the script did not start")?;
    let (record, output) = (record?, console::strip_ansi_codes(&process.output));
    // A script that a signal has ended has no exit code, and has failed.
    let transcript = Transcript::of(process.status.map(|it| it.code().unwrap_or(1)), &output);
    let sent = record
        .sent
        .iter()
        .filter(|(limit, _)| *limit == task.limit());
    let sizes = sent.map(|(_, size)| *size).collect();
    let run = ScriptRun::new(
        transcript,
        sizes,
        record.signed_up.len(),
        record.users_left.len(),
    );
    Ok(Attempt {
        run,
        record,
        process,
    })
}
