//! What `unchanged` reads, in a form that can be compared.

use std::fmt;

use fencepost_evidence::{Masker, NotJson};
use fencepost_specs::Path;
use serde_json::Value as Json;

use crate::{
    expect::{PAST_LIMIT, pick},
    proof::TestResult,
    step::{Cause, StepError, StepResult},
};

/// The state of the app, as far as one answer shows it.
#[derive(Clone, Debug)]
pub struct Snapshot {
    status: Option<i32>,
    content: SnapshotContent,
    pub(crate) shown: String,
}

#[derive(Clone, Debug, PartialEq)]
enum SnapshotContent {
    Picked(Option<Json>),
    Hash(blake3::Hash),
}

impl Snapshot {
    /// Reads `path`, or with none everything, in the answer to `step`.
    pub fn of(step: &StepResult, path: Option<&Path>, masker: &Masker) -> Result<Self, StepError> {
        let reply = step.exchange.reply.to_string();
        let unreadable =
            |what: &str| StepError::new(Cause::WrongAnswer, format!("`unchanged` got {what}"));
        // That a file is not there is a state like any other.
        let answer = step.observation.answer().filter(|answer| {
            let class = answer.response_class;
            step.went_well()
                || step.expected.is_none() && !class.is_failure() && !class.is_about_the_caller()
        });
        let answer = answer.ok_or_else(|| unreadable(&reply))?;
        let (content, shown) = match path.map(|path| pick(answer, path)) {
            None => (SnapshotContent::Hash(answer.hash), reply),
            Some(Err(NotJson::PastLimit)) => return Err(unreadable(PAST_LIMIT)),
            Some(found) => {
                let found = found.ok().flatten().map(|found| found.into_owned());
                let shown = found.as_ref().map(|found| masker.quote(&found.to_string()));
                (
                    SnapshotContent::Picked(found),
                    shown.unwrap_or("nothing".to_owned()),
                )
            }
        };
        Ok(Self {
            status: answer.status,
            content,
            shown,
        })
    }

    /// Requires a second reading with nothing in between to be the same. What changes by itself would
    /// look like a value that was kept in part.
    pub fn require_steady(&self, again: &Self) -> Result<(), StepError> {
        let restless = "what `unchanged` reads changes by itself; `pick` a part that does not";
        (self == again)
            .then_some(())
            .ok_or_else(|| StepError::new(Cause::WrongAnswer, restless))
    }
}

impl PartialEq for Snapshot {
    fn eq(&self, other: &Self) -> bool {
        self.status == other.status && self.content == other.content
    }
}

/// What `unchanged` shows of a request.
#[derive(Clone, Debug)]
pub struct Effect(Result<(Snapshot, Snapshot), String>);

impl Effect {
    /// The readings on either side of the request.
    pub fn between(before: &Snapshot, after: Result<Snapshot, StepError>) -> Self {
        after.map_or_else(Self::from, |after| Self(Ok((before.clone(), after))))
    }

    /// Whether they differ.
    pub fn is_change(&self) -> bool {
        self.0.as_ref().is_ok_and(|(before, after)| before != after)
    }

    /// The same, unless a `later` reading, with no request in between, differs again.
    pub fn unless_restless(self, later: Result<Snapshot, StepError>) -> Self {
        let Ok((_, after)) = &self.0 else {
            return self;
        };
        (later.and_then(|later| after.require_steady(&later))).map_or_else(Self::from, |()| self)
    }

    /// The test that the request, which `who` names, changed nothing.
    pub(crate) fn test(&self, who: &str) -> TestResult {
        match &self.0 {
            Ok(_) => TestResult::of(!self.is_change(), || {
                format!("`unchanged` read differently after {who}")
            }),
            Err(reason) => TestResult::Unknown(reason.clone()),
        }
    }
}

impl From<StepError> for Effect {
    fn from(error: StepError) -> Self {
        Self(Err(error.reason))
    }
}

impl fmt::Display for Effect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Ok((before, after)) => write!(
                f,
                "`unchanged` went from {} to {}",
                before.shown, after.shown
            ),
            Err(reason) => f.write_str(reason),
        }
    }
}

#[cfg(test)]
mod tests;
