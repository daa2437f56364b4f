//! `[[budget]]`: a count of attempts.

use std::time::Duration;

use super::{Answers, Kind, MOST_ATTEMPTS, Phase, Prelude, Promise};
use crate::{
    Steps,
    read::{KeySet, Pairs, Reader, Table, keys},
};

/// A promise that so many attempts are allowed, and no more.
#[derive(Clone, Debug)]
pub struct Budget {
    /// How many, at most.
    pub max: u64,
    /// Whether that is the exact number.
    pub lock_point: LockPoint,
    /// One attempt.
    pub send: Steps,
    /// What counts as allowed and as refused.
    pub answers: Answers,
    /// What else the lock must refuse, by name.
    pub locked: Vec<(String, Steps)>,
    /// What the lock must leave alone.
    pub bystander: Option<Steps>,
    /// How long after the last attempt the budget is back.
    pub resets: Option<Duration>,
    /// Whether to try a series all at once, too.
    pub race: Race,
}

/// Where a budget promises to lock.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum LockPoint {
    /// After exactly so many attempts: the spec says `max`.
    Exact,
    /// After so many or fewer: the spec says `upto`.
    AtMost,
}

/// Whether a budget is also tried with simultaneous attempts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Race {
    /// It is.
    Run,
    /// It is not.
    Skip,
}

const KEYS: KeySet = keys! { "budget":
    /// How many attempts are allowed.
    max: Number,
    /// In place of `max`: it must lock after at most so many attempts.
    upto: Number,
    /// One attempt.
    send (required): Steps,
    /// What an allowed attempt gets. The default is 2xx.
    allowed: Expectation,
    /// What a refused attempt gets. The default is 429.
    refused: Expectation,
    /// What else the lock must refuse, by name.
    locked: Named(&Steps),
    /// What the lock must leave alone.
    bystander: Steps,
    /// How long after the last attempt the budget is back.
    resets: Duration,
    /// Whether to try a series all at once, too.
    race: Flag,
};

pub(super) const KIND: Kind = Kind {
    about: "A count of attempts: a lockout, a rate limit or a quota.",
    keys: &KEYS,
    phase: Phase::Security,
    case_names: &["attempt", "index", "n"],
    read,
};

fn read(table: &mut Table<'_>, _: &Prelude, reader: &mut Reader) -> Option<Promise> {
    table.allow(["max", "upto"]);
    let (key, lock_point) = match table.has("upto") {
        true => ("upto", LockPoint::AtMost),
        false => ("max", LockPoint::Exact),
    };
    if table.has("max") && table.has("upto") {
        (table.problem("upto", "a budget takes `max` or `upto`, not both", reader))
            .help("keep `max` if you know where it locks, and `upto` to find that out");
    }
    let max: Option<u64> = table.required(key, reader);
    if max.is_some_and(|max| !(1..=MOST_ATTEMPTS).contains(&max)) {
        table
            .problem(
                key,
                format!("a budget's `{key}` must be from 1 to {MOST_ATTEMPTS}"),
                reader,
            )
            .help("for something that is never allowed, write a [[check]]");
    }
    let race = if table.optional("race", reader).unwrap_or(false) {
        Race::Run
    } else {
        Race::Skip
    };
    let fewest = max.filter(|_| lock_point == LockPoint::Exact).unwrap_or(1);
    let send: Option<Steps> = reader.repeated(fewest, |reader| table.required("send", reader));
    if send.as_ref().is_some_and(Steps::repeats_last) {
        (table.problem(
            "send",
            "`repeat` would count several requests as one attempt",
            reader,
        ))
        .help("leave it out: a budget repeats `send` itself");
    }
    let answers = Answers::read(
        "allowed",
        |it| it.refused_attempt,
        send.as_ref(),
        table,
        reader,
    );
    answers.require_refused(table, reader);
    let Pairs(locked) = reader
        .repeated(0, |reader| table.optional("locked", reader))
        .unwrap_or_default();
    let bystander = table.optional("bystander", reader);
    let resets = table.optional("resets", reader);
    Some(Promise::Budget(Box::new(Budget {
        max: max?,
        lock_point,
        send: send?,
        answers,
        locked,
        bystander,
        resets,
        race,
    })))
}
