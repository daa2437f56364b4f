//! A case: its variables, what it does first, and its end.

use fencepost_drivers::Launched;
use fencepost_evidence::{Exchange, Observation};
use fencepost_specs::{Driver, Expectation, Names, Prelude, Problem, Scope, Value, Vars};

use super::{Runner, Scene};
use crate::{
    cleanup::{self, Purpose},
    finding::Proof,
    replay::Trail,
};

/// How many of the steps that led to a bug are listed with it.
const LONGEST_TRAIL: usize = 12;

/// One try at one thing. A clone shares what the original owes, and has its own variables.
#[derive(Clone)]
pub(crate) struct Case<'r> {
    pub runner: &'r Runner<'r>,
    /// Whatever is created under this id is removed when the case ends.
    pub id: u64,
    pub probe: &'r str,
    pub label: String,
    pub scope: Scope,
    pub duty: Duty,
    /// What the undo of each of its steps is for.
    pub purpose: Purpose,
    /// What a refusal by this case's own budget looks like; such an attempt spends nothing.
    pub own_lock: Option<Expectation>,
    pub replay: Trail,
    trail: Vec<String>,
    pub(super) scene: Scene,
    /// The programs that were open before it, and stay open after it.
    launched: Launched,
}

/// What a case's steps are for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Duty {
    /// Testing, which an interrupt stops.
    Test,
    /// Clean-up, which goes on after one.
    CleanUp,
}

/// A step that has been carried out.
#[derive(Debug)]
pub(crate) struct Seen {
    pub driver: Driver,
    pub observation: Observation,
    pub exchange: Exchange,
    /// The step's own `expect`, rendered.
    pub expected: Option<Expectation>,
    /// A capture that found nothing.
    pub missed_capture: Option<String>,
    /// The undo that the step now owes.
    pub debt: Option<u64>,
}

/// Why a case could not get as far as the answer that was to be judged.
#[derive(Debug)]
pub(crate) struct Obstacle {
    pub reason: String,
    pub cause: Cause,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Cause {
    /// A step got the wrong answer.
    WrongAnswer,
    /// A step got none.
    NoAnswer,
    /// Something other than the target got in a step's way.
    Disturbed,
    /// A step could not be rendered or sent as written.
    NotSent,
    /// There is no value of the kind that the case calls for.
    NoSuchValue,
}

impl Obstacle {
    pub fn new(cause: Cause, reason: impl Into<String>) -> Self {
        Self {
            reason: reason.into(),
            cause,
        }
    }
}

impl From<Problem> for Obstacle {
    fn from(problem: Problem) -> Self {
        Self::new(Cause::NotSent, problem.to_string())
    }
}

/// Makes a case's `value` from the variables in `needs`.
pub(crate) struct Maker<'m> {
    pub needs: &'m Names,
    pub make: &'m dyn Fn(&Scope) -> Result<Value, Obstacle>,
}

impl<'r> Case<'r> {
    pub fn new(
        runner: &'r Runner<'r>,
        id: u64,
        probe: &'r str,
        label: String,
        scope: Scope,
    ) -> Self {
        Self {
            runner,
            id,
            probe,
            label,
            scope,
            duty: Duty::Test,
            purpose: Purpose::Removal,
            own_lock: None,
            replay: Trail::default(),
            trail: Vec::new(),
            scene: Scene::default(),
            launched: runner.drivers.launched(),
        }
    }

    /// Defines the prelude's variables and `value`, each as early as it can be, and runs `before`.
    pub async fn prepare(
        &mut self,
        prelude: &Prelude,
        maker: Option<Maker<'_>>,
    ) -> Result<(), Obstacle> {
        let captured = prelude.before.captured();
        let value: Names = maker.iter().map(|_| "value".to_owned()).collect();
        let (early, rest) = prelude.vars.split(&captured | &value);
        self.define(&early)?;
        let waits = |maker: &Maker<'_>| {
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

    fn make_value(&mut self, maker: Option<Maker<'_>>) -> Result<(), Obstacle> {
        if let Some(maker) = maker {
            let value = (maker.make)(&self.scope)?;
            self.set_value(value);
        }
        Ok(())
    }

    /// Sets `value`. A forged token is as good as the real one, and secret; any other value is not.
    pub fn set_value(&mut self, value: Value) {
        let mut masker = self.runner.shared.masker.borrow_mut();
        match &value {
            Value::Forged { token, .. } => masker.add(&token.to_string()),
            Value::Text(text) => masker.add_case_value(&text.head(64)),
            Value::Number(token) => masker.add_case_value(token.as_bytes()),
            _ => {}
        }
        self.scope.set("value", value);
    }

    pub fn define(&mut self, vars: &Vars) -> Result<(), Obstacle> {
        vars.define(&mut self.scope)?;
        for (name, value) in vars
            .defined()
            .filter_map(|name| Some((name, self.scope.get(name)?)))
        {
            self.runner.shared.learn_variable(name, value);
        }
        Ok(())
    }

    pub(super) fn leave_trail(&mut self, exchange: &Exchange) {
        let action = self.runner.shared.quote(&exchange.sent.action);
        if self.trail.len() == LONGEST_TRAIL {
            self.trail.remove(LONGEST_TRAIL / 2);
        }
        self.trail.push(match &exchange.sent.body {
            Some(body) => format!("{action} with a body of {} bytes", body.bytes),
            None => action,
        });
    }

    /// The same variables, in a case that has done nothing, owes nothing and ends by itself.
    pub fn apart(self) -> Self {
        let id = self.runner.next_id();
        Self::new(self.runner, id, self.probe, self.label, self.scope)
    }

    /// What it has done so far, in words.
    pub fn trail(&self) -> &[String] {
        &self.trail
    }

    /// `seen` as evidence for a bug. Call it before the case ends.
    pub fn proof(&self, seen: &Seen) -> Proof {
        Proof {
            steps: self.trail.clone(),
            exchange: seen.exchange.clone(),
            scene: self.scene.clone(),
            replay: self.replay.clone(),
        }
    }

    /// Removes what the case created, and closes the programs that it launched.
    pub async fn end(self) {
        let drivers = &self.runner.drivers;
        self.scene.record(drivers).await;
        cleanup::settle_case(self.runner, self.id).await;
        drivers.close_programs_since(self.launched).await;
    }
}
