//! A case: its variables, what it does first, and its end.

use std::{cell::Cell, rc::Rc, time::Duration};

use fencepost_drivers::{DriverCase, LogMark};
use fencepost_evidence::Exchange;
use fencepost_specs::{Action, Expectation, Names, Operation, Prelude, Scope, Step, Value, Vars};
use fencepost_verdicts::{Issued, StepError, StepResult};
use futures_util::future::LocalBoxFuture;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{bug_evidence::BugEvidence, runner::Runner, screenshot::FailureScreenshot};
use crate::replay::Trail;

/// The label of the case that waits for a started target.
pub(super) const READY: &str = "ready";
/// How many of the steps that led to a bug are listed with it.
const LONGEST_TRAIL: usize = 12;

/// One try at one thing. A clone shares the original's pending undos, and has its own variables.
#[derive(Clone)]
pub(crate) struct CaseRun<'r> {
    pub runner: &'r Runner<'r>,
    /// Whatever is created under this id is removed when the case ends.
    pub id: u64,
    pub probe: &'r str,
    pub label: String,
    pub scope: Scope,
    pub duty: Duty,
    /// What the undo of each of its steps is for.
    pub purpose: UndoPurpose,
    /// What a refusal by this case's own budget looks like; such an attempt spends nothing.
    pub own_lock: Option<Expectation>,
    /// How much longer its `wait` steps may take, if that is limited.
    pub wait_left: Option<Rc<Cell<Duration>>>,
    pub replay: Trail,
    /// Keeps the undos of its steps. Steps that only clean up or look have none.
    pub(super) recorder: Option<&'r dyn UndoRecorder>,
    /// The pending undo of its latest step.
    pub(super) latest_undo: Option<u64>,
    trail: Vec<String>,
    /// The files that its latest steps left in the evidence, such as console logs.
    files: Vec<String>,
    pub(super) screenshot: FailureScreenshot,
    pub(super) in_drivers: DriverCase,
    log_start: Option<LogMark>,
}

/// What a case's steps are for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Duty {
    /// Testing, which an interrupt stops.
    Test,
    /// Clean-up, which goes on after one.
    CleanUp,
}

/// What running an undo achieves.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum UndoPurpose {
    /// It removes something.
    #[default]
    Removal,
    /// It ends a disturbance, in the way that the spec gives.
    Undo,
    /// It starts a service that may still be stopped after that.
    Safeguard,
}

/// Keeps track of what steps make. Running an undo takes steps too, so that is done a layer above.
pub(crate) trait UndoRecorder {
    /// Journals what `step` may leave behind, in case the run dies waiting for its answer.
    /// If it takes down only some `containers` of a stack, these are their names.
    fn before_step(
        &self,
        case: &CaseRun<'_>,
        step: &Step,
        action: &Action,
        containers: Option<Vec<String>>,
    ) -> Journalled;

    /// Brings the journal up to date with `result`, and gives the id of the step's pending undo.
    fn after_step<'a>(
        &'a self,
        case: &'a CaseRun<'_>,
        step: &'a Step,
        journalled: Journalled,
        result: &'a StepResult,
    ) -> LocalBoxFuture<'a, Option<u64>>;

    /// Notes that the answer which left the pending undo `id` was a refusal after all.
    fn note_refusal(&self, id: u64);

    /// Runs the undos of `case`.
    fn end_case<'a>(&'a self, case: &'a CaseRun<'_>) -> LocalBoxFuture<'a, ()>;
}

/// What was journalled for a step that has not been answered yet.
#[derive(Default)]
pub(crate) struct Journalled {
    pub undo: Option<u64>,
    pub safeguard: Option<(u64, Operation)>,
    /// The part of a stack that the step takes down, if not all of it.
    pub containers: Option<Vec<String>>,
    /// How many changes to services the drivers had made before it.
    pub earlier_changes: usize,
    /// Holds an interrupt back until the answer has come.
    pub _under_way: Option<Rc<()>>,
}

/// Makes a case's `value` from the variables in `needs`.
pub(crate) struct ValueMaker<'m> {
    pub needs: &'m Names,
    pub make: &'m dyn Fn(&Scope) -> Result<Value, StepError>,
}

impl<'r> CaseRun<'r> {
    /// A case with the variables in `scope`, whose steps leave nothing to undo.
    pub fn new(runner: &'r Runner<'r>, probe: &'r str, label: String, scope: Scope) -> Self {
        Self {
            runner,
            id: runner.next_id(),
            probe,
            label,
            scope,
            duty: Duty::Test,
            purpose: UndoPurpose::Removal,
            own_lock: None,
            wait_left: None,
            replay: Trail::default(),
            recorder: None,
            latest_undo: None,
            trail: Vec::new(),
            files: Vec::new(),
            screenshot: FailureScreenshot::default(),
            in_drivers: runner.drivers.start_case(),
            log_start: runner.log_mark(),
        }
    }

    /// Opens a case with the tester's variables and a `unique` of its own.
    pub fn open(
        runner: &'r Runner<'r>,
        recorder: &'r dyn UndoRecorder,
        probe: &'r str,
        label: String,
    ) -> Self {
        runner.announce(probe, &label);
        let mut case = Self::new(runner, probe, label, runner.scope.borrow().clone());
        case.recorder = Some(recorder);
        case.set_unique(case.id);
        case
    }

    /// Whether it sends a probe's first or last good value.
    pub(super) fn is_control(&self) -> bool {
        self.duty == Duty::Test
            && self
                .label
                .trim_start_matches("last ")
                .starts_with("control")
    }

    pub fn set_unique(&mut self, id: u64) {
        if let Some(prefix) = self.scope.get("prefix") {
            let unique = format!("{}-{id}", prefix.to_text());
            self.scope.set("unique", unique.as_str().into());
        }
    }

    /// Defines the prelude's variables and `value`, each as early as it can be, and runs `before`.
    pub async fn prepare(
        &mut self,
        prelude: &Prelude,
        maker: Option<ValueMaker<'_>>,
    ) -> Result<(), StepError> {
        let captured = prelude.before.captured();
        let value: Names = maker.iter().map(|_| "value".to_owned()).collect();
        let (early, rest) = prelude.vars.split(&captured | &value);
        self.define(&early)?;
        let waits = |maker: &ValueMaker<'_>| {
            !maker.needs.is_disjoint(&captured)
                || rest.defined().any(|name| maker.needs.contains(name))
        };
        if maker.as_ref().is_some_and(waits) {
            self.help(&prelude.before).await?;
            let (without_value, rest) = rest.split(value);
            self.define(&without_value)?;
            self.make_value(maker)?;
            return self.define(&rest);
        }
        self.make_value(maker)?;
        let (without_captures, rest) = rest.split(captured);
        self.define(&without_captures)?;
        self.help(&prelude.before).await?;
        self.define(&rest)
    }

    fn make_value(&mut self, maker: Option<ValueMaker<'_>>) -> Result<(), StepError> {
        if let Some(maker) = maker {
            let value = (maker.make)(&self.scope)?;
            self.set_value(value);
        }
        Ok(())
    }

    /// Sets `value`. A forged token is as good as the real one, and secret; any other value is not.
    pub fn set_value(&mut self, value: Value) {
        self.runner.shared.tell_maskers(|masker| match &value {
            Value::Forged { token, .. } => masker.add(&token.to_string()),
            Value::Text(text) => masker.add_case_value(&text.head(64)),
            Value::Number(token) => masker.add_case_value(token.as_bytes()),
            _ => {}
        });
        self.scope.set("value", value);
    }

    pub fn define(&mut self, vars: &Vars) -> Result<(), StepError> {
        vars.define(&mut self.scope)?;
        for (name, value) in vars
            .defined()
            .filter_map(|name| Some((name, self.scope.get(name)?)))
        {
            self.runner.shared.learn_variable(name, value);
        }
        self.runner.shared.learn_from_templates(&self.scope);
        Ok(())
    }

    pub(super) fn leave_trail(&mut self, exchange: &Exchange) {
        let action = self.runner.shared.quote(&exchange.sent.action);
        let body = exchange.sent.body.as_ref().filter(|body| body.bytes > 0);
        self.note_in_trail(match body.map(|body| (body.brief(), body.bytes)) {
            Some((text, bytes)) if (text.len() as u64) < bytes => {
                format!("{action} with {text} ({bytes} bytes)")
            }
            Some((text, _)) => format!("{action} with {text}"),
            None => action,
        });
        self.files.extend(exchange.files.iter().cloned());
        self.files
            .drain(..self.files.len().saturating_sub(LONGEST_TRAIL));
    }

    /// Adds a line to what it has done so far.
    pub(super) fn note_in_trail(&mut self, note: String) {
        if self.trail.len() >= LONGEST_TRAIL {
            self.trail.remove(LONGEST_TRAIL / 2);
        }
        self.trail.push(note);
    }

    /// The same variables, in a case that has done nothing, has nothing to undo and ends by itself.
    pub fn apart(self) -> Self {
        Self {
            recorder: self.recorder,
            ..Self::new(self.runner, self.probe, self.label, self.scope)
        }
    }

    /// The texts that the run or the app has made, as this case knows them.
    pub fn issued(&self) -> Issued {
        Issued::of(&self.scope, &self.runner.captured.borrow())
    }

    /// Notes that the answer to its latest step was a refusal, whatever its status.
    pub fn note_refusal(&self) {
        if let Some((recorder, id)) = self.recorder.zip(self.latest_undo) {
            recorder.note_refusal(id);
        }
    }

    /// Notes that it went as promised, so that its end needs no screenshot.
    pub fn note_no_bug(&self) {
        self.screenshot.waive();
    }

    /// What it has done so far, in words.
    pub fn trail(&self) -> &[String] {
        &self.trail
    }

    /// `result` as evidence for a bug. Call it before the case ends.
    pub fn evidence(&self, result: &StepResult) -> BugEvidence {
        BugEvidence {
            steps: self.trail.clone(),
            exchange: Exchange {
                files: (self
                    .files
                    .iter()
                    .chain(&result.exchange.files)
                    .unique()
                    .cloned())
                .collect(),
                ..result.exchange.clone()
            },
            screenshot: self.screenshot.clone(),
            replay: self.replay.clone(),
            log: (self.log_start.zip(self.runner.log_mark())).map(|(start, end)| start..end),
        }
    }

    /// Removes what the case created, and closes what it opened.
    pub async fn end(self) {
        let drivers = &self.runner.drivers;
        self.runner.shared.learn_from_templates(&self.scope);
        self.screenshot.record(drivers).await;
        if let Some(recorder) = self.recorder {
            recorder.end_case(&self).await;
        }
        drivers.end_case(self.in_drivers).await;
    }
}
