//! `[[budget]]`: a count of attempts.

use std::time::Duration;

use super::{Answers, Kind, MOST_ATTEMPTS, Phase, Prelude, Promise};
use crate::{
    Steps,
    read::{Pairs, Reader, Table},
};

/// A promise that so many attempts are allowed, and no more.
#[derive(Clone, Debug)]
pub struct Budget {
    /// How many.
    pub max: u64,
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

/// Whether a budget is also tried with simultaneous attempts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Race {
    /// It is.
    Run,
    /// It is not.
    Skip,
}

pub(super) const KIND: Kind = Kind {
    key: "budget",
    phase: Phase::Security,
    case_names: &["attempt", "index", "n"],
    read,
};

fn read(table: &mut Table<'_>, _: &Prelude, reader: &mut Reader) -> Option<Promise> {
    let max: Option<u64> = table.required("max", reader);
    if max.is_some_and(|max| !(1..=MOST_ATTEMPTS).contains(&max)) {
        table
            .problem(
                "max",
                format!("a budget's `max` must be from 1 to {MOST_ATTEMPTS}"),
                reader,
            )
            .help("for something that is never allowed, write a [[check]]");
    }
    let race = if table.optional("race", reader).unwrap_or(false) {
        Race::Run
    } else {
        Race::Skip
    };
    let send: Option<Steps> =
        reader.repeated(max.unwrap_or(1), |reader| table.required("send", reader));
    let answers = Answers::read("allowed", &[429], send.as_ref(), table, reader);
    answers.require_refused(table, reader);
    let Pairs(locked) = reader
        .repeated(0, |reader| table.optional("locked", reader))
        .unwrap_or_default();
    let bystander = table.optional("bystander", reader);
    let resets = table.optional("resets", reader);
    Some(Promise::Budget(Box::new(Budget {
        max: max?,
        send: send?,
        answers,
        locked,
        bystander,
        resets,
        race,
    })))
}
