//! Proves that probes can fail: removes each guard from a copy of the app, and requires a fail.

mod copy;
mod edit;
mod trial;

use std::{path::PathBuf, time::Duration};

use fencepost_specs::{Driver, LoadOptions, Problem, Spec, load};
use serde::Serialize;

use crate::{Interrupt, Plan, PlanError, Selection};
use trial::GuardSandbox;
pub(crate) use {
    copy::{copy_again, copy_app},
    edit::Edit,
    trial::Tried,
};

/// What to check, and how.
#[derive(Debug)]
pub struct GuardOptions {
    /// The spec's file.
    pub spec: PathBuf,
    /// How to load it.
    pub load: LoadOptions,
    /// The probes whose guards are meant.
    pub selection: Selection,
    /// The project's own test command. If it is empty, the probes are run.
    pub command: Vec<String>,
    /// How long that command, or the build, may take.
    pub timeout: Duration,
    /// Where to keep the evidence of the probes' runs, if anywhere.
    pub out: Option<PathBuf>,
}

/// What came of removing one guard.
#[derive(Clone, Debug, Serialize)]
pub struct Removal {
    /// The probe's name.
    pub what: String,
    /// The file, as the spec names it.
    pub file: String,
    /// The line on which the guard starts.
    pub line: usize,
    /// Whether the removal was noticed.
    pub result: GuardResult,
    /// What that rests on.
    pub note: String,
}

/// Whether the removal of a guard was noticed.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum GuardResult {
    /// What passed with the guard fails without it.
    Caught,
    /// It passes either way.
    Survived,
    /// It did not pass with the guard, or the edit broke the app.
    #[serde(rename = "could not tell")]
    Unknown,
}

/// Removes the guards one at a time, and tells `show` of each. After `interrupt` it stops early.
///
/// An error means that nothing was copied or run.
pub async fn remove_guards(
    options: &GuardOptions,
    interrupt: &Interrupt,
    show: &dyn Fn(&Removal),
) -> Result<Vec<Removal>, PlanError> {
    let specs =
        load(std::slice::from_ref(&options.spec), &options.load).map_err(PlanError::Specs)?;
    let plan = Plan::new(&options.load.run, specs, &options.selection)?;
    let Some(spec) = plan.specs().first() else {
        return Ok(Vec::new());
    };
    let sandbox = GuardSandbox::new(spec, options, interrupt)
        .map_err(|problem| PlanError::Specs(vec![problem]))?;
    let guarded = locate(&plan, spec, &sandbox, options).map_err(PlanError::Specs)?;

    let mut removals = Vec::new();
    let mut untouched: Option<(&str, Tried)> = None;
    for (probe, edit) in &guarded {
        // A test command does the same for every probe.
        let known = untouched
            .take()
            .filter(|(tried, _)| tried == probe || !options.command.is_empty());
        let baseline = match known {
            Some((_, baseline)) => baseline,
            None => sandbox.try_out(probe, None).await,
        };
        let (result, note) = match &baseline {
            Tried::Passed => match sandbox.try_out(probe, Some(edit)).await {
                // A command has no control of its own, and may just fail on any second run.
                Tried::Failed(_)
                    if !options.command.is_empty()
                        && !matches!(sandbox.try_out(probe, None).await, Tried::Passed) =>
                {
                    (
                        GuardResult::Unknown,
                        "the command failed without the guard, and then also with it; \
                         does it keep state outside the copy?"
                            .to_owned(),
                    )
                }
                edited => judge(edited, options),
            },
            Tried::Failed(why) | Tried::Unproved(why) => (
                GuardResult::Unknown,
                format!("it does not pass even with the guard in place: {why}"),
            ),
        };
        if interrupt.is_cancelled() {
            break;
        }
        untouched = Some((probe, baseline));
        show(removals.push_mut(Removal {
            what: (*probe).to_owned(),
            file: edit.name.clone(),
            line: edit.line,
            result,
            note,
        }));
    }
    Ok(removals)
}

fn judge(edited: Tried, options: &GuardOptions) -> (GuardResult, String) {
    let judge = if options.command.is_empty() {
        "probe"
    } else {
        "command"
    };
    match edited {
        Tried::Failed(how) => (GuardResult::Caught, how),
        Tried::Passed => (
            GuardResult::Survived,
            format!(
                "the {judge} still passes without it: either it misses this code, \
                     or other code keeps the promise too"
            ),
        ),
        Tried::Unproved(why) => (GuardResult::Unknown, format!("after the edit, {why}")),
    }
}

/// Each selected guard's probe and edit, or every reason why one cannot be tried.
fn locate<'p>(
    plan: &'p Plan,
    spec: &Spec,
    sandbox: &GuardSandbox<'_>,
    options: &GuardOptions,
) -> Result<Vec<(&'p str, Edit)>, Vec<Problem>> {
    let (mut guarded, mut problems) = (Vec::new(), Vec::new());
    for probe in plan.probes().map(|planned| planned.probe) {
        let mut drivers = probe.uses.drivers.iter().chain(&spec.setup_uses.drivers);
        let runs_the_copy = spec.setting.start.is_some()
            || !options.command.is_empty()
            || drivers.any(|driver| {
                ![
                    Driver::Http,
                    Driver::WebSocket,
                    Driver::Browser,
                    Driver::Time,
                ]
                .contains(driver)
            });
        if !probe.guards.is_empty() && !runs_the_copy {
            problems
                .push_mut(Problem::new(
                    probe.location(),
                    "nothing starts the edited copy, so this probe would test an app \
                     that still has its guard",
                ))
                .help("add `start` to [target], or name a test command after `--`");
        }
        for guard in &probe.guards {
            match Edit::locate(guard, &sandbox.source, &sandbox.folder) {
                Ok(edit) => guarded.push((probe.name.as_str(), edit)),
                Err(problem) => problems.push(problem),
            }
        }
    }
    if guarded.is_empty() && problems.is_empty() {
        problems
            .push_mut(Problem::new(
                &spec.location,
                "none of the probes has a `guard`",
            ))
            .help(
                r#"add, say, guard = { file = "app.py", find = "max_length=5000", replace = "" }"#,
            );
    }
    if problems.is_empty() {
        Ok(guarded)
    } else {
        Err(problems)
    }
}
