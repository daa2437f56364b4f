//! The engine: it plans a run, tries each probe with its control, judges and cleans up.
//!
//! It prints nothing. Progress goes out as events, and results as reports.

mod cleanup;
mod finding;
mod guards;
mod judge;
mod kinds;
mod plan;
mod replay;
mod running;
mod team;

pub use cleanup::{Cleaned, Recovery, clean};
pub use fencepost_drivers::{BrowserChoice, BrowserKind, Display, Showing};
pub use guards::{Fate, GuardOptions, Removal, remove_guards};
pub use plan::{Plan, PlanError, Planned, Selection};
pub use running::RunOptions;
pub use team::{Finished, Outcome, run};
pub use tokio_util::sync::CancellationToken as Interrupt;
