//! The engine: it plans a run, sends each probe's cases and controls, records what happened, and cleans up.
//! It cannot make a pass: `fencepost-verdicts` judges what it records.
//!
//! It prints nothing. Progress goes out as events, and results as reports.

mod cleanup;
mod deprecated;
mod discovery;

mod grading;
mod guards;

mod kinds;
mod plan;
mod replay;
mod running;
mod team;

pub use cleanup::{Cleaned, Recovery, clean};
pub use deprecated::*;
pub use discovery::{DiscoveryError, DiscoveryOutcome, discover};
pub use fencepost_drivers::{
    BrowserChoice, BrowserKind, Display, Showing, disable_browser_sandbox,
    remove_abandoned_profiles,
};
pub use grading::{AssignmentError, AssignmentOptions, Coursework};
pub use guards::{GuardOptions, GuardResult, Removal, remove_guards};
pub use plan::{Hazard, Plan, PlanError, Planned, Selection};
pub use running::RunOptions;
pub use team::{Finished, Outcome, run};
pub use tokio_util::sync::CancellationToken as Interrupt;
