//! Tries one value: sends it, reads it back, and looks for what a refusal changed.

use std::{
    cell::Cell,
    rc::Rc,
    time::{Duration, Instant},
};

use fencepost_drivers::{Echo, Framing, SendOptions};
use fencepost_specs::{Limit, Lookup, Over, Scope, Value, Variant};
use fencepost_verdicts::{
    Attempt, AttemptOutcome, Cause, StepError, StepResult,
    limit::{Kept, ReadBack, Trial, Trials, ValueForm, ValueRecipe, is_inside},
};
use rust_decimal::Decimal;

use super::values::{self, TextShape};
use crate::{
    kinds::{attempt::until_available, context::ProbeContext, unchanged::snapshot},
    running::{Addressing, CaseRun, StepOptions, ValueMaker},
};

/// How long a cache or a replica gets to catch up, and how often it is asked meanwhile.
const LONGEST_LAG: Duration = Duration::from_secs(2);
const LAG_PAUSE: Duration = Duration::from_millis(100);

/// Tries values of one limit.
pub(super) struct Prober<'p> {
    pub context: ProbeContext<'p>,
    pub limit: &'p Limit,
    /// The size of an empty value.
    pub smallest: Decimal,
    /// The good value, once there is one.
    pub good: Option<Trial>,
    pub trials: Trials,
    /// How much longer `wait` steps may take, where the size is fencepost's choice and not the spec's.
    pub wait_left: Option<Rc<Cell<Duration>>>,
    /// How many values have been made, if each is to start with another letter than the one before.
    pub serial: Option<usize>,
    /// What `stored` gave back the last time, and for which value.
    previous: Option<(ValueRecipe, ReadBack)>,
    lag: Lag,
}

/// Whether `stored` may be behind what was last accepted.
#[derive(Clone, Copy, PartialEq)]
enum Lag {
    Unknown,
    /// It has been seen to catch up.
    Seen,
    /// It was waited for in vain, and never seen to catch up.
    Absent,
}

impl<'p> Prober<'p> {
    pub async fn new(context: ProbeContext<'p>, limit: &'p Limit) -> Result<Self, StepError> {
        let smallest = smallest(context, limit).await?;
        // What is read back must not be mistaken for the start of another value.
        let serial = (limit.stored.is_some() && limit.unit.is_text()).then_some(0);
        Ok(Self {
            context,
            limit,
            smallest,
            good: None,
            trials: Trials::new(),
            wait_left: None,
            serial,
            previous: None,
            lag: Lag::Unknown,
        })
    }

    pub fn good_size(&self) -> Decimal {
        self.good
            .as_ref()
            .map_or(Decimal::ONE, |good| good.recipe.size)
    }

    /// From now on, `wait` steps may take `--max-wait` in all.
    pub fn limit_waiting(&mut self) {
        self.wait_left = Some(Rc::new(Cell::new(
            self.context.runner.shared.options.max_wait,
        )));
    }

    /// The trial of `recipe`, from before if there has been one.
    pub async fn known_or_new(&mut self, label: &str, recipe: ValueRecipe) -> Trial {
        match self.trials.get(&recipe) {
            Some(known) => known.clone(),
            None => self.new_trial(label, recipe).await,
        }
    }

    /// Tries `recipe`, and keeps the trial.
    pub async fn new_trial(&mut self, label: &str, recipe: ValueRecipe) -> Trial {
        let trial = self.repeat(label, recipe).await;
        self.trials.insert(recipe, trial.clone());
        trial
    }

    /// Tries `recipe`, and leaves any earlier trial of it as it is.
    pub async fn repeat(&mut self, label: &str, recipe: ValueRecipe) -> Trial {
        let limit = self.limit;
        if self
            .trials
            .values()
            .any(|it| it.outcome() == AttemptOutcome::Died)
        {
            return Trial::new(
                recipe,
                None,
                StepError::new(Cause::NoAnswer, "the target had died").into(),
            );
        }
        // What a refusal or a clamp leaves behind can equal what the case at the bound has just stored.
        let leaves_a_part = !is_inside(limit, recipe.size)
            && (limit.unchanged.is_some() || limit.over == Over::Clamp);
        if leaves_a_part || recipe.form.variant().is_some_and(Variant::needs_stored) {
            self.good_value("good value before").await;
        }
        let before = self.previous.as_ref().map(|(recipe, _)| *recipe);
        let mut trial = self.run(label, recipe, Addressing::AsWritten).await;
        // Two values that are cut to the same size read the same. After the good value, they do not.
        if trial.kept() == Some(Kept::Earlier)
            && before != self.good.as_ref().map(|good| good.recipe)
        {
            self.good_value("good value before").await;
            trial = self.run(label, recipe, Addressing::AsWritten).await;
        }
        if trial.outcome() == AttemptOutcome::Silent {
            trial
                .attempt
                .explain_silence(&self.good_value("control after no answer").await);
        }
        trial
    }

    pub async fn good_value(&mut self, label: &str) -> Attempt {
        let wait_left = self.wait_left.take();
        let trial = self
            .run(
                label,
                ValueRecipe::plain(self.good_size()),
                Addressing::AsWritten,
            )
            .await;
        self.wait_left = wait_left;
        trial.attempt
    }

    pub async fn run(&mut self, label: &str, recipe: ValueRecipe, addressing: Addressing) -> Trial {
        let run_once = async || {
            let mut case = self.context.case(format!("{label} {}", recipe.size));
            case.wait_left.clone_from(&self.wait_left);
            let trial = self.run_in(&mut case, recipe, addressing).await;
            case.end().await;
            trial.unwrap_or_else(|error| Trial::new(recipe, None, error.into()))
        };
        until_available(run_once, Trial::outcome).await
    }

    async fn run_in(
        &mut self,
        case: &mut CaseRun<'_>,
        recipe: ValueRecipe,
        addressing: Addressing,
    ) -> Result<Trial, StepError> {
        let (context, limit, is_control) = (self.context, self.limit, self.good.is_none());
        self.serial = self.serial.map(|made| made + 1);
        let serial = self.serial;
        case.scope.set("n", Value::number(recipe.size));
        let make = |scope: &Scope| values::make(limit, recipe, serial, scope);
        let maker = ValueMaker {
            needs: &limit.filler.names(),
            make: &make,
        };
        case.prepare(context.prelude, Some(maker)).await?;
        let value = case.scope.get("value").cloned().unwrap_or(Value::Null);

        let may_be_refused = !is_inside(limit, recipe.size) || limit.upto.is_some();
        let watched = limit
            .unchanged
            .as_ref()
            .filter(|_| is_control || may_be_refused);
        let before = match watched {
            Some(lookup) => Some(snapshot(case, lookup).await?),
            None => None,
        };
        if let Some((lookup, before)) = watched.zip(before.as_ref()).filter(|_| is_control) {
            before.require_steady(&snapshot(case, lookup).await?)?;
        }

        let framing = match recipe.form {
            ValueForm::Framed(variant) => Framing::of(variant),
            _ => Framing::default(),
        };
        let in_reply = limit
            .stored
            .as_ref()
            .filter(|stored| stored.steps.is_none());
        let send = SendOptions {
            framing,
            echo: in_reply.map_or(Echo::None, |it| echo(it, &value)),
            ..SendOptions::default()
        };
        let options = StepOptions {
            send,
            carriers: context.carriers(),
            addressing,
            ..StepOptions::default()
        };
        let (attempt, result) = context
            .attempt(case, &limit.send, &limit.answers, options)
            .await?;
        let attempt = attempt.compared_with(self.good.as_ref().map(|good| &good.attempt));
        let mut trial = Trial::new(recipe, Some(value.clone()), attempt);

        let is_stored =
            trial.outcome() == AttemptOutcome::Accepted && addressing == Addressing::AsWritten;
        if let Some(stored) = limit.stored.as_ref().filter(|_| is_stored) {
            let read = self.read_back(case, stored, &trial, &result, &value).await;
            let read = read.unwrap_or_else(|error| ReadBack::failed(error.reason));
            self.previous = Some((recipe, read.clone()));
            trial.read_back = Some(read);
        }
        if let Some((lookup, before)) = watched
            .zip(before)
            .filter(|_| is_control || trial.outcome().is_refusal())
        {
            trial.snapshots = Some((before, snapshot(case, lookup).await?));
        }
        // Only the answer that was read afterwards shows these flaws, so a bug's script must go on to it.
        if trial.has_left_something_wrong() && case.replay.ends_with_request() {
            context.notes.keep(case.evidence(&result));
        }
        let is_as_promised = match is_inside(limit, recipe.size) {
            true => trial.is_taken_whole(),
            false => trial.outcome() == AttemptOutcome::Refused && limit.over == Over::Refuse,
        };
        if is_as_promised && !trial.has_left_something_wrong() {
            case.note_no_bug();
        }
        Ok(trial)
    }

    /// Reads `stored`, and again for a short while if it may be behind.
    async fn read_back(
        &mut self,
        case: &mut CaseRun<'_>,
        stored: &Lookup,
        trial: &Trial,
        sent: &StepResult,
        value: &Value,
    ) -> Result<ReadBack, StepError> {
        let previous = self.previous.as_ref().map(|(_, read)| read);
        let find_in = |case: &CaseRun<'_>, result: &StepResult| {
            let path = stored
                .pick
                .as_ref()
                .map(|path| path.render(&case.scope))
                .transpose()?;
            Ok(trial.find_in(self.limit, result, path.as_ref(), previous))
        };
        let Some(steps) = &stored.steps else {
            return find_in(case, sent);
        };
        if let Some(name) = sent
            .missed_capture
            .as_ref()
            .filter(|name| steps.sent_names().contains(*name))
        {
            let reason = format!(
                "`send` found nothing to capture as `{name}` in {}",
                sent.exchange.reply
            );
            return Err(StepError::new(Cause::WrongAnswer, reason));
        }
        let send = SendOptions {
            echo: echo(stored, value),
            ..SendOptions::default()
        };
        let options = StepOptions {
            send,
            ..StepOptions::default()
        };
        let is_patient = self.lag == Lag::Seen
            || self.lag == Lag::Unknown
                && !trial
                    .recipe
                    .form
                    .variant()
                    .is_some_and(Variant::needs_stored);
        let (started, mut lag) = (Instant::now(), self.lag);
        loop {
            let result = case.send(steps, &options).await?;
            let read = find_in(case, &result)?;
            // Before the good value has come back, anything else may be what was there before the run.
            let may_be_behind = matches!(read.kept(), Kept::Earlier | Kept::Missing)
                || self.good.is_none() && read.kept() != Kept::Whole;
            if !may_be_behind || !is_patient || started.elapsed() >= LONGEST_LAG {
                self.lag = if may_be_behind && is_patient && self.lag == Lag::Unknown {
                    Lag::Absent
                } else {
                    lag
                };
                return Ok(read);
            }
            lag = Lag::Seen;
            tokio::time::sleep(LAG_PAUSE).await;
        }
    }
}

/// The size of a value with nothing in its pad.
async fn smallest(context: ProbeContext<'_>, limit: &Limit) -> Result<Decimal, StepError> {
    let Some(shape) = &limit.filler.shape else {
        return Ok(limit.unit.least());
    };
    let mut case = context.case("measure the shape");
    case.scope.set("n", Value::number(1));
    let make = |scope: &Scope| Ok(Value::number(TextShape::new(limit, scope)?.fixed));
    let size = if shape
        .names()
        .iter()
        .all(|name| name == "pad" || case.scope.get(name).is_some())
    {
        make(&case.scope)
    } else {
        let maker = ValueMaker {
            needs: &shape.names(),
            make: &make,
        };
        let prepared = case.prepare(context.prelude, Some(maker)).await;
        prepared.map(|()| case.scope.get("value").cloned().unwrap_or(Value::Null))
    };
    case.end().await;
    Ok(size?.to_string().parse().unwrap_or_default())
}

fn echo(stored: &Lookup, value: &Value) -> Echo {
    let bytes = value.to_text().len();
    if stored.pick.is_some() || !matches!(value, Value::Text(_)) {
        Echo::Inside(bytes)
    } else {
        Echo::Whole(bytes)
    }
}
