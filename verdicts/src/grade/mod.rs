//! Grades a student's script. Each criterion is a claim, with a control of its own.

mod criteria;
mod transcript;

pub use criteria::{CriterionKind, GradeObservations, ScriptRun};
pub use transcript::{Reaction, Transcript};

#[cfg(test)]
mod tests;
