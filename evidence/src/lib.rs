//! What a run sees and what it leaves behind: observations, verdicts, events, masking and reports.

mod class;
mod compare;
mod deprecated;
mod discovered;
mod event;
mod exchange;
mod folder;
mod formats;
mod grade;
mod grid;
mod json;
mod mask;
mod observation;
mod page;
mod report;
mod route;
#[cfg(test)]
mod samples;
mod saved;
mod selection;

pub use class::{Class, ResponseClass};
pub use compare::{Change, Comparison, Direction, Topic};
pub use deprecated::*;
pub use discovered::{Discovered, PastLimit};
pub use event::Event;
pub use exchange::{Excerpt, Exchange, Reply, Sent};
pub use folder::{Folder, FolderError};
pub use formats::{Findings, Format, visible};
pub use grade::{CriterionGrade, Grade, GradedRun, RelayedRequest};
pub use grid::{Grid, GridCell, GridRow, Promised};
pub use json::{NotJson, surrogate_stand_in};
pub use mask::{Masker, blank_secrets};
pub use observation::{Answer, Attachment, Extent, Observation, Outcome, Silence};
pub use page::{PageDefect, PageFacts, PageLink, PageSurvey};
pub use report::*;
pub use route::Route;
pub use saved::{Origin, ReadError, Team, Unreadable, parse_reports};
pub use selection::{LeftOut, Selection, Shard};
