//! What counts as a yes and as a no from the target.

use crate::{
    Deferred, Expectation, Step, Steps,
    read::{Reader, Table},
    step::Conventions,
};

/// The two clean answers.
#[derive(Clone, Debug)]
pub struct Answers {
    /// What the target says to a good value, or to an attempt that it allows.
    pub accepted: Deferred<Expectation>,
    /// What it says to a bad one. There is none for a target that only ever clamps.
    pub refused: Option<Deferred<Expectation>>,
}

impl Answers {
    /// Reads `yes_key` and `refused`. Their defaults are those of the last step's driver, of whose
    /// refusals `refusals` picks.
    pub(super) fn read(
        yes_key: &'static str,
        refusals: fn(&Conventions) -> &[i32],
        send: Option<&Steps>,
        table: &mut Table<'_>,
        reader: &mut Reader,
    ) -> Self {
        let conventions = send.and_then(Steps::last).map(Step::conventions);
        let yes = Expectation::default_yes(conventions.and_then(|it| it.accepted.clone()));
        // A `send` that could not be read has been reported, and is no reason to ask for `refused` too.
        let no = match conventions.map(refusals) {
            Some([]) => None,
            statuses => Some(Expectation::statuses(
                statuses.into_iter().flatten().map(|it| *it..=*it),
            )),
        };
        Self {
            accepted: table.optional(yes_key, reader).unwrap_or(yes.into()),
            refused: (table.optional("refused", reader)).or(no.map(Deferred::from)),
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
