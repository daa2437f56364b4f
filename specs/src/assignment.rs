//! `[assignment]`: how `fencepost grade` marks a script that tests this spec's promises.

use std::{collections::BTreeMap, time::Duration};

use rust_decimal::Decimal;

use crate::{
    Location, Steps,
    read::{KeySet, Node, Read, Reader, Table, keys},
    target_config::DEFAULT_TIMEOUT,
};

const MOST_POINTS: u32 = 1_000_000;

/// What makes a spec an assignment.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Assignment {
    /// How long one run of a script may take.
    pub timeout: Duration,
    /// Holds when a script has left nothing in the app.
    pub clean: Option<Steps>,
    /// The points that the spec sets, by the criterion's id.
    pub points: BTreeMap<&'static str, Decimal>,
    /// Where it is written.
    pub location: Location,
}

pub(crate) const KEYS: KeySet = keys! { "assignment":
    /// How long one run of a student's script may take. The default is 30s.
    timeout: Duration,
    /// Holds when a script has left nothing in the app, and not while the set-up's data exists.
    clean: Steps,
    /// What each criterion is worth. The default is 1 each.
    points: Table(&POINT_KEYS),
};

const POINT_KEYS: KeySet = keys! { "points":
    /// The script succeeds on the healthy app.
    healthy: Number,
    /// It gives the same verdicts each time.
    stable: Number,
    /// It sends below, at and above each limit.
    cases: Number,
    /// It prints its results.
    verdicts: Number,
    /// It removes what it made.
    cleanup: Number,
    /// It notices every fault.
    faults: Number,
};

impl Read for Assignment {
    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        Table::read(node, "[assignment]", &[&KEYS], reader, |table, reader| {
            let timeout = table.optional("timeout", reader).unwrap_or(DEFAULT_TIMEOUT);
            if timeout.is_zero() {
                (table.problem("timeout", "no script can run in no time", reader))
                    .help(r#"write, say, timeout = "30s""#);
            }
            let clean = reader.scoped(|reader| table.optional("clean", reader));
            let points = table.node("points").and_then(|it| read_points(it, reader));
            let points = points.unwrap_or_default();
            let counts_cleanup = points.get("cleanup").is_some_and(|it| !it.is_zero());
            if counts_cleanup && !table.has("clean") && !table.misspells("clean") {
                let message = "`cleanup` has points, and only `clean` can tell who earns them";
                table.problem("points", message, reader).help(
                    r#"add, say, clean = { get = "/members", expect = { json = { "$.count" = 0 } } }"#,
                );
            }
            Some(Self {
                timeout,
                clean,
                points,
                location: node.location.clone(),
            })
        })
    }
}

fn read_points(node: &Node, reader: &mut Reader) -> Option<BTreeMap<&'static str, Decimal>> {
    Table::read(node, "`points`", &[&POINT_KEYS], reader, |table, reader| {
        let points = POINT_KEYS.names().filter_map(|id| {
            let points: Decimal = table.optional(id, reader)?;
            if points < Decimal::ZERO || points > MOST_POINTS.into() {
                let message = format!("points must be from 0 to {MOST_POINTS}");
                table.problem(id, message, reader);
            }
            Some((id, points))
        });
        Some(points.collect())
    })
}
