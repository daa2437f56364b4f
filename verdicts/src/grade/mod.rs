//! Grades a student's script. Each criterion is a claim, with a control of its own.

mod criteria;
mod feedback;
mod marks;
mod record;
mod rubric;
mod transcript;

pub use criteria::{CriterionKind, GradeObservations};
pub use record::{AppRecord, Leftovers, ScriptRun};
pub use rubric::{EdgeFlaw, GradedEdge, PlannedFault, Rubric, Weight};
pub use transcript::{ScriptExit, Transcript};

#[cfg(test)]
mod tests;
