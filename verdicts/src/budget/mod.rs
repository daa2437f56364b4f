//! `[[budget]]`: so many attempts are allowed, and no more.

mod beside;
mod judge;
mod race;
mod series;

pub use beside::{BystanderCase, LockedStep, Unlocked};
pub use judge::{BudgetObservations, not_tested};
pub use race::RaceRound;
pub use series::{AttemptSeries, SeriesDoubt};

#[cfg(test)]
mod tests;
