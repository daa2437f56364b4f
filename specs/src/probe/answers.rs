//! What counts as a yes and as a no from the target.

use std::ops::RangeInclusive;

use crate::{
    Clause, Deferred, Driver, Expectation, Step, Steps,
    read::{Reader, Table},
};

/// The statuses with which servers turn a value down.
pub(super) const REFUSALS: &[i32] = &[400, 413, 414, 422, 431];

/// The two clean answers.
#[derive(Clone, Debug)]
pub struct Answers {
    /// What the target says to a good value, or to an attempt that it allows.
    pub accepted: Deferred<Expectation>,
    /// What it says to a bad one. There is none for a target that only ever clamps.
    pub refused: Option<Deferred<Expectation>>,
}

impl Answers {
    /// Reads `yes_key` and `refused`. Only HTTP has a default for the latter: `refusals`.
    pub(super) fn read(
        yes_key: &'static str,
        refusals: &[i32],
        send: Option<&Steps>,
        table: &mut Table<'_>,
        reader: &mut Reader,
    ) -> Self {
        let is_http = send
            .and_then(Steps::last)
            .map(Step::driver)
            .is_none_or(|driver| driver == Driver::Http);
        let success = if is_http {
            Expectation::statuses([200..=299])
        } else {
            Expectation::of(Clause::Succeeded)
        };
        let refusal = is_http.then(|| {
            Expectation::statuses(
                refusals
                    .iter()
                    .map(|status| RangeInclusive::new(*status, *status)),
            )
        });
        Self {
            accepted: table.optional(yes_key, reader).unwrap_or(success.into()),
            refused: table
                .optional("refused", reader)
                .or(refusal.map(Deferred::from)),
        }
    }

    pub(super) fn require_refused(&self, table: &Table<'_>, reader: &mut Reader) {
        if self.refused.is_none() && !table.has("refused") && !table.misspells("refused") {
            table
                .problem(
                    "send",
                    "outside HTTP, a probe must say what a refusal looks like",
                    reader,
                )
                .help(r#"add, say, refused = { status = 2, contains = "too long" }"#);
        }
    }
}
