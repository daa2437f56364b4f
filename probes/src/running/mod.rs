//! Carries steps out on behalf of a probe: cases, captures, evidence and secrets.

mod bug_evidence;
mod captures;
mod case;
mod history;
mod ledger;
mod options;
mod pacing;
mod page_notes;
mod pages;
mod ready;
mod runner;
mod screenshot;
mod services;
mod sign_ins;
mod state;
mod steps;
mod targets;

pub(crate) use bug_evidence::BugEvidence;
pub(crate) use case::{CaseRun, Duty, Journalled, UndoPurpose, UndoRecorder, ValueMaker};
pub(crate) use history::History;
pub(crate) use ledger::{Ledger, Spent};
pub use options::RunOptions;
pub(crate) use pacing::Pacing;
pub(crate) use runner::Runner;
pub(crate) use screenshot::FailureScreenshot;
pub(crate) use sign_ins::SignIns;
pub(crate) use state::RunState;
pub(crate) use steps::{Addressing, EarlyCrash, Polling, StepOptions};
pub(crate) use targets::Targets;
