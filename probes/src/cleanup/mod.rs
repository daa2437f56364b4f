//! Clean-up: nothing that a run creates may outlive it unnoticed.

mod journal;
mod pending;
mod recorder;
mod recover;
mod safeguard;
mod undo;

pub(crate) use pending::PendingUndos;
pub use recover::{Cleaned, Recovery, clean};
