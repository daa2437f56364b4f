//! What `docker` and `target` steps have really done, as opposed to what they were asked to do.

use std::cell::RefCell;

use fencepost_evidence::{Answer, Outcome};
use serde_json::json;

/// Something that was seen to stop, start, freeze or thaw.
#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    /// The container of this name.
    Container(String),
    /// The target that fencepost started.
    Target,
}

/// A tester's changes, in order.
pub(crate) type Changes = RefCell<Vec<Change>>;

impl Change {
    /// The answer of a step that was carried out and made `changes`.
    pub(crate) fn answer(changes: &[Self]) -> Outcome {
        let names = changes.iter().map(|change| match change {
            Self::Container(name) => name,
            Self::Target => "target",
        });
        let names: Vec<_> = names.collect();
        Outcome::Answer(Answer::of_value(json!({ "changed": names })))
    }
}
