//! Turns recorded observations into verdicts. It has no I/O, no clock and no async code.
//!
//! A probe makes several claims. A claim is proved when one and the same test says yes to every case
//! and no to a control. `proof::decide` is the only function that can say so, and it is private to
//! this crate, so the code that sends requests cannot make a pass.

pub mod access;
mod admission;
pub mod alike;
mod assumption;
mod attempt;
mod blame;
pub mod budget;
pub mod check;
mod claim;
pub mod cleanup;
pub mod contract;
pub mod expect;
pub mod grade;
pub mod input;
mod judgement;
pub mod lifetime;
pub mod limit;
pub mod log;
pub mod outage;
mod proof;
mod reads;
mod reply;
mod routes;
mod saved;
pub mod signed_out;
pub mod site;
mod snapshot;
mod step;
#[cfg(test)]
mod testing;
mod words;

pub use admission::Admission;
pub use attempt::{Attempt, AttemptOutcome, Criteria};
pub use claim::{ClaimId, ClaimKind, claims_of};
pub use judgement::{Judgement, ProbeResult};
pub use proof::Breach;
pub use reads::WrongType;
pub use routes::Issued;
pub use saved::recheck;
pub use snapshot::{Effect, Snapshot};
pub use step::{Cause, StepError, StepResult};
