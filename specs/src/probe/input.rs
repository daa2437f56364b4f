//! `[[input]]`: odd values get a clean answer.

use super::{Answers, Kind, Phase, Prelude, Promise};
use crate::{
    Deferred, Steps, Value,
    read::{KeySet, Reader, Table, keys},
};

/// A promise that each of some values is accepted or refused.
#[derive(Clone, Debug)]
pub struct Input {
    /// The values to try.
    pub each: Deferred<Vec<Value>>,
    /// The control's value.
    pub good: Deferred<Value>,
    /// Sends `value`.
    pub send: Steps,
    /// What counts as accepted and as refused.
    pub answers: Answers,
}

const KEYS: KeySet = keys! { "input":
    /// The values to try: a list, or a template such as "{{ odd_text() }}".
    each (required): Any,
    /// A value that is accepted, for the control.
    good (required): Any,
    /// Sends {{ value }}.
    send (required): Steps,
    /// What an accepted value gets. The default is 2xx, or outside HTTP a success.
    accepted: Expectation,
    /// What a refused value gets. Over HTTP the default is 400, 413, 414, 422 or 431.
    refused: Expectation,
};

pub(super) const KIND: Kind = Kind {
    about: "Odd values get a clean answer.",
    keys: &KEYS,
    phase: Phase::Harmless,
    case_names: &["value", "index"],
    read,
};

fn read(table: &mut Table<'_>, prelude: &Prelude, reader: &mut Reader) -> Option<Promise> {
    let each: Option<Deferred<Vec<Value>>> = table.required("each", reader);
    let cases = each
        .as_ref()
        .and_then(|each| each.render(&reader.scope).ok())
        .map_or(0, |values| values.len() as u64);
    let good = table.required("good", reader);
    let send: Option<Steps> = reader.repeated(cases + 2, |reader| table.required("send", reader));
    let answers = Answers::read(
        "accepted",
        |it| it.refused_value,
        send.as_ref(),
        table,
        reader,
    );
    let send = send?;
    prelude.require_use_of(&["value"], &send, table, reader);
    answers.require_refused(table, reader);
    Some(Promise::Input(Box::new(Input {
        each: each?,
        good: good?,
        send,
        answers,
    })))
}
