//! `[[check]]`: any other promise, with the control that its author wrote.

mod answer;
mod judge;
mod spelling;

pub use answer::CheckAnswer;
pub use judge::CheckObservations;
pub use spelling::ControlChange;

#[cfg(test)]
mod tests;
