//! Clean-up: nothing that a run creates may outlive it unnoticed.

mod debt;
mod journal;
mod recover;
mod settle;

pub(crate) use debt::{Debts, announce, record};
pub use recover::{Cleaned, Recovery, clean};
pub(crate) use settle::{settle_all, settle_case};
