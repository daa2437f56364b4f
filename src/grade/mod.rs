//! Grades a student's script by running it against the practice app, healthy and with faults.

mod criteria;
mod evidence;
mod exercise;
mod transcript;

use std::{
    path::PathBuf,
    time::{Duration, SystemTime},
};

use anyhow::Context;
use fencepost_drivers::Errand;
use fencepost_practice::{App, Fault, Flaw, Options, Record};
use fencepost_specs::Command;

pub use criteria::Grade;
pub use evidence::save;
pub use exercise::{Exercise, Task};
use transcript::Transcript;

/// A script, and how long one run of it may take.
pub struct Script {
    pub words: Vec<String>,
    pub timeout: Duration,
}

/// One run of the script, against an app of its own.
pub struct Attempt {
    transcript: Transcript,
    record: Record,
    errand: Errand,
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
        if attempt.errand.status.is_none() {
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
        match &self.healthy[..] {
            [first, others @ ..]
                if first.errand.succeeded()
                    && !others.is_empty()
                    && others
                        .iter()
                        .all(|other| other.transcript == first.transcript) =>
            {
                Some(&first.transcript)
            }
            _ => None,
        }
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
    let errand = Errand::run(command, script.timeout).await;
    let record = app.record();
    app.shutdown().await;
    let errand = errand
        .map_err(anyhow::Error::msg)
        .context("the script did not start")?;
    Ok(Attempt {
        transcript: Transcript::of(errand.status, &errand.output),
        record: record?,
        errand,
    })
}
