//! What a run sees and what it leaves behind: observations, verdicts, events, masking and reports.

mod event;
mod exchange;
mod folder;
mod mask;
mod observation;
mod report;

pub use event::Event;
pub use exchange::{Excerpt, Exchange, Reply, Sent};
pub use folder::{Folder, FolderError};
pub use mask::{Masker, blank_secrets};
pub use observation::{Answer, Attachment, Class, Extent, NotJson, Observation, Outcome, Silence};
pub use report::*;
