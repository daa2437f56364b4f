//! One trial: a fresh copy, perhaps an edit, the build, and then a probe or the test command.

use std::{
    env,
    path::{Path, PathBuf},
};

use fencepost_drivers::FinishedProcess;
use fencepost_evidence::{Tested, Verdict};
use fencepost_specs::{Command, LoadOptions, Problem, Relocation, Spec, load, random_text};
use itertools::Itertools;
use tempfile::TempDir;

use super::{GuardOptions, copy::copy_app, edit::Edit};
use crate::{
    Interrupt, Plan, RunOptions, Selection,
    running::{Ledger, RunState, Runner, Targets},
};

/// How a trial went.
pub(crate) enum Tried {
    Passed,
    Failed(String),
    Unproved(String),
}

/// What all the trials of a spec share.
pub(super) struct GuardSandbox<'b> {
    /// The app's source and the spec's folder, with no link in their paths.
    pub source: PathBuf,
    pub folder: PathBuf,
    options: &'b GuardOptions,
    interrupt: &'b Interrupt,
}

impl<'b> GuardSandbox<'b> {
    pub fn new(
        spec: &Spec,
        options: &'b GuardOptions,
        interrupt: &'b Interrupt,
    ) -> Result<Self, Problem> {
        let real = |path: &Path| {
            dunce::canonicalize(path).map_err(|error| {
                Problem::new(
                    &spec.location,
                    format!("cannot read the app's source, {}: {error}", path.display()),
                )
            })
        };
        let (source, folder) = (real(&spec.setting.source)?, real(&spec.setting.folder)?);
        Ok(Self {
            source,
            folder,
            options,
            interrupt,
        })
    }

    /// Each trial has a copy of its own, so that none sees the data or the caches of another.
    pub async fn try_out(&self, probe: &str, edit: Option<&Edit>) -> Tried {
        let trial = async {
            let scratch = TempDir::with_prefix("fencepost-guards-")
                .map_err(|error| format!("there is no scratch folder: {error}"))?;
            let relocation = copy_app([&self.source, &self.folder], scratch.path(), self.interrupt)
                .await
                .map_err(|error| format!("the app cannot be copied: {error}"))?;
            if let Some(edit) = edit {
                (edit.apply(&relocation))
                    .map_err(|error| format!("{} cannot be changed: {error}", edit.name))?;
            }
            self.run(probe, &relocation).await
        };
        trial.await.unwrap_or_else(Tried::Unproved)
    }

    async fn run(&self, probe: &str, relocation: &Relocation) -> Result<Tried, String> {
        let loading = LoadOptions {
            run: random_text(8),
            relocation: Some(relocation.clone()),
            ..self.options.load.clone()
        };
        let specs = load(std::slice::from_ref(&self.options.spec), &loading)
            .map_err(|problems| problems.iter().join("; "))?;
        let selection = Selection {
            only: vec![probe.to_owned()],
            ..Selection::default()
        };
        let plan = Plan::new(&loading.run, specs, &selection).map_err(|error| error.to_string())?;
        let spec = plan.specs().first().ok_or("the spec is gone")?;
        let out = self
            .options
            .out
            .clone()
            .unwrap_or_else(|| relocation.root.join(".evidence"));
        let running = RunOptions {
            out,
            ..RunOptions::default()
        };

        let shared = RunState::new(&running, self.interrupt, Ledger::default(), &|_| {});
        spec.secrets
            .iter()
            .for_each(|name| shared.masker.borrow_mut().add_name(name));
        shared.learn_scope(&spec.scope);
        if let Some(build) = &spec.setting.build {
            let built = self.run_to_end(build.clone()).await?;
            if !built.succeeded() {
                return Err(format!("the build {}", describe(&built, &shared)));
            }
        }
        if self.options.command.is_empty() {
            let outcome = crate::run(&plan, &running, self.interrupt, &|_| {})
                .await
                .map_err(|error| error.to_string())?;
            let entries: Vec<_> = outcome
                .testers
                .iter()
                .flat_map(|tester| &tester.report.tested)
                .collect();
            Ok(Tried::of_probe(probe, &entries))
        } else {
            self.run_command(spec, relocation, &shared).await
        }
    }

    /// Runs the test command, with the target up if the spec starts one.
    async fn run_command(
        &self,
        spec: &Spec,
        relocation: &Relocation,
        shared: &RunState<'_>,
    ) -> Result<Tried, String> {
        let here = env::current_dir().and_then(dunce::canonicalize).ok();
        let cwd = here
            .filter(|here| relocation.covers(here))
            .unwrap_or_else(|| self.source.clone());
        let command = Command::from_words(&self.options.command, spec.setting.url.as_ref(), cwd)
            .relocated(Some(relocation));

        let runner = Runner::new(shared, &spec.tester, &spec.setting, None);
        let targets = Targets::default();
        let tests = async {
            targets
                .start(&runner, &spec.setting)
                .await
                .map_err(|reason| shared.mask(&reason))?;
            self.run_to_end(command).await
        };
        let tests = self.interrupt.run_until_cancelled(tests).await;
        runner.drivers.close().await;
        targets.stop_all().await;
        let tests = tests.ok_or("it was interrupted")??;
        let how = format!("the command {}", describe(&tests, shared));
        Ok(match tests.status {
            Some(status) if status.success() => Tried::Passed,
            Some(status) if is_a_failed_test(status, &self.options.command) => Tried::Failed(how),
            _ => Tried::Unproved(how),
        })
    }

    async fn run_to_end(&self, command: Command) -> Result<FinishedProcess, String> {
        let finished = FinishedProcess::run(command, self.options.timeout);
        self.interrupt
            .run_until_cancelled(finished)
            .await
            .ok_or("it was interrupted")?
    }
}

/// A command that was killed or could not be run has tested nothing. Of fencepost's own exit
/// codes, only 1 is a fail.
fn is_a_failed_test(status: std::process::ExitStatus, command: &[String]) -> bool {
    let is_fencepost = command
        .first()
        .is_some_and(|program| Path::new(program).file_stem() == Some("fencepost".as_ref()));
    status.code().is_some_and(|code| {
        if is_fencepost {
            code == 1
        } else {
            ![126, 127].contains(&code)
        }
    })
}

fn describe(finished: &FinishedProcess, shared: &RunState<'_>) -> String {
    match finished.status {
        Some(status) => format!(
            "ended with {status}: {}",
            shared.quote(&shared.mask(finished.last_line()))
        ),
        None => "did not end in time; --timeout allows it more".to_owned(),
    }
}

impl Tried {
    /// A probe may have further entries, such as the reset of a budget. A fail of any is its fail.
    pub fn of_probe(probe: &str, entries: &[&Tested]) -> Self {
        let failed = entries.iter().find(|entry| entry.result == Verdict::Fail);
        match (failed, entries.iter().find(|entry| entry.what == probe)) {
            (Some(entry), _) => Self::Failed(entry.note.clone()),
            (None, Some(entry)) if entry.result == Verdict::Pass => Self::Passed,
            (None, Some(entry)) => Self::Unproved(entry.note.clone()),
            (None, None) => Self::Unproved("the probe only measures, so it cannot fail".to_owned()),
        }
    }
}
