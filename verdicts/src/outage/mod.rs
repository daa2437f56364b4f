//! `[[outage]]`: what a disturbance costs.

mod cost;
mod drain;
mod during;
mod judge;
mod timeline;
mod watch;
mod writes;

pub use during::RequestExtent;
pub use judge::{OutageObservations, Sign, StoppedService};
pub use timeline::{OutageTimes, SIGN_MS};
pub use watch::{WatchLog, is_turned_away};
pub use writes::{WriteAudit, WriteLookup, is_acknowledged};
