//! `[[alike]]`: two answers that must not be told apart, by what they hold or by their time.

mod differences;
mod judge;
mod timing;

pub use judge::{AlikeObservations, Round};
