//! The practice app: a small diary service whose limits can be broken on purpose.
//!
//! [`App::start`] serves it on loopback. Each [`Fault`] in the [`Options`] plants one bug of a kind
//! that real apps have, and the app's [`Record`] tells afterwards what a client tried.

mod app;
mod diary;
mod fault;
mod limit;
mod lockout;
mod log;
mod options;
mod record;
mod refusal;
mod routes;
mod rules;
mod store;
mod token;
mod users;

pub use app::{App, Error};
pub use fault::{Defect, Fault, Flaw};
pub use limit::Limit;
pub use options::Options;
pub use record::Record;
