//! `fencepost demo`: the examples, run against the practice app with faults planted.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::Context;
use clap::{Args, ValueEnum};
use console::style;
use fencepost_evidence::{Intent, Verdict};
use fencepost_practice::{App, Fault, Options};
use fencepost_probes::{Finished, RunOptions};
use fencepost_specs::{EXAMPLES, OUTAGE_EXAMPLE, random_text};
use itertools::Itertools;

use super::{OutputFormat, run, specs::SpecArguments};
use crate::{exit::Exit, terminal};

/// Each planted fault, and the probe that must find it.
const PLANTED: [(&str, &str); 4] = [
    ("notes-counts-bytes", "notes"),
    ("events-one-less", "events"),
    ("token-unsigned", "forged tokens"),
    ("edit-any-owner", "who may do what"),
];
/// Small enough that nobody has to wait.
const MAX_UPLOAD: u64 = 20_000_000;
const LOCK_WINDOW: Duration = Duration::from_secs(2);

#[derive(Args)]
pub struct Arguments {
    /// Where the specs and each tester's evidence go
    #[arg(long, value_name = "DIR", default_value = "test-results")]
    out: PathBuf,
}

pub async fn run(Arguments { out }: Arguments) -> anyhow::Result<Exit> {
    let (specs, outage) = (out.join("demo-specs"), out.join("demo-outage.toml"));
    let files = EXAMPLES
        .iter()
        .map(|(name, text)| (specs.join(name), *text));
    for (path, text) in files.chain([(outage.clone(), OUTAGE_EXAMPLE)]) {
        fs::create_dir_all(path.with_file_name(""))
            .and_then(|()| fs::write(&path, text))
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    let faults: Vec<_> = PLANTED
        .iter()
        .map(|(fault, _)| Fault::from_str(fault, false))
        .try_collect()
        .map_err(anyhow::Error::msg)?;
    let app = App::start(Options {
        port: 0,
        max_upload: MAX_UPLOAD,
        lock_window: LOCK_WINDOW,
        faults,
        ..Options::default()
    })
    .await?;
    terminal::print(&format!(
        "The practice app, a small diary service, is running with {} bugs planted in it.\nThe specs in {} know only what it promises. Last, a second copy is killed and restarted.\n",
        PLANTED.len(),
        terminal::plain(&specs.display().to_string()),
    ));

    let vars = [
        ("max_upload", MAX_UPLOAD.to_string()),
        (
            "lock_window",
            humantime::format_duration(LOCK_WINDOW).to_string(),
        ),
    ];
    let arguments = SpecArguments {
        paths: vec![specs],
        url: Some(app.url().parse()?),
        vars: vars.map(|(name, value)| (name.to_owned(), value)).into(),
        ..SpecArguments::default()
    };
    let (id, data) = (random_text(8), tempfile::tempdir()?);
    let mut testers = arguments.load(&id)?;
    testers.append(&mut outage_arguments(outage, data.path())?.load(&id)?);
    let plan = arguments.plan_of(&id, testers)?;
    let options = RunOptions {
        out,
        command: run::command_line(),
        ..RunOptions::default()
    };
    let finished = run::carry_out(&plan, &options, OutputFormat::Human).await;
    app.shutdown().await;
    Ok(match finished? {
        (_, Exit::Interrupted) => Exit::Interrupted,
        (outcome, _) => conclude(&outcome.testers),
    })
}

/// The outage kills a practice app of its own, which is this very program, whatever is on PATH.
fn outage_arguments(spec: PathBuf, data: &Path) -> anyhow::Result<SpecArguments> {
    let program = std::env::current_exe().context("cannot find fencepost's own path")?;
    let vars = [("fencepost", program.as_path()), ("data", data)];
    Ok(SpecArguments {
        paths: vec![spec],
        vars: vars
            .map(|(name, path)| (name.to_owned(), path.display().to_string()))
            .into(),
        ..SpecArguments::default()
    })
}

/// The demo passes if the probes that did not pass are exactly those with a planted fault.
fn conclude(testers: &[Finished]) -> Exit {
    let entries = testers
        .iter()
        .flat_map(|tester| &tester.report.tested)
        .filter(|entry| entry.intent == Intent::Test);
    let with = |verdict| {
        entries
            .clone()
            .filter(move |entry| entry.result == verdict)
            .map(|entry| entry.what.as_str())
    };
    let planted: BTreeSet<_> = PLANTED.iter().map(|(_, probe)| *probe).collect();
    let failed: BTreeSet<_> = with(Verdict::Fail).collect();
    let surprises: Vec<_> = planted
        .symmetric_difference(&failed)
        .copied()
        // On a busy machine timing stays open, which is the honest result.
        .chain(with(Verdict::NotTested).filter(|what| !what.ends_with("(timing)")))
        .unique()
        .collect();
    if !surprises.is_empty()
        || testers
            .iter()
            .any(|tester| !tester.report.left_behind.is_empty())
    {
        terminal::print(&format!(
            "\n{} {}",
            style("The demo did not go as planted:").red().bold(),
            surprises.join(", ")
        ));
        return Exit::Failed;
    }
    let faults = PLANTED.iter().map(|(fault, _)| fault).join(", ");
    terminal::print(&format!(
        "\n{} ({faults}).\nNext: `fencepost practice` serves the app, and `fencepost run` takes a spec of your own.",
        style("fencepost found exactly the bugs that were planted")
            .green()
            .bold(),
    ));
    Exit::Passed
}
