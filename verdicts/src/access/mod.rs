//! `[[access]]`: who may do what.

mod judge;
mod route;

pub use judge::{AccessObservations, RollCall};
pub use route::{AccessTry, RouteObservations};

#[cfg(test)]
mod tests;
