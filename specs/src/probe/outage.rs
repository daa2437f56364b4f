//! `[[outage]]`: what a restart costs.

use std::time::Duration;

use super::{Kind, MOST_ATTEMPTS, Phase, Prelude, Promise};
use crate::{
    Deferred, Expectation, Lookup, Names, Steps,
    read::{KeySet, Reader, Table, keys},
};

/// A disturbance, a watch over it, and what is promised about it.
#[derive(Clone, Debug)]
pub struct Outage {
    /// The request that shows whether the service is up.
    pub watch: Steps,
    /// The time from the start of one such request to the start of the next.
    pub every: Duration,
    /// What takes the service down.
    pub disturb: Steps,
    /// How long after that its undo runs.
    pub hold: Duration,
    /// How long the service then gets to come back.
    pub patience: Duration,
    /// The most downtime outside `hold`.
    pub max_down: Option<Duration>,
    /// What every request gets while the service is down.
    pub during: Option<Deferred<Expectation>>,
    /// The promise that no acknowledged write is lost.
    pub durability: Option<Durability>,
    /// A value that changes if the disturbance arrives.
    pub witness: Option<Lookup>,
    /// What is promised for the requests that are under way when it does.
    pub open_requests: OpenRequests,
}

/// What may become of the requests that are under way when a service is disturbed.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum OpenRequests {
    /// Anything.
    MayBeDropped,
    /// Each is answered.
    Drained,
}

/// How to write, and how to tell that a write was kept.
#[derive(Clone, Debug)]
pub struct Durability {
    /// One write.
    pub write: Steps,
    /// The steps that hold if it is still there.
    pub survives: Steps,
    /// The variables that `survives` uses and that can differ from one write to the next.
    pub marks: Names,
}

/// The names that are new for each write.
pub const WRITE_NAMES: [&str; 3] = ["unique", "index", "attempt"];

const KEYS: KeySet = keys! { "outage":
    /// The request that shows whether the service is up.
    watch (required): Steps,
    /// The time between the starts of two such requests. The default is 250ms.
    every: Duration,
    /// What takes the service down.
    disturb (required): Steps,
    /// How long after the disturbance its undo runs.
    hold: Duration,
    /// How long the service gets to come back. The default is 60s.
    patience: Duration,
    /// The most downtime, not counting `hold`.
    max_down: Duration,
    /// What every request must get while the service is down.
    during: Expectation,
    /// A write that is repeated throughout.
    write: Steps,
    /// Holds if an acknowledged write is still there.
    survives: Steps,
    /// Reads a value that changes if the disturbance arrives.
    witness: Lookup,
    /// Whether every request that was sent before the disturbance must be answered.
    drains: Flag,
};

pub(super) const KIND: Kind = Kind {
    about: "What a restart costs.",
    keys: &KEYS,
    phase: Phase::Robustness,
    case_names: &["index", "attempt"],
    read,
};

fn read(table: &mut Table<'_>, prelude: &Prelude, reader: &mut Reader) -> Option<Promise> {
    let [watch, disturb] = ["watch", "disturb"]
        .map(|key| reader.scoped(|reader| table.required::<Steps>(key, reader)));
    let [every, hold, patience, max_down] =
        ["every", "hold", "patience", "max_down"].map(|key| table.optional(key, reader));
    let during = table.optional("during", reader);
    let drains = table.optional("drains", reader);
    let durability = reader.scoped(|reader| Durability::read(table, prelude, reader));
    let witness: Option<Lookup> = reader.scoped(|reader| table.optional("witness", reader));
    let outage = Outage {
        watch: watch?,
        every: every.unwrap_or(Duration::from_millis(250)),
        disturb: disturb?,
        hold: hold.unwrap_or_default(),
        patience: patience.unwrap_or(Duration::from_secs(60)),
        max_down,
        during,
        durability,
        witness,
        open_requests: match drains {
            Some(true) => OpenRequests::Drained,
            _ => OpenRequests::MayBeDropped,
        },
    };
    outage.check(table, reader);
    Some(Promise::Outage(Box::new(outage)))
}

impl Outage {
    /// Refuses what would make the measurement mean nothing.
    fn check(&self, table: &Table<'_>, reader: &mut Reader) {
        let mut refuse = |key, message: &str, help: &str| {
            table.problem(key, message, reader).help(help);
        };
        let samples = (self.hold + self.patience).div_duration_f64(self.every);
        if self.every < Duration::from_millis(1) {
            let message = "`every` must be at least a millisecond";
            refuse("every", message, r#"try "10ms""#);
        } else if samples > MOST_ATTEMPTS as f64 {
            refuse(
                "every",
                &format!("a watch can take {MOST_ATTEMPTS} samples in `hold` and `patience`"),
                "lengthen `every`, or shorten those",
            );
        }
        if self.watch.iter().any(|step| step.until.is_some()) {
            refuse(
                "watch",
                "`until` would hide the failures that a watch is there to count",
                "leave it out: the watch is repeated anyway",
            );
        }
        if self.watch.iter().any(|step| step.throughout.is_some()) {
            refuse(
                "watch",
                "`throughout` would blur the times that a watch is there to measure",
                "leave it out: the watch is repeated anyway",
            );
        }
        if !self.hold.is_zero() && self.disturb.iter().all(|step| step.undo.is_none()) {
            refuse(
                "hold",
                "`hold` is the time until the undo, and no step of `disturb` has one",
                r#"add one, as in { target = "stop", undo = { target = "start" } }"#,
            );
        }
        if (self.witness.as_ref()).is_some_and(|witness| witness.steps.is_none()) {
            refuse(
                "witness",
                "a witness needs a step that reads it",
                r#"write { get = "/health", pick = "$.started" }"#,
            );
        }
    }
}

impl Durability {
    fn read(table: &mut Table<'_>, prelude: &Prelude, reader: &mut Reader) -> Option<Self> {
        let [write, survives] = ["write", "survives"].map(|key| {
            if table.has("write") || table.has("survives") {
                table.required::<Steps>(key, reader)
            } else {
                table.optional(key, reader)
            }
        });
        let (write, survives) = (write?, survives?);
        let mut varying = write.captured();
        varying.extend(WRITE_NAMES.map(str::to_owned));
        let (_, derived) = prelude.vars.split(varying.clone());
        varying.extend(derived.defined().map(str::to_owned));
        let marks = &survives.checked_names() & &varying;
        Some(Self {
            write,
            survives,
            marks,
        })
    }
}
