//! Clean-up: nothing that a run creates may outlive it unnoticed.

mod debt;
mod journal;
mod recover;
mod redirects;
mod restore;
mod settle;

pub(crate) use debt::{Debts, announce, record};
pub use recover::{Cleaned, Recovery, clean};
pub(crate) use restore::{Purpose, Safeguard, Services};
pub(crate) use settle::{restore_all, settle_all, settle_case, undo};
