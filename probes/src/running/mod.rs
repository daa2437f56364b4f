//! Carries steps out on behalf of a probe: cases, captures, evidence and secrets.

mod captures;
mod case;
mod ledger;
mod runner;
mod scene;
mod shared;
mod steps;

pub(crate) use case::{Case, Cause, Duty, Maker, Obstacle, Seen};
pub(crate) use ledger::{Ledger, Spent};
pub(crate) use runner::Runner;
pub(crate) use scene::Scene;
pub use shared::RunOptions;
pub(crate) use shared::Shared;
pub(crate) use steps::{EarlyCrash, How, Polling};
