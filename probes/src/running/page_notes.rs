//! What a runner notes of pages and windows while a probe runs.

use std::collections::BTreeSet;

use fencepost_evidence::Attachment;

/// What the present probe has seen of its pages and windows.
#[derive(Default)]
pub(crate) struct PageNotes {
    pub is_visual: bool,
    /// The scripts and style sheets that a page had to do without.
    pub missing: BTreeSet<String>,
    /// What the page or window looked like when a step on it first went wrong.
    pub trouble: Option<Vec<Attachment>>,
}
