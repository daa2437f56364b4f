//! `[[alike]]`: two answers that must not be told apart.

use std::time::Duration;

use super::{Kind, MOST_ATTEMPTS, Phase, Prelude, Promise};
use crate::{
    Path, Steps,
    read::{KeySet, Reader, Table, keys},
};

/// A promise that two requests get the same answer in the same time.
#[derive(Clone, Debug)]
pub struct Alike {
    /// One request.
    pub a: Steps,
    /// The other.
    pub b: Steps,
    /// A request whose answer does differ from that of `a`.
    pub control: Steps,
    /// The parts of a JSON body that may differ.
    pub ignore: Vec<Path>,
    /// How often each is timed.
    pub samples: u64,
    /// The gap in time that does not matter.
    pub tolerance: Duration,
}

const KEYS: KeySet = keys! { "alike":
    /// One request.
    a (required): Steps,
    /// A request whose answer must not be told from that of `a`.
    b (required): Steps,
    /// A request whose answer must differ from that of `a`.
    control (required): Steps,
    /// JSONPaths of the parts that may differ.
    ignore: OneOrMany(&Text),
    /// How often each is timed. The default is 20.
    samples: Number,
    /// The gap in time that does not matter. The default is 10ms.
    tolerance: Duration,
};

pub(super) const KIND: Kind = Kind {
    about: "Two answers that must not be told apart.",
    keys: &KEYS,
    phase: Phase::Harmless,
    case_names: &["index", "attempt"],
    read,
};

fn read(table: &mut Table<'_>, _: &Prelude, reader: &mut Reader) -> Option<Promise> {
    let samples = table.optional("samples", reader).unwrap_or(20);
    if !(1..=MOST_ATTEMPTS).contains(&samples) {
        table.problem(
            "samples",
            format!("`samples` must be from 1 to {MOST_ATTEMPTS}"),
            reader,
        );
    }
    let [a, b, control] = [("a", samples), ("b", samples), ("control", 1)].map(|(key, times)| {
        reader
            .scoped(|reader| reader.repeated(times, |reader| table.required::<Steps>(key, reader)))
    });
    let ignore = table.optional("ignore", reader).unwrap_or_default();
    let tolerance = table
        .optional("tolerance", reader)
        .unwrap_or(Duration::from_millis(10));
    let (a, b, control) = (a?, b?, control?);
    for (key, other) in [("b", &b), ("control", &control)] {
        if other.node == a.node {
            table
                .problem(
                    key,
                    format!("`{key}` is the same as `a`, so comparing them shows nothing"),
                    reader,
                )
                .help("change what it sends");
        }
    }
    Some(Promise::Alike(Box::new(Alike {
        a,
        b,
        control,
        ignore,
        samples,
        tolerance,
    })))
}
