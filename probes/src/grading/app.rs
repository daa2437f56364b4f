//! An assignment's app, started afresh in a copy of its folder so that no run sees the data of another.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use fencepost_drivers::FinishedProcess;
use fencepost_specs::{LoadOptions, Relocation, Spec, load, random_text};
use fencepost_verdicts::grade::Leftovers;
use itertools::Itertools;
use tempfile::TempDir;
use url::Url;

use super::AssignmentOptions;
use crate::{
    Interrupt, RunOptions,
    cleanup::PendingUndos,
    guards::{Edit, copy_again, copy_app},
    running::{CaseRun, Ledger, RunState, Runner, StepOptions, Targets},
};

const BUILD_TIME: std::time::Duration = std::time::Duration::from_secs(600);
/// A port that was free may have been taken by the time the app listens on it.
const STARTS: usize = 3;

/// A copy of the app. It is removed when dropped.
#[derive(Debug)]
pub(super) struct AppCopy {
    scratch: TempDir,
    relocation: Relocation,
}

/// An app that runs.
pub(super) struct FreshApp<'a> {
    pub copy: &'a AppCopy,
    pub url: &'a Url,
    spec: &'a Spec,
    shared: &'a RunState<'a>,
}

impl AppCopy {
    /// A built copy of `folders`, with `edit` made, from which the copies for each run are taken.
    pub async fn prepare(
        options: &AssignmentOptions,
        folders: [&Path; 2],
        edit: Option<&Edit>,
    ) -> Result<Self, String> {
        let copying = async {
            let scratch = TempDir::with_prefix("fencepost-app-")?;
            let relocation = copy_app(folders, scratch.path(), &Interrupt::new()).await?;
            let submissions = options
                .submissions
                .as_ref()
                .and_then(|it| dunce::canonicalize(it).ok());
            if let Some(folder) =
                submissions.filter(|it| !folders.iter().any(|own| own.starts_with(it)))
            {
                fs::remove_dir_all(relocation.path(&folder)).ok();
            }
            edit.map(|edit| edit.apply(&relocation)).transpose()?;
            io::Result::Ok(Self {
                scratch,
                relocation,
            })
        };
        let copy = copying
            .await
            .map_err(|error| format!("the app cannot be copied: {error}"))?;
        if let Some(build) = copy.load(options, None)?.0.setting.build.clone() {
            let built = FinishedProcess::run(build, BUILD_TIME).await?;
            if !built.succeeded() {
                return Err(format!("the build failed: {}", built.last_line()));
            }
        }
        Ok(copy)
    }

    /// The spec as it applies to this copy, and the id of its run. With a `url`, it starts nothing.
    pub fn load(
        &self,
        options: &AssignmentOptions,
        url: Option<&Url>,
    ) -> Result<(Spec, String), String> {
        let loading = LoadOptions {
            run: random_text(8),
            url: url.cloned(),
            relocation: Some(self.relocation.clone()),
            ..options.load.clone()
        };
        let mut specs = load(std::slice::from_ref(&options.spec), &loading)
            .map_err(|it| it.iter().join("; "))?;
        Ok((specs.pop().ok_or("the spec is gone")?, loading.run))
    }

    /// A folder for evidence that nobody will read.
    pub fn evidence(&self) -> PathBuf {
        self.scratch.path().join(".evidence")
    }

    pub async fn again(&self) -> Result<Self, String> {
        let from = self.relocation.clone();
        let copying = tokio::task::spawn_blocking(move || {
            let scratch = TempDir::with_prefix("fencepost-app-")?;
            let relocation = copy_again(&from, scratch.path())?;
            io::Result::Ok(Self {
                scratch,
                relocation,
            })
        });
        let copied = copying.await.unwrap_or_else(|error| Err(error.into()));
        copied.map_err(|error| format!("the app cannot be copied: {error}"))
    }

    /// Starts the app in a new copy, and stops it after `work`.
    pub async fn with_fresh_app<T>(
        &self,
        options: &AssignmentOptions,
        work: impl AsyncFnOnce(&FreshApp<'_>) -> Result<T, String>,
    ) -> Result<T, String> {
        let mut failure = String::new();
        for _ in 0..STARTS {
            let copy = self.again().await?;
            let (spec, _) = copy.load(options, None)?;
            let url = spec.setting.url.as_ref().ok_or("the target has no `url`")?;
            let running = RunOptions::default();
            let shared = RunState::new(&running, &Interrupt::new(), Ledger::default(), &|_| {});
            (spec.secrets.iter()).for_each(|name| shared.masker.borrow_mut().add_name(name));
            shared.learn_scope(&spec.scope);
            let app = FreshApp {
                copy: &copy,
                url,
                spec: &spec,
                shared: &shared,
            };
            // Dropping these kills the app, whose data is of no further use.
            let targets = Targets::default();
            match targets.start(&app.runner(), &spec.setting).await {
                Ok(()) => return work(&app).await,
                Err(reason) => failure = shared.mask(reason.trim_end_matches("; see target.log")),
            }
        }
        Err(failure)
    }
}

impl FreshApp<'_> {
    fn runner(&self) -> Runner<'_> {
        let runner = Runner::new(self.shared, &self.spec.tester, &self.spec.setting, None);
        runner.scope.replace(self.spec.scope.clone());
        runner
    }

    /// What the assignment's `clean` finds now.
    pub async fn leftovers(&self) -> Leftovers {
        let Some(clean) = self
            .spec
            .assignment
            .as_ref()
            .and_then(|it| it.clean.as_ref())
        else {
            return Leftovers::default();
        };
        let runner = self.runner();
        let mut case = CaseRun::new(&runner, "clean", String::new(), self.spec.scope.clone());
        let answer = case.send(clean, &StepOptions::default()).await;
        runner.drivers.close().await;
        Leftovers::of(answer, &self.shared.masker.borrow())
    }

    /// What `clean` finds while the spec's own set-up exists.
    pub async fn leftovers_of_set_up(&self) -> Result<Leftovers, String> {
        let (runner, folder) = (self.runner(), self.copy.evidence());
        fs::create_dir_all(&folder).map_err(|error| error.to_string())?;
        let undos = PendingUndos::of(self.spec, self.shared.options, &folder);
        let mut case = CaseRun::open(&runner, &undos, "set-up", String::new());
        let done = case.help(&self.spec.setup).await;
        let found = self.leftovers().await;
        undos.run_all(&runner).await;
        runner.drivers.close().await;
        done.map(|()| found).map_err(|error| {
            self.shared
                .mask(&format!("the set-up failed: {}", error.reason))
        })
    }
}
