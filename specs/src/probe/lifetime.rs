//! `[[lifetime]]`: something that works, and then does not.

use std::time::Duration;

use super::{Answers, Kind, Phase, Prelude, Promise};
use crate::{
    Steps,
    read::{KeySet, Reader, Table, keys},
};

const SMALLEST_MARGIN: Duration = Duration::from_secs(1);
const LARGEST_MARGIN: Duration = Duration::from_secs(60);

/// A promise that what `before` makes stops working: after some time, or after some steps.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Lifetime {
    /// Uses the thing.
    pub send: Steps,
    /// What counts as working and as refused.
    pub answers: Answers,
    /// How long it works.
    pub max: Option<Duration>,
    /// The steps after which it no longer works.
    pub ends: Option<Steps>,
}

const KEYS: KeySet = keys! { "lifetime":
    /// Uses the thing that `before` makes.
    send (required): Steps,
    /// How long the thing works.
    max: Duration,
    /// Steps after which the very same request is refused.
    ends: Steps,
    /// What a thing that works gets. The default is 2xx, or outside HTTP a success.
    accepted: Expectation,
    /// What a dead one gets. Over HTTP the default is 400, 401, 403, 404 or 410.
    refused: Expectation,
};

pub(super) const KIND: Kind = Kind {
    about: "Something that works, and then does not.",
    keys: &KEYS,
    phase: Phase::Harmless,
    case_names: &[],
    read,
};

fn read(table: &mut Table<'_>, _: &Prelude, reader: &mut Reader) -> Option<Promise> {
    let max: Option<Duration> = table.optional("max", reader);
    let send: Option<Steps> = reader.repeated(4, |reader| table.required("send", reader));
    let answers = Answers::read(
        "accepted",
        // A protocol that has statuses for a bad value has these for a dead credential.
        |it| match it.refused_value.contains(&400) {
            true => &[400, 401, 403, 404, 410],
            false => it.refused_value,
        },
        send.as_ref(),
        table,
        reader,
    );
    let ends = reader.scoped(|reader| table.optional("ends", reader));
    answers.require_refused(table, reader);
    let says = |key| table.has(key) || table.misspells(key);
    if !says("max") && !says("ends") {
        table
            .problem("max", "[[lifetime]] needs `max` or `ends`", reader)
            .help(r#"add max = "30s", or ends = { post = "/logout" }"#);
    }
    if max.is_some_and(|max| max.is_zero()) {
        table.problem("max", "`max` must be longer than nothing", reader);
    }
    Some(Promise::Lifetime(Box::new(Lifetime {
        send: send?,
        answers,
        max,
        ends,
    })))
}

impl Lifetime {
    /// The ages at which a thing that lasts `max` must still work, and must be refused.
    pub fn ages_around(max: Duration) -> (Duration, Duration) {
        let margin = (max / 10).clamp(SMALLEST_MARGIN, LARGEST_MARGIN);
        (max.saturating_sub(margin), max.saturating_add(margin))
    }
}
